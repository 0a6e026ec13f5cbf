"""A small real model that needs no key."""
