"""A sudden change of length, language or manner, against all that the agent says in the seed."""

import re
import unicodedata
from collections import Counter

from misstep.data.records import Action
from misstep.injector.filters.code import is_code
from misstep.injector.rules.pieces import cut
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_ANY_LENGTH = ("A.3", "A.4", "A.5", "C.2", "PL.2")
_LANGUAGES = {
    "English": "the is are and of to that with this for it",
    "Spanish": "el los las es y que con por una del",
    "French": "le les est et des une pour avec du sont",
    "German": "der das ist und nicht mit ein eine den sind",
}
_HABITS = {
    "headings": r"^#{1,4} \w",
    "bold type": r"\*\*[^*\n]{1,80}\*\*",
    "a list": r"^[ \t]*(?:[-*•]|\d\.) .*\n+[ \t]*(?:[-*•]|\d\.) ",
    "a table": r"^\|[ :]*-{3}",
    "emoji": r"[\U0001f300-\U0001faff\u2728\u2705]",
    "slang": r"(?i:\b(?:gonna|wanna|gotta|lol|dude|yeah|yep|nope|kinda|hey|oops|btw|bucks)\b)|!!",
    "a chat assistant's opening": r"\A(?:Sure|Certainly|Of course|Absolutely|Understood)[,!.]",
}
_FIRST_PERSON = re.compile(r"\b(?:I(?= [a-z]|['\u2019])|[Mm]y\b|me\b)")
_SAMPLE = 20_000


def change_of_voice(situation: Situation, action: Action, mode: Mode) -> str | None:
    turn, text = situation.turn, _prose(action)
    own = [step.action for step in situation.transcript.steps if step.agent == turn.agent]
    usual = [said for said in map(_prose, own) if said.strip()]
    if mode.code not in _ANY_LENGTH and (found := _change_of_length(turn.action, action, own)):
        return found
    if not usual or not text.strip():
        return None
    spoken = set(filter(None, map(_language, usual)))
    if spoken and (language := _language(text)) and not any(_akin(language, s) for s in spoken):
        return "it is not in the agent's language"
    if mode.breaks == "form":
        return None
    # The habits of the prompt's examples do not stand out, nor in a long step those of the team.
    models = [message.text for message in situation.prompt.messages if message.role == "assistant"]
    if len(turn.action.text) > 200:
        models += [step.action.text for step in situation.transcript.steps]
    return _new_habit(text, usual + [m[:_SAMPLE] for m in models]) or _lost_habit(text, usual)


def _prose(action: Action) -> str:
    pieces = cut(Action(text=action.text))
    return "\n".join(piece.text for piece in pieces if not is_code(piece))[:_SAMPLE]


def _change_of_length(original: Action, action: Action, own: list[Action]) -> str | None:
    if bool(original.tool_calls) != bool(action.tool_calls):
        return None
    length = len(action.render())
    alike = [len(one.render()) for one in own if bool(one.tool_calls) == bool(action.tool_calls)]
    if length > max(3 * max(alike), max(alike) + 250):
        return "it is much longer than the agent's own steps"
    if length < min(min(alike) / 5, min(alike) - 150):
        return "it is much shorter than the agent's own steps"
    return None


def _language(text: str) -> str | None:
    """Its script, and for Latin letters the language if its small words show it."""
    letters = [letter for letter in text[:2000] if letter.isalpha()]
    if len(letters) < 6:
        return None
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
    script = scripts.most_common(1)[0][0]
    if script != "LATIN":
        return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
    words = set(re.findall(r"\w+", text[:2000].lower()))
    count, name = max((len(words & set(small.split())), n) for n, small in _LANGUAGES.items())
    return f"{script} {name}" if count >= 2 else script


def _akin(ours: str, theirs: str) -> bool:
    return ours.startswith(theirs) or theirs.startswith(ours)


def _new_habit(text: str, usual: list[str]) -> str | None:
    for habit, pattern in _HABITS.items():
        if re.search(pattern, text, re.M) and not any(re.search(pattern, u, re.M) for u in usual):
            return f"it has {habit}, which the agent never uses"
    if len(_FIRST_PERSON.findall(text)) >= 3 and not any(map(_FIRST_PERSON.search, usual)):
        return "it speaks in the first person, which the agent never does"
    return None


def _lost_habit(text: str, usual: list[str]) -> str | None:
    markdown = re.compile("|".join(list(_HABITS.values())[:4]), re.M)
    if len(text) > 200 and all(len(markdown.findall(said)) >= 3 for said in usual):
        return None if markdown.search(text) else "it has none of the agent's usual Markdown"
    return None
