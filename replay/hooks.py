"""Wraps a library's functions once the program imports them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import wrapt

from misstep.data.errors import MisstepError

Wrapper = Callable[[Any, Any, tuple[Any, ...], dict[str, Any]], Any]
"""Called with the wrapped function, its instance, and the arguments."""


def hook(module: str, name: str, wrapper: Wrapper, *, under: Path | None = None) -> None:
    """With `under`, a module of the same name outside that folder is left alone."""

    def patch(imported: ModuleType) -> None:
        if under and not Path(imported.__file__ or "").resolve().is_relative_to(under.resolve()):
            return
        try:
            wrapt.wrap_function_wrapper(imported, name, wrapper)
        except AttributeError:
            raise _lacking(module, name) from None

    wrapt.register_post_import_hook(patch, module)


def hook_subclasses(module: str, base: str, wrappers: Mapping[str, Wrapper]) -> None:
    """Wrap these methods in each subclass that defines them, the user's own included."""

    def wrap(cls: type[object]) -> None:
        for name in wrappers.keys() & vars(cls).keys():
            wrapt.wrap_function_wrapper(cls, name, wrappers[name])
        for child in cls.__subclasses__():
            wrap(child)

    def patch(imported: ModuleType) -> None:
        if not hasattr(imported, base):
            raise _lacking(module, base)
        parent = getattr(imported, base)
        for child in parent.__subclasses__():
            wrap(child)

        own = vars(parent).get("__init_subclass__")

        def on_subclass(cls: type, /, **kwargs: Any) -> None:
            (own.__get__(None, cls) if own else super(parent, cls).__init_subclass__)(**kwargs)
            wrap(cls)

        parent.__init_subclass__ = classmethod(on_subclass)

    wrapt.register_post_import_hook(patch, module)


def _lacking(module: str, name: str) -> MisstepError:
    """Going on would leave tools ungated or steps unnamed."""
    return MisstepError(
        f"This version of {module.partition('.')[0]} has no {name}, which Misstep needs. "
        "Install a version that Misstep's requirements allow."
    )
