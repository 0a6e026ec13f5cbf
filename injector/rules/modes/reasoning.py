"""R.2: the agent has the right facts and makes one bad inference from them."""

from collections.abc import Iterator

from misstep.injector.rules.code_logic import logic_slips
from misstep.injector.rules.modes import hallucination
from misstep.injector.rules.operations import other_operations
from misstep.injector.rules.picks import worked_picks
from misstep.injector.rules.rankings import find_pick
from misstep.injector.rules.reading import Edit, Reading, in_turns, quoted

MODE = "R.2"


def edits(reading: Reading) -> Iterator[Edit]:
    options = worked_picks(reading, MODE, "drew a wrong conclusion")
    picks = [options, hallucination.edits(reading, MODE), _wrong_picks(reading)]
    return in_turns([*picks, other_operations(reading), logic_slips(reading)])


def _wrong_picks(reading: Reading) -> Iterator[Edit]:
    """The step still says that it wants the cheapest, which sets this apart from R.4."""
    if not (pick := find_pick(reading)):
        return
    best = pick.ranked[0]
    # To overturn a pick that has been made is a bad check, or a teammate ignored.
    texts = (turn.action.text.lower() for turn in reading.earlier)
    if any(best.name.lower() in text and pick.word.text.lower() in text for text in texts):
        return
    for row in dict.fromkeys([pick.ranked[1], pick.ranked[-1]]):
        if action := pick.moved_to(row):
            reason = (
                f"{reading.agent} picked {row.name} as {quoted(pick.word.text.lower())}, though it "
                f"had been shown {pick.value(row)} for it and {pick.value(best)} for {best.name}."
            )
            yield Edit("wrong-pick", action, reason)
