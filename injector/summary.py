"""Where a run stands: its counts, its spend, and the reason for each loss."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from misstep.data.attempts import Attempt, Outcome
from misstep.injector.lab import Lab
from misstep.injector.ledger import Ledger
from misstep.injector.remarks import remarks
from misstep.models.spend import Spend


@dataclass(frozen=True)
class Summary:
    """The counts cover the whole run folder, not only the last command."""

    folder: Path
    tasks: int
    wanted: int | None
    recordings: dict[Outcome, int]
    forks: dict[Outcome, int]
    spend: Spend
    examples: dict[tuple[str, Outcome], str] = field(default_factory=dict)
    """The detail of one lost attempt, for `recordings`, `forks` or `dropped` and each outcome."""
    dropped: dict[Outcome, int] = field(default_factory=dict)
    """Attempts that ended before a fork was made."""
    modes: dict[str, int] = field(default_factory=dict)
    absent_modes: dict[str, str] = field(default_factory=dict)
    """Modes that were asked for and have no trace, each with the reason."""
    doubt: float | None = None
    """The estimated share of wrong labels among the certified traces."""
    uncertified: int = 0
    uncertain: dict[str, int] = field(default_factory=dict)
    """By mode, the failed forks that certification turned down."""
    notes: tuple[str, ...] = ()
    shortfall: str | None = None
    """What ran out, if the command could not do all that it was asked."""

    @property
    def seeds(self) -> int:
        return self.recordings.get(Outcome.SEED, 0)

    @property
    def traces(self) -> int:
        return self.forks.get(Outcome.KEPT, 0)


def counts(lab: Lab, wanted: int | None) -> Summary:
    def listed(tally: Counter[Outcome], before_fork: bool = False) -> dict[Outcome, int]:
        return {o: tally[o] for o in Outcome if tally[o] and o.is_before_fork == before_fork}

    ledger = lab.ledger
    return Summary(
        lab.store.folder,
        len(lab.tasks),
        wanted,
        listed(ledger.recordings),
        listed(ledger.forks),
        lab.broker.spend,
        dropped=listed(ledger.forks, before_fork=True),
    )


def absent_modes(ledger: Ledger, asked: Sequence[str], unplaced: dict[str, str]) -> dict[str, str]:
    tries: defaultdict[str, list[Attempt]] = defaultdict(list)
    for attempt in ledger.attempts.values():
        if attempt.injection:
            tries[attempt.injection.mode].append(attempt)
    found = {}
    for mode in asked:
        outcomes = Counter(attempt.outcome for attempt in tries[mode])
        if outcomes[Outcome.KEPT]:
            continue
        if outcomes.keys() == {Outcome.UNFIT}:
            found[mode] = f"the writer found no place for it. {tries[mode][-1].detail}".strip()
        elif outcomes:
            found[mode] = ", ".join(f"{count} {name}" for name, count in outcomes.most_common())
        elif mode in unplaced:
            found[mode] = unplaced[mode]
    return found


def summarise(lab: Lab, wanted: int | None, shortfall: str | None, notes: list[str]) -> Summary:
    ledger = lab.ledger
    examples = {
        (_kind(attempt), attempt.outcome): attempt.detail
        for attempt in ledger.attempts.values()
        if attempt.detail
    }
    kept = ledger.having(Outcome.KEPT, forks=True)
    modes = Counter(attempt.injection.mode for attempt in kept if attempt.injection)
    doubts = [a.proof.doubt for a in kept if a.proof and a.proof.doubt is not None]
    lost = ledger.having(Outcome.OWN_SLIP, Outcome.UNPROVEN, forks=True)
    return replace(
        counts(lab, wanted),
        examples=examples,
        modes=dict(sorted(modes.items())),
        doubt=statistics.fmean(doubts) if doubts else None,
        uncertified=len(kept) - len(doubts),
        uncertain=dict(sorted(Counter(a.injection.mode for a in lost if a.injection).items())),
        notes=(*notes, *remarks(lab)),
        shortfall=shortfall,
    )


def _kind(attempt: Attempt) -> str:
    if attempt.outcome.is_before_fork:
        return "dropped"
    return "forks" if attempt.injection else "recordings"
