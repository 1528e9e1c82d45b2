"""A shop in the store itself, for trying things out and for those who have no platform."""

import json
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from planhop.core.errors import ToolError, UnreadableFileError
from planhop.core.record import Record
from planhop.core.text import content_words, words
from planhop.shop.commerce import (
    Ability,
    Action,
    Change,
    Customer,
    Order,
    Product,
    Ruling,
    Standing,
    customer_after,
    order_after,
    plain_number,
)
from planhop.store.database import Connection, Schema, Store

VERSION = 1

_VERSION_1 = (
    """CREATE TABLE products (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL,
            UNIQUE (brand, id))""",
    "CREATE TABLE catalogues (brand TEXT PRIMARY KEY, version TEXT NOT NULL)",
    """CREATE TABLE customers (
            brand TEXT, id TEXT, email TEXT NOT NULL, data TEXT NOT NULL,
            PRIMARY KEY (brand, id), UNIQUE (brand, email))""",
    """CREATE TABLE orders (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, number TEXT NOT NULL, customer TEXT NOT NULL,
            placed TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (brand, number))""",
    "CREATE INDEX orders_of_customer ON orders (brand, customer)",
    """CREATE TABLE writes (
            brand TEXT, customer TEXT, key TEXT, change TEXT NOT NULL, PRIMARY KEY (brand, customer, key))""",
)
_VERSION_2 = ("ALTER TABLE products ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0",)
SCHEMA = Schema("shop", (_VERSION_1, _VERSION_2))


class Records(Record):
    version: int
    customers: tuple[Customer, ...] = ()
    orders: tuple[Order, ...] = ()


def read_records(path: Path, today: date) -> Records:
    """A date may be written `{"days_ago": 3}` or `{"in_days": 2}`, so that an example never grows old."""

    def dated(entry: dict[str, Any]) -> Any:
        for name, sign in (("days_ago", -1), ("in_days", 1)):
            if entry.keys() == {name} and isinstance(entry[name], int):
                return today + timedelta(days=sign * entry[name])
        return entry

    try:
        data = json.loads(path.read_bytes(), parse_float=Decimal, object_hook=dated)
    except OSError as error:
        raise UnreadableFileError(f"can't read {path}: {error.strerror}; check the path") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise UnreadableFileError(f"{path} is not sound JSON ({error}); mend it") from None
    if not isinstance(data, dict) or data.get("version") != VERSION:
        raise UnreadableFileError(
            f'{path} is not a file of orders that this planhop reads; it must have "version": {VERSION}'
        )
    try:
        records = Records.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise UnreadableFileError(f"{path}, at {place}: {fault['msg'].lower()}; mend it") from None
    if clash := next(_clashes(records), None):
        raise UnreadableFileError(f"{path} {clash}")
    return records


def _clashes(records: Records) -> Iterator[str]:
    ids = Counter(customer.id for customer in records.customers)
    emails = Counter(customer.email.casefold() for customer in records.customers)
    numbers = Counter(plain_number(order.number) for order in records.orders)
    for kind, counts in (("customer", ids), ("e-mail address", emails), ("order", numbers)):
        yield from (f"has the {kind} {name} twice; remove one" for name, n in counts.items() if n > 1)
    for order in records.orders:
        if order.customer_id not in ids:
            yield f"gives order {order.number} to {order.customer_id!r}, who is not in it; add that customer"


class EmbeddedShop:
    """A `Commerce` that can do everything."""

    abilities: frozenset[Ability] = frozenset(
        {*get_args(Action), "list_orders", "list_products", "search_products", "refund_terms"}
    )

    def __init__(self, store: Store, brand: str) -> None:
        self._database, self._brand = store.database(SCHEMA), brand

    async def put_products(
        self, products: Iterable[Product], withdraw: Collection[str] = (), *, whole: bool = False
    ) -> list[str]:
        """Adds or replaces them by id, all or none. Gives the ids of those that it took off sale.

        These are `withdraw`, or with `whole`, all the others.
        """
        rows = [(self._brand, product.id, product.model_dump_json()) for product in products]

        def put(connection: Connection) -> list[str]:
            changed = connection.executemany(
                "INSERT INTO products (brand, id, data) VALUES (?, ?, ?) "
                "ON CONFLICT (brand, id) DO UPDATE SET data = excluded.data, withdrawn = 0 "
                "WHERE products.data != excluded.data OR products.withdrawn = 1",
                rows,
            ).rowcount
            others = self._on_sale(connection) - {row[1] for row in rows}
            gone = sorted(others if whole else others.intersection(withdraw))
            connection.executemany(
                "UPDATE products SET withdrawn = 1 WHERE brand = ? AND id = ?",
                [(self._brand, product_id) for product_id in gone],
            )
            if changed > 0 or gone:
                connection.execute(
                    "INSERT INTO catalogues VALUES (?, ?) "
                    "ON CONFLICT (brand) DO UPDATE SET version = excluded.version",
                    (self._brand, secrets.token_hex(8)),
                )
            return gone

        return await self._database.write(put)

    async def on_sale(self) -> set[str]:
        """The products' ids."""
        return await self._database.read(self._on_sale)

    async def load(self, path: Path) -> None:
        """Adds the customers and orders of a JSON file."""
        records = read_records(path, date.today())
        await self.add(records.customers, records.orders)

    async def add(self, customers: Iterable[Customer], orders: Iterable[Order]) -> None:
        """Those that are here already stay as they are, so that no later change is undone."""
        people = [(self._brand, c.id, c.email.casefold(), c.model_dump_json()) for c in customers]
        sales = [
            (self._brand, plain_number(o.number), o.customer_id, str(o.placed or ""), o.model_dump_json())
            for o in orders
        ]

        def add(connection: Connection) -> None:
            connection.executemany("INSERT INTO customers VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", people)
            connection.executemany(
                "INSERT INTO orders (brand, number, customer, placed, data) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO NOTHING",
                sales,
            )

        await self._database.write(add)

    async def has_customers(self) -> bool:
        return bool(await self._read("SELECT id FROM customers WHERE brand = ? LIMIT 1"))

    async def customer(self, customer_id: str) -> Customer | None:
        return await self._database.read(lambda connection: self._customer(connection, customer_id))

    async def customer_with(self, email: str) -> Customer | None:
        rows = await self._read("SELECT data FROM customers WHERE brand = ? AND email = ?", email.casefold())
        return Customer.model_validate_json(rows[0]) if rows else None

    async def order(self, customer_id: str, number: str) -> Order | None:
        return await self._database.read(lambda connection: self._order(connection, customer_id, number))

    async def orders(self, customer_id: str) -> Sequence[Order]:
        query = "SELECT data FROM orders WHERE brand = ? AND customer = ? ORDER BY placed DESC, position DESC"
        return [Order.model_validate_json(row) for row in await self._read(query, customer_id)]

    async def apply(self, customer_id: str, change: Change, key: str, ruling: Ruling) -> None:
        def apply(connection: Connection) -> None:
            if self._applied(connection, customer_id, change, key):
                return
            standing = self._standing(connection, customer_id, change.order)
            terms = ruling(standing)
            connection.execute(
                "UPDATE customers SET data = ? WHERE brand = ? AND id = ?",
                (
                    customer_after(standing.customer, change, terms).model_dump_json(),
                    self._brand,
                    customer_id,
                ),
            )
            if change.action != "change_home_address":
                if standing.order is None:
                    raise ToolError("this customer has no such order")
                order = order_after(standing.order, change, terms)
                connection.execute(
                    "UPDATE orders SET data = ? WHERE brand = ? AND number = ?",
                    (order.model_dump_json(), self._brand, plain_number(order.number)),
                )
            connection.execute(
                "INSERT INTO writes VALUES (?, ?, ?, ?)", (self._brand, customer_id, key, _stored(change))
            )

        await self._database.write(apply, durable=True, about=customer_id)

    async def applied(self, customer_id: str, change: Change, key: str) -> bool:
        return await self._database.read(
            lambda connection: self._applied(connection, customer_id, change, key)
        )

    async def product(self, product_id: str) -> Product | None:
        return await self._database.read(lambda connection: self._product(connection, product_id))

    async def products(self) -> Sequence[Product]:
        rows = await self._read(
            "SELECT data FROM products WHERE brand = ? AND withdrawn = 0 ORDER BY position"
        )
        return [Product.model_validate_json(row) for row in rows]

    async def search_products(self, query: str, limit: int) -> Sequence[Product]:
        asked = set(content_words(query))
        scored = [(len(asked & set(words(each.title))), each) for each in await self.products()]
        return [product for score, product in sorted(scored, key=lambda pair: -pair[0]) if score][:limit]

    async def catalogue_version(self) -> str:
        return "".join(await self._read("SELECT version FROM catalogues WHERE brand = ?"))

    def _on_sale(self, connection: Connection) -> set[str]:
        return {*self._rows(connection, "SELECT id FROM products WHERE brand = ? AND withdrawn = 0")}

    async def _read(self, query: str, *values: str) -> list[str]:
        return await self._database.read(lambda connection: self._rows(connection, query, *values))

    def _rows(self, connection: Connection, query: str, *values: str) -> list[str]:
        return [row[0] for row in connection.execute(query, (self._brand, *values))]

    def _customer(self, connection: Connection, customer_id: str) -> Customer | None:
        rows = self._rows(connection, "SELECT data FROM customers WHERE brand = ? AND id = ?", customer_id)
        return Customer.model_validate_json(rows[0]) if rows else None

    def _order(self, connection: Connection, customer_id: str, number: str) -> Order | None:
        query = "SELECT data FROM orders WHERE brand = ? AND customer = ? AND number = ?"
        rows = self._rows(connection, query, customer_id, plain_number(number))
        return Order.model_validate_json(rows[0]) if rows else None

    def _product(self, connection: Connection, product_id: str) -> Product | None:
        """One that was withdrawn is out of stock. It is kept, since the terms of its returns go by it."""
        query = "SELECT data, withdrawn FROM products WHERE brand = ? AND id = ?"
        if (row := connection.execute(query, (self._brand, product_id)).fetchone()) is None:
            return None
        product = Product.model_validate_json(row[0])
        gone = tuple(each.model_copy(update={"in_stock": False}) for each in product.variants if row[1])
        return product.model_copy(update={"variants": gone or product.variants})

    def _standing(self, connection: Connection, customer_id: str, number: str) -> Standing:
        if (customer := self._customer(connection, customer_id)) is None:
            raise ToolError("there is no such customer")
        order = self._order(connection, customer_id, number)
        products = [self._product(connection, line.product_id) for line in (order.lines if order else ())]
        return Standing(customer, order, {product.id: product for product in products if product})

    def _applied(self, connection: Connection, customer_id: str, change: Change, key: str) -> bool:
        query = "SELECT change FROM writes WHERE brand = ? AND customer = ? AND key = ?"
        earlier = self._rows(connection, query, customer_id, key)
        if earlier and earlier[0] != _stored(change):
            raise ToolError("that key was used for another change; give each write its own")
        return bool(earlier)


def _stored(change: Change) -> str:
    return change.model_dump_json(exclude_defaults=True)
