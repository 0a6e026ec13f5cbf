"""Live model calls: retries, limits, spend and the local model."""
