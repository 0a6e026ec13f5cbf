"""A calculator, whose total five reporters pass on."""

from .program import ask


async def solve(question: str) -> str:
    said = await ask("calculator", question)
    for turn in range(5):
        said = await ask("reporter", f"{'Please ' * turn}report this. {said}")
    return said
