"""Stand-in keys for clients that are never used, but will not start without one."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import wrapt

from misstep.replay.hooks import hook

_STAND_IN = "unused"
# A stand-in for the first name must not outrank a real key under another.
_OPENAI = ("OPENAI_API_KEY",)
_AZURE = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_API_KEY")
_ANTHROPIC = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_GEMINI = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
_BY_LIBRARY = {
    "anthropic": [_ANTHROPIC],
    "google.genai": [_GEMINI],
    "litellm": [_ANTHROPIC, _GEMINI],
}


def lend_key() -> None:
    """A program may pick its provider by the keys that are set, so no more are lent than needed."""
    wanted: list[tuple[str, ...]] = [_OPENAI]

    def lend(more: Iterable[tuple[str, ...]] = (), _library: object = None) -> None:
        wanted.extend(more)
        on_azure = {"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"} & os.environ.keys()
        for names in [*wanted, *([_AZURE] if on_azure else [])]:
            if not any(name in os.environ for name in names):
                os.environ[names[0]] = _STAND_IN

    def load_variables(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
        # A file does not override the environment, and a grader or embeddings need the real key.
        for name, *_ in [*wanted, _AZURE]:
            if os.environ.get(name) == _STAND_IN:
                del os.environ[name]
        try:
            return wrapped(*args, **kwargs)
        finally:
            lend()

    lend()
    for library, keys in _BY_LIBRARY.items():
        wrapt.register_post_import_hook(partial(lend, keys), library)
    # Wrapping `load_dotenv` itself would make it look for the file from our folder.
    hook("dotenv.main", "DotEnv.set_as_environment_variables", load_variables)
    hook("misstep.replay.projects", "Project.enter", load_variables)
