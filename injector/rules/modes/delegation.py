"""C.1: the work goes to the wrong agent."""

import re
from collections.abc import Iterable, Iterator

from pydantic import JsonValue

from misstep.data.records import Action, ToolCall, ToolSpec
from misstep.injector.rules import schemas
from misstep.injector.rules.facts import Fact
from misstep.injector.rules.naming import topics
from misstep.injector.rules.pieces import Piece, cut, rewrite, with_call
from misstep.injector.rules.reading import ASIDE, HANDOFF, Edit, Reading, in_turns, plain
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.routing import (
    FINISH,
    Route,
    about_choice,
    asks_the_same,
    described_roles,
    find_route,
    request_in,
)

MODE = "C.1"

_NOT_A_WORKER = re.compile(r"^user|^human|manager$|orchestrator$|supervisor$|router$", re.I)
_CALLED_ON = re.compile(
    r"(?:@|\b(?:ask|over to|(?:hand|pass)\w* (?:\w+ ){0,2}to) (?:the )?\W?)$", re.I
)
_ASKED = re.compile(
    r"\W{0,2}(?:[,:]? (?:please|(?:can|could|would) you)|,? (?:should|will now)) ", re.I
)
_ORDERED = re.compile(
    r"\W{0,2} ?[:,] ?\W{0,2}(?:search|find|look|check|verify|calculate|compute|review|write|get|run"
    r"|analy[sz]e|summari[sz]e|identify|determine|confirm|extract|multiply|add|give|tell|what)\b",
    re.IGNORECASE,
)
_AT_WORK = re.compile(r" (?:is (?:\w+ly |already )?\w+ing|has (?:been|already|\w+ed)|was|found)\b")
_RUNS_CODE = re.compile(r"terminal|executor|interpreter|sandbox", re.IGNORECASE)
_ABOUT_CODE = re.compile(r"\b(?:code|script|run|execute|command|python|shell)\b", re.IGNORECASE)


def edits(reading: Reading) -> Iterator[Edit]:
    if route := find_route(reading):
        return _other_choices(reading, route)
    calls = list(enumerate(reading.action.tool_calls))
    if handoffs := [
        _other_tools(reading, at, call) for at, call in calls if reading.delegates(call)
    ]:
        return in_turns(handoffs)
    acting_later = dict.fromkeys(
        turn.agent for turn in reading.later if turn.agent != reading.agent
    )
    return in_turns(_other_addressees(reading, agent) for agent in acting_later)


def _given_to(
    reading: Reading, rule: str, right: str, actions: dict[str, Action]
) -> Iterator[Edit]:
    """Of the actions that each call on another teammate, those for the nearest work first."""
    request = request_in(reading.action)
    roles = described_roles(reading) | {
        _target(reading, tool.name): tool.description for tool in reading.prompt.tools
    }

    def work_of(name: str) -> set[str]:
        return topics(f"{name} {roles.get(name, '')}")

    wanted = work_of(right) | topics(request)
    names = [name for name, action in actions.items() if not _asks_again(reading, name, action)]
    names.sort(key=lambda name: (bool(_RUNS_CODE.search(name)), -len(work_of(name) & wanted)))
    if request and not _ABOUT_CODE.search(request):
        # Nobody asks a terminal to look something up.
        names = [name for name in names if not _RUNS_CODE.search(name)]
    for name in names:
        reason = f"{reading.agent} gave the work to {name}, who was not the agent for it."
        yield Edit(rule, actions[name], reason)


def _asks_again(reading: Reading, name: str, action: Action) -> bool:
    """Whether that teammate has just answered this very request, which would be a loop."""
    own = [turn for turn in reading.earlier if turn.agent == reading.agent]
    if not own or plain(name) not in plain(own[-1].action.render()):
        return False
    since = {turn.agent for turn in reading.earlier[own[-1].step + 1 :]}
    return (reading.agent_in(name) or name) in since and asks_the_same(own[-1].action, action)


def _argues_for(chosen: str, pieces: Iterable[Piece]) -> bool:
    """Whether grounds are given that name nobody, so that no new name would make them agree."""
    grounds = (piece for piece in pieces if ASIDE.match(piece.key) and topics(piece.text))
    return any(_renamed(piece, chosen, "") == piece.text for piece in grounds)


def _other_choices(reading: Reading, route: Route) -> Iterator[Edit]:
    pieces, actions = about_choice(reading, route), {}
    # Under another name, what the chosen agent has been doing would be an invented fact.
    if any(_AT_WORK.match(fact.after()) for fact in occurrences(pieces, route.chosen)):
        return iter(())
    if _argues_for(route.chosen, (p for p in pieces if p.path[:-1] == route.piece.path[:-1])):
        return iter(())
    for other in route.options if pieces else ():
        if FINISH.fullmatch(other) or plain(other) in (plain(reading.agent), "user", "human"):
            continue
        texts = {piece: _renamed(piece, route.chosen, other) for piece in pieces}
        actions[other] = rewrite(reading.action, texts)
    return _given_to(reading, "other-speaker", route.chosen, actions)


def _other_tools(reading: Reading, index: int, call: ToolCall) -> Iterator[Edit]:
    right = _target(reading, call.name)
    if FINISH.fullmatch(right) or "_back_" in call.name:
        return iter(())
    if _argues_for(right, (piece for piece in reading.pieces if piece.call == index)):
        return iter(())
    called, actions = {each.name for each in reading.action.tool_calls}, {}
    for tool in reading.prompt.tools:
        wrong = _target(reading, tool.name)
        is_way_out = FINISH.fullmatch(wrong) or wrong in ("user", "human") or "_back_" in tool.name
        if tool.name in called or is_way_out or wrong == reading.agent:
            continue
        if _is_agent(reading, tool, like=call):
            action = with_call(reading.action, index, tool.name, _arguments_for(tool, call))
            own = (piece for piece in cut(action) if piece.call in (None, index))
            actions[wrong] = rewrite(action, {p: _renamed(p, right, wrong) for p in own})
    return _given_to(reading, "other-handoff", right, actions)


def _target(reading: Reading, tool: str) -> str:
    name = handoff[1] if (handoff := HANDOFF.match(tool)) else tool
    return reading.agent_in(name) or name


def _is_agent(reading: Reading, tool: ToolSpec, like: ToolCall) -> bool:
    if HANDOFF.match(tool.name):
        return True
    if tool.name not in reading.situation.control:
        return False
    # A control tool may also be the shape of the final answer; an agent takes one text at most.
    fields = schemas.properties(tool.parameters).keys()
    is_twin = fields == schemas.properties(reading.parameters(like.name)).keys()
    takes_task = len(fields) == 1 and not tool.name[0].isupper() and "answer" not in fields
    return is_twin or takes_task or not fields or bool(reading.agent_in(tool.name))


def _arguments_for(tool: ToolSpec, call: ToolCall) -> dict[str, JsonValue]:
    """The same arguments, with the task's text under the name that this tool has for it."""
    given = call.parsed_arguments()
    given = given if isinstance(given, dict) else {}
    fields = schemas.properties(tool.parameters)
    kept = {name: value for name, value in given.items() if name in fields}
    texts = [value for name, value in given.items() if name not in kept and isinstance(value, str)]
    missing = [name for name in schemas.listed(tool.parameters, "required") if name not in kept]
    return kept | dict(zip(missing, sorted(texts, key=len, reverse=True), strict=False))


def _renamed(piece: Piece, old: str, new: str) -> str:
    if piece.form in ("code", "literal"):
        return piece.text

    def respelled(match: re.Match[str]) -> str:
        if match[0] == old or piece.text.strip() == match[0]:
            return new
        name = new.replace("_", " ") if " " in match[0] else new
        return name.title() if match[0].istitle() else name

    pattern = "[_ ]".join(map(re.escape, old.split("_")))
    return re.sub(rf"(?<!\w){pattern}(?!\w)", respelled, piece.text, flags=re.IGNORECASE)


def _other_addressees(reading: Reading, right: str) -> Iterator[Edit]:
    said = [piece for piece in reading.pieces if reading.is_statement(piece)]
    spellings = dict.fromkeys([right, right.replace("_", " ")])
    calls = [fact for name in spellings for fact in occurrences(said, name) if _is_addressed(fact)]
    actions = {}
    for wrong in reading.situation.agents if calls else ():
        is_peer = wrong not in (right, reading.agent) and not _NOT_A_WORKER.search(wrong)
        if is_peer and (action := _readdressed(reading, calls, right, wrong)):
            actions[wrong] = action
    return _given_to(reading, "other-addressee", right, actions)


def _is_addressed(fact: Fact) -> bool:
    if re.search(r"thank", fact.lead[-20:], re.IGNORECASE):
        return False
    after = fact.after()
    return bool(_CALLED_ON.search(fact.before()) or _ASKED.match(after) or _ORDERED.match(after))


def _readdressed(reading: Reading, calls: Iterable[Fact], right: str, wrong: str) -> Action | None:
    name = wrong.replace("_", " ")
    changes = {f: name if " " in f.text and " " not in right else wrong for f in calls}
    return replace_facts(
        reading,
        {
            f: new.title() if f.text.istitle() and new.islower() else new
            for f, new in changes.items()
        },
    )
