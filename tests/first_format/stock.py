"""The prompts of till.py."""

CALCULATOR = "You are the calculator."
REPORTER = "You are the reporter."
