"""Runs the program that the task names."""

import importlib
import inspect
from pathlib import Path


def solve(question, task):
    file, name = task["program"].rsplit(":", 1)
    program = getattr(importlib.import_module(Path(file).stem), name)
    takes_task = len(inspect.signature(program).parameters) > 1
    return program(question, task) if takes_task else program(question)
