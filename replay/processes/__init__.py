"""The worker processes that programs run in, and the parent's handles on them."""
