"""A stateful tool loop, on LangGraph: a clerk posts entries, and sometimes audits them."""
