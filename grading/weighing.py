"""Decide which of the values in a message is its answer."""

import re
from collections.abc import Iterable, Sequence

from misstep.grading.prose import Mention, Span, has_second_thought, marked_answers, sentences

_ASIDE = re.compile(
    r"(?i)\b(?:previous\w*|earlier|original\w*|initial\w*|note|check\w*|verif\w+)\b"
)
_NEW_CLAUSE = re.compile(r"(?i)\b(?:and|but|or|while|whereas)\b|[,;]")
_SUMMING_UP = re.compile(r"(?i)\b(?:total|result|answer|owes?)\b")


def agreed(verdicts: Iterable[bool | None]) -> bool | None:
    """The verdict that all share, if there is one."""
    distinct = set(verdicts)
    return distinct.pop() if len(distinct) == 1 else None


def weigh(mentions: Sequence[Mention], *, working: Sequence[Mention] = ()) -> bool | None:
    """Grade a message by its values, of which `working` only lead up to the answer."""
    text = mentions[0].source
    held = [mention for mention in mentions if not mention.is_denied()]
    if all(mention.verdict is False for mention in held):
        # "I thought it was not 42, but it is."
        return None if not held and has_second_thought(mentions[-1].rest) else False
    marks = [mark for mark in marked_answers(text) if _within(mark, held)]
    if marks:
        return _weigh_marked(marks, held, working)
    last = next(span for span in reversed(sentences(text)) if span.holds(held[-1]))
    stated = _stated(last, held, working)
    if agreed(mention.verdict for mention in stated) is not True or stated[-1].is_doubted():
        return None
    others = [m for m in held if m.start < last.start and not m.verdict and m not in working]
    return True if not others or _outranks(stated[-1], others) else None


def _weigh_marked(
    marks: Sequence[Span], held: Sequence[Mention], working: Sequence[Mention]
) -> bool | None:
    *earlier, mark = marks
    stated = _stated(mark, held, working)
    verdict = agreed(mention.verdict for mention in stated)
    later = [mention for mention in held if mention.start > stated[-1].start]
    if verdict:
        rivals = [mention for mention in later if mention.verdict is False]
        restated = any(re.search(r"(?i)answer is $|\bor $", rival.before) for rival in rivals)
        return None if restated or stated[-1].is_doubted() else True
    contenders = later + _within(mark, held) if verdict is False else []
    if not has_second_thought(mark.source):
        # With nothing taken back, two marks may be the answers to two parts.
        contenders += [mention for span in earlier for mention in _within(span, held)]
    unsettled = [m for m in contenders if m.verdict is not False and not _feeds(m, stated[0])]
    return None if unsettled else verdict


def _stated(sentence: Span, held: Sequence[Mention], working: Sequence[Mention]) -> list[Mention]:
    """The values that a sentence puts forward, without those that lead up to them."""
    values = _within(sentence.main_clause(), held) or _within(sentence, held)
    if len(values) > 1:
        previous, last = values[-2:]
        between = sentence.source[previous.end : last.start]
        if last.is_led_in() and (last.is_concluded() or not _NEW_CLAUSE.search(between)):
            return [last]
    return [value for value in values if value not in working] or values


def _outranks(last: Mention, others: Sequence[Mention]) -> bool:
    """Whether the last value is the conclusion that the ones before it lead to."""
    if _ASIDE.search(last.before):
        return False
    if re.search(r"(?i)\b(?:if|took|used)\b", last.before) and "=" not in last.before:
        return False
    if last.is_concluded() or "=" in last.before or _SUMMING_UP.search(last.before):
        return True
    return not any(_SUMMING_UP.search(other.before) or not other.before for other in others)


def _feeds(value: Mention, result: Mention) -> bool:
    return "=" in value.source[value.end : result.start]


def _within(span: Span, mentions: Sequence[Mention]) -> list[Mention]:
    return [mention for mention in mentions if span.holds(mention)]
