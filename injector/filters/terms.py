"""Read prose as clauses of terms, each spelled one way however it was written."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import yaml

from misstep.grading.quantities import find_quantities

Kind = Literal["number", "name", "decisive", "word", "light"]

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
_LITERAL = re.compile(
    r"https?://[^\s)\]\"'>]*[^\s)\]\"'>.,;]|(?<![\w-])(?:[A-Za-z_]{1,40}-?\d[\w-]*|0\d+\b)"
    r"|\b\d{1,4}(?:[-:]\d\d){2}\b|\b\d\d?:\d\d\b|\b\d{1,4}(?:\.\d{1,4}){2,}|\d{100,}",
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
        (r"(?i)\bno (?:errors?|mistakes?|issues?|problems)\b", "correct"),
        (r"(?i)\b(?:at least|or more|no (?:less|fewer) than)\b", " >= "),
        (r"(?i)\b(?:at most|or (?:less|fewer)|no more than)\b", " <= "),
        (r"(?i)\b(the|this|that|which|each) one\b", r"\1"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (r"(?<=\d)-(?=\d)(?<!\d{4}-)(?<!-\d\d-)", " - "),
    ]
]
_ENDING = re.compile(r"(?<=\w{3})(?:ingly|ing|edly|ied|ies|ed|ly|(?<!s)s)$")


@dataclass(frozen=True)
class Term:
    key: str
    kind: Kind = field(compare=False)
    unit: str = field(default="", compare=False)

    @property
    def is_firm(self) -> bool:
        """Whether no rewording could add, drop or replace it."""
        return self.kind in ("number", "name", "decisive")


Clause = tuple[Term, ...]


@lru_cache(maxsize=32)
def clauses(text: str) -> tuple[Clause, ...]:
    text = unicodedata.normalize("NFKC", re.sub("[²³]", r"^\g<0>", text)).translate(_LOOKALIKES)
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


def _terms(text: str) -> Iterator[Term | None]:
    """None ends a clause."""
    spans = [(m.start(), m.end(), Term(m[0].lower(), "name")) for m in _LITERAL.finditer(text)]
    for quantity in find_quantities(_LITERAL.sub(lambda m: "\0" * len(m[0]), text)):
        unit = f"{quantity.unit.size} {quantity.unit.measures}" if quantity.unit else ""
        sign = "".join(re.findall("[£¥₹]", quantity.text))
        spans.append(
            (quantity.start, quantity.end, Term(str(quantity.value), "number", sign or unit))
        )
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
            yield from _word(word, opens=before[-1:] in ".!?\n:", is_last=not after[:1].isalpha())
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
    key = _stem(word.casefold())
    known = _lexicon().get(word.casefold()) or _lexicon().get(key)
    if known and known[0].kind != "word":
        return known
    is_name = "_" in word or (word[0].isupper() and not opens)
    return (Term(known[0].key if known else key, "name" if is_name else "word"),)


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    return re.sub(r"(?<=\w{3})[ey]$|(?<=([bdglmnprt]))\1$", "", stem)


@cache
def _lexicon() -> dict[str, tuple[Term, ...]]:
    words = yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8"))
    found: dict[str, tuple[Term, ...]] = {}
    for word in words["light"].split():
        found[_stem(word)] = (Term(_stem(word), "light"),)
    for line in words["alike"]:
        keys = [_stem(word) for word in line.split()]
        found |= dict.fromkeys(keys, (Term(keys[0], "word"),))
    for key, line in words["decisive"].items():
        for entry in line.split():
            word, denies, _ = entry.partition("~")
            meaning = (Term("not", "decisive"),) * bool(denies) + (Term(key, "decisive"),)
            # "times" and "note" must not be read as "time" and "not".
            found[word if word in ("times", "not") else _stem(word)] = meaning
    return found | dict.fromkeys(("note", "noted", "notes"), (Term("note", "light"),))
