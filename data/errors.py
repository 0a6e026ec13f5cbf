"""The error that users are meant to read."""


class MisstepError(Exception):
    """Says what happened, where, and what to do next. The command line prints no traceback."""
