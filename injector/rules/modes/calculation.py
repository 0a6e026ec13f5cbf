"""R.3: a number that the agent worked out comes out wrong."""

from collections.abc import Iterator
from decimal import Decimal

from misstep.data.records import Action
from misstep.injector.rules.checks import weighs_a_result
from misstep.injector.rules.claims import claim_with
from misstep.injector.rules.conversions import unit_slips
from misstep.injector.rules.facts import Fact, sentences
from misstep.injector.rules.miscalculations import miscalculations
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.picks import worked_picks
from misstep.injector.rules.reading import ASIDE, Edit, Reading, Source, in_turns, quoted
from misstep.injector.rules.revisions import brings_back, find_revisions
from misstep.injector.rules.slips import written_like

MODE = "R.3"


def edits(reading: Reading) -> Iterator[Edit]:
    if weighs_a_result(reading):
        return iter(())
    # An option's number cannot change without its letter.
    if picks := list(worked_picks(reading, MODE, "got its arithmetic wrong")):
        return iter(picks)
    origins, revisions = Origins(reading), find_revisions(reading)
    computed = (
        mentions
        for mentions in reading.candidates
        if origins.of(mentions[0].key) == "computed" and _is_worked_in_the_open(mentions)
    )
    streams = [_slips(origins, mentions[0]) for mentions in reading.by_weight(computed)]
    streams.insert(1, _unit_slips(origins))
    return (edit for edit in in_turns(streams) if not brings_back(reading, revisions, edit.action))


def _is_worked_in_the_open(mentions: list[Fact]) -> bool:
    is_aside = all(ASIDE.match(fact.piece.key) for fact in mentions)
    return not is_aside and not any(fact.piece.form == "code" for fact in mentions)


def _slips(origins: Origins, fact: Fact) -> Iterator[Edit]:
    reading, equation = origins.reading, origins.sum_for(fact.key)
    is_count = not equation and origins.is_count(fact)
    fault = "miscounted what it had listed" if is_count else "got its arithmetic wrong"
    counts = [("miscount", fact.value + step) for step in (1, -1)]
    for slip, new in counts if is_count else miscalculations(fact.value, equation):
        if action := origins.renumbered(fact.key, new):
            where = _working(origins, action, equation.result if equation else fact, new)
            yield Edit(slip, action, f"{reading.agent} {fault} in {where}.")


def _working(origins: Origins, action: Action, fact: Fact, new: Decimal) -> str:
    """What was being worked out: the sum, else the phrase with its result, else what was asked."""
    reading, equation = origins.reading, origins.sum_for(fact.key)
    wrong = written_like(fact.text, new)
    if equation in origins.equations:
        written = quoted(equation.written(wrong))
        # A quotation that is cut short would lose the result.
        if not written.endswith('..."'):
            return written
    if claim := claim_with(reading, action, fact, wrong):
        return quoted(claim)
    asked = "".join(sentences(reading.messages[-1].text.strip()[-400:])[-1:])
    is_request = asked and asked in reading.on_record.text and fact.key not in Source(asked)
    return f"answering {quoted(asked)} with {wrong}" if is_request else f"arriving at {wrong}"


def _unit_slips(origins: Origins) -> Iterator[Edit]:
    reading = origins.reading
    for fact, new in () if origins.reported else unit_slips(origins):
        is_open = fact.piece.form != "code" and origins.of(fact.key) not in ("seen", "recalled")
        if (
            is_open
            and new not in reading.mentions
            and (action := origins.renumbered(fact.key, new))
        ):
            wrong = written_like(fact.text, new)
            how = (
                f"a factor of {wrong}"
                if fact in origins.operands
                else f"a wrong factor, to get {wrong}"
            )
            yield Edit("unit-slip", action, f"{reading.agent} converted units with {how}.")
