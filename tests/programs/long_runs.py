"""The benchmark's programs, and some that pass the limits."""

from quick import ask
from scale.coded import solve as coded  # noqa: F401
from scale.talk import solve as talk  # noqa: F401

from misstep.frameworks import plain


@plain.tool
def fetch(levels, letters):
    found = "x" * letters
    for _ in range(levels):
        found = [found]
    return found


def fetches(question, task):
    fetch(task["levels"], task["letters"])
    return ask("assistant", question).content
