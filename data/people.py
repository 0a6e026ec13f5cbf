"""Tells by its name whether a caller plays the person whom the agents serve."""

import re

ANY_PERSON = "<simulated person>"
"""In a list of callers that are no agents, it stands for every such name."""

# Only names that can mean nothing else: a `customer_agent` may well be the one who helps.
_PLAIN = "(user|customer|human)"
_PLAYED = f"({_PLAIN}|client|caller|guest|patient|shopper|person)"
_PERSON = re.compile(
    f"{_PLAIN}(node|turn)?"
    f"|((sim|simulated?|fake|mock|synthetic){_PLAYED}|{_PLAYED}(sim|simulator|simulation))"
    "(agent|node|turn)?"
)


def is_person(caller: str) -> bool:
    return bool(_PERSON.fullmatch(re.sub(r"[\s_-]", "", caller).casefold()))
