"""One codec for each wire format, over the same record of a step."""
