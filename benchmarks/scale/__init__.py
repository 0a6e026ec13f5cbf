"""Long runs under stress: faults, kills, size and speed. The model is simulated."""

import sys
from pathlib import Path

# The simulated model is that of the tests.
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
