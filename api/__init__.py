"""Labelled failures of LLM agents."""
