"""Record, replay and fork a program at its model calls."""
