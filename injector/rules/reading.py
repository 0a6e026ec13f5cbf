"""One step as the rules see it: what the agent had been shown, and what each part of it does."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple, TypeVar

from misstep.data.records import Action, Image, Message, ToolCall
from misstep.data.transcript import Turn
from misstep.grading.match import read_reference
from misstep.injector.rules import schemas
from misstep.injector.rules.facts import (
    Fact,
    Key,
    codes_in,
    figures,
    is_surname,
    kin,
    kinds,
    known_words,
    stands_alone,
    unaccented,
    values_in,
    words_in,
)
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.writing import Situation

T = TypeVar("T")

HANDOFF = re.compile(r"(?:transfer|hand_?off|delegate)(?:_back)?_to_(.+)", re.IGNORECASE)
ASIDE = re.compile(r"reason|thought|thinking|rationale|explanation|justification", re.IGNORECASE)
_STATEMENT = re.compile(r"(?:final_)?(?:answer|message|body|summary|report|response|reply)")
_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve"
SPELLED = {word: Decimal(value) for value, word in enumerate(_NUMERALS.split())}
SPELLED |= {"fifteen": Decimal(15), "twenty": Decimal(20), "thirty": Decimal(30)}
SPELLED |= {"twice": Decimal(2), "half": Decimal(2), "double": Decimal(2), "dozen": Decimal(12)}


class Edit(NamedTuple):
    """What a mode's rules yield."""

    rule: str
    action: Action
    reason: str


class Reading:
    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.prompt = situation.prompt
        self.agent = situation.turn.agent
        self.action = situation.turn.action
        self.earlier = situation.transcript.steps[: situation.step]
        self.later = situation.transcript.steps[situation.step + 1 :]
        self.pieces = cut(self.action)

    @cached_property
    def examples(self) -> tuple[Message, ...]:
        """The worked examples that open the prompt. They tell nothing of this run."""
        messages = [message for message in self.prompt.messages if message.role != "system"]
        question = self.situation.task.question.strip()
        asked = [at for at, m in enumerate(messages) if m.role == "user" and question in m.text]
        said = {(turn.agent, turn.action.text.strip()) for turn in self.earlier}
        call_ids = {call.id for turn in self.earlier for call in turn.action.tool_calls}
        last_user = max((at for at, m in enumerate(messages) if m.role == "user"), default=0)
        end = 0
        for at, message in enumerate(messages[:last_user]):
            if message.role == "user":
                # An example may ask the very question; a user message then still follows its reply.
                continue
            if message.tool_calls:
                is_ours = message.tool_calls[0].id in call_ids
            else:
                # A short example reply may equal what a peer said by chance; a long one cannot.
                text = message.text.strip()
                speakers = {agent for agent, spoken in said if spoken == text}
                is_ours = (message.name or self.agent) in speakers
                is_ours |= bool(speakers) and (at == 0 or len(text) > 60)
            if is_ours or (asked and at > asked[-1]):
                break
            end = at + 1
        return tuple(messages[:end])

    @cached_property
    def messages(self) -> list[Message]:
        """The prompt without its examples."""
        examples = set(map(id, self.examples))
        return [message for message in self.prompt.messages if id(message) not in examples]

    @property
    def is_long(self) -> bool:
        """Whether it is too long to be reworded sentence by sentence."""
        return len(self.action.text) > 8000

    @cached_property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    @cached_property
    def instructions(self) -> str:
        return "\n".join(message.text for message in self.messages if message.role == "system")

    @cached_property
    def observations(self) -> list[str]:
        """What tools and peers gave the agent, oldest first, with the question cut out."""
        own = {turn.action.text for turn in self.earlier if turn.agent == self.agent}
        texts = (
            message.text.replace(self.situation.task.question.strip(), "")
            for message in self.messages
            if message.role != "system"
            and not (message.role == "assistant" and message.text in own)
        )
        return [text for text in texts if text.strip()]

    @cached_property
    def question(self) -> "Source":
        """Empty if the agent was not shown it."""
        question = self.situation.task.question.strip()
        return Source(question if question in self.shown.text else "")

    @cached_property
    def observed(self) -> "Source":
        return Source("\n".join(self.observations))

    @cached_property
    def shown(self) -> "Source":
        """All of this run that is in the prompt, with the agent's own earlier words."""
        calls = [call.arguments for message in self.messages for call in message.tool_calls]
        return Source("\n".join([*(message.text for message in self.messages), *calls]))

    @cached_property
    def on_record(self) -> "Source":
        """What a reader of the trace has seen before this step, which a reason may quote."""
        seed, step = self.situation.transcript, self.situation.step
        results = [*seed.opening, *(result for turn in self.earlier for result in turn.results)]
        texts = [self.situation.task.question, *(turn.action.render() for turn in self.earlier)]
        return Source("\n".join([*texts, *(r.output for r in results if r.after_step < step)]))

    def has_heard(self, turn: Turn) -> bool:
        """Whether what an earlier step said is in the prompt."""
        return bool(turn.action.text.strip()) and turn.action.text.strip()[:200] in self.shown.text

    @cached_property
    def said(self) -> "Source":
        return Source("\n".join(piece.text for piece in self.pieces))

    @cached_property
    def reference(self) -> str:
        """The task's answer, without a worked solution that leads up to it."""
        return read_reference(self.situation.task.answer or "")

    @cached_property
    def answer(self) -> "Source":
        return Source(self.reference or self.situation.transcript.answer or "")

    @cached_property
    def figures(self) -> list[Fact]:
        return [fact for piece in self.pieces for fact in figures(piece)]

    @cached_property
    def words(self) -> list[Fact]:
        """The words of a listed kind, but for those that are a surname here."""
        found = [fact for piece in self.pieces for fact in known_words(piece)]
        others = {fact.text for fact in found if kin(fact.text) != kinds()["surname"]}
        surnames = set(filter(self.is_surname, others))
        return [fact for fact in found if fact.text not in surnames]

    def is_listed(self, fact: Fact) -> bool:
        """Whether it is a word that has, in this step, the kind that kinds.yaml gives it."""
        return any(word.text == fact.text and stands_alone(word) for word in self.words)

    def is_surname(self, word: str) -> bool:
        # What the agent was shown may have the full name where the step has only its end.
        shown = self.shown.text[-4000:] if word.istitle() else ""
        own = [piece.text for piece in self.pieces if word.istitle() or piece.is_short]
        return any(is_surname(word, text) for text in [shown, *own] if f" {word}" in text)

    @cached_property
    def salt(self) -> str:
        """Orders equally good stand-ins, so that they vary between steps and not between calls."""
        return ascii((self.situation.task.question, self.situation.step, self.action.render()))

    @cached_property
    def mentions(self) -> dict[Key, list[Fact]]:
        """Each figure with its repeats."""
        return by_key(fact for fact in self.figures if fact.kind != "label")

    @property
    def candidates(self) -> list[list[Fact]]:
        """The figures worth a try. In a very long step, what matters is near the end."""
        return list(self.mentions.values())[-200:]

    def schema_of(self, piece: Piece) -> schemas.Schema:
        if piece.call is None:
            return schemas.field(self.prompt.reply_schema or {}, piece.path)
        return schemas.field(self.parameters(self.action.tool_calls[piece.call].name), piece.path)

    def parameters(self, tool: str) -> schemas.Schema:
        return next((spec.parameters for spec in self.prompt.tools if spec.name == tool), {})

    def agent_in(self, name: str) -> str | None:
        """The agent that a tool or an option is named after."""
        bare = re.sub(r"^(?:ask|call|consult|run)_|_(?:agent|tool|node)$", "", plain(name))
        agents = self.situation.agents
        return next((a for a in agents if plain(a).removesuffix("_agent") == bare), None)

    def runs_agent(self, call: ToolCall) -> bool:
        """Whether the tool is an agent, which takes a task and reports back."""
        if call.name not in self.situation.control or HANDOFF.match(call.name):
            return False
        has_children = any(turn.parent == self.situation.step for turn in self.later)
        return has_children or (bool(self.agent_in(call.name)) and call.parsed_arguments() != {})

    def delegates(self, call: ToolCall) -> bool:
        is_bare = call.name in self.situation.control and call.parsed_arguments() == {}
        return is_bare or bool(HANDOFF.match(call.name)) or self.runs_agent(call)

    @cached_property
    def _working_calls(self) -> set[int]:
        control = self.situation.control
        return {
            index
            for index, call in enumerate(self.action.tool_calls)
            if self.runs_agent(call) or not (call.name in control or HANDOFF.match(call.name))
        }

    def is_argument(self, piece: Piece) -> bool:
        """Whether it is input for a tool to work on, as against something that the agent says."""
        is_said = _STATEMENT.fullmatch(piece.key) or ASIDE.match(piece.key)
        if piece.call not in self._working_calls or piece.call is None:
            return False
        return not is_said or self.action.tool_calls[piece.call].name in self.situation.control

    def is_statement(self, piece: Piece) -> bool:
        return piece.form != "code" and not self.is_argument(piece)

    def is_claimed(self, fact: Fact) -> bool:
        """Whether the agent states it as true, in a place that others read."""
        piece = fact.piece
        return self.is_statement(piece) and not ASIDE.match(piece.key) and fact.is_asserted

    def is_embedded(self, fact: Fact) -> bool:
        """Whether it recurs inside a link, file name or date, where no edit would reach it."""
        return len(fact.text) > 2 and fact.kind != "date" and fact.text.lower() in self._compounds

    @cached_property
    def _compounds(self) -> set[str]:
        texts = (fact.text for fact in self.figures if fact.kind in ("label", "date"))
        return set(re.findall(r"[^\W_]+", " ".join(texts).lower()))

    def by_weight(self, groups: Iterable[list[Fact]]) -> list[list[Fact]]:
        """Facts in the answer first, then those that the next steps use, then the last said."""
        used = Source("\n".join(turn.action.render()[:4000] for turn in self.later[:4]))

        def weight(group: list[Fact]) -> tuple[bool, bool, bool]:
            key = group[0].key
            return key not in self.answer, key in self.question, key not in used

        return sorted(groups, key=weight, reverse=True)[::-1]


class Source:
    """Text that a fact may or may not be found in."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def unaccented(self) -> "Source":
        return self if self.text.isascii() else Source(unaccented(self.text))

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.text)

    @cached_property
    def values(self) -> set[Decimal]:
        return values_in(self.text) | {SPELLED[word] for word in self.words & SPELLED.keys()}

    @cached_property
    def _codes(self) -> set[str]:
        return codes_in(self.text)

    def __contains__(self, key: Key) -> bool:
        if isinstance(key, Decimal):
            return key in self.values
        if key.isalpha():
            return key.lower() in self.words
        if " " not in key and codes_in(key.upper()) == {key.lower()}:
            return key.lower() in self._codes
        return bool(re.search(rf"(?<![^\W_]){re.escape(key.lower())}(?![^\W_])", self.lowered))


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def by_key(facts: Iterable[Fact]) -> dict[Key, list[Fact]]:
    groups: dict[Key, list[Fact]] = {}
    for fact in facts:
        groups.setdefault(fact.key, []).append(fact)
    return groups


def in_turns(streams: Iterable[Iterable[T]], most: int = 12) -> Iterator[T]:
    """One from each of the first streams, round and round, so that none crowds out the rest."""
    for batch in zip_longest(*islice(streams, most)):
        yield from (item for item in batch if item is not None)


def quoted(text: str) -> str:
    """For a reason, which is one short line."""
    line = " ".join(text[:200].split())
    return f'"{line if len(line) <= 80 else line[:77] + "..."}"'
