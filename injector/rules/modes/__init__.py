"""Each file has `MODE`, a mode's code, and `edits(reading)`, which yields its best edits first."""
