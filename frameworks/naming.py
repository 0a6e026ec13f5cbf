"""Says who is calling."""

from dataclasses import replace

from misstep.replay import scope


def as_agent(agent: object, name: str | None, framework: str) -> scope.Scope:
    """An agent with no name takes the one around it, such as its tool's, or else gets a number."""
    here = scope.current()
    name = name or here.agent or (here.run.number(agent) if here.run else "")
    # One turn may pass through several hooks.
    return here.within("" if here.branch.endswith(f"/{name}") else name, name, framework)


def as_guardrail(name: str) -> scope.Scope:
    """Model calls in this scope are replayed, and never injected or blamed."""
    return replace(scope.current().within(name, name), environment=True)
