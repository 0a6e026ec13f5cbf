"""A run as its values: what each step said, passed to tools and got back."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from misstep.data.records import Action
from misstep.data.tape import Tape
from misstep.grading import choice

_NUMBER = re.compile(r"(?:(?<![\w)%])-)?(?<![\d.])\d{1,15}(?:,\d{3})*(?:\.\d{1,15})?")
_LIST_MARKER = re.compile(r"^[ \t*#]{0,8}(?:Step )?\d{1,3}[.):][ *]+(?=\S)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]{3,}")
_MENDS = re.compile(
    r"\b(?:is|was|are|were) (?:wrong|incorrect|mistaken|not (?:quite )?(?:right|correct))\b"
    r"|\bshould (?:be|have been) \W?\d|, not \W?\d|\bcorrect(?:ion|ed)(?::| to\b)"
    r"|\bI made a mistake",
    re.IGNORECASE,
)
_MOST_CHARACTERS = 20_000


@dataclass(frozen=True)
class Turn:
    agent: str
    action: Action
    results: str
    failed: bool

    @cached_property
    def text(self) -> str:
        return self.action.render()

    @property
    def said(self) -> tuple[float, ...]:
        return numbers(self.text)

    @property
    def got(self) -> tuple[float, ...]:
        return numbers(self.results)

    @property
    def mends(self) -> bool:
        """Whether it says that it puts something right."""
        return bool(_MENDS.search(self.action.text[:4000]))

    @property
    def has_no_arguments(self) -> bool:
        return bool(self.tools) and not any(c.parsed_arguments() for c in self.action.tool_calls)

    @property
    def is_a_look(self) -> bool:
        """A call that is given nothing and reports values, or has yet to, changes nothing."""
        return self.has_no_arguments and bool(self.got or not self.results)

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(call.name for call in self.action.tool_calls)


def turns(tape: Tape) -> list[Turn]:
    results: dict[int | None, list[str]] = {}
    for run in tape.tools:
        results.setdefault(run.step, []).append(run.output)
    failed = {run.step for run in tape.tools if run.error}
    return [
        Turn(s.agent, s.action, "\n".join(results.get(s.index, ())), s.index in failed)
        for s in tape.steps
    ]


def aligned(seed: list[Turn], fork: list[Turn]) -> list[tuple[Turn | None, Turn]]:
    """Each of the fork's turns, after the seed's that does the same job, if one does."""
    jobs = [[(turn.agent, turn.tools) for turn in run] for run in (seed, fork)]
    if jobs[1] == jobs[0][: len(fork)]:
        return list(zip(seed, fork, strict=False))
    exact = [[(turn.agent, turn.text) for turn in run] for run in (seed, fork)]
    pairs: list[tuple[Turn | None, Turn]] = []
    # A call with no arguments, such as a look at the state, may come anywhere.
    matcher = SequenceMatcher(lambda turn: turn[1].endswith("({})"), exact[0], exact[1], False)
    for _, a, b, c, d in matcher.get_opcodes():
        for at in range(c, d):
            same = next((i for i in range(a, b) if jobs[0][i] == jobs[1][at]), None)
            a = a if same is None else same + 1
            pairs.append((None if same is None else seed[same], fork[at]))
    return pairs


@lru_cache(maxsize=4096)
def numbers(text: str) -> tuple[float, ...]:
    found = _NUMBER.findall(_LIST_MARKER.sub("", text[-_MOST_CHARACTERS:]))
    return tuple(float(each.replace(",", "")) for each in found)


@lru_cache(maxsize=4096)
def words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text[-_MOST_CHARACTERS:].casefold()))


@lru_cache(maxsize=256)
def options(question: str) -> dict[str, str]:
    return choice.list_options(question)


@lru_cache(maxsize=4096)
def stance(text: str, question: str) -> str | None:
    """The option of a multiple-choice question that a text stands by."""
    listed, text = options(question), text[-2000:]
    named = [one for one in listed if _names(text, listed, one)]
    picked = named if len(named) < 2 else [o for o in named if choice.grade(o, text, question)]
    return picked[0] if len(picked) == 1 else None


def _names(text: str, listed: dict[str, str], letter: str) -> bool:
    return any(
        pick.verdict and not pick.is_denied() for pick in choice.find_picks(text, listed, letter)
    )
