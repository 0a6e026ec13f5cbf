"""A calculator, whose total five reporters pass on."""

import misstep

from .program import ask


async def solve(question: str) -> str:
    with misstep.agent("calculator"):
        said = await ask("calculator", question)
    for name in ("clerk", "cashier", "teller", "porter", "greeter"):
        with misstep.agent(name):
            said = await ask("reporter", f"Pass this on, {name}. {said}")
    return said
