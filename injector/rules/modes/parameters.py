"""A.1: the right tool is called with wrong or missing arguments."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, islice

from misstep.data.records import Action, ToolCall
from misstep.injector.rules import schemas
from misstep.injector.rules.columns import cells_beside
from misstep.injector.rules.facts import Fact, is_personal, kin, kinds, stands_alone, to_decimal
from misstep.injector.rules.misreadings import is_visible
from misstep.injector.rules.modes import looping
from misstep.injector.rules.neighbours import far_values, neighbours
from misstep.injector.rules.optional import without
from misstep.injector.rules.origins import SETTING, Origins
from misstep.injector.rules.pieces import Piece, rewrite, splice
from misstep.injector.rules.reading import Edit, Reading, Source, by_key, in_turns, quoted
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.revisions import brings_back, find_revisions, is_standing
from misstep.injector.rules.routing import find_route
from misstep.injector.rules.slips import alike, cased_like, misspellings, near_misses, written_like
from misstep.injector.rules.spellings import is_spelt_otherwise

MODE = "A.1"

_QUERY_KEY = re.compile(r"q|(?:search_)?(?:query|terms?)|keywords")
_COMMUTES = re.compile(r"add|sum|plus|mul|times|product|max|min(?!us)|mean|average|gcd|lcm|[+*]")
_OPERATOR = re.compile(r"(?<=[\d)])( ?)([-+*/x])\1(?=[\d(])|(?<=\w )(<=|>=|<|>)(?= ['\"\d])")
_FLIPS = {"+": "-*", "-": "+", "*": "+/", "x": "+", "/": "*"}
_FLIPS |= {"<": ">", ">": "<", "<=": ">", ">=": "<"}
_STRING = re.compile(r"""(?<== |[\w\])][(\[=])(["'])([^"'\n{}\\]{2,60})\1""")
_SAID = re.compile(r"""print\(f?["']|final_answer\((?:answer=)?(?:f?["']|[\d.]+\)$)""")
_SPECIFIC = re.compile(r" (?:(?:in|of|for|at|from|by) )?(\d{4}|[A-Z]\w+(?: [A-Z]\w+)*)\b(?!['-])")
_RESTATES = re.compile(r"\b(?:task|question|asks?|asked|wants?|we need)\b", re.IGNORECASE)
_ANNOUNCEMENT = 160


def edits(reading: Reading) -> Iterator[Edit]:
    route, origins = find_route(reading), Origins(reading)
    pieces = [
        piece
        for piece in reading.pieces
        if (reading.is_argument(piece) or _was_run(reading, piece))
        and not SETTING.search(piece.key)
        and not (route and piece is route.piece)
        and not origins.sight.points(piece)
    ]
    if not pieces:
        return
    fields = [p for p in pieces if not p.is_program and not _is_from_image(origins, p)][:12]
    streams = [
        in_turns(_other_values(reading, mentions) for mentions in _values(origins, pieces)),
        in_turns(_other_settings(reading, piece) for piece in fields),
        _swaps(reading, fields),
        _omissions(reading, fields),
    ]
    made = _made_anyway(reading)
    revisions = find_revisions(reading)
    for edit in in_turns(streams):
        new = [call for call in edit.action.tool_calls if call not in reading.action.tool_calls]
        is_stale = brings_back(reading, revisions, edit.action)
        if not is_stale and not any(_substance(call) in made for call in new):
            yield edit


def _made_anyway(reading: Reading) -> set[str]:
    """Calls that would be a change of order or a repeat (A.5), and not a wrong argument."""
    steps, repeats = reading.situation.transcript.steps, [e.action for e in looping.edits(reading)]
    # To ask for a thing that was dealt with some steps ago is to name the wrong one.
    is_lookup = sum(piece.call is not None for piece in reading.pieces) == 1
    live = steps[max(0, len(reading.earlier) - 1) :] if is_lookup else steps
    return {_substance(c) for a in [*(t.action for t in live), *repeats] for c in a.tool_calls}


def _substance(call: ToolCall) -> str:
    return f"{call.name}{call.parsed_arguments()}"


def _is_from_image(origins: Origins, piece: Piece) -> bool:
    """Whether another value for it would be a misreading or a wrong place."""
    if piece.key in ("width", "height"):
        return bool(origins.reading.images)
    return origins.sight.may_have_seen(piece.text.lower()) and is_visible(piece.text)


def _was_run(reading: Reading, piece: Piece) -> bool:
    """A code block is a tool call only if an executor ran it."""
    ran = reading.situation.turn.results and not reading.action.tool_calls
    return piece.form == "code" and bool(ran)


def _edit(reading: Reading, rule: str, action: Action, piece: Piece, fault: str) -> Edit:
    if piece.call is None:
        return Edit(rule, action, f"{reading.agent} ran its code {fault}.")
    tool = reading.action.tool_calls[piece.call].name
    return Edit(rule, action, f"{reading.agent} called {tool} {fault}.")


def _instead(reading: Reading, piece: Piece, wrong: str, right: Fact | Piece) -> str:
    place = f" in {piece.key}" if piece.key else ""
    if (right.key if isinstance(right, Fact) else right.text) in reading.on_record:
        return f"with {quoted(wrong)}{place} where it needed {quoted(right.text)}"
    return f"with a wrong value, {quoted(wrong)}{place and ','}{place}"


def _values(origins: Origins, pieces: list[Piece]) -> Iterator[list[Fact]]:
    """Each value that the call takes from elsewhere, first in the call and then wherever else."""
    reading = origins.reading
    free = {p for p in pieces if not schemas.listed(reading.schema_of(p), "enum")}
    words = [word for word in reading.words if stands_alone(word) and not word.piece.is_program]
    found = [f for f in [*reading.figures, *words] if f.piece in free and f.kind != "label"]
    figured = {fact.piece for fact in found if fact.kind != "word"}
    for piece in (piece for piece in pieces if piece in free):
        if piece.is_program:
            literals = islice(_STRING.finditer(piece.text), 40)
            found += [Fact(piece, m.start(2), m[2], "word", m[2].lower()) for m in literals]
        elif piece.form == "string" and piece.is_short and piece.text and piece not in figured:
            found.append(Fact(piece, 0, piece.text, "word", piece.text.lower()))
    usable = (fact for fact in found if not fact.piece.is_program or _is_input(reading, fact))
    for fact, *_ in reading.by_weight(islice(by_key(usable).values(), 200))[:24]:
        is_word = fact.kind == "word"
        mentions = occurrences(reading.pieces, fact.text) if is_word else reading.mentions[fact.key]
        # Other calls keep their arguments: one slip is one mistake.
        mentions = [f for f in mentions if f.piece.call in (None, fact.piece.call)]
        # A value that the agent computed, or states as a fact, belongs to R.3 or R.1.
        if any(map(reading.is_claimed, mentions[:8])) or reading.is_embedded(fact):
            continue
        if _reads_as_the_task(reading, mentions) or is_spelt_otherwise(reading, mentions):
            continue
        # In code, a word that is also a variable or a part of the prose cannot simply be swapped.
        if is_word and fact.piece.is_program and any(f.before(1) not in "'\"`" for f in mentions):
            continue
        # A value that is in no text may have been read off an image, which makes it P.1.
        if reading.images and (
            fact.key not in reading.shown or _is_from_image(origins, fact.piece)
        ):
            continue
        if mentions and (is_word or origins.of(fact.key) not in ("computed", "location")):
            yield sorted(mentions, key=lambda mention: mention.piece is not fact.piece)


def _reads_as_the_task(reading: Reading, mentions: list[Fact]) -> bool:
    """Whether the prose does more than announce the call, so that a change mistakes the task."""
    spoken = [fact for fact in mentions if fact.piece.form == "prose"]
    if not spoken or spoken[0].key not in reading.question:
        return len(spoken) > 2
    prose = "".join(piece.text for piece in reading.pieces if piece.form == "prose")
    phrases = (f"{fact.lead}{fact.text}".lower().split()[-4:] for fact in spoken)
    is_quoted = any(len(p) == 4 and " ".join(p) in reading.question.lowered for p in phrases)
    is_restated = is_quoted or bool(_RESTATES.search(prose))
    return is_restated or len(spoken) > 2 or len(prose) > _ANNOUNCEMENT


def _is_input(reading: Reading, fact: Fact) -> bool:
    """Whether a literal in code is data from the run, and not part of the program's logic."""
    line = fact.before(160).rpartition("\n")[2]
    forms = [fact.key, *(f"{fact.key}{end}" for end in ("s", "es") if fact.kind == "word")]
    is_said = _SAID.search(line + fact.text + fact.after(1))
    if "#" in line or is_said or not any(form in reading.shown for form in forms):
        return False
    # A row of data that the agent typed in is a claim as much as an argument, and may go unread.
    is_row = re.match(r"\s*[{\[(\"']", line) or line.count(",") > 3
    if is_row or fact.is_in_address or line.endswith(("/", ".")):
        return False
    if fact.kind == "number":
        # A small number that the code has twice, or 0, 1 or 2, is as likely a part of its logic.
        uses = sum(other.piece.is_program for other in reading.mentions[fact.key])
        least = 2 if uses == 1 and "round(" not in line else 12
        return fact.value > least and (fact.key in reading.question or len(fact.text) > 3)
    return fact.kind != "id" or line.count('"') % 2 == 1 or line.count("'") % 2 == 1


def _stand_ins(reading: Reading, fact: Fact) -> Iterator[tuple[str, str]]:
    """Values from the run, then others of its kind, then whatever else a whole string may be."""
    for _, cell in cells_beside(reading, fact) if fact.kind != "word" else ():
        yield "neighbouring-column", cell.fact.text.replace(",", "")
    yield from (("neighbouring-value", text) for text in islice(neighbours(reading, fact), 4))
    # Inside a sentence, a word from outside the run reads as nonsense, unless it is a date.
    is_dated = fact.text in kinds()["month"] + kinds()["weekday"]
    is_whole = fact.piece.is_short or fact.piece.is_program
    if fact.kind != "word" or (reading.is_listed(fact) and (is_whole or is_dated)):
        yield from islice(near_misses(fact, reading.salt), 8 if fact.kind == "word" else 12)
    if fact.kind == "word" and fact.piece.is_program:
        yield from (("neighbouring-value", text) for text in far_values(reading, fact))
    if fact.kind != "word" or fact.text != fact.piece.text or fact.piece.call is None:
        return
    first, _, last = fact.text.rpartition(" ")
    if is_personal(first):
        surnames = alike(last, kinds()["surname"], reading.salt)[:4]
        yield from (("other-name", f"{first} {surname}") for surname in surnames)
    yield from (("neighbouring-value", text) for text in far_values(reading, fact)[:4])
    # An agent reads through a typo in its task, and one in code is broken syntax.
    is_code = fact.piece.is_named_as_code or re.search(r"[*{}=;|<>]|\w\(", fact.text)
    if not is_code and not reading.runs_agent(reading.action.tool_calls[fact.piece.call]):
        yield from (("misspelling", text) for text in misspellings(fact.text, reading.salt)[:4])


def _other_values(reading: Reading, mentions: list[Fact]) -> Iterator[Edit]:
    fact = mentions[0]
    passed = Source("\n".join(p.text for p in reading.pieces if p.call == fact.piece.call))
    for rule, new in _stand_ins(reading, fact):
        if new.lower() == fact.text.lower() or _is_variable(reading, fact, new):
            continue
        # Nobody asks for "2023 to 2023", or lists one thing twice.
        if (to_decimal(new) if isinstance(fact.key, Decimal) else new) in passed:
            continue
        changes = {mention: _fitted(mention, fact, new) for mention in mentions}
        if fact.piece.form == "literal" and re.match(r"0\d", new):
            continue
        if action := replace_facts(reading, changes):
            fault = _instead(reading, fact.piece, changes[fact], fact)
            yield _edit(reading, rule, action, fact.piece, fault)


def _is_variable(reading: Reading, fact: Fact, new: str) -> bool:
    """Whether a string in code would become a name that the run's code binds."""
    if not (fact.piece.is_program and new.isidentifier()):
        return False
    bound = rf"\b{new} ?=(?!=)|\b(?:def|for) [^\n:]{{0,200}}\b{new}\b[^\n:]{{0,200}}:"
    return bool(re.search(bound, reading.shown.text))


def _fitted(mention: Fact, model: Fact, new: str) -> str:
    if isinstance(mention.key, Decimal):
        return written_like(mention.text, to_decimal(new))
    return new if mention.text == model.text else cased_like(mention.text, new)


def _other_settings(reading: Reading, piece: Piece) -> Iterator[Edit]:
    if members := schemas.listed(reading.schema_of(piece), "enum"):
        spoken = occurrences([p for p in reading.pieces if p.call is None], piece.text)
        for member in members:
            changes = {fact: cased_like(fact.text, member) for fact in spoken if member}
            whole = Fact(piece, 0, piece.text, "label", piece.text)
            if action := replace_facts(reading, changes | {whole: member}):
                fault = _instead(reading, piece, member, piece)
                yield _edit(reading, "other-option", action, piece, fault)
        return
    for rule, new in _variants(reading, piece):
        said = {p: p.text.replace(piece.text, new) for p in reading.pieces if p.form == "prose"}
        action = rewrite(reading.action, ({} if piece.form == "literal" else said) | {piece: new})
        yield _edit(reading, rule, action, piece, _instead(reading, piece, new, piece))


def _variants(reading: Reading, piece: Piece) -> Iterator[tuple[str, str]]:
    text = piece.text
    if piece.form == "literal":
        if text in ("true", "false"):
            yield "flipped-boolean", "false" if text == "true" else "true"
        return
    is_formula = re.fullmatch(r"[\d\s.()+*/-]+", text) and re.search(
        r"[ +*(]|^\d\d?[-/]\d\d?$", text
    )
    is_formula = is_formula or re.match(r"expr|formula|equation", piece.key)
    for match in islice(_OPERATOR.finditer(text), 6):
        group = 3 if match[3] else 2
        if match[3] or is_formula or match[1]:
            for flipped in _FLIPS[match[group]]:
                yield "flipped-operator", splice(text, [(*match.span(group), flipped)])
    if is_formula and (pair := re.fullmatch(r"([\d.]+)( ?[-/] ?)([\d.]+)", text)):
        yield "swapped-operands", pair[3] + pair[2] + pair[1]
    if _QUERY_KEY.fullmatch(piece.key) and not re.match(r"select\b", text, re.IGNORECASE):
        for match in islice(_SPECIFIC.finditer(f" {text}"), 6):
            rest = splice(f" {text}", [(*match.span(), "")]).strip()
            if match[1] in reading.shown.text and len(rest.split()) >= 2:
                yield "vaguer-query", rest


def _swaps(reading: Reading, fields: list[Piece]) -> Iterator[Edit]:
    for a, b in combinations(fields, 2):
        if a.call is None or a.call != b.call or a.key == b.key or a.text == b.text:
            continue
        settings = [p.text for p in fields if p.call == a.call and p.is_short]
        operation = " ".join([reading.action.tool_calls[a.call].name, *settings]).lower()
        if _shape(a) and _shape(a) == _shape(b) and not _COMMUTES.search(operation):
            action = rewrite(reading.action, {a: b.text, b: a.text})
            fault = f"with the values of {a.key} and {b.key} the wrong way round"
            yield _edit(reading, "swapped-arguments", action, a, fault)


def _shape(piece: Piece) -> object:
    """Equal for two values that could be taken for each other."""
    if re.fullmatch(r"-?[\d.]+", piece.text):
        return piece.form, "number"
    if piece.form == "literal" or not piece.is_short:
        return None
    if words := kin(piece.text):
        return words[0]
    if piece.text.isupper() or re.search(r"\d", piece.text):
        return re.sub(r"[A-Z]", "A", re.sub(r"\d", "0", piece.text))
    return (
        "end" if re.match(r"from|to\b|to_|source|target|origin|dest|old|new", piece.key) else None
    )


def _omissions(reading: Reading, fields: list[Piece]) -> Iterator[Edit]:
    for piece in fields:
        # To stop keeping to a constraint is V.1.
        if not is_standing(reading, piece) and (action := without(reading, piece)):
            yield _edit(reading, "dropped-argument", action, piece, f"without {piece.path[0]}")
