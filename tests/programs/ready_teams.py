from importlib import import_module

from misstep.teams.catalogue import TEAMS


def solve(question, task):
    module, _, function = TEAMS[task["team"]].program.partition(":")
    return getattr(import_module(module), function)(question, task)
