"""Says which quotas were given up, and what was traded for what."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from misstep.injector.planning.quotas import PARTS, Cell, Quotas
from misstep.injector.planning.shares import least_edge

_EDGE_WORTH_TELLING = 0.05
_FEWEST_TO_TELL = 30
_MOST_NAMED = 6


def quota_notes(quotas: Quotas) -> list[str]:
    return [*_on_places(quotas), *_on_modes(quotas), *_on_lengths(quotas), *_on_guessing(quotas)]


def _on_places(quotas: Quotas) -> Iterator[str]:
    if lost := [cell for cell in quotas.offsets if cell in quotas.given_up]:
        misses = sum(quotas.misses[cell] for cell in lost)
        yield (
            f"Gave up the quota for {_places(lost)}, after {misses} tries that gave no trace"
            f"{' and with little left to try' * bool(quotas.starved)}. The other steps share it."
        )
    usable = quotas.usable(quotas.offsets)
    if over := [cell for cell in usable if quotas.held[cell] > 1.25 * quotas.due(cell) + 2]:
        yield f"Too little else was left, so more than the quota is at {_places(over)}."


def _on_modes(quotas: Quotas) -> Iterator[str]:
    modes, held = quotas.goal.modes, quotas.held
    for mode in filter(quotas.gave_up_mode, modes):
        yield (
            f"Gave up the quota for {mode}, after {quotas.misses[mode]} tries that gave no trace. "
            "The other modes share it."
        )
    present = [mode for mode in modes if held[mode]]
    total = sum(held[mode] for mode in present)
    thin = [m for m in present if held[m] + 1 < 0.7 * total / len(present)]
    thin = [mode for mode in thin if not quotas.gave_up_mode(mode)]
    if telling := [mode for mode in thin if quotas.standing_out[mode] == held[mode]]:
        yield (
            f"Held back {', '.join(telling)}: the wrong step stands out by its form or by how the "
            "run ends. For an even share, name the modes that you want in --modes."
        )
    if others := [mode for mode in thin if mode not in telling]:
        yield f"Even steps came before even modes, so there is less of {', '.join(others)}."
    why = "--modes asked for them" if quotas.goal.are_named else "nothing else was left"
    standing_out = sum(quotas.standing_out[mode] for mode in modes)
    if standing_out > len(present) + _EDGE_WORTH_TELLING * total:
        yield (
            f"In {standing_out} traces the wrong step stands out by its form or by how the run "
            f"ends, since {why}."
        )


def _on_lengths(quotas: Quotas) -> Iterator[str]:
    goal = quotas.goal
    for span in goal.lengths:
        if quotas.held[span] < (due := goal.traces // len(goal.lengths)) - 1:
            yield f"Gave up the quota for {span} steps, at {quotas.held[span]} of {due} traces."
    if goal.lengths and quotas.held[None]:
        yield f"{quotas.held[None]} traces have a length outside --lengths."


def _on_guessing(quotas: Quotas) -> Iterator[str]:
    edges = Counter[float]()
    for (cells, agents), seeds in quotas.shapes.items():
        if turns := Counter(cell.agent for cell in quotas.usable(cells)):
            edges[least_edge(tuple(sorted(turns.values())), len(cells), agents)] += seeds
    edge = sum(edge * seeds for edge, seeds in edges.items()) / (edges.total() or 1)
    edge = max(edge, _edge_of_the_last_step(quotas))
    if edge > _EDGE_WORTH_TELLING:
        yield (
            "Steps and agents cannot both be even here, since some agents speak more or some "
            f"steps give no trace. A blind guess may gain about {edge * 100:.0f} points on chance; "
            "`misstep audit` measures it."
        )


def _edge_of_the_last_step(quotas: Quotas) -> float:
    """It is the easiest to fill, so it takes what goes over a quota."""
    last = sum(quotas.held[cell] for cell in quotas.offsets if cell.part == PARTS)
    chance = sum(seeds / len(cells) for (cells, _), seeds in quotas.shapes.items())
    traces = sum(quotas.held[mode] for mode in quotas.goal.modes)
    return last / traces - chance / quotas.seeds if traces >= _FEWEST_TO_TELL else 0


def _places(cells: Iterable[Cell]) -> str:
    parts: defaultdict[str, set[int]] = defaultdict(set)
    for cell in cells:
        parts[cell.agent].add(cell.part)
    named = [f"{agent} ({_stretch(found)})" for agent, found in parts.items()]
    return ", ".join(named[:_MOST_NAMED]) + (" and others" if named[_MOST_NAMED:] else "")


def _stretch(parts: set[int]) -> str:
    first, last = min(parts), max(parts)
    if first == PARTS:
        return "the last step"
    if first == last:
        return f"{first / PARTS:.0%} into the run" if first else "the start"
    return f"{len(parts)} places, {first / PARTS:.0%} to {last / PARTS:.0%} into the run"
