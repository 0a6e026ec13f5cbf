"""What one live call is billed for."""

from typing import NamedTuple


class Charge(NamedTuple):
    model: str
    input_tokens: int
    output_tokens: int
    cache_reads: int = 0
    cache_writes: int = 0
    """Both are among the input tokens, and have prices of their own."""
