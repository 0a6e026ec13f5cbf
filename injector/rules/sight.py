"""Which of a step's values the agent read off an image."""

import re
from functools import cached_property

from misstep.injector.rules.facts import Fact, Key
from misstep.injector.rules.pieces import Piece
from misstep.injector.rules.places import POINTING, find_places
from misstep.injector.rules.reading import Reading

_LOOKING = re.compile(
    r"\b(?:chart|graph|plot|bar|axis|table|diagram|figure|image|picture|photo|screen\w*|video|clip"
    r"|frame|sign|label\w*|display\w*|receipt|invoice|clock|gauge|plate|show[ns]?|reads?|says|see"
    r"|visible|written|printed|appear|how many|there (?:is|are)|highest|lowest|tallest"
    r"|peak\w*)s?\b",
    re.IGNORECASE,
)
_KNOWING = re.compile(
    r"\b(?:built|founded|born|died|invented|released|completed|designed|painted|capital|native"
    r"|population|known|typically|usually|generally|located in|was taken|lifespan)\b",
    re.IGNORECASE,
)
_CHART = re.compile(r"\b(?:chart|graph|plot|bar|axis|histogram)s?\b", re.IGNORECASE)
_STEERS = re.compile(r"scroll|wait|sleep|key|type|frame|seek|computer|browser|rotate|resize", re.I)
_OF_THE_MEDIUM = re.compile(r"\b(?:frame|image|screenshot|picture|photo)s? #?$", re.IGNORECASE)
_COUNTS_MEDIA = re.compile(r" (?:frames|images|screenshots|pixels|px)\b")


class Sight:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._located = [fact for place in find_places(reading) for fact in place.facts]

    def points(self, piece: Piece) -> bool:
        """Whether the piece holds a location."""
        return any(fact.piece is piece for fact in self._located)

    def is_location(self, fact: Fact) -> bool:
        # By its span as well, since "120,450" is also one number.
        return any(
            part.key == fact.key
            or (part.piece is fact.piece and fact.start <= part.start < fact.end)
            for part in self._located
        )

    def may_have_seen(self, key: Key) -> bool:
        """Whether an image may be its source: no tool, peer or earlier step of the run said it."""
        return bool(self.reading.images) and key not in self.reading.observed

    def is_reported(self, fact: Fact) -> bool:
        """Whether the step gives it as what an image shows, in words or to a tool."""
        reading, piece = self.reading, fact.piece
        sentence = fact.lead + fact.after(80).partition(". ")[0]
        if _KNOWING.search(sentence) or (piece.is_short and _KNOWING.search(self._asked)):
            return False
        if _OF_THE_MEDIUM.search(fact.before()) or _COUNTS_MEDIA.match(fact.after()):
            return False
        if piece.call is not None and reading.is_argument(piece):
            use = f"{reading.action.tool_calls[piece.call].name} {piece.key}"
            return "\n" not in piece.text and not (_STEERS.search(use) or POINTING.search(use))
        return reading.is_claimed(fact)

    @cached_property
    def is_looking(self) -> bool:
        """Whether the job is to read the image, as against recalling things about its subject."""
        return bool(_LOOKING.search(self._context))

    @cached_property
    def is_charted(self) -> bool:
        return bool(_CHART.search(self._context))

    @cached_property
    def _context(self) -> str:
        return f"{self._asked} {self.reading.instructions[:2000]} {self.reading.action.text[:2000]}"

    @cached_property
    def _asked(self) -> str:
        latest = [message.text for message in self.reading.messages if message.role == "user"][-1:]
        return "\n".join(text[:2000] for text in [self.reading.question.text, *latest])
