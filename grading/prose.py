"""What the English around a value says of it: concluded, denied, doubted or only mentioned."""

import re
from dataclasses import dataclass
from itertools import pairwise

_BREAK = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs))(?<!\bMrs)[.!?]+[\"')]*(?=\s|$)|\n"
)
_MARK = re.compile(
    r"""(?ix) \b(?P<final>final[\ _])? (?:answer|(?<=correct\ )(?:option|choice))["']?
    (?:\ to\ (?:the|this|your)\ (?:question|problem))?
    (?:\ (?:is|would\ be|should\ be|must\ be)\b\ ?:? | \ ?[:=] | \ -\ | (?(final)\b|(?!))) \s*"""
)
_OTHERS_ANSWER = re.compile(
    r"(?i)\b(?:wrong|incorrect|previous|earlier|initial|original|first|proposed|your|their|his|her"
    r"|\w+'s(?<!here's)(?<!that's))(?: final)? $"
    r"|(?:\b(?:if|whether|said|says|claim\w*)\b|n't think)[^,]*$"
)
_REMARK = re.compile(
    r"(?i)(?:\w+ly |indeed |now )?(?:not|correct|right|wrong|incorrect|verified|confirmed|based"
    r"|above|below|as follows|given|found|supported|consistent|ready|final)\b"
)
_EXPLANATION = re.compile(r"(?i)\b(?:because|since|given that|based on)\b|, (?:which|as)\b| \(")
_DENIAL_BEFORE = re.compile(
    r"(?i)(?:\bnot|n't|\bcannot|\bnever|\bneither|\bnor|rather than|instead of|!=|≠)"
    r"(?: (?:be|equal|to|the|an?|in|option|choice))* ?[\"'(]?$"
)
_DENIAL_AFTER = re.compile(
    r"(?i)[\"')]? (?:(?:is|was|would be) (?:wrong|incorrect)"
    r"|(?:is|was)(?: not|n't) (?:right|correct|it|the (?:right |correct )?answer))\b"
)
_HEDGE = re.compile(
    r"(?i)\b(?:maybe|perhaps|possibly|might|either|whether|doubt|unsure|unlikely|not sure|said|says"
    r"|claim(?:s|ed)|n't think)\b|(?:n't|not) (?:think|believe)|\?$"
)
_NEGATION = re.compile(r"(?i)\b(?:not|never|cannot|unable)\b|n't")
_SECOND_THOUGHT = re.compile(
    r"(?i)\b(?:wait|actually|however|but|wrong|incorrect|mistake|correction|instead|sorry|oops"
    r"|should (?:be|have)|on second thought|not (?:right|correct))\b"
)
_LEAD_IN = re.compile(
    r"(?i)(?:\b(?:is|are|was|were|be|equals|gives|makes|get|choose|pick|select|go with"
    r"|(?:I|we) (?:\w+ )?(?:vote(?: for)?|support|favou?r)"
    r"|called|named)|'s|[=:≈→]|->)(?: (?:the|an?|about|exactly|approximately|therefore"
    r"|option|choice))* ?[\"'(]?$"
)
_CONCLUDING = re.compile(r"(?i)\b(?:so|therefore|thus|hence|finally|overall|in conclusion)\b")
_REFUSAL = re.compile(
    r"(?i)\b(?:(?:I|we) (?:\w+ )?(?:can ?not|can't|could ?not|couldn't|won't|will not|refuse"
    r"|(?:do not|don't) (?:know|have)|have no)|(?:unable|not able|impossible) to|no (?:idea|answer)"
    r"|(?:can ?not|can't) be (?:determined|answered)"
    r"|(?:not enough|insufficient) (?:information|data))\b"
    r"|^\W*(?:unknown|n/a|unanswerable)\W*$"
)
_REACH = 300


@dataclass(frozen=True)
class Span:
    """A stretch of a cleaned answer."""

    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def before(self) -> str:
        """The part of its sentence that comes before it."""
        return _BREAK.split(self.source[max(0, self.start - _REACH) : self.start])[-1].lstrip()

    @property
    def after(self) -> str:
        """The rest of its sentence, with the closing punctuation."""
        stop = _BREAK.search(self.source, self.end, self.end + _REACH)
        return self.source[self.end : stop.end() if stop else self.end + _REACH].rstrip()

    @property
    def rest(self) -> str:
        return self.source[self.end :]

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start < self.end

    def main_clause(self) -> "Span":
        """Up to where an explanation starts."""
        found = _EXPLANATION.search(self.source, self.start + 1, self.end)
        # One that is closed before a sum goes on is only an aside.
        if not found or re.search(r"(?:\)|, )[^()]*=[^)]*$", self.source[found.end() : self.end]):
            return self
        return Span(self.source, self.start, found.start())

    def is_denied(self) -> bool:
        denied = _DENIAL_BEFORE.search(self.before) or _DENIAL_AFTER.match(self.after)
        return bool(denied) and not self.after.endswith("?")

    def is_led_in(self) -> bool:
        """Whether it follows words such as "is" or "equals"."""
        return bool(_LEAD_IN.search(self.before))

    def is_concluded(self) -> bool:
        return bool(_CONCLUDING.search(self.before))

    def is_doubted(self) -> bool:
        """Whether it is hedged, may be under a negation, or is taken back later."""
        negated = has_negation(self.before) and not self.is_led_in()
        hedged = _HEDGE.search(self.before) or _HEDGE.search(self.after)
        return negated or bool(hedged) or has_second_thought(self.rest)


@dataclass(frozen=True)
class Mention(Span):
    """A value in an answer, and whether it is the reference's; None if it may be."""

    verdict: bool | None


def sentences(text: str) -> list[Span]:
    edges = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    spans = (Span(text, start, end) for start, end in pairwise(edges))
    return [
        Span(text, span.end - len(span.text.lstrip()), span.end)
        for span in spans
        if span.text.strip()
    ]


def marked_answers(text: str) -> list[Span]:
    """What follows each "final answer", or failing that each "answer is" and "Answer:"."""
    marks: dict[bool, list[Span]] = {True: [], False: []}
    for found in _MARK.finditer(text):
        cue = Span(text, *found.span())
        if cue.after and not _OTHERS_ANSWER.search(cue.before) and not _REMARK.match(cue.after):
            marks[bool(found["final"])].append(Span(text, cue.end, cue.end + len(cue.after)))
    return marks[True] or marks[False]


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))


def has_second_thought(text: str) -> bool:
    return bool(_SECOND_THOUGHT.search(text))


def is_refusal(text: str) -> bool:
    """Whether it declines to answer, and offers no guess after all."""
    found = _REFUSAL.search(text)
    if not found:
        return False
    others = [span for span in sentences(text) if not _REFUSAL.search(span.text)]
    polite = all(re.search(r"(?i)sorry|apolog|please", span.text) for span in others)
    return polite and not re.search(r"(?i)[\d,;:]|\b(?:but|than|except|so)\b", text[found.end() :])
