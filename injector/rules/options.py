"""Multiple choice: where a step asserts an option, and the step with another in its place."""

import re
from collections.abc import Iterable, Iterator

from misstep.data.records import Action
from misstep.grading import choice, phrases
from misstep.injector.rules.facts import Fact, values_in, words_in
from misstep.injector.rules.pieces import Piece
from misstep.injector.rules.reading import Reading
from misstep.injector.rules.replacing import replace_facts
from misstep.injector.rules.slips import cased_like, shuffled

_STOP_WORD = re.compile(r"\b(?:TERMINATE|APPROVED?)\W*$")
_ARTICLE = r"(?i)\b(?:the|an?) "
_OF_OTHERS = re.compile(r"(?i)\b(?:both|neither|above|none of|all of)\b")
_NEEDS_THOUGHT = re.compile(
    r"(?i)\b(?:if|calculate|compute|solve|infer\w*|conclu\w+|follows|must|than|next)\b"
)
_PLAIN_PICK = re.compile(
    r"(?i)(?:\W|\b(?:the|my|our|final|correct|right|best|answer|option|choice|is|it|s|think|believe"
    r"|choose|pick|vote|for|go|select|support|favou?r"
    r"|say|says|said|agree|with|that|we|would|be|yes|no|true|false|\w|\d+)\b)*+"
)
_LOOSE_REASON = re.compile(r"\b(?:because|since) (?:[a-z' ,-]|\bI\b){1,120}\W*$")
"""With no number or name in it, a reason can be given for any option."""
_LONGEST = 600


def listed_options(reading: Reading) -> tuple[dict[str, str], str]:
    """The question's options and the right one's letter; both empty if it is no such question."""
    options = choice.list_options(reading.situation.task.question)
    right = choice.right_letter(reading.answer.text, options) if options else None
    return (options, right) if right else ({}, "")


def picked_in(text: str, options: dict[str, str]) -> set[str]:
    """The letters of the options that a text asserts."""
    return {
        letter
        for letter in options
        if any(pick.verdict for pick in choice.find_picks(_bare(text), options, letter))
    }


def heard_options(reading: Reading) -> set[str]:
    options = listed_options(reading)[0]
    return {letter for text in reading.observations for letter in picked_in(text, options)}


def other_picks(
    reading: Reading, letters: Iterable[str] | None = None
) -> Iterator[tuple[Action, str]]:
    """The step with each of these options (or any) for the right one, and that option in full."""
    for changes, said in pick_changes(reading, letters):
        if action := replace_facts(reading, changes):
            yield action, said


def pick_changes(
    reading: Reading, letters: Iterable[str] | None = None
) -> Iterator[tuple[dict[Fact, str], str]]:
    options, right = listed_options(reading)
    if not right or not (mentions := _mentions(reading, options, right)):
        return
    for letter in shuffled(sorted({*(options if letters is None else letters)}), reading.salt):
        if letter != right and not _OF_OTHERS.search(options[letter]):
            yield repicked(mentions, options, right, letter), f"{letter}) {options[letter]}"


def repicked(
    facts: list[Fact], options: dict[str, str], right: str, letter: str
) -> dict[Fact, str]:
    return {
        fact: cased_like(fact.text, letter if fact.kind == "label" else options[letter])
        if fact.text != options[right]
        else options[letter]
        for fact in facts
    }


def mentions_of(piece: Piece, options: dict[str, str], right: str) -> list[Fact]:
    picks = choice.find_picks(_bare(piece.text), options, right)
    return [_fact(piece, pick.start, pick.end, options[right]) for pick in picks if pick.verdict]


def _mentions(reading: Reading, options: dict[str, str], right: str) -> list[Fact]:
    """The right option's letter and text, if the step asserts it and could as well say another."""
    question = reading.situation.task.question
    if sum(len(piece.text) for piece in reading.pieces) > _LONGEST:
        return []
    found = []
    for piece in reading.pieces:
        picks = choice.find_picks(_bare(piece.text), options, right)
        if picks and not (reading.is_statement(piece) and all(pick.verdict for pick in picks)):
            return []
        found += mentions_of(piece, options, right)
        # An "A" that was taken for the article may be the letter, and would be left behind.
        letters = re.finditer(rf"\b{right}\b", piece.text)
        if any(not any(p.start <= m.start() < p.end for p in picks) for m in letters):
            return []
    claims = (fact.piece.text for fact in found if reading.is_claimed(fact))
    if not any(choice.grade(right, text, question) for text in claims):
        return []
    said = [word for piece in reading.pieces for word in phrases.words(piece.text)]
    if all(fact.kind == "word" and re.match(" [a-z]", fact.after()) for fact in found):
        # "Paris is in Europe" answers nothing, and is as true of London.
        asked = words_in(question) - words_in(" ".join(options.values())) | {"answer"}
        if not any(len(word) > 4 for word in asked.intersection(said)):
            return []
    # Reasons that name no option would go on arguing for the right one, which makes it R.2.
    is_named = any(fact.kind == "word" and fact.text[0].isalpha() for fact in found)
    is_verdict = options[right].lower().strip(".") in ("yes", "no", "true", "false")
    texts = (_bare(p.text).replace(options[right], "") for p in reading.pieces)
    texts = (text if is_verdict else _LOOSE_REASON.sub("", text) for text in texts)
    is_argued = not all(map(_PLAIN_PICK.fullmatch, texts))
    return [] if is_argued and (is_verdict or not is_named) else found


def _bare(text: str) -> str:
    return _STOP_WORD.sub("", text)


def _fact(piece: Piece, start: int, end: int, option: str) -> Fact:
    """A label for the letter alone, or a word for the option's text with its article."""
    if not phrases.same(option, piece.text[start:end]):
        start += len(piece.text[start:end].rstrip(")]")) - 1
        return Fact(piece, start, piece.text[start], "label", piece.text[start])
    if re.match(_ARTICLE, option) and (article := re.search(f"{_ARTICLE}$", piece.text[:start])):
        start = article.start()
    elif (whole := piece.text.find(option, max(0, start - 1), end + 1)) >= 0:
        start, end = whole, whole + len(option)  # With its "$" or "%".
    return Fact(piece, start, piece.text[start:end], "word", option.lower())


def is_worked_out(reading: Reading, options: dict[str, str]) -> bool:
    """Whether a wrong pick would be a fault of reasoning or arithmetic, and not of recall."""
    question, listed = reading.situation.task.question, " ".join(options.values())
    has_inputs = values_in(question + reading.observed.text) - values_in(listed)
    has_looked = any(message.role == "tool" for message in reading.messages)
    return has_looked or bool(_NEEDS_THOUGHT.search(question) or (values_in(listed) and has_inputs))
