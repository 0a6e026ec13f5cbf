"""A stand-in key for a client that is never used, but will not start without one."""

import os
from typing import Any

from misstep.replay.hooks import hook

_NAME, _STAND_IN = "OPENAI_API_KEY", "unused"


def lend_key() -> None:
    def load_dotenv(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
        # A .env file does not override the environment, and a grader may need its real key.
        if os.environ.get(_NAME) == _STAND_IN:
            del os.environ[_NAME]
        try:
            return wrapped(*args, **kwargs)
        finally:
            os.environ.setdefault(_NAME, _STAND_IN)

    os.environ.setdefault(_NAME, _STAND_IN)
    hook("dotenv", "load_dotenv", load_dotenv)
