"""Simulated teams that log their own slips, so that each label can be marked right or wrong."""
