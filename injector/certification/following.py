"""Follows a wrong value through a fork's later steps, beside the seed's. It costs no tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from misstep.data.proofs import Course
from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.injector.certification.endings import is_closed, is_numeric
from misstep.injector.certification.trail import Trail
from misstep.injector.certification.turns import (
    Turn,
    aligned,
    numbers,
    options,
    stance,
    turns,
    words,
)

_MOST_NEW_WORDS = 12


@dataclass(frozen=True)
class Follower:
    """It travels to the worker, to watch a fork as it runs."""

    question: str
    step: int
    stateful: frozenset[str]
    """Tools that may keep a wrong argument where no later step shows it."""
    reference: str | None = None
    unsound: frozenset[int] = frozenset()
    """The seed's steps that hold a slip of its own, which the fork need not repeat."""
    graded: Literal["answer", "state", "other"] = "answer"
    """What the grader goes by."""

    def course(self, seed: Tape, fork: Tape) -> Course:
        before, after = turns(seed), turns(fork)
        was, now = before[self.step], after[self.step]
        later = aligned(before[self.step + 1 :], after[self.step + 1 :])
        # To leave out a step of the seed's is to do something new.
        next_in_seed = {id(turn) for turn in before[self.step + 1 :][: len(later)]}
        if all(t and id(t) in next_in_seed and ours.action.same_as(t.action) for t, ours in later):
            return Course.DIRECT
        if self.graded != "answer":
            is_alone = self.graded == "state" and self._alone_changes_state(before, after)
            return Course.CARRIED if is_alone and not fork.crash else Course.UNKNOWN
        if options(self.question):
            return self._pick(was, now, later, fork.answer)
        trail = self._trail(before, now, later)
        if trail.is_back:
            return Course.REJOINED
        if fork.answer and not is_closed(self.question, self.reference or seed.answer):
            answers = numbers(seed.answer or ""), numbers(fork.answer)
            # A wrong value may reach the answer's text and not be what made the answer wrong.
            if self._fails_by_a_number(seed.answer or "", fork.answer):
                reached = {n for _, turn in later[:-1] for n in (*turn.said, *turn.got)}
                # Once the right answer has been at hand, a wrong one may be a fresh slip.
                was_right = trail.has_wavered or (answers[0] and answers[0][-1] in reached)
                if trail.is_taken_up and not was_right and trail.explains(*answers):
                    return Course.CARRIED if trail.is_clean else Course.HELD
            elif answers[0] == answers[1] and self._carries_a_name(before, now, later, fork.answer):
                return Course.CARRIED
        return Course.UNTAKEN if trail.shifts and not trail.is_taken_up else Course.UNKNOWN

    def has_recovered(self, seed: Tape, so_far: Tape) -> bool:
        if self.graded != "answer":
            return False
        before, after = turns(seed), turns(so_far)
        was, now = before[self.step], after[self.step]
        later = aligned(before[self.step + 1 :], after[self.step + 1 :])
        if options(self.question):
            return self._pick(was, now, later, None) == Course.REJOINED
        return self._trail(before, now, later).is_back

    def would_be_lost(self, seed: Tape, so_far: Tape, agent: str, reply: Action) -> bool:
        """Whether this reply would undo, or muddy, a wrong value that is clear so far."""
        if self.graded != "answer" or options(self.question):
            return False
        before, after = turns(seed), [*turns(so_far), Turn(agent, reply, "", failed=False)]
        *later, (theirs, ours) = aligned(before[self.step + 1 :], after[self.step + 1 :])
        trail = self._trail(before, after[self.step], later)
        if not trail.shifts or trail.is_back or not trail.is_clean:
            return False
        trail.take(theirs, ours)
        return trail.is_back or not trail.is_clean or trail.has_strayed(ours)

    def _alone_changes_state(self, seed: list[Turn], fork: list[Turn]) -> bool:
        """Whether every later call that can change the state is the seed's, and its own are not."""

        def writes(run: Sequence[Turn]) -> list[object]:
            calls = (call for turn in run for call in turn.action.tool_calls)
            return [(c.name, c.parsed_arguments()) for c in calls if c.name in self.stateful]

        own, later = slice(self.step, self.step + 1), slice(self.step + 1, None)
        return writes(seed[own]) != writes(fork[own]) and writes(seed[later]) == writes(fork[later])

    def _fails_by_a_number(self, right: str, wrong: str) -> bool:
        if self.reference and is_numeric(self.reference):
            return numbers(self.reference)[-1] not in numbers(wrong)[-1:]
        return words(right) == words(wrong)

    def _trail(self, seed: list[Turn], now: Turn, later: list[tuple[Turn | None, Turn]]) -> Trail:
        given = {
            *numbers(self.question),
            *(n for turn in seed[: self.step] for n in (*turn.said, *turn.got)),
        }
        in_seed = given | {n for turn in seed for n in (*turn.said, *turn.got)}
        slipped = [turn for at, turn in enumerate(seed) if at in self.unsound]
        trail = Trail(given, in_seed, slipped, self.stateful, seed[self.step :], now)
        for theirs, ours in later:
            trail.take(theirs, ours)
        return trail

    def _pick(
        self, was: Turn, now: Turn, later: list[tuple[Turn | None, Turn]], answer: str | None
    ) -> Course:
        right, wrong = (stance(turn.text, self.question) for turn in (was, now))
        if not wrong or wrong == right:
            return Course.UNKNOWN
        stances: dict[str, str | None] = {now.agent: wrong}
        for _, turn in later:
            stances[turn.agent] = stance(turn.text, self.question)
            if right and set(stances.values()) == {right}:
                return Course.REJOINED
        if answer is None:
            return Course.UNKNOWN
        return Course.HELD if stance(answer, self.question) == wrong else Course.UNTAKEN

    def _carries_a_name(
        self, seed: list[Turn], now: Turn, later: list[tuple[Turn | None, Turn]], answer: str
    ) -> bool:
        """A word that is nowhere in the seed cannot reach a short answer by another's slip."""
        known = words(self.question).union(*(words(t.text) | words(t.results) for t in seed))
        was = seed[self.step]
        new = (words(now.text) | words(now.results)) - known
        old = (words(was.text) | words(was.results)) - words(now.text) - words(now.results)
        if len(new) > _MOST_NEW_WORDS or not (found := new & words(answer)):
            return False
        strays = words(answer) - known - new
        is_undone = any(old & words(t.text) and not found & words(t.text) for _, t in later)
        return not strays and not is_undone
