"""The failure modes."""

from misstep.taxonomy.modes import Mode, Need, Taxonomy, load
from misstep.taxonomy.user_modes import read_modes

__all__ = ["Mode", "Need", "Taxonomy", "load", "read_modes"]
