"""What is raised in place of a verdict."""


class Ungraded(Exception):
    """The run is neither right nor wrong, so it is dropped. The message says why."""
