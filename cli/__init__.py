"""The command line. It adds no logic to the Python API."""
