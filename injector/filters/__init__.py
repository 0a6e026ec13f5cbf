"""Checks that cost no tokens, on a wrong action and on the fork that follows it."""
