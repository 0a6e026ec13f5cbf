"""The debate's tasks, its simulated model, and the errors that stand after each step."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from ..simulation import Json, Proneness, Step, Team
from .roles import DEBATERS, JUDGE, ORDER
from .talk import remarks

_SHIPS = ["Meridian", "Halcyon", "Petrel", "Corinna", "Albion", "Sirocco", "Vesper", "Marigold"]
_PORTS = ["Lisbon", "Bergen", "Naples", "Dublin", "Riga", "Cadiz", "Genoa", "Malmo", "Porto"]
_BRIEFLY = "Be brief. "
_LETTERS = "ABCDEF"
_SWAY = {"opening": 0.45, "reply": 0.65}
"""The chance of giving way to peers who all disagree. It falls with the share that do."""
_PULL_OF_TRUTH = 1.3
_RECALL_CHANCE = 0.1
_JUDGE_FOLLOWS_MAJORITY = 0.85


def _fact(stem: str) -> str:
    """The made-up history that the model knows."""
    return random.Random(stem).choice(_PORTS)


def task(dice: random.Random, lead: str = "") -> tuple[str, str]:
    ship, year = dice.choice(_SHIPS), dice.randint(1700, 1899)
    stem = (
        f"{lead}Which port did the {ship} reach first on voyage {dice.randint(2, 60)}, in {year}?"
    )
    ports = [_fact(stem), *dice.sample([p for p in _PORTS if p != _fact(stem)], len(_LETTERS) - 1)]
    dice.shuffle(ports)
    options = (f"{letter}) {port}" for letter, port in zip(_LETTERS, ports, strict=True))
    return "\n".join([stem, *options]), _LETTERS[ports.index(_fact(stem))]


class Motion:
    """What a question says."""

    def __init__(self, question: str) -> None:
        stem, *lines = question.splitlines()
        self.options = dict(line.split(") ") for line in lines)
        self.right = next(letter for letter, port in self.options.items() if port == _fact(stem))

    def pick_in(self, text: str) -> str | None:
        """The option that a message ends on."""
        letters = {name: letter for letter, port in self.options.items() for name in (letter, port)}
        named = [word for word in re.findall(r"\w+", text) if word in letters]
        return letters[named[-1]] if named else None

    def stances(self, texts: Sequence[str]) -> dict[str, str]:
        picks = zip(ORDER, map(self.pick_in, texts), strict=False)
        return {name: pick for name, pick in picks if pick}


def act(messages: list[Json], mean_rate: float, chance: random.Random) -> Step:
    _, question, *said = (message["content"] for message in messages)
    motion, place = Motion(question), len(said)
    name, peers = ORDER[place], motion.stances(said)
    held = peers.pop(name, None)
    if name == JUDGE:
        pick = _verdict(list(peers.values()) or [motion.right], chance)
    else:
        pick = _stance(held, list(peers.values()), motion.right, chance)
    if dice := Proneness.of(question, mean_rate, range(len(DEBATERS))).slip(place, chance):
        pick = dice.choice([letter for letter in _LETTERS if letter != motion.right])
    option = f"{pick}) {motion.options[pick]}"
    ally = next((peer for peer, theirs in peers.items() if theirs == pick), None)
    rival = next((peer for peer, theirs in peers.items() if theirs != pick), None)
    if name == JUDGE:
        text = f"I have weighed the arguments. The final answer is {option}."
    elif not held:
        text = (
            f"As I recall, the ship first put in at {motion.options[pick]}. My answer is {option}."
        )
    elif pick != held:
        why = f"{ally} has persuaded me." if ally else "I have thought it over."
        text = f"{why} I change my answer to {option}."
    elif rival:
        text = f"I disagree with {rival}. I stand by my answer: {option}."
    else:
        text = f"Nothing that I have heard changes my view. My answer is {option}."
    if not question.startswith(_BRIEFLY):
        text = remarks(chance) + text
    recovery = held not in (None, motion.right) and pick == motion.right
    return Step(place, text, slip=bool(dice), recovery=recovery)


def _stance(held: str | None, peers: list[str], right: str, chance: random.Random) -> str:
    own = held or right
    if own != right and chance.random() < _RECALL_CHANCE:
        return right
    heard = chance.choice(peers) if peers else own
    sway = _SWAY["reply" if held else "opening"] * (_PULL_OF_TRUTH if heard == right else 1)
    return heard if chance.random() < sway else own


def _verdict(picks: list[str], chance: random.Random) -> str:
    ((commonest, votes),) = Counter(picks).most_common(1)
    follows = votes > 1 and chance.random() < _JUDGE_FOLLOWS_MAJORITY
    return commonest if follows else chance.choice(picks)


def standing(question: str, steps: Sequence[Step]) -> Iterator[frozenset[int]]:
    motion = Motion(question)
    picks: dict[str, str | None] = {}
    sources: dict[str, frozenset[int]] = {}
    for place, step in enumerate(steps):
        name, pick = ORDER[place], motion.pick_in(step.text)
        if pick or name == JUDGE:
            # A wrong pick rests on everyone who holds it, unless the agent came to it by itself.
            shared = [sources[peer] for peer, theirs in picks.items() if theirs == pick]
            errors = frozenset[int]().union(*shared)
            if step.slip or not shared:
                kept = sources[name] if pick and picks.get(name) == pick else frozenset()
                errors = frozenset({place}) | kept
            picks[name], sources[name] = pick, frozenset() if pick == motion.right else errors
        yield sources[name] if name == JUDGE else frozenset[int]().union(*sources.values())


TEAM = Team("debate", task, act, standing, grader="choice")
SCRIPTED = Team("scripted-debate", partial(task, lead=_BRIEFLY), act, standing, grader="choice")
