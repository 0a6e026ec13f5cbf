"""Records, task files, the run store and export formats."""
