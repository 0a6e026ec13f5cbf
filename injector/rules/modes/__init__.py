"""One file for each mode: `MODE` is its code, and `edits(reading)` yields its best edits first."""
