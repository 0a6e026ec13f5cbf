"""Who writes wrong actions: rules, a model, or the user's function."""
