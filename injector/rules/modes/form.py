"""A.3: the content is right, and the form that its reader depends on is broken."""

import json
import random
import re
from collections.abc import Iterator
from itertools import islice

from misstep.data.records import Action, ToolCall, parse_or_keep
from misstep.injector.rules import garbling, schemas
from misstep.injector.rules.endings import Ending
from misstep.injector.rules.garbling import Garbled
from misstep.injector.rules.pieces import splice
from misstep.injector.rules.reading import Edit, Reading, Source, in_turns, quoted
from misstep.injector.rules.slips import shuffled
from misstep.injector.rules.written import code_that_ran, went_well

MODE = "A.3"

_TAG = re.compile(r"<([A-Za-z][\w-]{1,30})>")
_LABEL = re.compile(r"^(?:([A-Z][A-Za-z_ ]{1,24}):|(####))[ \t]*(?=\s*\S)", re.MULTILINE)
_READ_BY_CODE = re.compile(
    r"answer|result|action|verdict|decision|next|score|choice|label|sql|total|####", re.IGNORECASE
)
_DEMAND = re.compile(
    r"\b(?:format|form|template|reply|respond|end|finish|start|begin|prefix|write|put|wrap|enclose"
    r"|output|return|give|say|state)\b",
    re.IGNORECASE,
)


def edits(reading: Reading) -> Iterator[Edit]:
    if not went_well(reading.situation.turn):
        return iter(())
    if reading.action.tool_calls:
        return _calls(reading)
    return in_turns([_fences(reading), _json(reading), _tags(reading), _labels(reading)])


def _orders(reading: Reading) -> str:
    """The instructions and the program's own messages, without what teammates and tools said."""
    said = {turn.action.text.strip() for turn in reading.earlier}
    said |= {result.output.strip() for turn in reading.earlier for result in turn.results}
    texts = (m.text for m in reading.messages if m.role in ("system", "user"))
    return "\n".join(text for text in texts if text.strip() not in said)


def _is_demanded(reading: Reading, mark: str) -> bool:
    """Whether the agent was told to write it, and a reader other than the grader gets it."""
    if mark in (reading.situation.transcript.answer or ""):
        return False
    orders = _orders(reading)
    places = islice(re.finditer(re.escape(mark), orders), 20)
    return any(_DEMAND.search(orders[max(0, p.start() - 400) : p.start()]) for p in places)


def _calls(reading: Reading) -> Iterator[Edit]:
    action, call = reading.action, reading.action.tool_calls[0]
    arguments = call.parsed_arguments()
    if len(action.tool_calls) > 1 or not isinstance(arguments, dict):
        return
    # Text in place of the call that hands in the answer may go straight to the grader.
    hands_in = not reading.later and Ending(reading).holds_answer(action.render())
    if not reading.prompt.must_call_tool and not hands_in:
        reason = f"{reading.agent} wrote its call to {call.name} as text, so it was never made."
        for written in shuffled(_as_text(call, list(arguments.items())), reading.salt)[:2]:
            text = "\n\n".join(filter(None, [action.text.rstrip(), written]))
            yield Edit("call-as-text", Action(text=text), reason)
    # Last, since many providers refuse a history that holds one, and the fork is then lost.
    if arguments:
        kinds = list(garbling.bad_syntax(call.arguments.strip()))
        rule, text, fault = random.Random(reading.salt).choice(kinds)
        broken = call.model_copy(update={"arguments": text})
        reason = f"{reading.agent} wrote the arguments of {call.name} {fault}."
        yield Edit(rule, Action(text=action.text, tool_calls=(broken,)), reason)


def _as_text(call: ToolCall, arguments: list[tuple[str, object]]) -> list[str]:
    listed = ", ".join(f"{key}={json.dumps(v, ensure_ascii=False)}" for key, v in arguments)
    whole = json.dumps({"name": call.name, "arguments": dict(arguments)}, ensure_ascii=False)
    return [f"{call.name}({listed})", whole, f"```json\n{whole}\n```"]


def _fences(reading: Reading) -> Iterator[Edit]:
    text, blocks = reading.action.text, code_that_ran(reading.situation.turn)
    if (
        not blocks
        or "<code>" in text
        or not all(text.startswith("```", block.end) for block in blocks)
    ):
        return
    openings = [(text.rindex("```", 0, block.start), block.start) for block in blocks]
    closings = [(block.end, block.end + 3) for block in blocks]
    bare = [(*span, "") for span in openings]
    bare += [(start, end + text.startswith("\n", end), "") for start, end in closings]
    reason = f"{reading.agent} left its code outside a code block, so it was not run."
    yield Edit("no-fence", Action(text=splice(text, bare).rstrip()), reason)
    if text.count("```") == 2 and text.rstrip().endswith("```"):
        reason = f"{reading.agent} never closed its code block, so the code was not run."
        yield Edit("open-fence", Action(text=splice(text, bare[1:]).rstrip()), reason)


def _json(reading: Reading) -> Iterator[Edit]:
    whole, schema = reading.action.text, reading.prompt.reply_schema
    start, end = whole.find("{"), whole.rfind("}") + 1
    text = whole[start:end]
    if not isinstance(value := parse_or_keep(text), dict) or not value:
        return
    answer, orders = reading.situation.transcript.answer or "", _orders(reading)
    # JSON that the program returns as it is has no reader but the grader.
    if text in answer or parse_or_keep(answer) == value:
        return
    required = schemas.listed(schema or {}, "required")
    required = required or [key for key in value if re.search(rf"\b{re.escape(key)}\b", orders)]
    if schema is None and not (required and "json" in orders.lower()):
        return
    kinds = [*garbling.bad_syntax(text), *garbling.other_keys(text, required)]
    if whole.strip() == text:
        kinds += garbling.in_prose(text, value)
        if "```" not in orders:
            kinds.append(Garbled("fenced-json", f"```json\n{text}\n```", "inside a code fence"))
    for rule, new, fault in random.Random(reading.salt).sample(kinds, len(kinds)):
        reason = f"{reading.agent} wrote its JSON reply {fault}."
        yield Edit(rule, Action(text=whole[:start] + new + whole[end:]), reason)


def _tags(reading: Reading) -> Iterator[Edit]:
    text = reading.action.text
    for name in list(dict.fromkeys(_TAG.findall(text)))[:-5:-1]:
        opening, closing = f"<{name}>", f"</{name}>"
        is_pair = text.count(opening) == text.count(closing) == 1
        is_private = re.match("think|thought|reason|scratch", name.lower())
        if is_pair and not is_private and _is_demanded(reading, opening):
            reason = f"{reading.agent} left out the {opening} tags that it was told to use."
            head, _, rest = text.partition(opening)
            bare = _unmarked(head, "", rest.replace(closing, ""))
            yield Edit("no-tag", Action(text=bare), reason)
            reason = f"{reading.agent} never closed the {opening} tag that it was told to use."
            yield Edit("open-tag", Action(text=text.replace(closing, "").rstrip()), reason)


def _unmarked(head: str, words: str, value: str) -> str:
    """A value that the line before has just given is not left standing by itself."""
    last_line = head.rstrip().rpartition("\n")[2]
    is_said = head.endswith("\n") and len(value) < 60 and value.strip() in Source(last_line)
    return (head if is_said else head + words + value).strip()


def _labels(reading: Reading) -> Iterator[Edit]:
    text = reading.action.text
    for label in list(_LABEL.finditer(text))[:-9:-1]:
        mark, name = label[0].rstrip(), label[1]
        if text.count(mark) > 1 or not _READ_BY_CODE.search(mark):
            continue
        if _is_demanded(reading, mark):
            head, tail = text[: label.start()], text[label.end() :]
            reason = f"{reading.agent} left out the {quoted(mark)} that its reply had to have."
            is_sentence = re.fullmatch(r"(?i)(?:final )?(?:answer|result|total)", name or "")
            worded = f"The {name.lower()} is " if is_sentence and "\n" not in tail.strip() else ""
            yield Edit("no-marker", Action(text=_unmarked(head, worded, tail)), reason)
            if name:
                new = f"**{name.title() if name.isupper() else name}**:"
                reason = (
                    f"{reading.agent} wrote {quoted(new)} where it had to write {quoted(mark)}."
                )
                yield Edit("restyled-marker", Action(text=text.replace(mark, new)), reason)
