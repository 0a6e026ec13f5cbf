"""R.3: a number that the agent worked out comes out wrong."""

from collections.abc import Iterator

from misstep.injector.rules.checks import weighs_a_result
from misstep.injector.rules.conversions import unit_slips
from misstep.injector.rules.facts import Fact
from misstep.injector.rules.miscalculations import miscalculations
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.reading import ASIDE, Edit, Reading, in_turns, quoted
from misstep.injector.rules.revisions import brings_back, find_revisions
from misstep.injector.rules.slips import written_like

MODE = "R.3"


def edits(reading: Reading) -> Iterator[Edit]:
    if weighs_a_result(reading):
        return iter(())
    origins, revisions = Origins(reading), find_revisions(reading)
    computed = (
        mentions
        for mentions in reading.candidates
        if origins.of(mentions[0].key) == "computed" and _is_worked_in_the_open(mentions)
    )
    streams = [_slips(origins, mentions[-1]) for mentions in reading.by_weight(computed)]
    streams.insert(1, _unit_slips(origins))
    return (edit for edit in in_turns(streams) if not brings_back(reading, revisions, edit.action))


def _is_worked_in_the_open(mentions: list[Fact]) -> bool:
    is_aside = all(ASIDE.match(fact.piece.key) for fact in mentions)
    return not is_aside and not any(fact.piece.form == "code" for fact in mentions)


def _slips(origins: Origins, fact: Fact) -> Iterator[Edit]:
    equation = origins.sum_for(fact.key)
    for slip, new in miscalculations(fact.value, equation):
        if action := origins.renumbered(fact.key, new):
            where = f"arriving at {written_like(fact.text, new)}"
            if equation in origins.equations:
                wrong = equation.written(written_like(equation.result.text, new))
                # A quotation that is cut short would lose the result.
                where = where if quoted(wrong).endswith('..."') else quoted(wrong)
            yield Edit(
                slip, action, f"{origins.reading.agent} got its arithmetic wrong in {where}."
            )


def _unit_slips(origins: Origins) -> Iterator[Edit]:
    reading = origins.reading
    for fact, new in unit_slips(origins):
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
