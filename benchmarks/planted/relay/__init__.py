"""A relay with reviewers, on LangGraph: eight steps that hand a number on."""
