"""R.2: the agent reports the cell beside the one that it wanted.

The value has a source in the run, so it is not R.1. Passed to a tool, it is A.1.
"""

from collections.abc import Iterator

from misstep.injector.rules.checks import weighs_a_result
from misstep.injector.rules.columns import cells_beside
from misstep.injector.rules.opposites import RANKS
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.reading import Edit, Reading, quoted
from misstep.injector.rules.replacing import replace_facts
from misstep.injector.rules.revisions import brings_back, find_revisions

MODE = "R.2"


def edits(reading: Reading) -> Iterator[Edit]:
    origins = Origins(reading)
    reported = [
        mentions
        for mentions in reading.candidates
        if any(map(reading.is_claimed, mentions[:8]))
        and origins.of(mentions[0].key) == "given"
        and mentions[0].key not in reading.question
        and not origins.is_entangled(mentions[0].key)
    ]
    # Another cell may not bear out what the step says of how this one ranks.
    if not reported or RANKS.search(reading.action.text) or weighs_a_result(reading):
        return
    for mentions in reading.by_weight(reported)[:6]:
        for own, other in cells_beside(reading, mentions[0]):
            if other.fact.key in reading.said:
                continue
            if own.fact.kind == "number":
                action = origins.renumbered(own.fact.key, other.fact.value)
            else:
                action = replace_facts(reading, dict.fromkeys(mentions, other.fact.text))
            if action and not brings_back(reading, find_revisions(reading), action):
                reason = (
                    f"{reading.agent} took {other.fact.text} from the column {quoted(other.column)}"
                    f" when it needed the column {quoted(own.column)}."
                )
                yield Edit("neighbouring-column", action, reason)
