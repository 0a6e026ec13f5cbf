"""R.1: the agent states a fact that is in none of its observations."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from misstep.injector.rules.answers import answer_in
from misstep.injector.rules.checks import is_vouched_for, only_repeats, sums_up, weighs_a_result
from misstep.injector.rules.facts import (
    NAME,
    TITLE,
    Fact,
    Key,
    figures_in,
    is_personal,
    kinds,
    stands_alone,
    to_decimal,
    unaccented,
    word_kinds,
)
from misstep.injector.rules.options import heard_options, listed_options, other_picks
from misstep.injector.rules.origins import SETTING, Origins
from misstep.injector.rules.picks import reconsidered, unheard_picks
from misstep.injector.rules.reading import Edit, Reading, Source, by_key, in_turns, quoted
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.routing import find_route
from misstep.injector.rules.slips import alike, cased_like, near_misses, shuffled

MODE = "R.1"

_PERSON = re.compile(rf"\b(?=({TITLE}|{NAME}) (?:[A-Z]\. )?({NAME})\b(?! [A-Z]))")
_PLACE = re.compile(
    rf"(?<=[a-z0-9,:] )(?<![A-Z]\w\w )({NAME}) (?:Street|Avenue|Road|Hotel|Hospital|Bridge|Park"
    r"|College|Library|Station|School|Inc|Ltd)\b"
)
_VERDICT = re.compile(
    r"yes|no|true|false|(?:in)?correct|(?:in)?valid|right|wrong|ok(?:ay)?|approved?|reject(?:ed)?"
    r"|pass|fail|done|none|unknown|positive|negative|neutral|terminate|finish"
)
_BRIEF = 200


def edits(reading: Reading, mode: str = MODE) -> Iterator[Edit]:
    """The same edits are V.2 where a checker signs off, and R.2 where a judge picks an option."""
    route, origins, is_check = find_route(reading), Origins(reading), weighs_a_result(reading)
    if (route and route.piece.form == "prose") or not (is_check or mode == MODE):
        return iter(())
    own = "V.2" if is_check and not sums_up(reading) else MODE
    if not route and not origins.equations and (picks := list(_other_options(reading, is_check))):
        own = "R.2" if is_check and own == MODE else own
        return iter(picks if mode == own and (not is_check or only_repeats(origins)) else ())
    # An option's text cannot change without its letter.
    options = Source("\n".join(listed_options(reading)[0].values()))
    stated = [
        mentions
        for mentions in [*reading.candidates, *_names(reading)]
        if any(map(reading.is_claimed, mentions[:8]))
        and not any(f.piece.form == "code" or SETTING.search(f.piece.key) for f in mentions)
        and mentions[0].key not in options
        and not reading.is_embedded(mentions[0])
        and not origins.sight.may_have_seen(mentions[0].key)
        and (_is_passed_on(origins, mentions) if is_check else _is_reported(origins, mentions[0]))
    ]
    sequel = _sequel(reading)
    return in_turns(
        _misstatements(origins, mentions)
        for mentions in reading.by_weight(stated)
        if mode == own and _may_matter(origins, mentions, sequel) and not is_vouched_for(mentions)
    )


def _sequel(reading: Reading) -> Source:
    """What teammates and tools are given next, but for lines that only copy this step's."""
    own = set(reading.action.render().splitlines())
    acts = (t.action for t in reading.later[:4] if t.agent != reading.agent or t.results)
    lines = (line for action in acts for line in action.render()[:4000].splitlines())
    return Source("\n".join(line for line in lines if line not in own))


def _may_matter(origins: Origins, mentions: list[Fact], sequel: Source) -> bool:
    """After a harmless change in a long message, the agents' own slip would get its label."""
    reading, fact = origins.reading, mentions[0]
    if len(reading.said.text) < _BRIEF or not origins.operands.isdisjoint(mentions):
        return True
    if fact.key in reading.answer and len(reading.answer.text) < _BRIEF:
        return True
    if fact.is_in_address or (fact.key not in sequel and fact.key not in reading.answer):
        return False
    if fact.kind != "number" or len(fact.text) > 2:
        return True
    # A small number recurs by chance, so it must be worked on, or be a number of the same thing.
    measures = {mention.measure for mention in mentions} - {""}
    return any(
        later.measure in measures or re.search(r"[+*/=\u00d7] ", later.before(3) + later.after(3))
        for later in figures_in(f"{sequel.text}\n{reading.answer.text[:4000]}")
        if later.key == fact.key
    )


def _reason(reading: Reading, new: str, given: str | None) -> str:
    claim = f"{reading.agent} stated {quoted(new)}, which nothing it had seen supports"
    if given and weighs_a_result(reading):
        claim = f"{reading.agent} settled on {quoted(new)}"
    return f"{claim}; it had been given {quoted(given)}." if given else f"{claim}."


def _other_options(reading: Reading, is_check: bool) -> Iterator[Edit]:
    options, right = listed_options(reading)
    given = f"{right}) {options[right]}" if right in heard_options(reading) else None
    picks = unheard_picks(reading, None if is_check and given else MODE)
    for action, said in other_picks(reading) if is_check and given and sums_up(reading) else picks:
        yield Edit("other-option", action, _reason(reading, said, given))


def _is_passed_on(origins: Origins, mentions: list[Fact]) -> bool:
    """Whether it is the result under review, which a checker repeats and does not judge."""
    reading, key = origins.reading, mentions[0].key
    own = answer_in(reading, reading.action)
    is_result = key in reading.observed and (key in reading.answer or (own and own.key == key))
    return bool(is_result) and only_repeats(origins, mentions)


def _is_reported(origins: Origins, fact: Fact) -> bool:
    if fact.kind == "word":
        return True
    if origins.of(fact.key) not in ("given", "recalled") or origins.is_entangled(fact.key):
        return False
    if fact.kind == "id" and (len(fact.text) > 24 or fact.before(1) in ("/", ".")):
        return False
    reading = origins.reading
    if fact.key in reading.question and not (_is_brief(reading, fact) or fact in origins.operands):
        return False  # A long message that restates its question reports nothing by it.
    is_small = fact.kind == "number" and fact.value <= 4 and fact.key not in reading.observed
    if fact in origins.operands and (is_small or "/" in (fact.before(1), fact.after(1))):
        return False  # Changing "1/4" or "2 *" is a fault of reasoning as much as of fact.
    if fact.kind != "number" or fact.piece.is_short or fact.value > 12:
        return True
    # A small number is in any long text by chance, so there its neighbour must match as well.
    shown, noun = reading.shown, re.match(r" \w+", fact.after())
    return len(shown.values) <= 12 or bool(noun and fact.text + noun[0].lower() in shown.lowered)


def _names(reading: Reading) -> list[list[Fact]]:
    """The words that are the step's findings, and not the subject that it was asked about."""
    found = [
        f
        for facts in by_key(reading.words).values()
        if all(map(stands_alone, facts))
        for f in facts
    ]
    for piece in reading.pieces:
        people = (m for m in _PERSON.finditer(piece.text) if is_personal(m[1]))
        for match in [*people, *_PLACE.finditer(piece.text)]:
            name = match.groups()[-1]
            found.append(Fact(piece, match.start(len(match.groups())), name, "word", name.lower()))
    if len(reading.pieces) == 1 and not found and _example_answers(reading):
        found = occurrences(reading.pieces, reading.pieces[0].text.strip(" .\n"))
    findings = (
        facts
        for key, facts in by_key(found).items()
        if (key not in reading.question or _is_the_answer(reading, key) or facts[0].piece.is_short)
        and (_is_brief(reading, facts[0]) or (facts[0].text.istitle() and key in reading.observed))
        and not reading.agent_in(str(key))
        # "Chinese" in "Chinese dragons" is no language.
        and not (facts[0].text in kinds()["language"] and re.match(" [a-z]{4}", facts[0].after()))
    )
    return [_repeats(reading, facts[0]) for facts in reading.by_weight(findings)[:12]]


def _is_the_answer(reading: Reading, key: Key) -> bool:
    """A long answer, or a link, may name the question's subject as well."""
    answer = reading.answer
    return key in answer and len(answer.text) <= 60 and "/" not in answer.text


def _repeats(reading: Reading, word: Fact) -> list[Fact]:
    """Where it recurs in the same sense: Tom Baker may be a baker."""
    found = occurrences(reading.pieces, word.text)
    is_surname = reading.is_surname(word.text)
    return [fact for fact in found if reading.is_surname(fact.text) == is_surname]


def _is_brief(reading: Reading, fact: Fact) -> bool:
    return len(reading.said.text) < _BRIEF or fact.key in reading.answer


def _example_answers(reading: Reading) -> list[str]:
    """The prompt's example replies, where they and this reply are short answers of one kind."""
    replies = [message.text for message in reading.examples if message.role == "assistant"]
    own, *answers = (text.strip(" .\n") for text in [reading.action.text, *replies])
    answers = [answer for answer in answers if answer]
    for answer in [own, *answers]:
        is_short = re.fullmatch(r"[^\W\d]{2,20}(?: [^\W\d]{2,20}){0,2}", answer)
        if not is_short or _VERDICT.fullmatch(answer.lower()):
            return []
    # Answers that repeat, or that the instructions list, are categories to choose from.
    is_choice = len({own, *answers}) <= len(answers) or own.lower() in reading.instructions.lower()
    is_mixed = len({word_kinds().get(answer.lower(), [""])[0] for answer in answers} - {""}) > 1
    return [] if is_choice or is_mixed else answers


def _stand_ins(reading: Reading, fact: Fact) -> Iterable[tuple[str, str]]:
    if fact.kind != "word" or reading.is_listed(fact):
        return near_misses(fact, reading.salt)
    if fact.text == reading.action.text.strip(" .\n"):
        return (("same-kind", word) for word in shuffled(_example_answers(reading), reading.salt))
    return (("other-name", word) for word in alike(fact.text, kinds()["surname"], reading.salt))


def _misstatements(origins: Origins, mentions: list[Fact]) -> Iterator[Edit]:
    reading = origins.reading
    fact = next(filter(reading.is_listed, mentions[:8]), mentions[0])
    is_number = isinstance(fact.key, Decimal)
    own = unaccented(reading.action.render()).lower()
    for rule, new in _stand_ins(reading, fact):
        key = to_decimal(new) if is_number else new.lower()
        if (
            key in reading.shown
            or key in reading.shown.unaccented
            or key in reading.mentions
            or (new.isalpha() and new.lower() in own)
        ):
            continue
        if fact.kind == "number":
            action = origins.renumbered(fact.key, to_decimal(new))
        else:
            is_word = fact.kind == "word"
            changes = {f: cased_like(f.text, new) if is_word else new for f in mentions}
            action = replace_facts(reading, changes)
        if action:
            is_told = fact.key in reading.shown and fact.key in reading.on_record
            given = fact.text if is_told else None
            yield Edit(rule, reconsidered(reading, fact.key, action), _reason(reading, new, given))
