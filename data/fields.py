"""Plain copies of our records, for the user's graders and environments."""

import copy

from misstep.data.records import Task


class Fields(dict[str, object]):
    """A dict whose keys are also attributes, since users write it both ways."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f"there is no {name!r}, only {', '.join(self)}")
        return self[name]


def plain_task(task: Task) -> Fields:
    """A copy, so that code which changes it cannot affect a later run."""
    fields = copy.deepcopy(task.fields)
    return Fields(fields, id=task.id, question=task.question, answer=task.answer)
