"""R.4: the agent takes one word of the task for another, and says so in what it sets out to do."""

import re
from collections.abc import Iterator

from misstep.injector.rules.endings import Ending
from misstep.injector.rules.facts import Fact, is_intent, sentences
from misstep.injector.rules.opposites import EXTREMES, NEIGHBOURS, OPPOSITES, RANKS, any_of
from misstep.injector.rules.plans import find_plan
from misstep.injector.rules.rankings import find_pick
from misstep.injector.rules.reading import Edit, Reading, quoted
from misstep.injector.rules.replacing import occurrences, replace_facts
from misstep.injector.rules.slips import cased_like

MODE = "R.4"

_MISREADINGS = OPPOSITES | NEIGHBOURS
_TERM = any_of(_MISREADINGS)
_EVERYDAY = re.compile(
    r"first|last|before|after|even|above|below|including|most|least|more|less|lower|latest|net"
    r"|area|positive|negative|at \w+|\w+ than"
)
"""These have other uses, so they count only before the word that follows them in the question."""
_DIRECTION = re.compile(r"(?i)(?<![a-z])(?:asc|desc|min|max|top|best|sort\w*|mean)(?![a-z])|[<>]")
_OF_THE_PLAN = re.compile(r"\W* (?:step|task)|,")
_RESTATES = re.compile(r"(?i)\b(?:task|request|question|goal|user|objective)\b")
_LONGEST = 12_000


def edits(reading: Reading) -> Iterator[Edit]:
    if len(reading.action.render()) > _LONGEST:
        return
    question = reading.question.text[:4000]
    terms = list(_TERM.finditer(question))
    asked = [term[0].lower() for term in terms]
    for term, word in zip(terms, asked, strict=True):
        wrong = _misreading(word, question)
        if asked.count(word) > 1 or wrong in asked or not _is_part_of_the_aim(question, term):
            continue
        if _was_understood(reading, word):
            continue
        reason = (
            f"{reading.agent} took the task to say {quoted(wrong)} where it says {quoted(word)},"
            " and worked on that problem."
        )
        yield from _other_pick(reading, word, wrong, reason)
        yield from _other_aim(reading, term, wrong, reason)


def _misreading(word: str, question: str) -> str:
    is_of_people = re.search(r"(?i)\b(?:who|whose|age|born|person|people)\b", question)
    return "youngest" if word == "oldest" and is_of_people else _MISREADINGS[word]


def _is_part_of_the_aim(question: str, term: re.Match[str]) -> bool:
    """As against part of a name, a quotation or a set phrase."""
    before, after = question[: term.start()], question[term.end() :]
    is_quoted = before.count('"') % 2 or before.count("\u201c") > before.count("\u201d")
    is_fixed = re.match(r"-| (?:name|if|though)\b", after) or re.search(r"(?:-|not )$", before)
    is_rounding = before.endswith("to the ") and term[0] in ("nearest", "closest")
    is_advice = re.match(r"You (?:can|may)\b", "".join(sentences(before)[-1:]))
    return term[0].islower() and not (is_quoted or is_fixed or is_rounding or is_advice)


def _was_understood(reading: Reading, word: str) -> bool:
    """After a step that shows the right aim, a wrong one is drift or a teammate ignored."""
    said = "\n".join(turn.action.render() for turn in reading.earlier)
    is_ranked = word in EXTREMES and (RANKS.search(said) or _DIRECTION.search(said))
    return bool(is_ranked or any_of([word]).search(said))


def _other_pick(reading: Reading, word: str, wrong: str, reason: str) -> Iterator[Edit]:
    """The right answer to the opposite question."""
    pick = find_pick(reading)
    if not pick or occurrences(reading.pieces, word)[1:] or pick.word.key != word:
        return
    last, next_to_last = pick.ranked[-1], pick.ranked[-2]
    action = pick.moved_to(last, cased_like(pick.word.text, wrong))
    if action and pick.value(last) != pick.value(next_to_last):
        yield Edit("opposite-pick", action, reason)


def _other_aim(reading: Reading, term: re.Match[str], wrong: str, reason: str) -> Iterator[Edit]:
    """A step that only says what is to be done, with the word changed throughout."""
    word, text = term[0], reading.action.render()
    mentions = _mentions(reading, term)
    # In a call alone, the word is a wrong argument.
    if not any(reading.is_statement(fact.piece) for fact in mentions):
        return
    if not all(_states_an_aim(reading, fact) for fact in mentions) or _has_begun(reading):
        return
    # What else points the same way would be left pointing the old way.
    others = {match[0].lower() for match in RANKS.finditer(text)} - {word, "more", "most"}
    is_ordered = word in EXTREMES or word in ("first", "last", "average")
    if is_ordered and (_DIRECTION.search(text) or any(o not in reading.question for o in others)):
        return
    is_repeated = " ".join(reading.question.text.split()) in " ".join(text.split())
    if is_repeated or occurrences(reading.pieces, wrong) or _has_other_forms(text, word):
        return
    changes = {fact: _cased(fact, wrong) for fact in mentions}
    if action := replace_facts(reading, changes):
        yield Edit("other-quantity" if word in NEIGHBOURS else "opposite-aim", action, reason)


def _mentions(reading: Reading, term: re.Match[str]) -> list[Fact]:
    """Where the step uses the word as the question does. Empty if any use is in doubt."""
    found = occurrences(reading.pieces, term[0])
    if not _EVERYDAY.fullmatch(term[0]):
        return found
    following = _next_word(term.string[term.end() : term.end() + 40])
    found = [fact for fact in found if not _OF_THE_PLAN.match(fact.after())]
    is_clear = following and all(_next_word(fact.after(40)) == following for fact in found)
    return found if is_clear else []


def _next_word(text: str) -> str:
    match = re.match(r" (?:the |an? )?\W?(\w+)", text.lower())
    return match[1] if match else ""


def _states_an_aim(reading: Reading, fact: Fact) -> bool:
    """Whether it says what is wanted. A fact with its word reversed would be an invention."""
    sentence = fact.lead + fact.text + "".join(sentences(fact.after(240))[:1])
    if re.search(r"(?i)\b(?:is|was|are|were)\b:? \W{0,3}(?-i:[A-Z\d])|\bknown\b", sentence):
        return False
    if is_intent(sentence) or _RESTATES.search(fact.lead) or reading.is_argument(fact.piece):
        return True
    plan = find_plan(reading)
    return bool(plan and any(sentence.strip() in stage.text for stage in plan.stages))


def _has_begun(reading: Reading) -> bool:
    """Whether the step holds work or results, which would still be those of the real task."""
    new = (f for f in reading.figures if f.kind != "label" and f.key not in reading.shown)
    return (
        not reading.later
        or "```" in reading.action.text
        or any(reading.is_claimed(fact) for fact in new)
        or Ending(reading).holds_answer(reading.action.text)
    )


def _has_other_forms(text: str, word: str) -> bool:
    """As "increased" or "cheap_fares" is, where no edit of the whole word reaches."""
    stem = re.sub(r"(?:est|ing|e|s)$", "", word.split()[-1])
    forms = re.findall(rf"(?<![a-z]){stem}(?:e|e?[sd]|e?r|est|ing|ly)?(?![a-z])_?", text.lower())
    return len(stem) > 2 and any(form != word.split()[-1] for form in forms)


def _cased(fact: Fact, word: str) -> str:
    is_in_title = fact.text.istitle() and fact.after(2)[1:].isupper()
    return word.title() if is_in_title else cased_like(fact.text, word)
