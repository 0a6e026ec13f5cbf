"""What a framework's adapter must offer, and how adapters are found."""

from importlib.metadata import entry_points
from typing import Protocol


class Adapter(Protocol):
    """A module named in the `misstep.adapters` entry point group."""

    def install(self) -> None:
        """Hook the framework, once the program imports it.

        The hooks say who is calling and on which branch (`misstep.replay.scope`), and put tools
        behind the gate (`misstep.replay.tools`). This is called in workers only, before the program
        is loaded, and must not import the framework itself.
        """


def install_adapters() -> None:
    for entry in entry_points(group="misstep.adapters"):
        adapter: Adapter = entry.load()
        adapter.install()
