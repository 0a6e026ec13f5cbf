"""The failure modes."""

from misstep.taxonomy.modes import Mode, Taxonomy, load

__all__ = ["Mode", "Taxonomy", "load"]
