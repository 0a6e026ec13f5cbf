"""The records of the toy shop where both demo teams work."""

import math

GOODS = (
    *("apple", "bag", "ball", "basket", "bell", "belt", "blanket", "book", "bottle", "bowl"),
    *("bucket", "cake", "candle", "cap", "card", "carrot", "chair", "clock", "coat", "coin"),
    *("cup", "doll", "drum", "flag", "fork", "hammer", "hat", "jar", "kettle", "kite"),
    *("lamp", "lemon", "lock", "map", "melon", "mirror", "mug", "orange", "pan", "pear"),
    *("pen", "pencil", "pillow", "plate", "ring", "rope", "rug", "shirt", "spoon", "towel"),
)
# Small numbers, because the agents do their own sums and the demo's model is tiny.
PRICES = {item: 2 + index * 3 % 8 for index, item in enumerate(GOODS)}
STOCK = {item: 10 + index * 7 % 10 for index, item in enumerate(GOODS)}


def price(item: str) -> str:
    """Look up the price of one item."""
    return f"{item}: ${PRICES[item]}" if item in PRICES else f"{item}: not sold here"


def stock(item: str) -> str:
    """Look up how many of an item are in stock."""
    return f"{item}: {STOCK[item]} in stock" if item in STOCK else f"{item}: not sold here"


def calculate(product: str) -> str:
    """Work out a product."""
    factors = product.split("x")
    if not all(factor.strip().isdecimal() for factor in factors):
        return "not a product of whole numbers"
    return str(math.prod(map(int, factors)))
