"""Views of traces for people."""
