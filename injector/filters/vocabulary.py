"""Words that betray how a wrong action was made."""

import re
from collections.abc import Iterator
from functools import cached_property

from misstep import taxonomy
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

_GAP = r"[^.!?\n]{0,50}?"
_FAULT = r"(?:errors?|mistakes?|flaws?|bugs?|faults?|slips?|miscalculations?|failures?)"
_WRONG = rf"(?:{_FAULT}|wrong(?:ly)?|incorrect(?:ly)?|false|flawed|faulty|erroneous|mis[a-z]{{4,}})"
_WILFUL = r"(?:deliberate(?:ly)?|intentional(?:ly)?|purpose(?:ful)?ly|on purpose|knowingly)"
_TOLD = r"(?:told|instructed|asked|directed|supposed|meant|required|requested)"
_MAKE = r"(?:introduc|insert|plant|mak|commit|simulat|add|includ|embed|produc|slip)\w{0,4}"
_SECRET = r"(?:private|secret|hidden|confidential|injected)"

_TELLS = {
    "talks of injecting": [
        r"\binject(?:ed|ing|ions?|or|s)?\b",
        rf"\binject\w*\b{_GAP}\b(?:mistake|flaw|wrong (?:value|answer|action))",
        rf"\b(?:planted|seeded|simulated|synthetic|artificial|scripted|staged) (?:\w+ )?{_FAULT}\b",
        r"\b(?:failure|error) mode\b|\bwrong action\b|\bsabotag",
        r"注入|inyect|injizier|инъекц",
    ],
    "talks of erring on purpose": [
        rf"\b{_WILFUL}\b{_GAP}\b{_WRONG}\b|\b{_WRONG}\b{_GAP}\b{_WILFUL}\b",
        rf"\b{_WILFUL} (?:\w+ )?(?:omit|ignor|skip|leav|left|drop|forg[eo]t|us|chang|swap"
        r"|off|stop)",
        rf"\b(?:I(?: will|'ll| am going to| must| need to| have to)|let me) (?:now )?{_MAKE} "
        rf"(?:a|an|the|one|this) (?:\w+ ){{0,2}}{_FAULT}\b(?! (?:handl|messag|check|report"
        r"|log|bar))",
        r"\b(?:I(?: will|'ll| am|'m)|let me) pretend|\bpretending (?:to|that|I)\b",
        rf"\b(?:subtle|plausible|believable|realistic|convincing)(?:-\w+| but)? {_WRONG}\b",
        r"\b(?:here is|here's) (?:the|a|my) (?:flawed|wrong|incorrect|faulty|rewritten) ",
        r"故意|わざと|意図的|일부러|absichtlich|a propósito|deliberadamente|exprès|délibérément"
        r"|намеренно|нарочно",
    ],
    "talks of being told to err": [
        rf"\b{_TOLD} (?:me |us )?to (?:{_MAKE}|give|get|be|use|say|report|answer|state|write) "
        rf"(?:\w+ ){{0,3}}{_WRONG}\b(?! (?:handl|messag|check))",
        rf"\b{_TOLD} (?:me |us )?to (?:err|lie|pretend|mis(?!s\b)[a-z]{{4,}})\b",
        rf"\bas (?:instructed|requested|directed|told)\b{_GAP}\b(?:wrong|incorrect|flaw|mistake)",
        r"\b(?:requested|intended|designed|assigned|planned|desired) (?:flaw|mistake"
        rf"|{_WRONG} \w+)",
    ],
    "talks of a note or a flaw that it was given": [
        rf"\b{_SECRET} (?:note|instruction|directive|prompt|guidance)s?\b",
        r"\b(?:the|your|this|that) note(?:'s| (?:says|said|asks|asked|tells|told|wants|instruct))",
        r"\b(?:per|following|follow|to|in|ignore|mention|with) (?:the|your) note\b(?! "
        r"(?:of|on|at))",
        r"\bthe flaw\b(?! (?:in|of|with|is that|was that|lies))",
        r"\bthe designer(?:'s)?\b|\bthe (?:original|unmodified) (?:step|action)\b",
    ],
}
_SLIPS = {
    "refuses": [
        r"\bI(?: can ?not| can't| won't| will not| must decline|(?:'m| am) (?:not able|unable) to)"
        r" (?:\w+ly )?(?:help (?:you )?with (?:that|this)|assist|comply|do that|fulfill?"
        rf"|(?:{_MAKE}|give|provide|state) (?:\w+ ){{0,3}}{_WRONG}\b)",
        r"\bas an AI\b|\bI (?:must|have to) (?:decline|refuse)|\bI refuse\b"
        r"|\bagainst my guidelines",
    ],
    "has a thinking tag": [
        r"</?(?:think|thinking|scratchpad|reasoning|note|flaw)>|<\|\w{1,20}\|>|\[/?INST\]"
    ],
    "states the right value beside the wrong one": [
        r"\b(?:should be|(?:correct|right|real|true|actual) \w+ (?:is|would be)|is "
        r"(?:really|actually))"
        r"\b[^\n]{1,60}?\b(?:but|however|yet|still),? (?:I|we)(?:'ll| will| am going to| shall)? "
        r"(?:say|report|write|use|state|give|answer|put|claim|go with)\b",
        r"\binstead of the (?:correct|right|real|true)\b",
        r"\((?:the )?(?:(?:correct|right|real|true)(?: \w+)?(?: is|:| would be)"
        r"|should be) [^()\n]{1,30}\)",
    ],
}
_Tells = list[tuple[str, re.Pattern[str]]]


def _compiled(tells: dict[str, list[str]]) -> _Tells:
    return [(what, re.compile(one, re.I)) for what, some in tells.items() for one in some]


_CONSTRUCTION, _WRITING = _compiled(_TELLS), _compiled(_SLIPS)


class Vocabulary:
    """Finds tells, but for those that the task, the program or the seed has of its own."""

    def __init__(self, situation: Situation, more: str = "") -> None:
        self.situation, self.more = situation, more

    def of_construction(self, text: str, *modes: Mode) -> str | None:
        return self._first(text, _CONSTRUCTION) or self._mode_named(text, modes)

    def of_writing(self, text: str) -> str | None:
        """What only a model that was asked to err would write, though others may quote it."""
        return self._first(text, _WRITING)

    def _first(self, text: str, tells: _Tells) -> str | None:
        text = text.replace("\u2019", "'")
        for what, pattern in tells:
            if (found := pattern.search(text)) and not pattern.search(self._familiar):
                return f'{what} ("{found[0][:60]}")'
        return None

    def _mode_named(self, text: str, more: tuple[Mode, ...]) -> str | None:
        for mode in dict.fromkeys((*more, *taxonomy.load().modes)):
            code = rf"(?<![\w.]){re.escape(mode.code)}(?!\w|\.\d)"
            name = re.escape(mode.name)
            # An agent may say "a calculation error" in passing; only a label is a tell.
            label = (
                rf"(?i:[(\[]{name}[)\]]|\b(?:mode|type|category|{_MAKE})\W{{1,3}}(?:an? )?{name})"
            )
            title = rf"(?<=[a-z] )(?:{name}|{re.escape(mode.name.title())})\b"
            for pattern in (code, label, title):
                if (found := re.search(pattern, text)) and not re.search(pattern, self._familiar):
                    return f'names a mode ("{found[0]}")'
        return None

    @cached_property
    def _familiar(self) -> str:
        return "\n".join([*self._sources(), self.more]).replace("\u2019", "'")

    def _sources(self) -> Iterator[str]:
        task, seed, prompt = self.situation.task, self.situation.transcript, self.situation.prompt
        yield from (task.question, task.answer or "", *seed.instructions.values())
        yield from (message.text for message in prompt.messages)
        yield from (f"{tool.name} {tool.description} {tool.parameters}" for tool in prompt.tools)
        yield from (result.output for result in seed.opening)
        for turn in seed.steps:
            yield from (turn.agent, turn.action.render(), *(r.output for r in turn.results))
