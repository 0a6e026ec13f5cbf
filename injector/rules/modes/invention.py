"""A.2: the agent calls on a tool, an action or a teammate that does not exist."""

import re
from collections.abc import Iterator, Sequence

from misstep.data.records import Action, ToolCall, ToolSpec
from misstep.injector.rules import naming
from misstep.injector.rules.facts import Fact
from misstep.injector.rules.pieces import Piece, cut, rewrite, splice
from misstep.injector.rules.reading import HANDOFF, Edit, Reading, in_turns, plain
from misstep.injector.rules.replacing import occurrences
from misstep.injector.rules.routing import Route, about_choice, find_route
from misstep.injector.rules.written import action_name, code_that_ran, went_well

MODE = "A.2"

MISREMEMBERED = {
    "collections": {"Counter": "counter"},
    "csv": {"reader": "read", "DictReader": "dict_reader"},
    "itertools": {"permutations": "permute", "combinations": "combine", "product": "cartesian"},
    "json": {"loads": "parse", "load": "read", "dumps": "stringify"},
    "math": {"sqrt": "square_root", "ceil": "ceiling", "log": "ln", "comb": "choose"},
    "numpy": {"mean": "avg", "std": "stdev", "zeros": "zeroes", "arange": "range"},
    "os": {"listdir": "list_files", "makedirs": "mkdirs"},
    "pandas": {"read_csv": "load_csv", "read_excel": "read_xlsx", "to_datetime": "to_date"},
    "re": {"findall": "find_all", "sub": "replace", "search": "find"},
    "requests": {"get": "fetch"},
    "statistics": {"mean": "average", "stdev": "std", "pstdev": "pstd"},
    "sympy": {"solve": "solve_equation", "isprime": "is_prime"},
}
"""For each Python library, functions that it has, and for each a name that it does not have."""
_IMPORT = re.compile(r"^import (\w+)(?: as (\w+))?[ \t]*$", re.MULTILINE)


def edits(reading: Reading) -> Iterator[Edit]:
    if not went_well(reading.situation.turn):
        return iter(())
    if route := find_route(reading):
        return _other_routes(reading, route)
    if name := action_name(reading.situation.turn):
        return _other_actions(reading, name)
    calls = enumerate(reading.action.tool_calls)
    return in_turns([*(_other_tools(reading, *call) for call in calls), _other_functions(reading)])


def _unheard_of(reading: Reading, names: Sequence[str]) -> Iterator[str]:
    """A name that the run has anywhere may be real, or else the prompt is to blame for it."""
    situation = reading.situation
    known = [tool.name for tool in reading.prompt.tools] + [*situation.agents, *situation.control]
    known += [call.name for turn in situation.transcript.steps for call in turn.action.tool_calls]
    taken = {plain(name).replace("_", "") for name in known}
    told = [reading.shown.text, *(tool.description for tool in reading.prompt.tools)]
    text = "\n".join([*told, str(reading.prompt.reply_schema)]).lower()
    return (n for n in names if plain(n).replace("_", "") not in taken and n.lower() not in text)


def _renamed(action: Action, mentions: Sequence[Fact], new: str) -> Action:
    spans: dict[Piece, set[tuple[int, int, str]]] = {}
    for fact in mentions:
        spans.setdefault(fact.piece, set()).add((fact.start, fact.end, new))
    return rewrite(action, {piece: splice(piece.text, list(spans[piece])) for piece in spans})


def _as_a_name(pieces: Sequence[Piece], name: str) -> list[Fact]:
    """Where the text uses it as a name, as "the price tool" does and "the price" does not."""
    is_no_word = len(naming.words_of(name)) > 1
    return [
        fact
        for fact in occurrences((piece for piece in pieces if piece.call is None), name)
        if (is_no_word and fact.text == name)
        or fact.before(1) == "`"
        or re.match(r"['\"]? (?:tool|function|action)\b", fact.after())
    ]


def _other_tools(reading: Reading, index: int, call: ToolCall) -> Iterator[Edit]:
    others = [tool.name for tool in reading.prompt.tools]
    handoff = HANDOFF.match(call.name)
    if handoff or (reading.delegates(call) and call.name in reading.situation.agents):
        head = call.name[: handoff.start(1)] if handoff else ""
        peers = [name.removeprefix(head) for name in others if name.startswith(head)]
        targets = naming.agent_names(call.name.removeprefix(head), [*peers, head], reading.salt)
        names = [head + target for target in targets]
    elif call.name in reading.situation.control and not reading.delegates(call):
        return  # The shape of a structured reply, which is no action.
    else:
        offered = (tool for tool in reading.prompt.tools if tool.name == call.name)
        names = [name for tool in offered for name in naming.tool_names(tool, others, reading.salt)]
    calls = reading.action.tool_calls
    is_first = [each.name for each in calls].index(call.name) == index
    for name in _unheard_of(reading, names) if is_first else ():
        text = _renamed(reading.action, _as_a_name(reading.pieces, call.name), name).text
        made = [c.model_copy(update={"name": name}) if c.name == call.name else c for c in calls]
        reason = f"{reading.agent} called {name}, which is not one of its tools."
        yield Edit("invented-tool", Action(text=text, tool_calls=tuple(made)), reason)


def _other_routes(reading: Reading, route: Route) -> Iterator[Edit]:
    if not (pieces := about_choice(reading, route)):
        return
    mentions = [fact for fact in occurrences(pieces, route.chosen) if fact.text == route.chosen]
    names = naming.agent_names(route.chosen, route.options, reading.salt)
    for name in _unheard_of(reading, names):
        reason = f"{reading.agent} chose {name} to act next, and the team has no such member."
        yield Edit("invented-teammate", _renamed(reading.action, mentions, name), reason)


def _other_actions(reading: Reading, name: Fact) -> Iterator[Edit]:
    # A list of actions shows that others do not exist, and a result that this one was carried out.
    asked = [reading.instructions, *(message.text for message in reading.messages[:2])]
    is_taken = reading.situation.turn.results or any(
        t.agent == reading.agent for t in reading.later
    )
    if not is_taken or not any(name.text in text for text in asked):
        return
    mentions = [name, *_as_a_name(reading.pieces, name.text)]
    others = [found.text for turn in reading.earlier if (found := action_name(turn))]
    names = naming.tool_names(ToolSpec(name=name.text), others, reading.salt)
    for new in _unheard_of(reading, names):
        reason = f"{reading.agent} chose the action {new}, which is not among those offered."
        yield Edit("invented-action", _renamed(reading.action, mentions, new), reason)


def _other_functions(reading: Reading) -> Iterator[Edit]:
    ran = {piece.start for piece in code_that_ran(reading.situation.turn)}
    pieces = cut(reading.action)
    code = "\n".join(piece.text for piece in pieces if piece.start in ran and piece.form == "code")
    for library, alias in dict(_IMPORT.findall(code)).items():
        for real, invented in MISREMEMBERED.get(library, {}).items():
            old, new = (f"{alias or library}.{function}" for function in (real, invented))
            is_called = re.search(rf"^[^#\n]{{0,200}}?(?<![\w.]){re.escape(old)}\(", code, re.M)
            if is_called and new not in reading.shown.text:
                mentions = [fact for fact in occurrences(pieces, old) if fact.text == old]
                reason = f"{reading.agent}'s code called {new}, which {library} does not have."
                yield Edit("invented-function", _renamed(reading.action, mentions, new), reason)
