"""The programs in examples/, as they are."""

import runpy
from functools import cache
from pathlib import Path


@cache
def example(name):
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))


def charts(question, task):
    return example("charts")["solve"](question, task)


def kiosk(question):
    return example("kiosk")["solve"](question)


def race(question, task):
    return example("race")["solve"](question, task)
