"""Puts an arm's result into words."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scipy.stats import binomtest

import misstep

from .arms import Result
from .marking import Mark


def tokens_per_right_label(result: Result) -> float:
    right = sum(count for (mark, _), count in result.marks.items() if mark.is_right)
    return result.tokens.total() / right if right else math.nan


def describe(result: Result, published: Result | None) -> Iterator[str]:
    traces = result.marks.total()
    if not traces:
        yield "no traces"
        return
    causes, modes, wrong_modes = Counter[str](), Counter[str](), Counter[str]()
    for (mark, mode), count in result.marks.items():
        modes[mode] += count
        causes[mark] += count
        wrong_modes[mode] += 0 if mark.is_right else count
    wrong = wrong_modes.total()
    low, high = binomtest(wrong, traces).proportion_ci(method="wilson")
    yield f"{traces} traces, {traces / result.seeds:.1f} a seed"
    yield f"wrong labels: {wrong}, {wrong / traces:.1%} (95%: {low:.1%} to {high:.1%})"
    if wrong:
        yield "  by cause: " + "; ".join(
            f"{mark} {causes[mark]}" for mark in Mark if causes[mark] and not mark.is_right
        )
    yield "  by mode: " + ", ".join(f"{m} {wrong_modes[m]}/{modes[m]}" for m in sorted(modes))
    yield f"right labels whose run had a further slip: {causes[Mark.FURTHER_SLIP]}"
    cost = tokens_per_right_label(result)
    share = f", {cost / tokens_per_right_label(published):.2f} of published" if published else ""
    yield f"live tokens per right label: {cost:,.0f}{share}"
    for kind, tokens in result.tokens.most_common():
        yield f"  {tokens / result.tokens.total():4.0%} {kind} ({result.attempts[kind]})"
    if summary := result.summary:
        if published:
            least = result.bare_tokens / (traces - wrong) / tokens_per_right_label(published)
            yield f"the recordings and the traces' own steps alone: {least:.2f} of published"
        if summary.doubt is not None:
            yield f"Misstep's own estimate of wrong labels: {summary.doubt:.1%}"
        if summary.shortfall:
            yield f"shortfall: {summary.shortfall}"
        yield from _audit(summary.folder)


def _audit(folder: Path) -> Iterator[str]:
    audit = misstep.audit(folder)
    flagged = [score for score in audit.cheats if score.flagged]
    closest = max(audit.cheats, key=lambda score: score.low - score.chance)
    yield f"audit: {len(flagged)} cheats flagged, {len(audit.duplicates)} duplicates"
    for score in flagged or [closest]:
        yield (
            f"  {score.cheat}, for the {score.target}: {score.accuracy:.0%} "
            f"(95%: {score.low:.0%} to {score.high:.0%}), chance {score.chance:.0%}"
        )
