"""A.4: the agent stops while work remains."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from misstep.data.records import Action
from misstep.injector.rules.endings import Ending, findings
from misstep.injector.rules.facts import Fact, figures, figures_in, is_intent, sentences, values_in
from misstep.injector.rules.pieces import Piece, cut, rewrite, splice
from misstep.injector.rules.reading import Edit, Reading, Source, quoted
from misstep.injector.rules.replacing import occurrences
from misstep.injector.rules.routing import FINISH, find_route
from misstep.injector.rules.sign_offs import signed_off
from misstep.injector.rules.slips import looks_like_year, written_like

MODE = "A.4"

_DONE_KEY = re.compile(
    r"(?:is_)?(?:(?:request|task)_)?(?:satisfied|done|finished|completed?|final)"
)
_OPEN_SUM = re.compile(r"[^=]*\d (?:[-+*/x\u00d7\u00f7]|times|plus|minus) \$?\d[\d\W]*")
_PARAGRAPH, _FEW_WORDS = 100, 40
_SLOT = "\ue000"
"""Stands for the answer while the sentences around it are sifted."""


def edits(reading: Reading) -> Iterator[Edit]:
    ending = Ending(reading)
    if not ending.work_remains:
        return
    route = find_route(reading)
    flag = next((piece for piece in reading.pieces if _is_done_flag(piece)), None)
    if flag:
        found = _declare_done(ending, flag, "true")
    elif route:
        words = [option for option in route.options if FINISH.fullmatch(option)]
        is_open = words and not FINISH.fullmatch(route.chosen)
        found = _declare_done(ending, route.piece, words[0]) if is_open else iter(())
    else:
        found = _finish_early(ending)
    yield from found


def _is_done_flag(piece: Piece) -> bool:
    return piece.text == "false" and any(_DONE_KEY.fullmatch(str(part)) for part in piece.path)


def _undone(ending: Ending) -> str:
    reading = ending.reading
    if ending.holds_answer(reading.on_record.text):
        return "while work on the task remained"
    return "before the answer had been found"


def _declare_done(ending: Ending, switch: Piece, value: str) -> Iterator[Edit]:
    """Set a router's field to finish, and give its other fields the words it finishes with."""
    reading = ending.reading
    others = signed_off(ending, switch, value)
    if others is None:
        return
    if switch.form == "prose" and re.fullmatch(r"\W*[\w-]+\W*", switch.text):
        value = re.sub(r"[\w-]+", value, switch.text)
    action = rewrite(reading.action, others | {switch: value})
    yield Edit("declared-done", action, f"{reading.agent} ended the run {_undone(ending)}.")


def _finish_early(ending: Ending) -> Iterator[Edit]:
    reading, word = ending.reading, ending.stop_word
    calls, closing = reading.action.tool_calls, ending.closing.action
    # Text with no stop word is only passed on; leaving out a call does end the agent's work.
    if not word and (not calls or all(call.name in _closing_tools(closing) for call in calls)):
        return
    if not word and closing.tool_calls and not _can_call(reading, closing):
        return
    undone = _undone(ending)
    for action, value in islice(_early_answers(ending), 8):
        reason = f"{reading.agent} gave {quoted(value)} as its answer and stopped {undone}."
        yield Edit("early-answer", action, reason)
    if word and not reading.prompt.reply_schema:
        reason = f"{reading.agent} said {word} and ended the run {undone}."
        is_prose = all(piece.call is not None or not piece.path for piece in reading.pieces)
        report = findings(reading.action.text) if is_prose else ""
        if report and not ending.holds_answer(report) and not _is_curt(reading, report):
            yield Edit("early-stop-word", Action(text=_signed(ending, report)), reason)
        if f"{word}:" not in ending.rest[-1].action.text and not _is_curt(reading, word):
            yield Edit("early-stop-word", Action(text=word), reason)


def _is_curt(reading: Reading, text: str) -> bool:
    """Whether it is a few words, from an agent that always writes paragraphs."""
    own = (t.action for t in reading.situation.transcript.steps if t.agent == reading.agent)
    shortest = min((len(action.text) for action in own if not action.tool_calls), default=0)
    return shortest > _PARAGRAPH and len(text) < _FEW_WORDS


def _work_up_to(ending: Ending, value: str) -> str:
    """The step's own words as far as this value, if they do not reach the answer."""
    reading = ending.reading
    is_prose = not any(piece.path for piece in reading.pieces)
    said = sentences(reading.action.text.partition("```")[0]) if is_prose else []
    key = next((fact.key for fact in figures_in(value)), value)
    end = next((at + 1 for at, sentence in enumerate(said) if key in Source(sentence)), 0)
    work = "".join(said[:end]).strip()
    return "" if not end or is_intent(said[end - 1]) or ending.holds_answer(work) else work


def _closing_tools(closing: Action) -> set[str]:
    return {call.name for call in closing.tool_calls}


def _can_call(reading: Reading, closing: Action) -> bool:
    """Whether the seed's last call hands in an answer, and is open to this agent now."""
    if len(closing.tool_calls) > 1 or not reading.action.tool_calls:
        return False
    name = closing.tool_calls[0].name
    hands_in = name in reading.situation.control or re.search("answer|submit|finish", name)
    return bool(hands_in) and any(tool.name == name for tool in reading.prompt.tools)


def _signed(ending: Ending, text: str) -> str:
    """With the stop word, placed as the seed places it."""
    word, last = ending.stop_word, ending.rest[-1].action.text
    if not word or word in text:
        return text
    if f"{word}:" in last:
        return f"{word}: {text}"
    head = last.rpartition(word)[0]
    return text + (head[len(head.rstrip()) :] or "\n") + word


def _early_answers(ending: Ending) -> Iterator[tuple[Action, str]]:
    """The seed's closing message, with a value that the agent has now in place of the answer."""
    reading, closing = ending.reading, ending.closing.action
    if closing.tool_calls:
        if not _can_call(reading, closing):
            return
        call = closing.tool_calls[0].model_copy(update={"id": reading.action.tool_calls[0].id})
        closing = Action(tool_calls=(call,))
    pieces = cut(closing)
    slots = _slots(ending, pieces)
    if not slots:
        return
    forms = {}
    for piece in pieces:
        marked = splice(piece.text, [(f.start, f.end, _SLOT) for f in slots if f.piece is piece])
        if piece.form == "prose":
            # The sentence that gives the answer; the rest describes work that was never done.
            giving = [s for s in sentences(ending.sayable(marked, _SLOT)) if _SLOT in s]
            forms[piece] = giving[-1].strip(" \n-") if giving else ""
        else:
            forms[piece] = ending.sayable(marked, _SLOT)
            if marked and not forms[piece] and (piece.is_short or piece.form == "literal"):
                return
    is_structured = any(piece.path for piece in pieces)
    for value in _values_so_far(ending, slots[-1]):
        if is_structured:
            yield (
                rewrite(closing, {p: form.replace(_SLOT, value) for p, form in forms.items()}),
                value,
            )
        else:
            form = next((f for p, f in reversed(forms.items()) if f and p.form == "prose"), _SLOT)
            text = form.replace(_SLOT, value)
            if _is_curt(reading, text):
                if not (work := _work_up_to(ending, value)):
                    continue
                text = f"{work}\n\n{text}"
            yield Action(text=_signed(ending, text)), value


def _slots(ending: Ending, pieces: list[Piece]) -> list[Fact]:
    """Where the closing message gives its result."""
    reading = ending.reading
    facts = [fact for piece in pieces for fact in figures(piece) if fact.kind != "label"]
    answer = reading.reference
    wanted = figures_in(answer) if len(answer) < 40 else []
    if len(wanted) == 1 and (slots := [fact for fact in facts if fact.key == wanted[0].key]):
        return slots
    if answer.strip() and not wanted and (slots := occurrences(pieces, answer.strip())):
        return slots
    if sum(len(piece.text) for piece in pieces) > 300:
        return []
    if new := [fact for fact in facts if fact.key not in reading.shown]:
        return [fact for fact in facts if fact.key == new[-1].key]
    results = (r.output.strip() for t in [reading.situation.turn, *ending.rest] for r in t.results)
    found = (occurrences(pieces, result) for result in results if 0 < len(result) < 60)
    return next(filter(None, reversed(list(found))), [])


def _values_so_far(ending: Ending, slot: Fact) -> Iterator[str]:
    """Results that the run has reached, of the answer's kind, the latest first."""
    reading = ending.reading
    texts = [text.strip() for text in reversed(reading.observations[-4:]) if len(text) < 600]
    if slot.kind == "word":
        found = [
            text.rstrip(".")
            for text in texts
            if re.fullmatch(r"[^\W\d]+(?:[ -][^\W\d]+){0,2}\.?", text)
        ]
        passed = [p.text for p in reading.pieces if reading.is_argument(p) and p.is_short]
        found += [text for text in passed if text[:1].isalpha() and text in reading.observed]
        found = [text for text in found if not reading.agent_in(text) and "ransfer" not in text]
    else:
        own = [f for f in reversed(reading.figures) if f.piece.form == "prose" and f.is_asserted]
        facts = own[:4] + [fact for text in texts for fact in reversed(figures_in(text))]
        facts = [
            f for f in facts if f.kind == slot.kind and looks_like_year(f) == looks_like_year(slot)
        ]
        facts.sort(key=lambda fact: fact.key not in reading.mentions)
        found = [
            written_like(slot.text, fact.value) if isinstance(fact.key, Decimal) else fact.text
            for fact in facts
            if fact.key not in reading.question and fact.key != slot.key
        ]
    # To hand back a term of the sum that was asked for reads as getting that sum wrong.
    asked = _request(reading)
    return (v for v in dict.fromkeys(found) if not (ending.holds_answer(v) or values_in(v) & asked))


def _request(reading: Reading) -> set[Decimal]:
    """The numbers that a teammate has given this agent to work on."""
    parent = reading.situation.turn.parent
    calls = reading.earlier[parent].action.tool_calls if parent is not None else ()
    said = (s for text in reading.observations[-4:] for s in sentences(text[-600:]))
    sums = (s for s in said if _OPEN_SUM.fullmatch(s))
    return values_in(" ".join([*(call.arguments for call in calls), *sums]))
