"""What a program may reach for and no replay can give it: a person, or a live browser."""

import builtins
import io
import sys
from typing import Any

import wrapt

from misstep.replay import scope, strays
from misstep.replay.hooks import hook

_NO_KEYBOARD = "Nobody types in a run: have a model or a field of the task stand in."


def install() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Text that the console's encoding lacks must not fail a run.
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(errors="backslashreplace")
    wrapt.wrap_function_wrapper(builtins, "input", _input)
    hook("playwright.sync_api._generated", "Page.goto", _navigate)
    hook("playwright.async_api._generated", "Page.goto", _navigate)
    hook("selenium.webdriver.remote.webdriver", "WebDriver.get", _navigate)


def refuse_browser(how: str) -> Exception:
    return strays.refuse(
        f"The program drives a live browser ({how}), which cannot be replayed: its pages change, "
        "and a fork's wrong clicks would be real. Do the browsing in a plain tool, whose results "
        "are recorded and which runs only if --run-tools allows it."
    )


def _input(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    try:
        return wrapped(*args, **kwargs)
    except EOFError:
        if run := scope.current().run:
            run.note_wait("input()", _NO_KEYBOARD)
        raise EOFError(f"input() got no answer. {_NO_KEYBOARD}") from None


def _navigate(wrapped: Any, _page: Any, args: Any, kwargs: Any) -> Any:
    here, url = scope.current(), str(args[0] if args else kwargs["url"])
    is_gated = here.tool and not here.tool.steers
    if here.run and not is_gated and url.lower().startswith("http"):
        raise refuse_browser("it opens a web page outside any tool")
    return wrapped(*args, **kwargs)
