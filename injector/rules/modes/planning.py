"""PL.1: a plan keeps its goal, and lacks a stage or has its stages in an order that cannot work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from misstep.injector.rules.endings import Ending
from misstep.injector.rules.facts import words_in
from misstep.injector.rules.plans import Plan, Stage, find_plan
from misstep.injector.rules.reading import Edit, Reading, quoted

MODE = "PL.1"

_DONE = (
    "identified|obtained|found|gathered|collected|retrieved|extracted|provided|located|downloaded"
    "|calculated|computed|converted|filtered|selected|determined|fetched|loaded|researched"
)
_ALREADY_DONE = re.compile(rf"(?<=\bthe )(?:{_DONE}) (?!(?:by|in|from|on)\b)", re.IGNORECASE)
_REFERS_BACK = re.compile(
    rf"\b(?:{_DONE}|previous\w*|above|once|next|then|finally|these|those|this|them|it"
    r"|that (?:\w+ (?:by|to|from|with)|\w+\W*$)|the results?)\b",
    re.IGNORECASE,
)
_CROSS_REFERENCE = re.compile(
    r"(?<!^)(?<![#*\n\"])(?<!# )\b(?:step|stage)s? #?(?!1\b(?! (?:and|to|through)))\d|#E\d|depend"
    r"|\b(?:two|three|four|five|six|\d)[- ](?:step|stage)",
    re.IGNORECASE,
)
_OPTIONAL = re.compile(r"(?i)\bif\b|\boptional|\b(?:as|when) (?:needed|necessary)|\balternativ")
_OPENS = re.compile(r"(?i)[\W\d]{0,12}(?:Step \d\W{1,4})?(?:first|start|begin|second|third|last)")
_GO_AHEAD = re.compile(
    r"(?i)@?\w+, (?:please )?(?:go ahead|begin|start|proceed|over to you)(?:, please)?[.!]"
)
_VAGUE = words_in(
    "the and for with from that this each all any use using ask have will can are was were its"
    " their which what who how many much into such about based per between information data details"
    " relevant specific necessary needed required list web online website page source sources"
    " search find look get identify determine step plan task number result results answer final"
)
_LONGEST_CLOSING = 400
_MOST_STAGES = 20


def edits(reading: Reading) -> Iterator[Edit]:
    plan = find_plan(reading)
    if not plan or not _is_open_to_change(reading, plan):
        return
    for at in reversed(range(len(plan.stages) - 1)):
        yield from _broken_links(reading, plan if at else _without_cue(plan), at)


def _without_cue(plan: Plan) -> Plan:
    """A closing "Researcher, please go ahead." goes when the first stage does."""
    is_cue = _GO_AHEAD.fullmatch(plan.after.strip())
    return replace(plan, source=plan.source.removesuffix(plan.after)) if is_cue else plan


def _is_open_to_change(reading: Reading, plan: Plan) -> bool:
    """Whether the plan is the agent's own, and nothing else in the step rests on its shape."""
    shown = reading.shown.lowered
    is_copied = sum(stage.title.lower() in shown for stage in plan.stages) > 1
    return not (
        is_copied
        or len(plan.stages) > _MOST_STAGES
        or len(plan.after) > _LONGEST_CLOSING
        or any(piece.form == "code" for piece in reading.pieces)
        or _CROSS_REFERENCE.search(plan.source)
        or not Ending(reading).work_remains
    )


def _topics(reading: Reading, text: str) -> set[str]:
    """What a text is about, as the starts of its words."""
    team = words_in(" ".join(reading.situation.agents))
    words = words_in(text) - _VAGUE - team
    return {word.removesuffix("s")[:6] for word in words if len(word) > 2}


def _gathers(stage: Stage) -> bool:
    """A stage that identifies something may do so by searching or by thinking."""
    return "gather" in stage.works and stage.works[0] in ("gather", "decide")


def _may_move(reading: Reading, plan: Plan, at: int) -> bool:
    """The first stage may not, if the step goes on to start it."""
    stage = plan.stages[at]
    if _OPTIONAL.search(stage.text) or _OPENS.match(stage.text):
        return False
    team = words_in(" ".join(reading.situation.agents))
    is_begun = (
        words_in(plan.after) & team
        or _topics(reading, plan.after) & _topics(reading, stage.text)
        or any(reading.is_argument(p) and p.text not in plan.source for p in reading.pieces)
    )
    return at > 0 or not is_begun


def _unlinked(stage: Stage) -> Stage:
    """Where nothing has gathered them, "the gathered rates" are just "the rates"."""
    return Stage(_ALREADY_DONE.sub("", stage.source), _ALREADY_DONE.sub("", stage.text))


def _feeds(reading: Reading, source: Stage, user: Stage, others: Sequence[Stage]) -> bool:
    """Whether the user works on something that the source gets, and none of the others could."""
    thinks = user.works[:1] in (["derive"], ["decide"]) and "gather" not in user.works
    # A "then" between the stage's own parts points at no other stage.
    wording = re.sub(r"(?:,| and) then\b", "", user.text)
    if not (_gathers(source) and thinks) or _REFERS_BACK.search(wording):
        return False
    elsewhere = "\n".join(s.text for s in others if "gather" in s.works or not s.works)
    own = _topics(reading, source.text) - _topics(reading, elsewhere)
    if own & _topics(reading, user.text):
        return True
    # "Multiply the rates", where none were given and only the source looks anything up.
    operand = re.match(r"\w+ the (\w+)", user.title)
    needed = _topics(reading, operand[1] if operand else "")
    known = "\n".join([reading.shown.text, *(stage.text for stage in others)])
    is_lookup = source.works[0] == "gather" and user.works[0] == "derive" and not elsewhere
    return is_lookup and bool(needed - _topics(reading, known))


def _broken_links(reading: Reading, plan: Plan, at: int) -> Iterator[Edit]:
    """The stage that uses the data stays, so the goal is plainly the right one."""
    before, (source, user), after = (
        plan.stages[:at],
        plan.stages[at : at + 2],
        plan.stages[at + 2 :],
    )
    user, others = _unlinked(user), [*before, *after]
    if not (_may_move(reading, plan, at) and _may_move(reading, plan, at + 1)):
        return
    planned = f"{reading.agent} planned {quoted(user.title)}"
    if others and _feeds(reading, source, user, others):
        reason = f"{planned} with no stage to get what that needs."
        yield Edit("missing-stage", plan.with_stages([*before, user, *after]), reason)
    if _feeds(reading, source, user, before):
        reason = f"{planned} before the stage that it needs, {quoted(source.title)}."
        yield Edit("impossible-order", plan.with_stages([*before, user, source, *after]), reason)
