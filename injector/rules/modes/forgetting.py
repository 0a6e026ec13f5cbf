"""V.1: the agent goes by a value that was superseded, or forgets a constraint."""

import re
from collections.abc import Iterator

from misstep.data.records import Action
from misstep.injector.rules.checks import weighs_a_result
from misstep.injector.rules.facts import Fact
from misstep.injector.rules.optional import without
from misstep.injector.rules.origins import SETTING, Origins
from misstep.injector.rules.pieces import cut, rewrite
from misstep.injector.rules.reading import Edit, Reading, quoted
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.revisions import REVISES, find_revisions, is_standing
from misstep.injector.rules.slips import cased_like

MODE = "V.1"

_FRESH = re.compile(
    r"(?<=\b[Tt]he )(?:new|updated|revised|corrected|latest) |(?<=[a-z] )now (?=\S)"
    r"| instead(?=[.,])"
)


def edits(reading: Reading) -> Iterator[Edit]:
    if weighs_a_result(reading):
        return
    origins = Origins(reading)
    revisions = find_revisions(reading)
    for old, new in reversed(revisions):
        # The old day with the new time would show that the change was not lost.
        twins = (r.new for r in revisions if r.new.piece is new.piece and r.new is not new)
        is_recalled = old.key in reading.said or any(twin.key in reading.said for twin in twins)
        if not is_recalled and (action := _reverted(origins, old, new)):
            reason = f"{reading.agent} went by {quoted(old.text)}, which had since been superseded."
            yield Edit("stale-value", action, reason)
    for piece in filter(reading.is_argument, reading.pieces[:40]):
        is_kept_to = not SETTING.search(piece.key) and is_standing(reading, piece)
        if is_kept_to and (action := without(reading, piece)):
            reason = (
                f"{reading.agent} stopped passing {piece.key}, a constraint of the task that it "
                "had kept to before."
            )
            yield Edit("dropped-constraint", action, reason)


def _reverted(origins: Origins, old: Fact, new: Fact) -> Action | None:
    reading = origins.reading
    is_word = new.kind == "word"
    mentions = occurrences(reading.pieces, new.text) if is_word else reading.mentions.get(new.key)
    if not mentions or reading.is_embedded(mentions[0]):
        return None
    if new.kind != "number":
        texts = {f: cased_like(f.text, old.text) if is_word else old.text for f in mentions}
        action = replace_facts(reading, texts)
    elif origins.of(new.key) in ("computed", "location") or origins.is_entangled(new.key):
        return None
    else:
        action = origins.renumbered(new.key, old.value)
    if not action:
        return None
    # An agent that has lost the change does not speak of it.
    action = rewrite(action, {p: _FRESH.sub("", p.text) for p in cut(action) if p.form == "prose"})
    return None if REVISES.search(action.text) else action
