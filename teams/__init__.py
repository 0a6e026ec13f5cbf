"""Ready-made teams and the demo's tasks."""
