"""The evidence that a wrong action, and nothing else, is what failed a fork."""
