"""The demo's program, where `dispatch` can find it."""

from misstep.teams.demo import solve

__all__ = ["solve"]
