"""A tool that shows whether it really ran."""

from pathlib import Path

import catalogue


def logged_price(task):
    def price(item: str) -> str:
        """Look up the price of one item.

        Args:
            item: Its name, in the singular.
        """
        with Path(task["log"]).open("a") as log:
            log.write(f"{item}\n")
        if item == task.get("unreachable"):
            raise ConnectionError("The price list is down.")
        return catalogue.price(item)

    return price
