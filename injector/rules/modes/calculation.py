"""R.3: a number that the agent worked out comes out wrong."""

from collections.abc import Iterator

from misstep.injector.rules.facts import Fact
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.reading import ASIDE, Edit, Reading, in_turns
from misstep.injector.rules.slips import miscounts, written_like

MODE = "R.3"


def edits(reading: Reading) -> Iterator[Edit]:
    origins = Origins(reading)
    computed = (
        mentions
        for mentions in reading.candidates
        if origins.of(mentions[0].key) == "computed"
        and not any(fact.piece.form == "code" for fact in mentions)
        and not all(ASIDE.match(fact.piece.key) for fact in mentions)
    )
    return in_turns(_slips(origins, mentions[-1]) for mentions in reading.by_weight(computed))


def _slips(origins: Origins, fact: Fact) -> Iterator[Edit]:
    for slip, new in miscounts(fact.value):
        if action := origins.renumbered(fact.key, new):
            wrong = written_like(fact.text, new)
            reason = f"{origins.reading.agent} worked out {wrong} where the result is {fact.text}."
            yield Edit(slip, action, reason)
