"""An agent's own wrong pick among options, and the mode that it is."""

import re
from collections.abc import Iterator

from misstep.data.records import Action
from misstep.injector.rules.answers import STANDS_BY, answer_in
from misstep.injector.rules.checks import weighs_a_result
from misstep.injector.rules.facts import Key, values_in
from misstep.injector.rules.options import heard_options, is_worked_out, listed_options, other_picks
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.pieces import cut, rewrite
from misstep.injector.rules.reading import Edit, Reading, quoted
from misstep.injector.rules.routing import find_route

_ARITHMETIC = re.compile(
    r"(?i)\d ?[-+*/x\u00d7\u00f7] ?\d.*\?|\b(?:times|plus|minus|divided|sum|product|total|calculate"
    r"|compute|how (?:many|much))\b"
)
_SECOND_THOUGHTS = [
    (rf"{STANDS_BY} ?", "I change my answer to "),
    (r"\b(I|is) still\b", r"\1 now"),
    (r"\bI (?:now )?maintain that\b", "I now recall that"),
    (r"\bI see no reason to change", "I now see reason to change"),
    (r"(?<=answer )(?:remains|stays)(?: unchanged| the same)?\b", "is now"),
    (r"(?:is un|has not |hasn't )(?=changed)", "has "),
]


def _mode(reading: Reading, options: dict[str, str], right: str, action: Action) -> str | None:
    """R.1 if it is recalled or looked up, R.2 against what was argued, else as it is worked out."""
    has_looked = reading.images or any(message.role == "tool" for message in reading.messages)
    sums_up = not reading.later and all(turn.agent != reading.agent for turn in reading.earlier)
    is_heard = right in heard_options(reading)
    if has_looked:
        return "R.1" if is_heard else None
    if (is_heard and sums_up) or (_holds(reading, right) and "now recall" not in action.text):
        return "R.2"
    if not is_worked_out(reading, options):
        return "R.1"
    asks_for_sum = _ARITHMETIC.search(reading.situation.task.question)
    return "R.3" if asks_for_sum and all(map(values_in, options.values())) else "R.2"


def unheard_picks(reading: Reading, mode: str | None) -> Iterator[tuple[Action, str]]:
    """To take up an option that a peer or a tool has named is no mistake of the agent's own."""
    options, right = listed_options(reading)
    for pick, said in other_picks(reading, options.keys() - heard_options(reading)):
        verb = "see" if is_worked_out(reading, options) else "recall"
        action = reconsidered(reading, right, pick, verb)
        if mode in (None, _mode(reading, options, right, action)):
            yield action, said


def worked_picks(reading: Reading, mode: str, fault: str) -> Iterator[Edit]:
    """A step that shows its sums gets its slip in them."""
    picks = list(unheard_picks(reading, mode))
    if picks and not (
        weighs_a_result(reading) or find_route(reading) or Origins(reading).equations
    ):
        for action, said in picks:
            yield Edit(
                "other-option", action, f"{reading.agent} {fault}, and picked {quoted(said)}."
            )


def _holds(reading: Reading, key: Key) -> bool:
    own = [turn.action for turn in reading.earlier if turn.agent == reading.agent]
    return bool(own and (held := answer_in(reading, own[-1])) and held.key == key)


def reconsidered(reading: Reading, old: Key, action: Action, verb: str = "recall") -> Action:
    """An agent that leaves its own earlier answer cannot also say that it keeps to it."""
    if not _holds(reading, old):
        return action
    texts = {piece: piece.text for piece in cut(action) if piece.form == "prose"}
    for pattern, words in _SECOND_THOUGHTS:
        texts = {
            piece: re.sub(pattern, words.replace("recall", verb), text)
            for piece, text in texts.items()
        }
    return rewrite(action, texts)
