"""The shop that the test programs answer questions about."""

import re

ITEMS = """
    pear apple plum lemon lime melon fig date grape orange banana apricot carrot onion leek turnip
    pepper bagel muffin biscuit waffle pretzel pencil crayon marker stamp candle sponge button
    ribbon spoon napkin
"""
# All prices differ, so looking up the wrong item always gives a wrong total.
PRICES = {item: 13 + 2 * place for place, item in enumerate(ITEMS.split())}


def price(item: str) -> str:
    """Look up the price of one item."""
    if item not in PRICES:
        return f"The shop does not sell {item!r}."
    return f"One {item} costs {PRICES[item]} cents."


def cart_tools():
    """Two tools that share a new, empty cart."""
    amounts = []

    def add_to_cart(item: str, count: int) -> str:
        """Put some of an item in the cart."""
        if item not in PRICES:
            return price(item)
        amounts.append(count * PRICES[item])
        return "Added to the cart."

    def cart_total() -> str:
        """Add up what is in the cart."""
        return f"The total is {sum(amounts)} cents."

    return [add_to_cart, cart_total]


def last_number(text: str) -> str:
    """The answer in a closing sentence; the whole text if it holds no number."""
    numbers = re.findall(r"-?\d+(?:[.,]\d+)*", text)
    return numbers[-1] if numbers else text
