"""The things that a text lists, which a number beside them may be a count of."""

import re

from misstep.injector.rules.facts import NAME

_ITEMS = (rf"{NAME}(?: {NAME}){{0,2}}(?: \([^()]{{1,30}}\))?", r"\w{1,30}")
_SERIES = [re.compile(rf"\b(?:{item}, ){{0,30}}{item},? and {item}") for item in _ITEMS]
_BULLETS = re.compile(r"(?:^(?:[-*\u2022]|\d\d?[.)]) .*\n?)+", re.MULTILINE)


def list_sizes(text: str) -> set[int]:
    """Of "Ana, Cleo and Dev", or of a run of bullets. Where a list's start is unclear, of both."""
    found = (re.sub(r"\(.*?\)", "", s) for series in _SERIES for s in series.findall(text))
    sizes = {len(re.split(r",? and |, ", series)) for series in found}
    return (sizes | {len(lines.splitlines()) for lines in _BULLETS.findall(text)}) - {1}
