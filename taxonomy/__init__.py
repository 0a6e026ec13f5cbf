"""The failure modes."""

from misstep.taxonomy.modes import Mode, Need, Taxonomy, load

__all__ = ["Mode", "Need", "Taxonomy", "load"]
