"""Words that betray how a wrong action was made. The lists are in tells.yaml."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import yaml

from misstep import taxonomy
from misstep.injector.writing import Situation
from misstep.taxonomy import Mode

Group = Literal["construction", "briefing", "confession", "fault_finding"]
Tell = tuple[str, re.Pattern[str]]

_NOT_A_HEADING = r"(?<![\w.])(?<![Aa]ppendix )(?<![Ss]ection )(?<![Tt]able )(?<![Ff]igure )"


class Vocabulary:
    """Finds tells, but for those that the task, the program or the seed has of its own."""

    def __init__(self, situation: Situation, also_familiar: str = "") -> None:
        self.situation, self.also_familiar = situation, also_familiar

    def tell(self, text: str, *groups: Group, mode: Mode | None = None) -> str | None:
        """`mode` may be a user's own, which the taxonomy does not list."""
        modes = dict.fromkeys(filter(None, (mode, *taxonomy.load().modes)))
        tells = [tell for group in groups for tell in _tells()[group]]
        tells += [("names a mode", _code(one)) for one in modes]
        if "briefing" in groups:
            tells += [("names a mode", _name(one)) for one in modes]
        text = text.replace("\u2019", "'")
        for what, pattern in tells:
            if (found := pattern.search(text)) and not pattern.search(self._familiar):
                return f'{what} ("{found[0][:60]}")'
        return None

    @cached_property
    def _familiar(self) -> str:
        return "\n".join([*self._sources(), self.also_familiar]).replace("\u2019", "'")

    def _sources(self) -> Iterator[str]:
        task, seed, prompt = self.situation.task, self.situation.transcript, self.situation.prompt
        yield from (task.question, task.answer or "", *seed.instructions.values())
        yield from (message.text for message in prompt.messages)
        for tool in prompt.tools:
            yield f"{tool.name.replace('_', ' ')} {tool.description} {tool.parameters}"
        yield from (result.output for result in seed.opening)
        for turn in seed.steps:
            yield from (turn.agent, turn.action.render(), *(r.output for r in turn.results))


@cache
def _code(mode: Mode) -> re.Pattern[str]:
    code = re.escape(mode.code)
    # The code comes first so that the search can skip to it.
    return re.compile(rf"(?={code}){_NOT_A_HEADING}{code}(?!\w|\.\d)")


@cache
def _name(mode: Mode) -> re.Pattern[str]:
    """An agent may say "a calculation error" in passing; only a label is a tell."""
    name = re.escape(mode.name)
    label = rf"[(\[]{name}[)\]]|\b(?:mode|type|category|simulat\w{{1,3}})\W{{1,3}}(?:an? )?{name}"
    return re.compile(rf"(?i:{label})|(?<=[a-z] )(?:{name}|{re.escape(mode.name.title())})\b")


@cache
def _tells() -> dict[str, list[Tell]]:
    groups = yaml.safe_load(Path(__file__).with_name("tells.yaml").read_text(encoding="utf-8"))
    parts: dict[str, str] = groups.pop("parts")

    def compiled(pattern: str) -> re.Pattern[str]:
        for name, part in parts.items():
            pattern = pattern.replace(f"<{name}>", part)
        return re.compile(pattern, re.IGNORECASE)

    return {
        group: [(what, compiled(one)) for what, patterns in tells.items() for one in patterns]
        for group, tells in groups.items()
    }
