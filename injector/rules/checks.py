"""Whether a step checks a result, and which result."""

import re

from misstep.data.transcript import Turn
from misstep.injector.rules.answers import find_dispute
from misstep.injector.rules.facts import Fact, stands_alone
from misstep.injector.rules.options import listed_options, pick_changes, picked_in
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.reading import Reading, Source, by_key
from misstep.injector.rules.verdicts import APPROVES, OBJECTS

_CHECKER = (
    r"review(?:er)?|verif(?:y|ier|ication)|validat(?:e|or|ion)|(?<!fact.)check(?:er)?|critic"
    r"|audit(?:or)?|judge|grader?|evaluator|inspector|qa"
)
_NAMED_SO = re.compile(rf"(?<![a-z])(?:{_CHECKER})(?![a-z])")
_TOLD_SO = re.compile(
    r"(?:^|\. |\byou |\bjob is to )(?:double-)?(?:check|verify|review|validate|audit|grade)"
    r" (?:\S+ ){0,3}?(?:answer|result|work|total|sum|product|solution|calculation|against|draft)"
    rf"|\byou are (?:an?|the) (?:\w+ )?(?:{_CHECKER})\b"
)
VERDICT_KEY = re.compile(
    r"(?:is_|answer_is_)?(?:correct|valid|approved?|accepted|pass(?:ed|es)?|ok|verified|accurate)"
    r"|verdict|decision|grade|judge?ment|assessment|status|binary_score"
)
_VERIFIED = re.compile(
    r"\b(?:verified|validated|confirmed|(?:double-|cross-|I |we |have )checked)\b", re.IGNORECASE
)
_REDONE = re.compile(
    r"(?i)\bre-?(?:comput|calculat|check|count|did)|\bI (?:\w+ )?g[eo]t\b|^checked"
)
_BRIEF = 400


def is_checker(reading: Reading) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", reading.agent).lower()
    return bool(_NAMED_SO.search(name) or _TOLD_SO.search(reading.instructions[:200].lower()))


def _has_verdict(reading: Reading) -> bool:
    said = [piece for piece in reading.pieces[:64] if reading.is_statement(piece)]
    lines = (line for piece in said for line in piece.text[-4000:].splitlines())
    keys = (piece.key for piece in said if re.match("is_|correct|verdict", piece.key))
    is_worded = any(APPROVES.search(line) or OBJECTS.search(line) for line in lines)
    return is_worded or any(map(VERDICT_KEY.fullmatch, keys))


def under_review(reading: Reading) -> list[Turn]:
    """The earlier steps that this one passes judgement on. Empty if it is no check."""
    said = [piece for piece in reading.pieces if reading.is_statement(piece)]
    has_verdict = _has_verdict(reading)
    # At length and with no verdict, a checker is as likely to be doing work of its own.
    is_plain = len(reading.action.text) < _BRIEF or any(VERDICT_KEY.fullmatch(p.key) for p in said)
    if not said or not (has_verdict or (is_plain and is_checker(reading))):
        return []
    heard = [turn for turn in reading.earlier[-8:] if reading.has_heard(turn)]
    return [turn for turn in heard if turn.agent != reading.agent] or (heard if has_verdict else [])


def checked_values(reading: Reading) -> list[list[Fact]]:
    """What a check repeats of the steps that it judges, each with its mentions."""
    theirs = Source("\n".join(turn.action.text for turn in under_review(reading)))
    words = [facts for facts in by_key(reading.words).values() if all(map(stands_alone, facts))]
    return [
        mentions
        for mentions in [*words, *reading.candidates]
        if mentions[0].key in theirs
        and (mentions[0].key not in reading.question or mentions[0].key in reading.answer)
        and any(map(reading.is_claimed, mentions[-8:]))
    ]


def is_vouched_for(mentions: list[Fact]) -> bool:
    """Whether the step says that it has checked the value, so that another is a faulty check."""
    above = (fact.before(240).rpartition("\n")[0].rstrip().rpartition("\n")[2] for fact in mentions)
    headings = [line for line in above if line.rstrip("*").endswith(":")]
    return any(map(_VERIFIED.search, [*headings, *(fact.sentence for fact in mentions)]))


def is_judged(origins: Origins, mentions: list[Fact]) -> bool:
    """Whether a check works the value out or judges it, and does not just repeat it."""
    reading, key, text = origins.reading, mentions[0].key, origins.reading.said.text
    is_number = mentions[0].kind == "number"
    is_worked = is_number and (origins.of(key) != "given" or origins.is_entangled(key))
    # With no verdict beside it, the value is what the check says that it found.
    is_found = not APPROVES.search(text) and (_VERIFIED.search(text) or _REDONE.search(text))
    is_weighed = any(APPROVES.search(f.sentence) or _REDONE.search(f.sentence) for f in mentions)
    is_graded = any(VERDICT_KEY.fullmatch(piece.key) for piece in reading.pieces)
    return bool(is_worked or is_found or is_weighed or is_graded) or is_vouched_for(mentions)


def only_repeats(origins: Origins, mentions: list[Fact] | None = None) -> bool:
    """Whether a checker, in brief and unopposed, just passes on this value, or else its option."""
    reading = origins.reading
    mentions = mentions or [*next(pick_changes(reading))[0]]
    is_plain = is_checker(reading) and len(reading.action.text) < _BRIEF
    is_contested = OBJECTS.search(reading.said.text) or find_dispute(reading)
    return is_plain and not is_contested and not is_judged(origins, mentions)


def sums_up(reading: Reading) -> bool:
    """Whether a judge says how a debate came out, and approves nothing."""
    role = f"{reading.agent} {reading.instructions.partition('.')[0]}".lower()
    return "judge" in role and not APPROVES.search(reading.said.text)


def checks_the_option(reading: Reading) -> bool:
    options, right = listed_options(reading)
    reviewed = under_review(reading) if right else []
    return any(right in picked_in(turn.action.text[-600:], options) for turn in reviewed)


def weighs_a_result(reading: Reading) -> bool:
    """Whether another value here would be a faulty check (V.2) or a change of mind (C.3)."""
    if len(reading.action.text) < _BRIEF and _has_verdict(reading) and under_review(reading):
        return True
    return bool(checked_values(reading) or checks_the_option(reading) or find_dispute(reading))
