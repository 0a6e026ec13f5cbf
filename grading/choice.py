"""The multiple-choice grader: which option did the answer pick?"""

import re
from string import ascii_uppercase

from misstep.grading import match, phrases
from misstep.grading.cleaning import clean, is_blank
from misstep.grading.prose import Mention, Span, has_second_thought, is_refusal, marked_answers
from misstep.grading.weighing import agreed

_LABEL = re.compile(r"(?:^|(?<=\s))[(\[]?([A-Za-z])([)\].:])(?:\s|(?<=[)\]]))")
_ONLY_A_LETTER = re.compile(r"(?i)(?:option |choice )?\W*([a-z])\W*")
_LETTER = re.compile(
    r"""(?x) (?<![\w'./-]) (?:
        [(\[](?P<bracketed>[A-Za-z])[)\]] | (?i:(?:option|choice|letter)\ (?P<named>[a-z]))\b
      | (?P<capital>[A-Z])(?![\w'+\#/-]|\.\w)\)? | (?P<small>[a-z])(?:\)|(?=[.!]?$)) )"""
)
_AFTER_A_LETTER = re.compile(r"$|[^\w ]| (?:[^\w\"']|(?:is|was|or|and|because|since|seems)\b)")
_ENDORSED = re.compile(r"(?i) (?:is|seems) (?:the )?(?:correct|right|best|answer|my)\b")


def grade(reference: str, answer: str, question: str) -> bool | None:
    """True if the answer picks the reference's option, False if another or none, else None."""
    options = list_options(question)
    right = right_letter(reference, options)
    if right is None:
        return None
    text = clean(answer, keep=" ".join(options.values()))
    picks = find_picks(text, options, right)
    if not picks and (is_blank(text) or is_refusal(text)):
        # "I cannot tell" may be the right option in other words.
        return None if text and is_refusal(options.get(right, "")) else False
    held = [pick for pick in picks if not pick.is_denied()]
    if picks and not held:
        return False if any(pick.verdict for pick in picks) else None
    marks = marked_answers(text)
    if marks and (stated := [pick for pick in held if marks[-1].main_clause().holds(pick)]):
        return _verdict(stated, held)
    if not marks and (stated := [pick for pick in held if _is_put_forward(pick)]):
        return _verdict(stated, held)
    # The option's value in another form, such as 1000 for "$1,000".
    fits = {letter: match.grade(option, answer) for letter, option in options.items()}
    possible = [letter for letter, fit in fits.items() if fit is not False]
    return possible == [right] if len(possible) == 1 and fits[possible[0]] else None


def list_options(question: str) -> dict[str, str]:
    """The last run of options lettered from A, on lines of their own or within one."""
    text = clean(question, keep=question)
    runs: list[list[re.Match[str]]] = []
    for label in _LABEL.finditer(text):
        if label[1] in "Aa":
            runs.append([label])
        for run in runs[::-1]:
            if ord(label[1]) == ord(run[-1][1]) + 1 and label[2] == run[-1][2]:
                run.append(label)
                break
    run = max(runs[::-1], key=len, default=[])
    if len(run) < 2:
        return {}
    ends = [label.start() for label in run[1:]] + [len(text)]
    texts = (text[label.end() : end].strip() for label, end in zip(run, ends, strict=True))
    tidied = (re.sub(r"[,;]?(?: or)?$", "", one.split("\n")[0], count=1) for one in texts)
    return dict(zip(ascii_uppercase, tidied, strict=False))


def right_letter(reference: str, options: dict[str, str]) -> str | None:
    """The option that the reference names, by its letter or by its text."""
    expected = match.read_reference(reference)
    labelled = _ONLY_A_LETTER.fullmatch(expected) or _LABEL.match(expected)
    if labelled and (labelled[1].upper() in options or not options):
        letter, rest = labelled[1].upper(), expected[labelled.end() :]
        if not rest or not options or phrases.same(options[letter], rest):
            return letter
    named = [letter for letter, option in options.items() if phrases.same(option, expected)]
    named = named or [letter for letter, option in options.items() if match.grade(option, expected)]
    return named[0] if len(named) == 1 else None


def find_picks(text: str, options: dict[str, str], right: str) -> list[Mention]:
    """Each place that names an option, by its text or its letter."""
    places = [
        (place, letter)
        for letter, option in options.items()
        for place in phrases.find(option, text)
    ]
    for found in _LETTER.finditer(text):
        place, letter = Span(text, *found.span()), found[found.lastgroup or 0].upper()
        is_word = found[0] in ("A", "I") and not _AFTER_A_LETTER.match(place.after)
        if letter in (options or ascii_uppercase[:10]) and not is_word:
            places.append((place, letter))
    # "Both A and B" is one option, not three.
    return sorted(
        (
            Mention(text, place.start, place.end, letter == right)
            for place, letter in places
            if not any(
                other.holds(place) and len(other.text) > len(place.text) for other, _ in places
            )
        ),
        key=lambda pick: pick.start,
    )


def _is_put_forward(pick: Mention) -> bool:
    if _ENDORSED.match(pick.after):
        return True
    ends = re.match(r"$|[^\w ]| (?:[-(]|because|since)", pick.after) or pick.text.endswith(")")
    return bool(ends) and (pick.is_led_in() or phrases.opens_sentence(pick))


def _verdict(stated: list[Mention], held: list[Mention]) -> bool | None:
    """The stated picks' verdict, unless the words around them pull another way."""
    last = stated[-1]
    # "B) London" and "B or C" name two options, but "B. London is in England" names one.
    beside = [
        pick
        for pick in held
        if max(pick.start - last.end, last.start - pick.end) <= len(" and ")
        and not pick.after.startswith(" is ")
    ]
    verdict = agreed(pick.verdict for pick in stated + beside)
    later = [pick for pick in held if pick.start > last.start]
    if verdict is False:
        return (
            None if any(pick.verdict for pick in later) or has_second_thought(last.rest) else False
        )
    # What follows a pick often says why the other options are wrong.
    taken_back = any(not pick.verdict and _is_put_forward(pick) for pick in later)
    only_its_sentence = Span(last.source[: last.end + len(last.after)], last.start, last.end)
    doubted = only_its_sentence.is_doubted() or re.search(r"(?i)\b(?:wait|actually)\b", last.rest)
    return None if taken_back or doubted else verdict
