"""The shop's order database, made anew for each run, and the tools that use it."""

import sqlite3
import tempfile
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

DATABASE = ContextVar("DATABASE")
SCHEMA = """
create table orders (id integer primary key, item text, count integer, cents integer, status text);
create table refunds (order_id integer references orders, cents integer);
insert into orders values
    (1041, 'mug', 6, 850, 'delivered'), (1052, 'lamp', 4, 2400, 'delivered'),
    (1063, 'towel', 8, 1150, 'delivered'), (1074, 'candle', 9, 625, 'delivered'),
    (1085, 'kettle', 1, 3900, 'packing'), (1096, 'rug', 2, 7200, 'packing'),
    (1107, 'clock', 1, 2750, 'packing'), (1118, 'vase', 3, 1900, 'packing');
"""


@contextmanager
def fresh_database():
    with tempfile.TemporaryDirectory() as folder:
        DATABASE.set(Path(folder) / "orders.db")
        with closing(sqlite3.connect(DATABASE.get())) as database:
            database.executescript(SCHEMA)
        yield changes


def changes():
    return {
        "cancelled": [id for (id,) in query("select id from orders where status = 'cancelled'")],
        "refunded": dict(query("select order_id, sum(cents) from refunds group by 1")),
    }


def query(sql, *values):
    with closing(sqlite3.connect(DATABASE.get())) as database, database:
        return database.execute(sql, values).fetchall()


def get_order(order_id: int) -> str:
    """Look up an order: what is in it, its status, and what has been refunded."""
    found = query("select item, count, cents, status from orders where id = ?", order_id)
    if not found:
        return f"There is no order {order_id}."
    [(item, count, cents, status)] = found
    refunded = changes()["refunded"].get(order_id, 0)
    return (
        f"Order {order_id}: {count} x {item} at {cents} cents each, {status}. "
        f"Refunded so far: {refunded} cents."
    )


def cancel_order(order_id: int) -> str:
    """Cancel an order that is still being packed."""
    sql = "update orders set status = 'cancelled' where id = ? and status = 'packing' returning id"
    return f"Order {order_id} {'is' if query(sql, order_id) else 'cannot be'} cancelled."


def refund(order_id: int, cents: int) -> str:
    """Pay an amount back to the customer, for items of a delivered order."""
    query("insert into refunds values (?, ?)", order_id, cents)
    return f"Refunded {cents} cents on order {order_id}."
