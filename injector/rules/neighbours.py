"""Values from the run itself that an agent could take for the one it wanted."""

import re
from collections.abc import Iterable, Iterator

from misstep.data.records import Action, Message
from misstep.injector.rules.facts import Fact, figures_in, kin
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import Reading
from misstep.injector.rules.slips import alike, cased_like, looks_like_year, shuffled

_REACH = 400


def neighbours(reading: Reading, fact: Fact) -> Iterator[str]:
    """Others of its kind that stand near it in an observation or in the question."""
    if reading.is_listed(fact):
        words = alike(fact.text, kin(fact.text), reading.salt)
        yield from (word for word in words if word in reading.observed or word in reading.question)
    pattern = re.compile(rf"(?<!\w){re.escape(fact.text)}(?!\w)", re.IGNORECASE)
    for text in [*reversed(reading.observations[-6:]), reading.question.text, reading.instructions]:
        if "```" in text or not (match := pattern.search(text)):
            continue
        before = text[max(0, match.start() - _REACH) : match.start()]
        after = text[match.end() : match.end() + _REACH]
        if fact.kind == "word":
            found = [
                *_same_field(before, after),
                *_same_list(before, after),
                *_same_frame(before, after),
            ]
            yield from (
                word if match[0] == fact.text else cased_like(fact.text, word) for word in found
            )
        else:
            # The first and last may be cut in half.
            start, end = int(len(before) == _REACH), -1 if len(after) == _REACH else None
            near = figures_in(before + match[0] + after)[start:end]
            for other in sorted(near, key=lambda other: abs(other.start - len(before))):
                if other.key != fact.key and _shape(other) == _shape(fact):
                    yield other.text.replace(",", "")
    if fact.kind == "word" and fact.text == fact.piece.text:
        yield from _passed_in(reading.messages, reading, fact.piece)


def far_values(reading: Reading, fact: Fact) -> list[str]:
    """For a whole argument: the worked examples' values, and the question's plural of it."""
    plural = re.findall(rf"\b{re.escape(fact.text)}e?s\b", reading.question.text)[:1]
    return shuffled([*_passed_in(reading.examples, reading, fact.piece), *plural], reading.salt)


def _passed_in(messages: Iterable[Message], reading: Reading, piece: Piece) -> Iterator[str]:
    """What the same parameter held in these messages' calls."""
    if piece.call is None:
        return
    tool = reading.action.tool_calls[piece.call].name
    calls = [c for message in messages for c in message.tool_calls if c.name == tool]
    others = cut(Action(tool_calls=tuple(calls[::-1][:8])))
    yield from (other.text for other in others if other.path == piece.path and other.is_short)


def _shape(fact: Fact) -> object:
    if fact.kind == "year" or looks_like_year(fact):
        return "year"
    if fact.text.isdigit() and len(fact.text) > 3:
        return len(fact.text)
    return fact.kind if fact.kind == "number" else (fact.kind, re.sub(r"\d", "0", fact.text))


def _same_field(before: str, after: str) -> list[str]:
    """From `name: A ... name: B`, in JSON or in plain text."""
    label = re.search(r"""\b\w{1,30}["']? ?[:=] ?["']?$""", before[-40:])
    if not label:
        return []
    value = r"""([^"'\n,;|}]{1,60})(?=["'\n,;|}]|$)"""
    found: list[str] = re.findall(rf"\b{re.escape(label[0])}{value}", f"{after}\n{before}"[:-1])
    return [text.strip(" .") for text in found if text.strip(" .")]


def _same_frame(before: str, after: str) -> list[str]:
    """From `A 250 cents, B 900 cents`, or `A to 95, B to 100`."""
    opening, link = (
        r"(?:[,:;] (?:and |or )?| and | or )",
        re.match(r":? (?:[a-z]{2} )?\$?(?=\d)", after),
    )
    if not link or not re.search(f"{opening}$", before[-10:]):
        return []
    line = after.partition("\n")[0] + "\n" + before.rpartition("\n")[2]
    return re.findall(rf"{opening}([^\W\d]{{3,30}}){re.escape(link[0])}\d", line)


def _same_list(before: str, after: str) -> list[str]:
    """From `'A', 'B'`, from `A, B, C`, or from lines that each open with a name."""
    if before[-1:] in ("'", '"') and after[:1] == before[-1:]:
        item = r"""["']([^"'\n]{1,60})["']"""
        right = re.match(rf"(?:,\s*{item}(?!:))+", after[1:])
        left = re.search(rf"(?:(?<!: ){item},\s*)+$", before[-200:-1])
        return [name for side in (right, left) if side for name in re.findall(item, side[0])]
    bullet = before.rpartition("\n")[2]
    if re.fullmatch(r"[-* ]{0,4}", bullet) and (mark := re.match(r" ?[:|=]|\n|$", after)):
        end = re.escape(mark[0]) if mark[0].strip() else "$"
        line = rf"^{re.escape(bullet)}(\w[\w ]{{0,30}}){end}"
        lines = [*after.split("\n")[1:], *before.split("\n")[:-1]] if bullet or end != "$" else []
        return [match[1] for text in lines if (match := re.match(line, text))]
    right = re.match(r"(?:, (?:and |or )?\w+)*(?: (?:and|or) \w+)?(?=[.;)\]\n]|$)", after)
    left = re.search(r"(?:: |[(\[])((?:\w+, )*(?:\w+ (?:and|or) )?)$", before[-200:])
    items = re.findall(r"\w+", f"{right[0]} {left[1]}") if right and left else []
    return [item for item in items if item not in ("and", "or")]
