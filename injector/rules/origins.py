"""Where each number in a step came from, which decides the mode of a mistake in it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice, pairwise, product
from typing import Literal

from misstep.data.records import Action
from misstep.injector.rules import arithmetic
from misstep.injector.rules.enumerations import list_sizes
from misstep.injector.rules.facts import Fact, Key, figures_in, values_in, words_in
from misstep.injector.rules.reading import SPELLED, Reading, by_key
from misstep.injector.rules.replacing import replace_facts
from misstep.injector.rules.sight import Sight
from misstep.injector.rules.slips import looks_like_year, written_like

Origin = Literal["computed", "given", "recalled", "seen", "location", "unclear"]

SETTING = re.compile(r"limit|timeout|top_?k|^k$|^max_|page|num_results|confidence|verbose|retries")
_RESULT = re.compile(
    r"\b(?:total|sum|average|mean|difference|product|count|altogether|remain\w+|comes? to|leaves)\b"
    r"[^\d,]{0,60}$",
    re.IGNORECASE,
)
_ANSWER = re.compile(r"(?:\banswer\b(?: is)?|####|boxed)\W{0,6}$", re.IGNORECASE)
_EQUATED = re.compile(r"(?:=|\u2248|\\approx)[-\s\\$*]*$")
_ASKS_FOR_SUM = re.compile(
    r"how (?:many|much|long|far|old)|total|\bsum\b|calculat|comput|average|percent|\d ?[+*] ?\d"
    r"|\b(?:cost|times|plus|minus|divided)\b",
    re.IGNORECASE,
)
_ASKS_TO_COMBINE = re.compile(
    r"total(?![^.?]{0,20}(?:receipt|invoice))"
    r"|\bsum\b|calculat|comput|average|\bmean\b|differ|combined|together|\bratio\b|\btimes\b"
    r"|how (?:many|much) (?:\w+ )?(?:more|less|fewer|\w+er)\b|by how|increase|decrease|change",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\b(?:so|therefore|thus|hence|that (?:is|makes)|giv\w+)\b", re.IGNORECASE)
_RANKS = re.compile(
    r"\b(?:(?:high|low|larg|small|tall|short|great|bigg|cheap|long|few)e(?:r|st)|most|least|than"
    r"|max\w*|min(?:imum)?|peak\w*|exceeds?|followed by)\b",
    re.IGNORECASE,
)
_FEW = 8
"""Among more numbers than this, some pair gives almost any small value by chance."""
_SHORT = 3000
_NEAR = 400


class Origins:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.sight = Sight(reading)
        outside_code = [fact for fact in reading.figures if fact.piece.form != "code"]
        self.equations = list(arithmetic.equations(outside_code))
        self._order = {fact: at for at, fact in enumerate(reading.figures)}
        self._sums = self.equations or list(self._implied_sums())
        self._results = {equation.result: at for at, equation in enumerate(self._sums)}
        self._known: dict[Key, Origin] = {}

    def of(self, key: Key) -> Origin:
        if key not in self._known:
            self._known[key] = self._origin(self.reading.mentions[key])
        return self._known[key]

    def sum_for(self, key: Key) -> arithmetic.Equation | None:
        """The first sum, written or implied, that has this result."""
        return next((equation for equation in self._sums if equation.result.key == key), None)

    @cached_property
    def reported(self) -> set[Key]:
        """The results of sums that a tool has done, and that the step only writes out."""
        found: set[Key] = set()
        for turn in self.reading.earlier[-40:] if self.equations else ():
            passed = values_in(turn.action.render())
            for returned, done in product((values_in(r.output) for r in turn.results), self._sums):
                is_passed = all if len(returned) > 1 else any
                if is_passed(term.key in passed for term in done.operands):
                    found |= {done.result.key} & returned & self.reading.observed.values
        return found

    def is_entangled(self, key: Key) -> bool:
        """Whether the step gives it beside numbers that it follows from, with no sum to redo."""
        mentions = self.reading.mentions
        if len(mentions) > _FEW or any(key == f.key for f in [*self._results, *self._terms]):
            return False
        values = {k for k in mentions if isinstance(k, Decimal) and k != key}
        if self._sums:
            # Beside other sums, only its own sentence tells: "90 mg in 5 mL, or 18 mg per mL".
            values &= values_in(mentions[key][0].sentence) if key in mentions else set()
        factors = self.reading.said.words & {"half", "twice", "double"}
        return key in arithmetic.one_step_results(values | {SPELLED[word] for word in factors})

    def is_count(self, fact: Fact) -> bool:
        """Whether it is drawn, as their number, from things that the step has just listed."""
        is_drawn = _CONCLUDES.search(fact.lead) or _RESULT.search(fact.lead)
        return bool(is_drawn) and fact.value in list_sizes(fact.before(_NEAR))

    def renumbered(self, key: Key, new: Decimal) -> Action | None:
        """The step with this number changed and its later sums redone, if that can be done."""
        changes = self.changes(key, new)
        return replace_facts(self.reading, changes) if changes else None

    def changes(self, key: Key, new: Decimal) -> dict[Fact, str] | None:
        mentions = self.reading.mentions[key]
        result = next((fact for fact in mentions if fact in self._results), None)
        later = self._sums[self._results[result] + 1 :] if result else self._sums
        if result and key in self._taken:
            # Its namesakes keep their value, so it must be clear which mentions are which.
            at = mentions.index(result)
            if any(f.text in result.lead and f not in self.operands for f in mentions[:at]):
                return None
            mentions = mentions[at:]
            is_reused = any(fact in self.operands for fact in mentions)
            if later or is_reused or len(mentions) > 3:
                return None
        elif key in self._shared_operands or self._has_twin(mentions) or self._recurs(mentions):
            return None
        changes = arithmetic.carried({key: new}, later, self._taken)
        if changes is None or self._order[mentions[0]] < self._last_unshown_sum(key):
            return None
        if self._is_reranked(changes):
            return None
        following = [f for k in changes if k != key for f in self.reading.mentions.get(k, ())]
        facts = [*mentions, *following]
        if any(map(_has_two_meanings, by_key(facts).values())):
            return None
        return {fact: written_like(fact.text, changes[fact.key]) for fact in facts}

    def _implied_sums(self) -> Iterator[arithmetic.Equation]:
        """As in "March has 40 and April 55, so the total is 95"."""
        reading = self.reading
        numbers = [facts[0] for facts in reading.mentions.values() if facts[0].kind == "number"]
        for at, fact in enumerate(numbers if len(numbers) <= _FEW else ()):
            is_result = _RESULT.search(fact.lead) or _CONCLUDES.search(fact.lead)
            is_new = fact.key not in reading.shown and fact.piece.form != "code"
            if is_result and is_new and (equation := arithmetic.implied(fact, numbers[:at])):
                yield equation

    def _is_reranked(self, changes: dict[Key, Decimal]) -> bool:
        """Whether a comparison in words might stop agreeing with the numbers."""
        if not _RANKS.search(self.reading.action.text):
            return False
        values = {k: changes.get(k, k) for k in self.reading.mentions if isinstance(k, Decimal)}
        # The terms of a sum are not what is being compared.
        compared = [k for k in values if not set(self.reading.mentions[k]) <= self.operands]
        ranked = [values[key] for key in sorted(compared)]
        return any(low >= high for low, high in pairwise(ranked))

    def _has_twin(self, mentions: list[Fact]) -> bool:
        """Whether the step also gives it rounded, as a fraction of one, or in words."""
        value = mentions[0].value
        twins = {round(value, places) for places in range(4)} - {value}
        if any(fact.after(1) == "%" for fact in mentions):
            twins.add(value / 100)
        is_spelled = any(SPELLED[word] == value for word in self._spelled if word != "one")
        return is_spelled or any(twin in self.reading.mentions for twin in twins)

    def _recurs(self, mentions: list[Fact]) -> bool:
        """Whether a given number comes back as the result of others, by no written sum."""
        key = mentions[0].key
        if len(mentions) < 2 or key not in self.reading.shown:
            return False
        own = (e for e in self._sums if any(fact.key == key for fact in e.operands))
        explained = {key, *(equation.result.key for equation in own)}
        for first, again in islice(pairwise(mentions), _FEW):
            between = self.reading.figures[self._order[first] : self._order[again]][-_FEW:]
            terms = [f.value for f in between if f.kind == "number" and f.key not in explained]
            # Two equal terms are two terms: 30 left and 30 delivered.
            results = arithmetic.one_step_results(set(terms))
            results |= {a + b for a, b in combinations(terms, 2)}
            if key in results and again not in self.operands:
                return True
        return False

    @cached_property
    def _spelled(self) -> set[str]:
        return words_in(self.reading.action.text) & SPELLED.keys() - {"half", "twice", "double"}

    def _last_unshown_sum(self, besides: Key) -> int:
        """The place of the last result that we could not redo, though it may rest on others."""
        return next((at for at, key in self._unshown_sums if key != besides), -1)

    @cached_property
    def _unshown_sums(self) -> list[tuple[int, Key]]:
        found = []
        does_sums = self._sums or any(self.of(key) == "computed" for key in self.reading.mentions)
        for key, mentions in self.reading.mentions.items():
            if any(fact in self._results for fact in mentions):
                continue
            is_constant = mentions[0] in self.operands and self.of(key) != "computed"
            is_new = key not in self.reading.shown and mentions[0].kind == "number"
            is_new &= self.of(key) not in ("seen", "location")
            if is_new and not is_constant and does_sums:
                found.append((self._order[mentions[-1]], key))
            elif does_sums or self.of(key) != "given":
                results = [f for f in mentions if _EQUATED.search(f.before(12))]
                found += [(self._order[f], key) for f in results if f.piece.form != "code"][-1:]
        return sorted(found, key=lambda pair: -pair[0])[:2]

    @cached_property
    def operands(self) -> set[Fact]:
        return {operand for equation in self.equations for operand in equation.operands}

    @cached_property
    def _terms(self) -> set[Fact]:
        """The operands of implied sums too."""
        return {operand for equation in self._sums for operand in equation.operands}

    @cached_property
    def _shared_operands(self) -> set[Key]:
        """Values that the prompt gives twice, or that may be a constant, in more than one sum."""
        given = [fact.key for fact in figures_in(self.reading.question.text[:4000])]
        return {
            key
            for key, mentions in self.reading.mentions.items()
            if key in self.reading.shown
            and sum(fact in self.operands for fact in mentions) > 1
            and (given.count(key) != 1 or mentions[0].value <= 4)
        }

    @cached_property
    def _taken(self) -> set[Key]:
        """Results whose value also belongs to something else."""
        taken: set[Key] = set()
        met: set[Key] = set()
        first_terms: dict[Key, set[Key]] = {}
        for equation in self._sums:
            key, terms = equation.result.key, {operand.key for operand in equation.operands}
            met |= terms
            is_shared = first_terms.setdefault(key, terms) != terms
            if is_shared or key in met or key in self.reading.shown:
                taken.add(key)
        return taken

    @cached_property
    def _inputs(self) -> set[Decimal]:
        """The quantities in the question and the latest observations."""
        reading = self.reading
        text = "\n".join([reading.question.text, *reading.observations[-4:]])[-_SHORT:]
        facts = (f for f in figures_in(text) if f.kind == "number" and not looks_like_year(f))
        spelled = {SPELLED[word] for word in reading.question.words & SPELLED.keys()}
        return {fact.value for fact in facts} | spelled

    @cached_property
    def _derivable(self) -> set[Decimal]:
        return arithmetic.one_step_results(self._inputs) if len(self._inputs) <= _FEW else set()

    @cached_property
    def _asks_for_sum(self) -> bool:
        reading = self.reading
        asked = [reading.question.text, reading.instructions, *reading.observations[-1:]]
        return any(_ASKS_FOR_SUM.search(text[:2000]) for text in asked)

    def _origin(self, mentions: list[Fact]) -> Origin:
        reading, first = self.reading, mentions[0]
        if any(fact in self._results for fact in mentions):
            return "given" if first.key in self.reported else "computed"
        if self.sight.is_location(first):
            return "location"
        if self.sight.may_have_seen(first.key):
            return self._origin_beside_image(mentions)
        if any(fact.kind != "number" for fact in mentions):
            if first.key in reading.observed or first.key in reading.question:
                return "given"
            is_dated = first.kind in ("year", "date") and first.key not in reading.shown
            return "recalled" if is_dated else "unclear"
        if self.is_count(first):
            return "unclear" if first.key in reading.shown else "computed"
        if first.key not in reading.shown:
            return self._origin_of_new(mentions)
        if any(arithmetic.follows_operator(fact) for fact in mentions[:8]):
            return "unclear"
        if first.key in reading.observed:
            # A bare "6" after "36 / 6" was not copied.
            latest = reading.observations[-1][:_SHORT]
            is_open = "=" not in latest and len(values_in(latest)) > 1
            is_reply = first.piece.is_short and reading.is_statement(first.piece)
            may_be_result = is_open and is_reply and len(reading.mentions) == 1
            return "unclear" if may_be_result and first.value in self._derivable else "given"
        # An answer that equals a number in the question may well have been worked out.
        may_be_result = first.key in reading.answer or first.piece.is_short
        if may_be_result and reading.is_statement(first.piece) and self._asks_for_sum:
            is_alone = len(reading.mentions) == 1
            if first.key in reading.answer or (is_alone and first.value in self._derivable):
                return "unclear"
        is_own = any(first.text in turn.action.text for turn in reading.earlier)
        return "given" if first.key in reading.question or not is_own else "unclear"

    def _origin_beside_image(self, mentions: list[Fact]) -> Origin:
        reading, first, sight = self.reading, mentions[0], self.sight
        if first.key in reading.shown or SETTING.search(first.piece.key):
            return "unclear"
        if first.kind == "number":
            before = {
                key
                for key, others in islice(reading.mentions.items(), _FEW)
                if isinstance(key, Decimal) and self._order[others[0]] < self._order[first]
            }
            asks = _ASKS_TO_COMBINE.search(reading.question.text[:2000])
            is_result = _ASKS_TO_COMBINE.search(first.lead) or _CONCLUDES.search(first.lead)
            if arithmetic.follows_operator(first):
                return "computed"
            is_answer = reading.answer.values == {first.key} or len(reading.mentions) == 1
            if is_result or (asks and is_answer and first.key in reading.answer):
                # With its terms unsaid, a wrong total may be a misreading or a slip.
                if round(first.value, 2) in arithmetic.one_step_results(before):
                    return "computed"
                if asks or before:
                    return "unclear"
            is_term = first in self.operands or reading.is_argument(first.piece)
            is_constant = first.value == 100 or first.before(2).strip() == "/"
            if is_term and len(mentions) == 1 and (is_constant or first.value <= 2):
                return "unclear"
        is_read = sight.is_looking or (first.kind == "number" and first.key in reading.answer)
        return "seen" if is_read and any(map(sight.is_reported, mentions[:8])) else "unclear"

    def _origin_of_new(self, mentions: list[Fact]) -> Origin:
        reading, first = self.reading, mentions[0]
        if first.piece.form == "code" or SETTING.search(first.piece.key):
            return "unclear"
        if arithmetic.follows_operator(first):
            return "computed"
        # After a long observation, a new number may as well be an estimate or an invention.
        is_short_run = sum(map(len, reading.observations[-4:])) < _SHORT
        is_derivable = is_short_run and round(first.value, 2) in self._derivable
        if reading.is_argument(first.piece):
            return "computed" if is_derivable and first.value > 3 else "unclear"
        if not first.is_asserted:
            return "unclear"
        is_result = (
            (first.piece.is_short and len(first.piece.path) <= 2)
            or _RESULT.search(first.lead)
            or _ANSWER.search(first.lead)
            or (first.key in reading.answer and len(reading.answer.values) == 1)
        )
        is_plain = len(first.piece.text) < 200 and first.value > 3
        if is_derivable and (is_result or is_plain):
            return "computed"
        if first in self.operands:
            return "unclear"
        if looks_like_year(first):
            return "unclear" if self._asks_for_sum else "recalled"
        if len(self._inputs) < 2 and not reading.observations:
            may_be_count = first.value in list_sizes(first.before(_NEAR) + first.after(_NEAR))
            has_items = first.value <= 30 and _is_list(reading.question.text)
            may_be_sum = (self._inputs or has_items) and self._asks_for_sum
            return "unclear" if may_be_count or may_be_sum else "recalled"
        if not (self._asks_for_sum and is_short_run and is_result):
            return "unclear"
        has_items = first.value <= 30 and any(map(_is_list, reading.observations[-1:]))
        has_material = len(self._inputs) > 1 or has_items
        return "computed" if has_material else "unclear"


def _has_two_meanings(mentions: list[Fact]) -> bool:
    """As 18 has in "age 18 and over: $18"."""
    return len({fact.measure for fact in mentions} - {""}) > 1


def _is_list(text: str) -> bool:
    """Whether it holds things to count."""
    return len(re.findall(r", |\n", text)) > 1
