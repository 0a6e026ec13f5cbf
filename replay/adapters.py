"""What a framework's adapter must offer, and how adapters are found."""

import os
from importlib.metadata import entry_points
from typing import Protocol

from misstep.data.errors import MisstepError


class Adapter(Protocol):
    """A module named in the `misstep.adapters` entry point group."""

    def install(self) -> None:
        """Hook the framework, once the program imports it.

        The hooks say who is calling and on which branch (`misstep.replay.scope`), and put tools
        behind the gate (`misstep.replay.tools`). This is called in workers only, before the program
        is loaded, and must not import the framework itself.
        """


def install_adapters() -> None:
    # Replays and forks must not reach the dashboards that watch the user's real runs.
    os.environ["OTEL_SDK_DISABLED"] = "true"
    for entry in entry_points(group="misstep.adapters"):
        try:
            adapter: Adapter = entry.load()
            adapter.install()
        except Exception as error:
            # Going on would leave its framework's tools ungated.
            package = entry.dist.name if entry.dist else entry.module
            raise MisstepError(
                f"The adapter {entry.name!r} ({entry.value}) could not be installed: "
                f"{type(error).__name__}: {error}\nUpgrade or uninstall the package {package}."
            ) from error
