"""Change a value wherever a step repeats it, without leaving a seam."""

import re
from collections.abc import Iterable, Iterator, Mapping

from misstep.data.records import Action
from misstep.injector.rules.facts import Fact, sentences
from misstep.injector.rules.pieces import Piece, rewrite, splice
from misstep.injector.rules.reading import Reading


def replace_facts(reading: Reading, changes: Mapping[Fact, str]) -> Action | None:
    """None where the words around a fact would not fit its replacement."""
    edits: dict[Piece, list[tuple[int, int, str]]] = {}
    for fact, new in changes.items():
        if not _reads_well(fact, new):
            return None
        edits.setdefault(fact.piece, []).append((fact.start, fact.end, new))
    return rewrite(reading.action, {p: splice(p.text, spans) for p, spans in edits.items()})


def by_sentence(piece: Piece, changes: Mapping[Fact, str]) -> Iterator[tuple[str, str, list[Fact]]]:
    """Each sentence before and after the changes, with the changed facts that are in it."""
    own, start = sorted((f for f in changes if f.piece is piece), key=lambda f: -f.start), 0
    for sentence in sentences(piece.text):
        facts = []
        while own and own[-1].start < start + len(sentence):
            facts.append(own.pop())
        spans = [(fact.start - start, fact.end - start, changes[fact]) for fact in facts]
        yield sentence, splice(sentence, spans), facts
        start += len(sentence)


def joined(pairs: Iterable[tuple[str, str]]) -> str:
    """The new sentences of (old, new) pairs. An empty one leaves its line break behind."""
    parts: list[str] = []
    space = ""
    for old, new in pairs:
        space = old[len(old.rstrip()) :]
        if parts and new.isspace():
            # No more than one blank line where sentences were left out.
            parts[-1] += "" if parts[-1].endswith("\n\n") else new
        elif new:
            parts.append(new)
        elif parts and space.count("\n") > parts[-1][len(parts[-1].rstrip()) :].count("\n"):
            parts[-1] = parts[-1].rstrip() + space.lstrip(" ")
    return "".join(parts).rstrip() + space if parts else ""


def occurrences(pieces: Iterable[Piece], text: str) -> list[Fact]:
    """Each place where these words stand, in any case."""
    pattern = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)
    return [
        Fact(piece, match.start(), match[0], "word", text.lower())
        for piece in pieces
        for match in pattern.finditer(piece.text)
    ]


def _reads_well(fact: Fact, new: str) -> bool:
    if fact.kind == "word":
        has_article = fact.before(4).lower().split(" ")[-2:] in (["a", ""], ["an", ""])
        return not has_article or (fact.text[0].lower() in "aeiou") == (new[0].lower() in "aeiou")
    if fact.kind != "number":
        return True
    if fact.after(1) == "%":
        return fact.value > 100 or float(new.replace(",", "")) <= 100
    has_noun = re.match(r" [a-z]{3}", fact.after(4)) and fact.before(1) != "$"
    return not has_noun or (fact.text == "1") == (new == "1")
