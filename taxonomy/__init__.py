"""The failure modes."""
