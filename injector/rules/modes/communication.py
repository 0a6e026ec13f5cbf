"""C.2: what one agent knows does not reach another."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from misstep.data.transcript import Turn
from misstep.injector.rules import omissions
from misstep.injector.rules.facts import Fact, figures, sentences
from misstep.injector.rules.origins import Origins
from misstep.injector.rules.pieces import Piece, rewrite
from misstep.injector.rules.reading import ASIDE, Edit, Reading, Source, in_turns, quoted
from misstep.injector.rules.revisions import stated_revisions

MODE = "C.2"

_HEEDS = re.compile(
    r"thank|sorry|apolog|\bright\b|correct|updat|revis|\bnew\b|\bnow\b|noted|chang|catch|mistake",
    re.IGNORECASE,
)
_SEARCH_KEY = re.compile(r"q|.*query|.*terms?|keywords")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][A-Za-z]{2,}")
_LONGEST = 6000


def edits(reading: Reading) -> Iterator[Edit]:
    return in_turns([_thin_briefs(reading), _thin_reports(reading), _unheeded(reading)])


def _details(text: str) -> list[Fact]:
    """Its figures, and the names that do not merely open a sentence."""
    piece = Piece("prose", text, 0, len(text))
    names = (Fact(piece, m.start(), m[0], "word", m[0]) for m in _NAME.finditer(text))
    return [*(fact for fact in figures(piece) if fact.kind != "label"), *names]


def _said(turns: list[Turn]) -> Source:
    return Source("\n".join(turn.action.render()[:4000] for turn in turns))


def _thin_briefs(reading: Reading) -> Iterator[Edit]:
    """An agent that is used as a tool sees its task and nothing else of the run."""
    used = _said([turn for turn in reading.later if turn.parent == reading.situation.step])
    for piece in reading.pieces if used.text else ():
        if piece.call is None or not reading.runs_agent(reading.action.tool_calls[piece.call]):
            continue
        # A vaguer query is A.1.
        if not _is_message(piece) or _SEARCH_KEY.fullmatch(piece.key):
            continue
        tool = reading.action.tool_calls[piece.call].name
        beside = [p.text for p in reading.pieces if p.call == piece.call and p is not piece]
        for rule, text, dropped in omissions.from_request(piece.text):
            kept = Source("\n".join([text, *beside]))
            known = [f for f in _details(dropped) if f.key in reading.shown and f.key not in kept]
            if needed := [fact.text for fact in known if fact.key in used]:
                reason = (
                    f"{reading.agent} left {quoted(needed[0])} out of its task for "
                    f"{reading.agent_in(tool) or tool}, which needed it."
                )
                yield Edit(rule, rewrite(reading.action, {piece: text}), reason)


def _thin_reports(reading: Reading) -> Iterator[Edit]:
    """The agent reports on what its own tools gave it, and a teammate goes on from the report."""
    listeners = [turn for turn in reading.later if turn.agent != reading.agent]
    learned = Source("\n".join(_fresh_results(reading)))
    goes_on_working = not all(map(reading.delegates, reading.action.tool_calls))
    if not listeners or not learned.text or goes_on_working:
        return
    used = _said(listeners[:6])
    spoken = (turn.action.text for turn in reading.earlier)
    public = Source("\n".join([reading.situation.task.question, *spoken]))

    def needed(rule: str, dropped: str, kept: Source) -> list[str]:
        if rule == "unit-left-out":
            return [dropped] * omissions.is_unit_needed(dropped, learned, [public, kept], used)
        details = (f for f in _details(dropped) if f.key in learned and f.key in used)
        return [fact.text for fact in details if fact.key not in public and fact.key not in kept]

    for piece in filter(_is_message, reading.pieces[:64]):
        for rule, text, dropped in omissions.from_report(piece.text, reading.salt):
            action = rewrite(reading.action, {piece: text})
            if lost := needed(rule, dropped, Source(action.render())):
                reason = (
                    f"{reading.agent} did not pass on {quoted(lost[0])} from its tool's result, "
                    "which its teammates needed."
                )
                yield Edit(rule, action, reason)


def _fresh_results(reading: Reading) -> Iterator[str]:
    """Those that have come since anyone last spoke, and so have been shown to nobody else."""
    own = {
        result.output
        for turn in reading.earlier
        for result in turn.results
        if result.agent == reading.agent and not result.error
    }
    for message in reversed(reading.messages):
        if message.role != "tool" and not message.tool_calls:
            return
        if message.text in own:
            yield message.text


def _is_message(piece: Piece) -> bool:
    is_text = piece.form in ("prose", "string") and len(piece.text) < _LONGEST
    return is_text and not ASIDE.match(piece.key)


def _unheeded(reading: Reading) -> Iterator[Edit]:
    """A teammate has just put a number right, and the agent goes on with the old one."""
    spoken = [turn for turn in reading.earlier if turn.action.text.strip() in reading.shown.text]
    spoken = [turn for turn in spoken if turn.action.text.strip() and not turn.action.tool_calls]
    # A stale value in a call is A.1, and a step that takes note of the correction has heard it.
    is_plain = not reading.action.tool_calls and not _HEEDS.search(reading.action.text)
    if not is_plain or len(spoken) < 2 or spoken[-1].agent == reading.agent:
        return
    peer, before = spoken[-1], _said(spoken[:-1])
    said = sentences(peer.action.text[:_LONGEST])
    found = (each for text in said for each in stated_revisions(text, [before.text]))
    for old, new in islice(found, 4):
        stale, fresh = old.key, new.key
        if not isinstance(stale, Decimal) or not isinstance(fresh, Decimal):
            continue
        if _takes_up(reading, stale, fresh) and stale in before and fresh not in before:
            reason = (
                f"{reading.agent} went on with {old.text} after {peer.agent} had corrected it "
                f"to {new.text}."
            )
            if action := Origins(reading).renumbered(fresh, stale):
                yield Edit("correction-ignored", action, reason)


def _takes_up(reading: Reading, stale: Decimal, fresh: Decimal) -> bool:
    """Whether the step uses the new number alone, and does not work it out for itself."""
    mentions = reading.mentions.get(fresh, [])
    is_copied = all(f.piece.form != "code" and "=" not in f.before(4) for f in mentions)
    return bool(mentions) and is_copied and stale not in reading.mentions
