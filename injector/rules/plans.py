"""Find the plan that a step lays out, and write it back with other stages."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from misstep.data.records import Action
from misstep.injector.rules.pieces import Piece, cut, rewrite, splice
from misstep.injector.rules.reading import Reading

Work = Literal["gather", "derive", "decide", "check", "report"]
Span = tuple[int, int]

_VERBS: dict[Work, str] = {
    "gather": "search|find|look(?:s|ing)? up|retriev|get|fetch|obtain|read|load|download|collect"
    "|gather|query|extract|open|visit|locat|access|navigat|research|scrap|watch",
    "derive": "calculat|comput|multiply|multiplie|divid|add|subtract|deduct|sum|count|compar"
    "|convert|filter|sort|rank|apply|applie|cross-referenc|match|analy[sz]|exclud|remov|process"
    "|works? out",
    "decide": "identify|identifie|determin|select|pick|choos",
    "check": "verify|verifie|confirm|ensur|validat|review|check|test",
    "report": "summari[sz]|report|present|provid|return|answer|compil|giv|stat|output|writ|reply",
}
_VERB = re.compile(
    "|".join(rf"\b(?P<{work}>{verbs})(?:e|e?s|ing)?\b" for work, verbs in _VERBS.items()), re.I
)
_MARK = re.compile(r"^( {0,8})((?:#{1,4} )?\**(?:Step )?\d\d?[.):]|[-*\u2022](?= ))", re.MULTILINE)
_NUMBER = re.compile(r'^[\W_]{0,12}(?:Step )?(\d\d?)[.):]|"(?:step\w{0,8}|id|order)": ?"?(\d\d?)\b')
_LIST_KEY = re.compile(r"plan|steps|stages|(?:sub_?)?tasks|todos?", re.IGNORECASE)
_CUE = re.compile(r"\bplan(?:ner|ning)?\b|\bsteps\b|\bapproach\b", re.IGNORECASE)
_LONGEST = 12_000


@dataclass(frozen=True)
class Stage:
    source: str
    """As it is written, with its number and its sub-points."""
    text: str

    @cached_property
    def works(self) -> list[Work]:
        """What its verbs do, in their order."""
        found = [match.lastgroup for match in _VERB.finditer(self.text)]
        return [work for name in found for work in _VERBS if work == name]

    @property
    def title(self) -> str:
        """What it says to do, from its first verb to the end of that line."""
        verb = _VERB.search(self.text)
        line = self.text[verb.start() if verb else 0 :].partition("\n")[0]
        return line.replace("**", "").rstrip(" .:")


@dataclass(frozen=True)
class Plan:
    source: str
    spans: tuple[Span, ...]
    stages: tuple[Stage, ...]
    put: Callable[[str], Action]

    @property
    def before(self) -> str:
        return self.source[: self.spans[0][0]]

    @property
    def after(self) -> str:
        return self.source[self.spans[-1][1] :]

    def with_stages(self, stages: Sequence[Stage]) -> Action:
        """These in place of its own, which must be no fewer. Each place keeps its number."""
        edits = [
            (*span, _numbered_like(old.source, new.source))
            for span, old, new in zip(self.spans, self.stages, stages, strict=False)
        ]
        edits.append((self.spans[len(stages) - 1][1], self.spans[-1][1], ""))
        return self.put(splice(self.source, edits))


def find_plan(reading: Reading) -> Plan | None:
    """The step's list of things to do. With two, one would still hold what the other lost."""
    if len(reading.action.render()) > _LONGEST:
        return None
    asked = " ".join([reading.agent, reading.instructions, reading.messages[-1].text[-1000:]])
    lists = [*_json_lists(reading), *_written_lists(reading)]
    plans = [p for p in lists if 2 * sum(bool(stage.works) for stage in p.stages) > len(p.stages)]
    if len(plans) != 1:
        return None
    is_called_so = _CUE.search(f"{asked} {plans[0].before}".replace("_", " "))
    return plans[0] if is_called_so else None


def _numbered_like(model: str, source: str) -> str:
    old, new = _NUMBER.search(source), _NUMBER.search(model)
    if not (old and new):
        return source
    return splice(source, [(*old.span(1 if old[1] else 2), new[1] or new[2])])


def _written_lists(reading: Reading) -> Iterator[Plan]:
    for piece in reading.pieces:
        for spans in _lists(piece.text) if piece.form in ("prose", "string") else ():
            stages = tuple(Stage(piece.text[a:b], piece.text[a:b]) for a, b in spans)
            yield Plan(
                piece.text, tuple(spans), stages, partial(_with_piece, reading.action, piece)
            )


def _lists(text: str) -> list[list[Span]]:
    """Where each item of each list is, with the lines that belong to it."""
    lists: list[list[Span]] = []
    style, indent, position, is_open, follows_blank = "", 0, 0, False, False
    for line in text.split("\n"):
        start, end = position, position + len(line.rstrip())
        position += len(line) + 1
        mark, depth = _MARK.match(line), len(line) - len(line.lstrip())
        kind = re.sub(r"\d+", "0", mark[2]) if mark else ""
        if not line.strip():
            follows_blank = True
            continue
        if is_open and kind == style and depth == indent:
            lists[-1].append((start, end))
        elif is_open and (depth > indent or ("0" in style and not follows_blank)):
            lists[-1][-1] = (lists[-1][-1][0], end)
        elif mark:
            lists.append([(start, end)])
            style, indent, is_open = kind, depth, True
        else:
            is_open = False
        follows_blank = False
    return lists


def _json_lists(reading: Reading) -> Iterator[Plan]:
    action = reading.action
    for piece in reading.pieces:
        key, *inside = piece.path or ("",)
        if not (key == 0 or (inside[:1] == [0] and _LIST_KEY.fullmatch(str(key)))):
            continue
        source = action.text if piece.call is None else action.tool_calls[piece.call].arguments
        name = "" if key == 0 else f'"{key}"'
        opening = source.find("[", max(0, source.rfind(name, 0, piece.start)) if name else 0)
        spans = list(_elements(source, opening + 1))
        leaves = (cut(Action(text=f"[{source[a:b]}]")) for a, b in spans)
        texts = ["\n".join(leaf.text for leaf in found) for found in leaves]
        stages = [Stage(source[a:b], text) for (a, b), text in zip(spans, texts, strict=True)]
        if spans:
            yield Plan(
                source, tuple(spans), tuple(stages), partial(_with_source, action, piece.call)
            )
        return


def _elements(source: str, position: int) -> Iterator[Span]:
    decoder, separator = json.JSONDecoder(), re.compile(r"[\s,]*")
    while space := separator.match(source, position):
        try:
            position = decoder.raw_decode(source, space.end())[1]
        except ValueError:
            return
        yield space.end(), position


def _with_piece(action: Action, piece: Piece, text: str) -> Action:
    return rewrite(action, {piece: text})


def _with_source(action: Action, call: int | None, source: str) -> Action:
    if call is None:
        return action.model_copy(update={"text": source})
    calls = list(action.tool_calls)
    calls[call] = calls[call].model_copy(update={"arguments": source})
    return action.model_copy(update={"tool_calls": tuple(calls)})
