"""One adapter per framework: who is calling, on which branch, and where tools run."""
