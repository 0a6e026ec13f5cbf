"""Find the Python code in an answer."""

import re
import textwrap
import warnings

_FENCED = re.compile(r"(```+|~~~+)[^\n`]*\n(.*?)(?:\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_CODE_STARTS = re.compile(r"^(?:def |class |import |from \S+ import |@)", re.MULTILINE)
_MOST_LINES_OF_PROSE = 50


def blocks(answer: str, stub: str, name: str | None) -> list[str]:
    """The pieces that compile, in order. A bare body is joined to the stub that it completes."""
    answer = answer.replace("\r\n", "\n")
    fenced = [text for _, text in _FENCED.findall(answer)]
    is_body = bool(name and stub) and not defines(answer, name)
    if is_body:
        found = [_completed(stub, text) for text in fenced or [answer]]
    elif fenced:
        found = [code for code in map(textwrap.dedent, fenced) if compiles(code)]
    else:
        found = [_among_prose(answer)]
    if defines(answer, name) and not _opens_a_line(answer, name):
        return []
    return [code for code in found if code.strip()]


def defines(text: str, name: str | None) -> bool:
    """With no name, whether it defines any function."""
    return bool(re.search(_definition(name), text, re.MULTILINE))


def may_hide_code(answer: str, stub: str, name: str | None) -> bool:
    """Of an answer with no blocks: whether the fault may lie in our reading, not in its code."""
    if defines(answer, name):
        is_plain = _FENCED.search(answer) or _CODE_STARTS.match(answer.lstrip())
        return not (is_plain and _opens_a_line(answer, name))
    # A body among prose, or one with no stub to complete.
    has_body = re.search(r"(?m)^\s*return\b", answer)
    return bool(name and has_body and not (stub and _FENCED.search(answer)))


def has_stray_fences(answer: str, name: str | None) -> bool:
    """Whether a block runs past a fence, or a definition stands outside the blocks."""
    answer = answer.replace("\r\n", "\n")
    outside, count = _FENCED.subn("", answer)
    is_overrun = any(fence in text for fence, text in _FENCED.findall(answer))
    return is_overrun or bool(count and _opens_a_line(outside, name))


def compiles(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "answer", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _opens_a_line(text: str, name: str | None) -> bool:
    """A definition elsewhere is within a string, as in an answer that is JSON."""
    return bool(re.search(rf"(?m)^[ \t]*(?:async +)?(?:{_definition(name)})", text))


def _definition(name: str | None) -> str:
    return rf"\b(?:def|class) +{name}\b|^{name} *=" if name else r"\bdef +\w+\("


def _completed(stub: str, body: str) -> str:
    if not re.search(r"\b(?:return|yield)\b", body):
        return ""
    # As it should be; with the first line's indent stripped; and with no indent at all.
    forms = (body, f"    {body.lstrip()}", textwrap.indent(textwrap.dedent(body), "    "))
    wholes = [f"{stub.rstrip()}\n{form}" for form in forms]
    return next(filter(compiles, wholes), "") or next(filter(None, map(_before_prose, wholes)), "")


def _among_prose(answer: str) -> str:
    if compiles(whole := textwrap.dedent(answer)):
        return whole
    start = _CODE_STARTS.search(answer := answer.lstrip())
    return _before_prose(answer[start.start() :]) if start else ""


def _before_prose(text: str) -> str:
    """The longest start that compiles, unless the rest has code too."""
    margins = [len(text), *reversed([line.start() for line in re.finditer(r"(?m)^\S", text)])]
    for end in margins[:_MOST_LINES_OF_PROSE]:
        if compiles(text[:end]):
            return "" if re.search(r"(?m)^\s*(?:def|return)\b", text[end:]) else text[:end]
    return ""
