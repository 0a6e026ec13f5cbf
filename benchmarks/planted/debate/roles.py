"""Who speaks in the debate, in order."""

DEBATERS = ["Alice", "Bruno", "Chen"]
JUDGE = "judge"
ORDER = [*DEBATERS, *DEBATERS, JUDGE]
