"""Chooses what to inject next."""
