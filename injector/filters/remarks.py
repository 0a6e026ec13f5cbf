"""Comments, docstrings and sentences that still describe code as it was before a change."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from misstep.data.records import Action
from misstep.injector.filters import code
from misstep.injector.filters.code import Token
from misstep.injector.filters.terms import terms
from misstep.injector.rules.facts import sentences
from misstep.injector.rules.pieces import cut
from misstep.injector.writing import Situation

_MEANINGS = {
    "+": "plus sum total",
    "-": "minus difference",
    "*": "times",
    "/": "divide",
    ">": "more after positive",
    "<": "less before negative",
    ">=": "more >= inclusive",
    "<=": "less <= inclusive",
    "==": "equal same",
    "!=": "not differ",
    "max": "most",
    "min": "least",
    "sum": "sum total plus",
    "mean": "mean average",
    "avg": "mean average",
    "len": "length count",
    "and": "both",
    "or": "either",
    "desc": "descending most newest latest",
    "asc": "ascending least oldest earliest",
    "reverse": "descending reverse",
    "upper": "upper uppercase",
    "lower": "lowercase",
}
_IDIOMS = {
    "%2==0": "even",
    "%2!=1": "even",
    "%2==1": "odd",
    "%2!=0": "odd",
    "reverse=True": "descending",
    "ascending=False": "descending",
    "ascending=True": "ascending",
    "[0]": "first",
    "[-1]": "last",
}
_UNSPOKEN = {"true", "false", "none", "in", "if", "is", "for", "return", "as", "a", "i"}
_MOST_TOKENS = 4000
_LONGEST_EDIT = 6
_REACH = 3
"""How many lines below it a comment is taken to describe."""


def contradiction(situation: Situation, action: Action) -> str | None:
    old, new = _tokens(situation.turn.action), _tokens(action)
    earlier = situation.transcript.steps[: situation.step]
    # Code that is run again, as in a loop, was never edited.
    if not old or not new or any(_tokens(turn.action) == new for turn in earlier):
        return None
    prose = [p.text for p in cut(action) if p.form == "prose" and not code.is_code(p)]
    said = [*(t for t in new if t.is_remark), *(Token(p, -1, True) for p in prose)]
    before, after = ([token for token in some if not token.is_remark] for some in (old, new))
    anywhere = _meanings(after)
    written_before = "\n".join(piece.text for piece in cut(situation.turn.action))

    def is_left_over(sentence: str) -> bool:
        # A sentence of the task itself states the aim, and any buggy code falls short of that.
        return sentence in written_before and sentence not in situation.task.question

    for gone, come, line in _edits(before, after):
        nearby = _meanings(token for token in after if token.line == line)
        for remark in said:
            is_near = (
                remark.line >= 0 and 0 <= line - remark.line - remark.text.count("\n") <= _REACH
            )
            stale = gone - come - (nearby if is_near else anywhere)
            for found in filter(is_left_over, _describing(remark.text, stale, come - gone)):
                return f'it says "{found[:60]}", which its code no longer does'
    return None


def _tokens(action: Action) -> list[Token]:
    source = "\n".join(piece.text for piece in cut(action) if code.is_code(piece))
    return list(code.tokens(source)) if source else []


def _edits(old: list[Token], new: list[Token]) -> Iterator[tuple[set[str], set[str], int]]:
    """What each small edit took out and put in, and its line."""
    if max(len(old), len(new)) > _MOST_TOKENS:
        return
    matcher = SequenceMatcher(None, [t.text for t in old], [t.text for t in new])
    for change, a, b, c, d in matcher.get_opcodes():
        if change in ("replace", "delete") and max(b - a, d - c) <= _LONGEST_EDIT and new:
            gone, come = _meanings(old[a:b]), _meanings(new[c:d])
            gone |= _idioms(old[max(0, a - 4) : b + 3])
            come |= _idioms(new[max(0, c - 4) : d + 3])
            yield gone, come, new[min(c, len(new) - 1)].line


def _idioms(tokens: list[Token]) -> set[str]:
    written = "".join(token.text for token in tokens)
    return _keys(" ".join(meaning for idiom, meaning in _IDIOMS.items() if idiom in written))


def _meanings(tokens: Iterable[Token]) -> set[str]:
    texts = {token.text for token in tokens if token.text.lower() not in _UNSPOKEN}
    return _keys(" ; ".join(_MEANINGS.get(text.lower(), text) for text in texts))


def _keys(text: str) -> set[str]:
    return {term.key for term in terms(text.lower()) if term.has_weight}


def _describing(remark: str, stale: set[str], fresh: set[str]) -> Iterator[str]:
    for sentence in sentences(remark[:4000] if stale else ""):
        bare = re.sub(r"^[\s#/*\"'-]+", "", sentence).rstrip("\"' \n")
        keys = _keys(bare)
        if keys & stale and not keys & fresh:
            yield bare
