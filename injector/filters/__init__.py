"""Checks that cost no tokens, on a wrong action and on the fork that follows it.

Each returns None, or a short clause that says what is wrong.
"""

from misstep.injector.filters.giveaways import gives_away, later_gives_away, leaks
from misstep.injector.filters.relevance import moot
from misstep.injector.filters.sameness import unchanged

__all__ = ["gives_away", "later_gives_away", "leaks", "moot", "unchanged"]
