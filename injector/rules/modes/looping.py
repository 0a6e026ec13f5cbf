"""A.5: the agent does again what it has done, and has seen the result of."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from misstep.data.records import Action, ToolCall
from misstep.data.transcript import Turn
from misstep.injector.rules.facts import sentences
from misstep.injector.rules.naming import words_of
from misstep.injector.rules.pieces import Piece, cut
from misstep.injector.rules.reading import Edit, Reading
from misstep.injector.rules.routing import REQUEST, asks_the_same, request_in
from misstep.injector.rules.written import action_name, code_that_ran

MODE = "A.5"

_READS = re.compile(
    r"\b(?:get|look ?up|search|find|read|fetch|retriev|list|query|calculat|comput|evaluat|work out"
    r"|convert|count|multipl|divid|subtract|return|show)",
    re.IGNORECASE,
)
_MOVES_ON = re.compile(
    r"\b(?:add|append|insert|create|send|post|buy|pay|reserve|delete|remove|update|set|write|save"
    r"|pop|take|click|press|type|scroll\w*|next|more|further|another|continue|back|links?"
    r"|again|retry|wait|poll|status|progress|random|roll|now|inbox|download|install|visit|select)\b",
    re.IGNORECASE,
)
_HAS_EFFECTS = re.compile(
    r"""random|\bnow\(|\btime\(|\.post\(|\bopen\([^\n]{0,200}["']a[b+]?["']|INSERT |UPDATE |>>"""
)
_PASSING = re.compile(
    r"timed? ?out|try again|retry|rate.?limit|temporar|unavailable|pending|in progress|not ready"
    r"|still running|queued|processing|connection|\b(?:429|50[0234])\b",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(
    r"(?:Let|Here|Below|(?:I|We)(?: will| can|['\u2019]ll))\b|To [^,]{1,200}, (?:I|we|let)\b"
)
_OF_ITS_TIME = re.compile(
    r"\b(?:start|begin|first|next|now|then|also|step|plan|instead|new|another|differ|altern|more"
    r"|proceed|continu|updat|correct|revis|refin|improv|modif|adjust|fix|replac|error|issue"
    r"|seem|appear)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:th(?:is|ese|ose)(?! code| script)|that(?=\W*$)|do(?:es)? (?:that|so)|it|them|above"
    r"|include)\b|\bthe (?:\w+ )?(?:code|script|implementation)\W*$",
    re.IGNORECASE,
)


def edits(reading: Reading) -> Iterator[Edit]:
    parent = reading.situation.turn.parent
    own = [t for t in reading.earlier if t.agent == reading.agent and t.parent == parent]
    # Going back further than this reads as forgetting, which is V.1.
    for turn in own[:-3:-1]:
        since = reading.earlier[turn.step + 1 :]
        # What the seed itself does twice is a way forward.
        others = (t for t in reading.situation.transcript.steps if t is not turn)
        if any(t.agent == turn.agent and _overlaps(turn.action, t.action) for t in others):
            continue
        if not all(_changes_nothing(reading, t) for t in since if t.results and not t.parent):
            return
        if turn.results and (turn.action.tool_calls or turn is own[-1]):
            yield from _work_again(reading, turn)
        elif turn is own[-1] and not turn.action.tool_calls:
            yield from _ask_again(reading, turn, since)


def _overlaps(one: Action, other: Action) -> bool:
    if not one.tool_calls:
        return one.same_as(other)
    made = [(call.name, call.parsed_arguments()) for call in other.tool_calls]
    return any((call.name, call.parsed_arguments()) in made for call in one.tool_calls)


def _was_answered(reading: Reading, reply: str) -> bool:
    """Whether the agent has the reply before it, and the reply gives no cause to try again."""
    head = reply.strip()[:200]
    return bool(head) and head in reading.shown.text and not _PASSING.search(reply[-600:])


def _only_reads(reading: Reading, call: ToolCall) -> bool:
    if reading.runs_agent(call):
        return not _MOVES_ON.search(call.arguments)
    if reading.delegates(call):
        return False  # A bare handoff to another agent is C.1, even if that agent has just acted.
    tool = next((tool for tool in reading.prompt.tools if tool.name == call.name), None)
    name, about = " ".join(words_of(call.name)), tool.description[:200] if tool else ""
    moves_on = _MOVES_ON.search(name) or _MOVES_ON.match(about) or re.search(r"\bnext\b", about)
    return bool(_READS.search(f"{name} {about}")) and not moves_on


def _changes_nothing(reading: Reading, turn: Turn) -> bool:
    calls = turn.action.tool_calls
    return bool(calls) and all(_only_reads(reading, call) for call in calls)


def _work_again(reading: Reading, turn: Turn) -> Iterator[Edit]:
    if not all(_was_answered(reading, result.output) for result in turn.results):
        return
    action, code = turn.action, code_that_ran(turn)
    if _changes_nothing(reading, turn):
        calls = tuple(call.model_copy(update={"id": ""}) for call in action.tool_calls)
        deed = f"called {calls[0].name} again with the same arguments"
        yield _edit(reading, "repeated-call", Action(text=action.text, tool_calls=calls), deed)
    elif code and not any(_HAS_EFFECTS.search(block.text) for block in code):
        if again := _code_again(action, code):
            yield _edit(reading, "repeated-code", again, "ran the same code again")
    elif _looks_up(turn):
        yield _edit(reading, "repeated-action", action, "took the same action again")


def _code_again(action: Action, code: list[Piece]) -> Action | None:
    """With the sentences that lead in and out, but without the plans and remarks of that time."""
    text = action.text
    if "```" not in text[: code[0].start]:
        return action  # Code in tags follows a thought of a line or so, which belongs with it.
    start, end = text.rindex("```", 0, code[0].start), code[-1].end + 3
    if any(_OF_ITS_TIME.search(text[a.end : b.start]) for a, b in pairwise(code)):
        return None
    lead, after = _lead_in(text[:start]), sentences(text[end:].lstrip())[:1]
    close = [s.strip() for s in after if REQUEST.search(s) and not _OF_ITS_TIME.search(s)]
    # An agent that explains its code does not send it bare.
    if not lead and (text[:start].strip() or (after and not close)):
        return None
    return Action(text="\n\n".join(filter(None, [lead, text[start:end], *close])))


def _lead_in(prose: str) -> str:
    """The last sentence before the code that says by itself what the code is for."""
    prose = prose.rpartition("```")[2].strip()
    for sentence in map(str.strip, reversed(sentences(prose)[-3:])):
        # A colon that led to something other than the code would dangle.
        is_whole = sentence.endswith(".") or (sentence.endswith(":") and prose.endswith(sentence))
        is_loose = _POINTS_BACK.search(sentence) or _OF_ITS_TIME.search(sentence)
        if _INTRODUCES.match(sentence) and is_whole and not is_loose:
            return sentence
    return ""


def _looks_up(turn: Turn) -> bool:
    name = " ".join(words_of(found.text)) if (found := action_name(turn)) else ""
    # In ReAct's own set of actions, Lookup gives the next match each time.
    return bool(_READS.search(name)) and name != "lookup" and not _MOVES_ON.search(name)


def _ask_again(reading: Reading, turn: Turn, since: Sequence[Turn]) -> Iterator[Edit]:
    if _looks_up(turn) and not since:
        # The program ran the action unseen, and what it gave back ends the prompt.
        if _was_answered(reading, reading.messages[-1].text):
            yield _edit(reading, "repeated-action", turn.action, "took the same action again")
        return
    replies = [t for t in since if t.action.text and _was_answered(reading, t.action.text)]
    request = request_in(turn.action)
    paths = [{piece.path for piece in cut(action)} for action in (turn.action, reading.action)]
    is_same_form = paths[0] == paths[1] and not reading.action.tool_calls
    is_open = (
        request and not _MOVES_ON.search(request) and not asks_the_same(turn.action, reading.action)
    )
    if replies and is_open and is_same_form:
        reason = f"{reading.agent} repeated a request that {replies[-1].agent} had just answered."
        yield Edit("repeated-request", turn.action, reason)


def _edit(reading: Reading, rule: str, action: Action, deed: str) -> Edit:
    return Edit(rule, action, f"{reading.agent} {deed}, though it already had the result.")
