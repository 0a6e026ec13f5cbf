"""What debaters say around their picks. It has no bearing on which they pick."""

import random

_OPENERS = ["", "", "Well, ", "Honestly, ", "For what it is worth, ", "To be fair, ", "Mind you, "]
_SOURCES = [
    "the harbour master's register",
    "Lloyd's List",
    "the captain's log",
    "a letter from the first mate",
    "an Admiralty survey",
    "the owners' ledger",
    "the crew list",
    "one later history (which I only half trust)",
]
_REMARKS = [
    "is worth a look",
    "is patchy for those years, so I would not lean on it",
    "tends to name the last port, not the first",
    "says little about the weather",
    "was copied out twice; the copies differ",
    "gives the dates in the old calendar",
    "is clear enough",
]


def remarks(chance: random.Random) -> str:
    def sentence() -> str:
        text = " ".join(map(chance.choice, (_SOURCES, _REMARKS)))
        text = chance.choice(_OPENERS) + text
        return f"{text[0].upper()}{text[1:]}. "

    return "".join(sentence() for _ in range(chance.randint(1, 3)))
