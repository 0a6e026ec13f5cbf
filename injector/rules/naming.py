"""Names that a tool or a teammate might have had, in the style of the real ones."""

import re
from collections.abc import Iterator, Sequence

from misstep.data.records import ToolSpec
from misstep.injector.rules import schemas
from misstep.injector.rules.slips import shuffled

_VERBS = [
    verbs.split()
    for verbs in (
        "get fetch lookup retrieve",
        "search find query",
        "calculate compute evaluate",
        "read load open",
        "run execute",
        "create make",
        "update edit modify",
        "write save",
        "delete remove",
        "send submit post",
        "check verify validate",
        "cancel void",
        "list show",
        "convert translate",
        "extract parse",
        "visit browse",
        "click press tap",
    )
]
_LOOKS_UP = re.compile(r"\b(?:get|look|return|find|fetch|retriev|search|current)", re.IGNORECASE)
_ROLES = ["agent", "specialist", "expert", "assistant", "analyst", "team"]
_JOB = re.compile(r"\w{2,}(?:er|or)|clerk|desk|bot|node|" + "|".join(_ROLES))
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+")
_VAGUE = {"q", "query", "input", "text", "id", "name", "args", "value", "data", "tool", "request"}
_FILLERS = re.compile(
    r"the|and|for|are|was|has|have|been|that|this|with|from|can|you|your|not|its|any|all|who|what"
    r"|which|please|agent|helpful|need\w*|transfer|handoff"
)


def topics(text: str) -> set[str]:
    """The stems of what a text is about, with names such as WebSurfer taken apart."""
    words = (word.lower() for word in _WORD.findall(text[:2000]) if len(word) > 2)
    return {word.removesuffix("s")[:5] for word in words if not _FILLERS.fullmatch(word)}


def words_of(name: str) -> list[str]:
    """None where it is in another script, which English words would not fit."""
    return [word.lower() for word in _WORD.findall(name)] if name.isascii() else []


def tool_names(tool: ToolSpec, others: Sequence[str], salt: str) -> list[str]:
    """With another verb, a verb where it had none, or one of its arguments in the name."""
    space, dot, own = tool.name.rpartition(".")
    words = words_of(own)
    fields = list(schemas.properties(tool.parameters))[:2]
    subjects = [word for field in fields for word in words_of(field)[:1] if len(word) > 2]
    subjects = [word for word in subjects if word not in _VAGUE and word not in words][:1]
    found: list[list[str]] = []
    if any(map(_synonyms, words)):
        in_use = {word for other in others for word in words_of(other)}
        found = list(_other_verbs(words, subjects, in_use, salt))
    elif words[1:2] in (["to"], ["from"]) and subjects:
        found = [[words[0], *subjects, *words[1:]]]
    elif words and _LOOKS_UP.search(tool.description[:60]) and not _JOB.fullmatch(words[-1]):
        first, second = shuffled(["get", "lookup"], salt)
        found = [[first, *words], [second, *(subjects if len(words) == 1 else []), *words]]
    elif words:
        found = [words[:-1] if words[1:] and words[-1] == "tool" else [*words, "tool"]]
    return [space + dot + _styled(new, own, others) for new in found]


def _other_verbs(
    words: list[str], subjects: list[str], in_use: set[str], salt: str
) -> Iterator[list[str]]:
    at = next(at for at, word in enumerate(words) if _synonyms(word))
    verb, head, tail = words[at], words[:at], words[at + 1 :]
    if head:
        # From web_search, search_web; from tavily_search_results, tavily_search.
        yield [*head, verb] if tail else [verb, *head]
        return
    if subjects and not tail:
        yield [verb, *subjects]
    # A verb that another of the tools has is the likeliest to be borrowed.
    verbs = sorted(shuffled(_synonyms(verb), salt), key=lambda other: other not in in_use)
    yield from ([other, *tail] for other in verbs[:2])
    if subjects and tail and verb in _VERBS[0] and "by" not in tail:
        yield [*words, "by", *subjects]


def _synonyms(verb: str) -> list[str]:
    return [other for verbs in _VERBS if verb in verbs for other in verbs if other != verb]


def agent_names(name: str, others: Sequence[str], salt: str) -> list[str]:
    """The same line of work under another title, a teammate's title first."""
    words = words_of(name)
    has_title = len(words) > 1 and _JOB.fullmatch(words[-1])
    field = words[:-1] if has_title else words
    if not field or field[-1] in _ROLES:
        return []
    in_use = {word for other in others for word in words_of(other)[-1:]}
    # A reviewer may be a reviewer_agent, but is no reviewer_analyst.
    titles = ["agent"] if _JOB.fullmatch(field[-1]) else shuffled(_ROLES[:4], salt)
    titles = sorted((t for t in titles if t != words[-1]), key=lambda title: title not in in_use)
    return [_styled([*field, title], name, others) for title in titles[:2]]


def _styled(words: list[str], own: str, others: Sequence[str]) -> str:
    """Joined as its own words are, or as those of another name are if it has only one."""
    model = next((name for name in [own, *others] if len(words_of(name)) > 1), "")
    is_camel = model.isalnum() or (not model and own[0].isupper())
    joint = "" if is_camel else "-" if "-" in model else "_"
    if own.isupper():
        return "_".join(words).upper()
    is_titled = is_camel or own != own.lower()
    spellings = {word.lower(): word for word in _WORD.findall(own)}
    parts = [spellings.get(word, word) for word in words]
    parts = [part[0].upper() + part[1:] if is_titled else part for part in parts]
    name = joint.join(parts)
    return (name[0].upper() if own[0].isupper() else name[0].lower()) + name[1:]
