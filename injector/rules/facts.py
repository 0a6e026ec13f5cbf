"""Find the numbers, dates, ids and names in a piece of an action."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from misstep.grading.quantities import UNITS
from misstep.injector.rules.pieces import Piece

Kind = Literal["number", "year", "day", "date", "time", "id", "word", "label"]
Key = Decimal | str
"""What two mentions of one fact share, however each is written."""

NUMBER = r"\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,12})?(?!\d)|\.\d{1,9}"
_TOKEN = re.compile(
    r"(?P<label>https?://[^\s)\"']+|\bv?\d{1,4}(?:\.\d+){2,}|\b\d{1,4}(?:st|nd|rd|th)\b|\b\d{3}0s\b"
    r"|\b[\w-]{1,60}\.(?:csv|json|txt|pdf|xlsx?|png|jpe?g|mp[34]|py|html?|docx|zip)\b|\d{16,})"
    r"|(?P<date>\b\d{4}-\d\d-\d\d(?!\d)|\b\d\d?/\d\d?/\d{4}\b)"
    r"|(?P<time>\b\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?!\d))"
    r"|(?P<id>\b(?:[A-Z]+-|[A-Za-z]{3,}-|(?![xX]\d)[A-Za-z_]+)\d[\w-]*"
    r"|\b0\d+\b|\b\d+[a-fA-Z]+\d\w*)"
    rf"|(?P<number>{NUMBER})"
)
_WORD = re.compile(r"[^\W\d_]+")
_MONTH = (
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|\w{1,3}ber)?"
)
_LABEL_BEFORE = re.compile(
    r"(?:\b(?:step|version|python|v|figure|table|section|chapter|page|part|option|item|line|result"
    r"|task|case|round|top|first|last|exitcode|equation|method|example):? |\^\{?|_\{?)$",
    re.IGNORECASE,
)
_ID_BEFORE = re.compile(
    r"(?:(?:\b|_)(?:id|no\.|room|code|zip|isbn|flight|ticket|invoice|account|phone|pin|sku)"
    r"(?: number)?(?: is)?\W{1,3}|\border (?:number )?(?:is )?|(?<!#)#)$",
    re.IGNORECASE,
)
_ID_KEY = re.compile(r"(?:^|_)(?:id|ids|code|zip|phone|sku|pin)$|[a-z]Id$")
_YEAR_BEFORE = re.compile(
    rf"(?:\b(?:[Ii]n|since|until|[Yy]ear\W?(?: is| was)?|{_MONTH}(?: \d\d?)?,?) \**)$"
)
_MONTH_BEFORE, _MONTH_AFTER = re.compile(rf"\b{_MONTH}\.? $"), re.compile(rf" {_MONTH}\b")
_UNIT_AFTER = re.compile(rf" ?(?:{'|'.join(map(re.escape, UNITS))})s?(?![\w'-])")
_AMOUNT_BEFORE = re.compile(
    r"(?:[$€£¥₹=]|\b(?:total|sum|cost|price|amount|balance|count)\b[^.\d]*(?::|\bis|\bcomes to))"
    r"[\s*]*$",
    re.IGNORECASE,
)
_AMOUNT_KEY = re.compile(r"total|sum\b|cost|price|amount|balance|(?:^|_)count|cents|quantity")
NAME = r"[A-ZÀ-ÖØ-ÞĀ-ž][a-zß-öø-ž]{2,20}"
TITLE = r"(?:Dr|Mrs?|Ms|Prof)\.?"
_COUNTED = re.compile(
    r" (?!(?:as|was|has|is|plus|minus|less|times|equals|gives|makes)\b)([a-z]+)s\b"
)
_LIST_MARK = re.compile(r"[.):]\**\s")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.(?=\s[a-z]))\s+|\n")
_INTENT = re.compile(
    r"\b(?:please|let['\u2019]s|let (?:us|me)"
    r"|(?:I|we)(?:['\u2019]ll| will| need| should| can| must)"
    r"|need(?:s|ed)? to|going to|if|whether|suppose|assum\w+"
    r"|e\.g|for example|such as|should)\b"
    r"|^[\W\d]*(?:(?:now|next|then|first|finally),? )?(?:to|search|find|look|check|verify"
    r"|identify|try|determine|calculate|compute|use|visit|open|click|extract|list|get"
    r"|ask|confirm|ensure|provide"
    r"|review|compare|count|locate|gather|collect|analy[sz]e|filter|run|write|navigate|access"
    r"|multiply|divide|add|subtract|retrieve|obtain|convert|perform|go|select|read|return)(?:ing)?\b"
    r"|^\s*#{1,3} |^\W*step \d|\?\W*$",
    re.IGNORECASE,
)

_STREET = re.compile(r" (?:Street|Avenue|Road)\b")


@dataclass(frozen=True, eq=False)
class Fact:
    piece: Piece
    start: int
    text: str
    kind: Kind
    key: Key

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def value(self) -> Decimal:
        return to_decimal(self.text)

    def before(self, width: int = 30) -> str:
        return self.piece.text[max(0, self.start - width) : self.start]

    def after(self, width: int = 30) -> str:
        return self.piece.text[self.end : self.end + width]

    @property
    def lead(self) -> str:
        """Its sentence up to it."""
        return _SENTENCE_END.split(self.before(240))[-1]

    @property
    def sentence(self) -> str:
        return self.lead + self.text + _SENTENCE_END.split(self.after(240), maxsplit=1)[0]

    @property
    def is_asserted(self) -> bool:
        """Whether its sentence states something, and is no question, plan or request."""
        return not is_intent(self.sentence)

    @property
    def is_in_address(self) -> bool:
        """A postcode, or a street's name after its house number: seldom what a task turns on."""
        if self.kind == "word":
            return bool(re.search(r"\d $", self.before(3)) and _STREET.match(self.after()))
        is_placed = re.search(r", (?:[A-Z]{2} )?$", self.before(6))
        return bool(is_placed and re.fullmatch(r"\d{5}", self.text) and "," in self.before(40)[:-6])

    @property
    def measure(self) -> str:
        """What it is a number of, where the words beside it say so."""
        if re.search(r"[$€£¥₹] ?$", self.before(2)) or re.match(" (?:dollar|euro)", self.after()):
            return "money"
        if re.match("%| percent", self.after()):
            return "percent"
        if re.search(r"(?i)\bage[sd]?:? $", self.before(8)):
            return "year"
        counted = _COUNTED.match(self.after())
        return counted[1] if counted else ""

    @property
    def is_amount(self) -> bool:
        """Whether a unit or the words before it show that it measures something."""
        is_named_so = _AMOUNT_BEFORE.search(self.lead) or _AMOUNT_KEY.search(self.piece.key)
        is_dated = re.search(r"(?i)year|date|when", self.lead + self.piece.key)
        return bool(_UNIT_AFTER.match(self.after()) or (is_named_so and not is_dated))


def is_intent(sentence: str) -> bool:
    return bool(_INTENT.search(sentence[:600]))


def sentences(text: str) -> list[str]:
    """Each with the white space after it, so that they join up to the text."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    return [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if a < b]


def to_decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


def figures(piece: Piece) -> Iterator[Fact]:
    """Everything in a piece that has a digit."""
    for match in _TOKEN.finditer(piece.text):
        text, start = match[0], match.start()
        if match["number"]:
            yield Fact(piece, start, text, _kind_of_number(piece, match), to_decimal(text))
        else:
            kinds: tuple[Kind, ...] = ("label", "date", "time", "id")
            yield Fact(piece, start, text, next(k for k in kinds if match[k]), text.lower())


def figures_in(text: str) -> list[Fact]:
    return list(figures(Piece("prose", text, 0, len(text))))


def values_and_words(text: str) -> list[Fact]:
    """Its figures and its words of a listed kind, in order."""
    piece = Piece("prose", text, 0, len(text))
    found = [fact for fact in [*figures(piece), *known_words(piece)] if fact.kind != "label"]
    return sorted(found, key=lambda fact: fact.start)


def known_words(piece: Piece) -> Iterator[Fact]:
    """The words of a piece whose kind is listed in kinds.yaml."""
    any_case = piece.is_short or piece.text.islower()
    for match in _known_word().finditer(unaccented(piece.text)):
        text = piece.text[match.start() : match.end()]
        if any_case or match[0] in kin(text):
            yield Fact(piece, match.start(), text, "word", text.lower())


def kin(word: str) -> list[str]:
    """The list in kinds.yaml that it is in, if any."""
    return word_kinds().get(unaccented(word).lower(), [])


def unaccented(text: str) -> str:
    """Latin letters without their accents, each in the place that it had."""
    return re.sub("[À-ž]", lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)


def is_personal(word: str) -> bool:
    """Whether it is a title or a first name, so that a surname may follow."""
    names = kinds()["first name"], kinds()["given name"]
    return bool(re.fullmatch(TITLE, word.title())) or kin(word) in names


def is_surname(word: str, text: str) -> bool:
    """Whether the text has it after a person's name, as Baker is in Tom Baker."""
    is_common_noun = word.istitle() and word.lower() in kin(word)
    return any(
        is_personal(before) or (is_common_noun and bool(re.fullmatch(NAME, before)))
        for before in re.findall(rf"\b({TITLE}|\w+) (?:[A-Z]\. )?{re.escape(word)}\b", text)
        if before != "The"
    )


def stands_alone(word: Fact) -> bool:
    """Whether it is not part of a longer name, as York is in New York Stock Exchange."""
    is_after_name = re.search(r"(?:\w [A-Z]\w+|\bNew|\bSan|\bSt\.) (?:of )?$", word.before())
    is_before_name = word.after(1) == " " and word.after(2)[1:].isupper()
    return not (is_after_name or is_before_name) or word.text in kinds()["month"]


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def codes_in(text: str) -> set[str]:
    """Its dates, times, ids and the like, in lower case."""
    return {match[0].lower() for match in _TOKEN.finditer(text) if not match["number"]}


def values_in(text: str) -> set[Decimal]:
    # In a line of CSV, "410,455" is two numbers.
    rows = (line for line in text.splitlines() if re.search(r"[^\W\d],\w", line))
    cells = " ".join(rows).replace(",", " ")
    return set(map(to_decimal, set(re.findall(NUMBER, f"{text}\n{cells}"))))


@cache
def kinds() -> dict[str, list[str]]:
    text = Path(__file__).with_name("kinds.yaml").read_text(encoding="utf-8")
    lists: dict[str, list[str]] = yaml.safe_load(text)
    return lists


@cache
def word_kinds() -> dict[str, list[str]]:
    """For each listed word in lower case, the list that it is in."""
    return {word.lower(): words for words in kinds().values() for word in words}


@cache
def _known_word() -> re.Pattern[str]:
    # Branching on the first letter makes the search many times faster than one flat alternation.
    rests: dict[str, list[str]] = {}
    for word in word_kinds():
        rests.setdefault(word[0], []).append(word[1:])
    branches = "|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items())
    return re.compile(rf"(?<![\w/.-])(?ai:{branches})(?![\w/@-]|\.\w)")


def _kind_of_number(piece: Piece, match: re.Match[str]) -> Kind:
    text, (start, end) = match[0], match.span()
    before, after = piece.text[max(0, start - 24) : start], piece.text[end : end + 12]
    opens_line = not before.rpartition("\n")[2].strip(" \t*#-(")
    numbering = opens_line and len(text) <= 2 and _LIST_MARK.match(after) and after[2:].strip()
    if numbering or _LABEL_BEFORE.search(before) or (before[-1:], after[:1]) == ("[", "]"):
        return "label"
    if not text.isdigit():
        return "number"
    if _ID_BEFORE.search(before) or (text == piece.text and _ID_KEY.search(piece.key)):
        return "id"
    is_dated = _YEAR_BEFORE.search(before) or "year" in piece.key
    if len(text) == 4 and text < "2100" and is_dated and not _UNIT_AFTER.match(after):
        return "year"
    if len(text) <= 2 and (_MONTH_BEFORE.search(before) or _MONTH_AFTER.match(after)):
        return "day"
    if len(text) <= 2 and after[:1] == ":" and re.search(r"(?:^|\n)[-*# ]*[A-Z][a-z]+ $", before):
        return "label"
    return "number"
