"""Rule writers."""
