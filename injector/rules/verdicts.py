"""Words that pass judgement on a result, and their opposites."""

import re

from misstep.injector.rules.slips import cased_like

_GOOD = r"correct|right|accurate|valid|fine|good|sound|ok(?:ay)?"
_SURE = r"(?:(?:indeed|all|also|absolutely|completely|entirely|mathematically|exactly) )?"
_IS = r"(?:\b(?:is|are|was|were|looks?|seems?|appears?)(?: to be)?|['\u2019](?:s|re))"
_ENDS = r"(?=\**(?: to me)?\**\s*(?:[.,:;!]|$|- ))"
JUDGED = re.compile(rf"({_IS}) {_SURE}(\**)({_GOOD})\b{_ENDS}", re.IGNORECASE)
APPROVES = re.compile(
    rf"{_IS} {_SURE}\**(?:{_GOOD})\b|^\W*(?:yes|correct|right|exactly)[*]*[,.:!]"
    r"|\b(?:I|we) (?:\w+ )?(?:agree|concur|confirm|approve)\b|\bchecks? out\b|\bLGTM\b"
    r"|[\u2705\u2713]|\bno (?:errors|mistakes|issues|discrepanc)|\bwell done"
    r"|\b(?:good|great) (?:job|work)"
    r"|(?-i:\b(?:APPROVED?|ACCEPT(?:ED)?|PASS(?:ED)?|CORRECT|VALID)\b)"
    r"|^\W*(?:confirmed|verified)\W*[:.]",
    re.IGNORECASE,
)
"""Enough to show that the step is a check."""
_LEANS = re.compile(
    r"\b(?:correctly|accura\w+|confirm\w*|verified|validated|agree\w*"
    r"|(?<!not )match(?:es|ed)?|consistent"
    r"|aligns?|indeed|same|holds?|approved?|successful\w*|(?:be|and|as) (?:correct|right|valid)"
    r"|as (?:stated|expected|reported|claimed|calculated)|no (?:further|objections|changes))\b",
    re.IGNORECASE,
)
OBJECTS = re.compile(
    rf"({_IS}) (?:not (?:quite )?(?:correct|right)|incorrect|wrong|mistaken){_ENDS}", re.IGNORECASE
)
_VALUE_JUDGED = re.compile(
    rf" of \**(?P<value>[$€£]?\d[\d,.:]{{0,20}}%?)(?P<unit> \w{{1,20}})?\** {JUDGED.pattern}\**",
    re.IGNORECASE,
)
"""As in "the count of 3 is correct", where another value can take its place."""
_JUDGES_A_VERDICT = re.compile(
    r"(?:^|, |so )\W{0,3}(?:yes|no|true|false)\W{0,3} is ", re.IGNORECASE
)
_SWEEPING = re.compile(r"\b(?:all|every\w*|both|each|which)\b", re.IGNORECASE)
_TURNS = [
    (r"^(\W*)Yes(?=[,.])", r"\1No"),
    (r"^(\W*)Correct(?=\**[.:!])", r"\1Incorrect"),
    (r"^(\W*)(?:Confirmed|Verified)(?=\**:)", r"\1Correction"),
    (r"\bI (?:\w+ly )?agree(?=[.,:]| with \w+(?: \w+)?[.,:])", "I disagree"),
    (r"\bI (?:can )?confirm that\b", "I find that"),
    (r"\b(which|[Tt]his|[Tt]hat) matches\b", r"\1 does not match"),
    (r", which is (?:correct|right)(?=\.)", ""),
    (r"\b(is|are) (?:confirmed|verified) to be(?= \W?\d)", r"\1 actually"),
    (r"\b(is|are) indeed\b", r"\1 actually"),
    (r"\b(?<!verything )checks out(?=[.,:!])", "does not check out"),
]
OPPOSITES = {
    "correct": ("incorrect", "wrong"),
    "right": ("wrong",),
    "valid": ("invalid",),
    "approve": ("reject", "revise", "retry"),
    "approved": ("rejected", "revise", "needs_revision", "not_approved"),
    "accept": ("reject", "revise", "retry"),
    "accepted": ("rejected",),
    "pass": ("fail",),
    "passed": ("failed",),
    "yes": ("no",),
    "true": ("false",),
}


def leans_towards(sentence: str) -> bool:
    """Whether it could not stand beside a changed result."""
    return bool(APPROVES.search(sentence) or _LEANS.search(sentence))


def turned(sentence: str, instead: str | None = None) -> str | None:
    """With its approval reversed, or replaced by a correction; None if that cannot be done."""

    def rejected(match: re.Match[str]) -> str:
        word = "incorrect" if match[3].lower() in ("correct", "accurate") else "wrong"
        return f"{match[1]} {match[2]}{cased_like(match[3], word)}"

    if _JUDGES_A_VERDICT.search(sentence):
        return None
    if not _SWEEPING.search(sentence):
        if instead:
            sentence = _VALUE_JUDGED.sub(
                lambda m: f" should be {instead}{m['unit'] or ''}, not {m['value']}", sentence
            )
        sentence = JUDGED.sub(rejected, sentence)
    for pattern, replacement in _TURNS:
        sentence = re.sub(pattern, replacement, sentence)
    return None if leans_towards(sentence) else sentence
