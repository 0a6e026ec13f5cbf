"""How often each step of a seed should be the wrong one, for guessing to gain the least."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache


def even_shares(speakers: Sequence[str], steps: int, agents: int) -> dict[str, float]:
    """For each agent, the share of each of its steps. `speakers` lists the steps that can be used.

    Where one agent speaks more, even steps and even agents exclude each other. The shares then
    leave the best guess of a step and the best guess of an agent equally far above chance.
    """
    turns = Counter(speakers)
    edge = least_edge(tuple(sorted(turns.values())), steps, agents)
    return {agent: _most(count, steps, agents, edge) / count for agent, count in turns.items()}


@lru_cache(maxsize=4096)
def least_edge(turns: tuple[int, ...], steps: int, agents: int) -> float:
    """How far above chance the best blind guess must be."""
    low, high = 0.0, 1.0
    for _ in range(20):
        edge = (low + high) / 2
        if sum(_most(count, steps, agents, edge) for count in turns) < 1:
            low = edge
        else:
            high = edge
    return high


def _most(turns: int, steps: int, agents: int, edge: float) -> float:
    return min(1 / agents + edge, turns * (1 / steps + edge))
