"""Grade against a reference that is a name or a short phrase."""

import re
import unicodedata
from difflib import SequenceMatcher

from misstep.grading.prose import Span, marked_answers, sentences
from misstep.grading.quantities import find_quantities

# Signs are part of a word where they change it: C++, C#, O-, -5, 1.5.
_WORD = re.compile(r"(?:(?<!\w)-(?=\d))?(?:\d+(?:\.\d+)+|\w+(?:'\w+)?)(?:[+#]+|-(?![\w-]))?|&")
_ARTICLES = ("the", "a", "an")
_SMALL_WORDS = {*_ARTICLES, "of", "and", "in", "on", "at", "to", "for", "is", "it", "by"}
_LONGEST_PHRASE = 5
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
_CALENDAR = {*_WEEKDAYS.split(), *_MONTHS.split()}
_ENDS = re.compile(r"""["')]*(?:[.!]*["']?$|,? (?:because|since|not|\()|, (?:which|as) )""")
_IS_SUBJECT = re.compile(
    r"""["']? (?:is|was|are|were|has|wrote|won) (?!.*(?:[,;]|\bthan\b|not\b))"""
)
_PLACED = re.compile(
    r"(?i)\b(?:is|was|are|were|lives|works) (?:\w+ed |\w+en |born )?(?:in|by|at) $"
)
_REGION = re.compile(r",(?: [A-Z][^\W\d]+){1,3}[.!]*$")
_IN_A_PLACE = re.compile(r"(?i)\b(?:in|(?:capital|city)\b.*\bis) $")
_ASKS_WHERE = re.compile(r"(?i)\b(?:where|city|town|capital|place|locat\w+|office)\b|^$")
_NAMES_SOMETHING = re.compile(r"(?i)(?:\b(?:is|was|be|are)|'s|:) (?:\S+ )?\S+$|^\S+$")


def words(text: str) -> list[str]:
    """Without case, accents, punctuation or a leading article."""
    found = [_fold(word) for word in _WORD.findall(text)]
    return found[1:] if len(found) > 1 and found[0] in _ARTICLES else found


def same(reference: str, text: str) -> bool:
    ours, theirs = words(reference), words(text)
    if any(character.isdigit() for character in reference):
        return ours == theirs
    return bool(ours) and "".join(ours) == "".join(theirs)


def grade(reference: str, text: str, question: str) -> bool | None:
    places = find(reference, text)
    held = [place for place in places if not place.is_denied()]
    if marks := marked_answers(text):
        mark = marks[-1].main_clause()
        if same(reference, mark.text):
            return None if mark.is_doubted() else True
        is_name = len(words(mark.text)) <= 3 and not mark.text[0].islower()
        if is_name and not _resembles(reference, mark.text + mark.rest, question):
            return False
    if any(_is_the_answer(place, reference, question) for place in held):
        return True if not marks or any(map(marks[-1].holds, held)) else None
    if places and not held:
        return False
    return None if held or _resembles(reference, text, question) else False


def find(phrase: str, text: str) -> list[Span]:
    """Where the phrase stands in the text as whole words."""
    wanted, tokens = words(phrase), list(_WORD.finditer(text))
    folded = [_fold(token[0]) for token in tokens]
    return [
        Span(text, tokens[index].start(), tokens[index + len(wanted) - 1].end())
        for index in range(len(tokens))
        if wanted and folded[index : index + len(wanted)] == wanted
    ]


def opens_sentence(place: Span) -> bool:
    return words(place.before) in ([], *([article] for article in _ARTICLES))


def _is_the_answer(place: Span, reference: str, question: str) -> bool:
    later = [span for span in sentences(place.source) if span.start >= place.end]
    if place.is_doubted() or any(_NAMES_SOMETHING.search(span.text.strip()) for span in later):
        return False
    if re.search(r"(?i)\b(?:or|but|while|whereas)\b|;|, and\b", place.before):
        return False
    # "Lyon, France" is one place, but "Sales, Marketing" is a list.
    is_place = _IN_A_PLACE.search(place.before) and _ASKS_WHERE.search(question)
    is_offered = find(reference, question)
    if _ENDS.match(place.after) or (is_place and not is_offered and _REGION.match(place.after)):
        alone = opens_sentence(place) and not place.source[: place.start].endswith(("\n- ", "\n* "))
        return alone or place.is_led_in() or bool(_PLACED.search(place.before))
    # A name taken from the question may be the subject of a sentence that rules it out.
    first = not place.source[: place.start - len(place.before)].strip() or place.is_concluded()
    is_subject = first and opens_sentence(place) and _IS_SUBJECT.match(place.after)
    return bool(is_subject) and not is_offered


def _resembles(reference: str, text: str, question: str) -> bool:
    """Whether the text may hold the reference shortened, respelled, translated or reworded."""
    ours, theirs = words(reference), words(text)
    numbers, other_numbers = ({q.value for q in find_quantities(t)} for t in (reference, text))
    if numbers and other_numbers:
        if len(ours) <= _LONGEST_PHRASE and numbers - other_numbers and other_numbers - numbers:
            return len(numbers) > 1 and not numbers & other_numbers
        return True
    if len(ours) > _LONGEST_PHRASE or _scripts(text) - _scripts(reference):
        return True
    if _abbreviates(reference, text) or _abbreviates(text, reference):
        return True
    telling = set(ours) - _SMALL_WORDS - set(words(question)) or set(ours)
    telling.add("".join(ours))
    return any(_alike(our, their) for our in telling for their in {*theirs, "".join(theirs[:9])})


def _alike(ours: str, theirs: str) -> bool:
    if {ours, theirs} <= _CALENDAR:
        return ours == theirs
    short, long = sorted((ours, theirs), key=len)
    if ours == theirs or (not ours.isascii() and short in long):
        return True
    if len(short) < 3 or not long[-1].isalnum() or short in _SMALL_WORDS:
        return False
    return long.startswith(short) or SequenceMatcher(None, ours, theirs).ratio() >= 0.75


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in words(long) if word not in _SMALL_WORDS)
    return len(initials) > 1 and any(
        capitals[:2] in initials or (len(initials) == 2 and initials in capitals)
        for capitals in map(str.lower, re.findall(r"\b[A-Z]{2,6}(?=\d*\b)", short.replace(".", "")))
    )


def _scripts(text: str) -> set[str]:
    return {unicodedata.name(letter, " ").split(" ")[0] for letter in text if letter.isalpha()}


def _fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().replace("&", "and").replace("'", ""))
    return re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters)
