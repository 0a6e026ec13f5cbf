"""Read prose as clauses of terms, each spelled one way however it was written."""

import calendar
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml

from misstep.grading.quantities import find_quantities
from misstep.injector.rules.facts import kin

Kind = Literal["number", "name", "decisive", "word", "light", "small"]

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
_LITERAL = re.compile(
    r"https?://[^\s)\]\"'>]*[^\s)\]\"'>.,;]|(?<![\w-])(?:[A-Za-z_]{1,40}-?\d[\w-]*|(?<!\d[.,])0\d+\b)"
    r"|\b\d\d?(?::\d\d){1,2}\b|\b\d{1,4}(?:\.\d{1,4}){2,}|\d{100,}",
    re.ASCII,
)
_TOKEN = re.compile(
    rf"(?P<stop>[.!?;,](?=\s|$)|[\n。、])|(?P<word>{_LETTER}+(?:[+#]{{1,2}}(?![\w ]))?"
    rf"|[{_UNSPACED}])"
    r"|(?P<sign>[<>!]=|\S)"
)
_SIGNS = {"+": "plus", "-": "minus", "*": "times", "/": "divide", "^": "power"}
_RELATIONS = {">": "more", "<": "less", ">=": "at least", "<=": "at most", "!=": "not"}
_LOOKALIKES = str.maketrans(
    {"\u2019": "'", "\u2212": "-", "\u00d7": "*", "\u00f7": "/", "≥": ">=", "≤": "<=", "≠": "!="}
)
_RESPELLINGS = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in [
        (r"^[ \t]*(?:[-*•>]|#{1,6}|\d{1,2}[.)])[ \t]+(?=\S)", ""),
        (r"(?<![\w*])\*{1,3}(?=[^\s*])|(?<=[^\s*])\*{1,3}(?![\w*(])(?! \d)|`|[-=]>|→", " "),
        (r"\\(?:times|cdot)|(?<=[\d)]) ?x ?(?=[\d$(])", " * "),
        (r"\\(?:boxed|text|mathbf)|</?[a-z_]{1,20}>", " "),
        (r"(?i)\b(?:can|won|shan)'t|n't\b", " not"),
        (r"(?i)'(?:s|ll|re|ve|d|m)\b", ""),
        (r"(?i)\b(?:no (?:problem|worries)|(?:checks|works) out|in other words)\b", ""),
        (
            r"(?i)\bno(?: errors?| mistakes?| issues?| problems|thing to (?:change|fix))\b",
            "correct",
        ),
        (r"(?i)\b(?:at least|or more|no (?:less|fewer) than)\b", " >= "),
        (r"(?i)\b(?:at most|or (?:less|fewer)|no more than)\b", " <= "),
        (r"(?i)\b(the|this|that|which|each) one\b", r"\1"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (r"(?<=\d)-(?=\d)", " - "),
        (r"\b(USD|EUR) ?(\d[\d,.]{0,20}\d|\d)", r"\2 \1"),
        (r"(?<=\d)(?: / (?=\d)|/(?=[\d.,]{1,20} ?=))", " divided "),
        (r"(?i)\b(divided|multiplied) by\b", r"\1"),
        (r"一共", "共"),
    ]
]
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_CLOCK = re.compile(r"(?i)\b(\d\d?)(?::(\d\d))? ?([ap])\.?m\b|\b0(\d):(\d\d)\b")
_LABEL_GOES_ON = re.compile(r"[A-Za-z ]{0,30}:")
_ENDING = re.compile(r"(?<=\w{3})(?:ingly|ing|edly|ied|ies|ed|ly|(?<!s)s)$")


@dataclass(frozen=True)
class Term:
    key: str
    kind: Kind = field(compare=False)
    measure: str = field(default="", compare=False)
    """For a number with a unit, how much it is, in any unit."""
    stem: str = field(default="", compare=False)
    """The word itself, where the key stands for several."""

    @property
    def is_value(self) -> bool:
        return self.kind in ("number", "name")

    @property
    def has_weight(self) -> bool:
        return self.kind not in ("light", "small")


Clause = tuple[Term, ...]
NOT, CORRECT = Term("not", "decisive"), Term("correct", "word")


def number(value: Fraction, measure: str = "") -> Term:
    return Term(_exact(value), "number", measure)


def are_opposites(one: Term, other: Term) -> bool:
    return any({one.stem, other.stem} == set(map(_stem, p.split())) for p in _words()["opposites"])


@lru_cache(maxsize=32)
def clauses(text: str) -> tuple[Clause, ...]:
    text = unicodedata.normalize("NFKC", re.sub("[²³]", r"^\g<0>", text)).translate(_LOOKALIKES)
    text = _ISO_DATE.sub(lambda m: f"{calendar.month_name[int(m[2])]} {int(m[3])} {m[1]}", text)
    text = _CLOCK.sub(_on_the_long_clock, text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    found: list[list[Term]] = [[]]
    for term in _terms(text):
        if term:
            found[-1].append(term)
        elif found[-1]:
            found.append([])
    return tuple(tuple(clause) for clause in found if clause)


def terms(text: str) -> list[Term]:
    return [term for clause in clauses(text) for term in clause]


def _on_the_long_clock(time: re.Match[str]) -> str:
    if time[4]:
        return f"{time[4]}:{time[5]}"
    return f"{int(time[1]) % 12 + 12 * (time[3] in 'pP')}:{time[2] or '00'}"


def _exact(value: Fraction) -> str:
    # Python refuses to write a very long number in decimal.
    return f"{value.numerator:x}/{value.denominator:x}"


def _terms(text: str) -> Iterator[Term | None]:
    """None ends a clause."""
    spans = [(m.start(), m.end(), Term(m[0].lower(), "name")) for m in _LITERAL.finditer(text)]
    for quantity in find_quantities(_LITERAL.sub(lambda m: "\0" * len(m[0]), text)):
        value, unit = quantity.value, quantity.unit
        measure = f"{_exact(value * unit.size)} {unit.measures}" if unit else ""
        if sign := re.search("[£¥₹]", quantity.text):
            measure = f"{_exact(value)} {sign[0]}"
        spans.append((quantity.start, quantity.end, number(value, measure)))
    position = 0
    for start, end, term in sorted(spans, key=lambda span: span[0]):
        yield from _between(text, position, start)
        yield term
        position = end
    yield from _between(text, position, len(text))


def _between(text: str, start: int, end: int) -> Iterator[Term | None]:
    for token in _TOKEN.finditer(text, start, end):
        before = text[max(0, token.start() - 6) : token.start()].rstrip(" \"'(")
        after = text[token.end() : token.end() + 6].lstrip(" ")
        if token["stop"]:
            yield None
        elif word := token["word"]:
            is_label = word.istitle() and _LABEL_GOES_ON.match(text, token.end())
            opens = before[-1:] in ".!?\n:" or bool(is_label and len(word) > 1)
            yield from _word(word, opens, is_last=not after[:1].isalpha())
        elif token[0] in _RELATIONS:
            yield Term(_RELATIONS[token[0]], "decisive")
        elif token[0] in _SIGNS:
            is_sum = re.search(r"(?:[\d)%]|\b\w)$", before) and re.match(r"[\d($]|\w\b", after)
            if is_sum or token[0] == "+":
                yield Term(_SIGNS[token[0]], "decisive")
        elif token[0] in "✓✔✅✗✘❌":
            yield from _word("correct" if token[0] in "✓✔✅" else "wrong", True, True)


def _word(word: str, opens: bool, is_last: bool) -> tuple[Term, ...]:
    is_letter = len(word) == 1 and word.isupper() and (is_last or not (opens or word == "I"))
    if is_letter or (len(word) > 2 and word.isupper() and word not in ("NOT", "YES", "THE")):
        # Kept in capitals: a stop word is not the same word in a sentence.
        return (Term(word, "name"),)
    stem = _stem(word.casefold())
    known = _lexicon().get(word.casefold()) or _lexicon().get(stem)
    is_name = "_" in word or (word[0].isupper() and not opens) or word.isnumeric()
    if known and not (is_name and known[-1].kind == "word" and known[-1] != CORRECT):
        return known
    key = known[-1].key if known else stem
    return (Term(key, "name" if is_name or kin(word) else "word", stem=stem),)


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return re.sub(r"(?<=\w{3})[ey]$|(?<=([bdglmnprt]))\1$", "", stem)


@cache
def _words() -> Any:
    return yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8"))


@cache
def _lexicon() -> dict[str, tuple[Term, ...]]:
    """By stem, save for a word whose stem is another's, as with "times" and "note"."""
    words = _words()
    entries: list[tuple[str, str, Kind]] = [("note", "note notes noted", "light")]
    entries += [(_stem(word), word, "light") for word in words["light"].split()]
    entries += [(word, word, "small") for word in words["small"].split()]
    entries += [(_stem(line.split()[0]), line, "word") for line in words["alike"]]
    entries += [(key, line, "decisive") for key, line in words["decisive"].items()]
    found: dict[str, tuple[Term, ...]] = {}
    for key, line, kind in entries:
        for entry in line.split():
            word = entry.removeprefix("~")
            meaning = (NOT,) * (word != entry) + (Term(key, kind, stem=_stem(word)),)
            found[word] = meaning
            if kind != "small" and word not in ("times", "not"):
                found.setdefault(_stem(word), meaning)
    return found
