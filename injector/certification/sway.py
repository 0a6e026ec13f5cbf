"""Follows a wrong option through a debate.

A slip can land on the same option, so an agent that takes it up proves nothing by itself. The forks
so far show how often such an agent, with those peers for and against, is swayed. One that seldom is
has more likely slipped.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from misstep.data.proofs import Link
from misstep.data.tape import Tape
from misstep.injector.certification.turns import stance, turns

_WORTH_OF_OTHER_FORKS = 6
"""As many replies in this very place count for as much as all other forks, since tasks differ."""


def links_in(question: str, step: int, seed: Tape, fork: Tape) -> tuple[Link, ...]:
    """Each later step that names an option, if the wrong action changed its agent's."""
    picks = [(turn.agent, stance(turn.text, question)) for turn in turns(fork)]
    wrong = picks[step][1] if step < len(picks) else None
    if not wrong or wrong == stance(seed.steps[step].action.render(), question):
        return ()
    held = {agent: pick for agent, pick in picks[: step + 1] if pick}
    links = []
    for at, (agent, pick) in enumerate(picks[step + 1 :], step + 1):
        if not pick:
            continue
        own = {wrong: "for it", None: "undecided"}.get(held.pop(agent, None), "against it")
        allies = sum(theirs == wrong for theirs in held.values())
        setting = f"{agent}, {own}, with {allies} for and {len(held) - allies} against"
        lead = 2 * allies - len(held)
        links.append(
            Link(step=at, agent=agent, setting=setting, lead=lead, is_swayed=pick == wrong)
        )
        held[agent] = pick
    return tuple(links)


class Sway:
    def __init__(self) -> None:
        self._seen: Counter[tuple[str, bool]] = Counter()

    def note(self, links: Iterable[Link]) -> None:
        self._seen.update((link.setting, link.is_swayed) for link in links)

    def doubt(
        self, source: str, links: Sequence[Link], slip: float, again: Mapping[int, Sequence[bool]]
    ) -> float:
        """The chance that the last pick owes nothing to `source`, the agent that was injected.

        `slip` is the chance that a step lands on the option by itself. `again` says, for steps that
        were asked again, whether each further reply had it.
        """
        holders = {source: 0.0}
        for link in links:
            if not link.is_swayed:
                holders.pop(link.agent, None)
            elif link.agent not in holders:
                odds = slip * self._resistance(link, again.get(link.step, ()))
                holders[link.agent] = 1 - (1 - math.prod(holders.values())) / (1 + odds)
        # Where the last to speak is against it, the program itself must have counted votes.
        return holders.get(links[-1].agent if links else source, math.prod(holders.values()))

    def _resistance(self, link: Link, again: Sequence[bool]) -> float:
        """The odds against being swayed there."""
        # Until more is known, an agent is taken to side with most of its peers.
        priors = {True: 0.5, False: 1.0 if link.lead >= 0 else 4.0}
        counts = {side: prior + self._seen[link.setting, side] for side, prior in priors.items()}
        weight = min(1, _WORTH_OF_OTHER_FORKS / sum(counts.values()))
        swayed, unmoved = (weight * counts[side] + again.count(side) for side in (True, False))
        return unmoved / swayed
