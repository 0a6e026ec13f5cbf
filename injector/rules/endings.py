"""How a seed ends, and how much of that ending an agent could have said earlier."""

import re
from decimal import Decimal
from functools import cached_property

from misstep.data.records import Action
from misstep.data.transcript import Turn
from misstep.injector.rules.facts import figures_in, is_intent, sentences, word_kinds, words_in
from misstep.injector.rules.pieces import cut
from misstep.injector.rules.reading import Reading, Source

_CAPITALS = r"[A-Z][A-Z_]{2,30}(?: [A-Z]{3,20})?"
_MARK = re.compile(rf"\b({_CAPITALS})\W{{0,3}}$|^\W{{0,3}}({_CAPITALS}):", re.MULTILINE)
_TOLD = re.compile(
    rf"(?i:\b(?:say|reply|respond|end|write|output|answer|prefix)\b)[^.\n]{{0,40}}?\b({_CAPITALS})\b"
)
_WHEN_DONE = re.compile(r"\b(?:done|complete\w*|finish\w*|solved|satisfied|stop|to end)\b")
_STOCK_INSTRUCTION = "Reply with TERMINATE when the task has been completed."
"""AutoGen gives this to every agent, whether or not anything listens for the word."""
_WORKING = re.compile(r"[\d)] ?(?:[-+*/=\u00d7\u00f7]|x |times|plus|minus|multiplied|divided)|```")
_COMMON = words_in(
    "the a an is are was were be been has have had of in on at to for from by with and or it its "
    "that this as so not no all total answer result final request task"
)


class Ending:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        parent = reading.situation.turn.parent
        self.rest = [turn for turn in reading.later if turn.parent == parent]
        """The later steps of this team, without those inside its tools."""

    @property
    def work_remains(self) -> bool:
        """Once the answer has been found, what is left is checking or wording it."""
        reading = self.reading
        if not self.rest:
            return False
        found = [turn.action.text for turn in reading.earlier]
        found += [result.output for turn in reading.earlier for result in turn.results]
        if not self.holds_answer("\n".join(found)):
            return True
        # With no reference answer, the job may be the tools' effects.
        turns = [reading.situation.turn, *self.rest]
        tools = {result.tool for turn in turns for result in turn.results}
        return reading.situation.task.answer is None and bool(tools - reading.situation.control)

    def holds_answer(self, text: str) -> bool:
        answer = self.reading.answer.text.strip(" .\n")
        if code := [piece.text for piece in cut(Action(text=answer)) if piece.form == "code"]:
            return code[-1].strip() in text
        figures = figures_in(answer[:2000])
        if len(figures) == 1:
            return figures[0].key in Source(text)
        return bool(answer) and answer[:200].strip() in Source(text)

    @cached_property
    def stop_word(self) -> str | None:
        """The word that ends the run when this agent says it."""
        reading, last = self.reading, self.rest[-1]
        told = [
            match[1]
            for sentence in sentences(reading.instructions.replace(_STOCK_INSTRUCTION, "")[:8000])
            if _WHEN_DONE.search(sentence.lower()) and (match := _TOLD.search(sentence))
        ]
        everyone = "\n".join(reading.situation.transcript.instructions.values())
        marks = [match[1] or match[2] for match in _MARK.finditer(last.action.text[-2000:])]
        heard = [
            word
            for word in reversed(marks)
            if word == "TERMINATE"
            or word in told
            or (last.agent == reading.agent and word in everyone)
        ]
        for word in heard + [word for word in told if word not in ("JSON", "ONLY", "NOT")]:
            # A word that was said while the run went on does not stop it.
            others = [*reading.earlier, reading.situation.turn, *self.rest[:-1]]
            is_idle = any(word in t.action.text for t in others if t.parent == last.parent)
            if not is_idle and not self.holds_answer(word):
                return word
        return None

    @cached_property
    def closing(self) -> Turn:
        """The step whose form an early finish takes."""
        own = [t for t in self.rest if t.agent == self.reading.agent and not t.action.tool_calls]
        word = self.stop_word
        if not word:
            is_last = own and own[-1] is self.rest[-1]
            return own[-1 if is_last else 0] if own else self.rest[-1]
        worded = [
            t for t in self.rest if self.holds_answer(t.action.text) and not t.action.tool_calls
        ]
        return worded[-1] if worded else self.rest[-1]

    @cached_property
    def _future(self) -> set[str]:
        turns = [self.reading.situation.turn, *self.reading.later]
        outputs = "\n".join(result.output for turn in turns for result in turn.results)
        return (words_in(outputs) | words_in(self.reading.reference)) - _COMMON

    def foresees(self, sentence: str) -> bool:
        """Whether it holds something that the agent could not know yet."""
        shown = self.reading.shown
        if self.holds_answer(sentence):
            return True
        facts = figures_in(sentence)
        if any(
            f.key not in shown for f in facts if f.kind != "label" or not isinstance(f.key, Decimal)
        ):
            return True
        names = words_in(" ".join(re.findall(r"(?<=[\w,:] )(?:[\"'*]+\w+|[A-Z][a-z]+)", sentence)))
        unseen = words_in(sentence) - shown.words
        return any(word in names or word in self._future or word in word_kinds() for word in unseen)

    def sayable(self, text: str, keep: str = "") -> str:
        """The sentences that could be said now. `keep` is a placeholder to pass over."""
        kept = [
            sentence
            for sentence in sentences(text[-3000:])[len(text) > 3000 :]
            if not _WORKING.search(sentence) and not self.foresees(sentence.replace(keep, ""))
        ]
        return re.sub(r"\n{3,}", "\n\n", "".join(kept)).strip()


def findings(text: str) -> str:
    """What a message reports before it turns to what should happen next."""
    kept = []
    for sentence in sentences(text.partition("```")[0]):
        if is_intent(sentence) or re.search(r"(?i)\b(?:over|back) to you\b", sentence):
            break
        kept.append(sentence)
    report = "".join(kept).strip()
    return "" if re.search(r"(?::\W*|\n\W*\d+\.)$", report[-20:]) else report
