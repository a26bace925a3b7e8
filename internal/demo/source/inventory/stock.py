from psycopg.errors import CheckViolation

from inventory import metrics
from inventory.errors import OutOfStock

DISPATCH_DAYS = {"harbour": 1, "airfield": 1, "riverside": 2}


def take(cursor, sku, quantity):
    """Move stock from the shelf to the orders that are being paid for."""
    cursor.execute(RESERVE, {"sku": sku, "quantity": quantity})
    return cursor.fetchone()


def reserve(pool, sku, quantity):
    with pool.connection() as connection:
        try:
            return take(connection.cursor(), sku, quantity)
        except CheckViolation as error:
            raise OutOfStock(f"cannot reserve {quantity} of {sku}") from error


def dispatch_days(warehouse):
    return DISPATCH_DAYS[warehouse]


def count_search(words, found):
    name = words.lower().replace(" ", "_").encode("ascii")
    metrics.increment(b"search.terms." + name, found)
