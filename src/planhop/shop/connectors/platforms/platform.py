"""What holds on every platform: whose an order is, and that a write is sent once and then seen."""

import asyncio
import hashlib
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, ToolError
from planhop.core.text import words
from planhop.shop.commerce import (
    Ability,
    Address,
    Change,
    Customer,
    Order,
    Product,
    Ruling,
    Standing,
    Terms,
    plain_number,
)
from planhop.shop.connectors.platforms.replies import is_code
from planhop.shop.orders.addresses import same_postcode
from planhop.shop.orders.money import paid
from planhop.shop.settings.platforms import PlatformSettings
from planhop.store.database import Connection, Row, Schema, Store

_VERSION_1 = (
    """CREATE TABLE writes (
            brand TEXT, key TEXT, sale TEXT NOT NULL, sent REAL NOT NULL, PRIMARY KEY (brand, key))""",
    "CREATE INDEX writes_of_sale ON writes (brand, sale)",
    """CREATE TABLE catalogues (
            brand TEXT PRIMARY KEY, source TEXT NOT NULL,
            checked REAL NOT NULL, read REAL NOT NULL, products BLOB NOT NULL)""",
)
SCHEMA = Schema("platform", (_VERSION_1,))
_UNDER_WAY_SECONDS = 600

_LISTED = 20
_SEARCHED = 200
"""A vendor's search can be loose, and anyone can type an address that matches much."""
_ADDRESS = re.compile(r"[\w.+'&=/-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_NUMBER = re.compile(r"\w[\w#./ -]{0,49}")
_NEEDS_A_PERSON = "I can't do that myself. Please ask for a person."
_UNDER_WAY = "A change to that order was sent a moment ago. Please check its status, or ask for a person."


class Copy(NamedTuple):
    checked: float
    """When the platform was last asked for changes."""
    read: float
    """When it was last read whole."""
    products: bytes


class PlatformStore:
    """Keys and order numbers are kept as hashes, and no row names a customer."""

    def __init__(self, store: Store, brand: str, settings: PlatformSettings) -> None:
        self._database, self._brand = store.database(SCHEMA), brand
        self._source = _hash(settings.model_dump_json())

    async def claim(self, key: str, number: str) -> bool:
        """Records a write as sent. Not if it has been, or if another to that order may be under way."""
        brand, now = self._brand, time.time()

        def claim(connection: Connection) -> bool:
            recent = "SELECT 1 FROM writes WHERE brand = ? AND sale = ? AND sent > ?"
            if connection.execute(recent, (brand, _hash(number), now - _UNDER_WAY_SECONDS)).fetchone():
                return False
            row = (brand, _hash(key), _hash(number), now)
            sql = "INSERT INTO writes VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
            return connection.execute(sql, row).rowcount > 0

        return await self._database.write(claim, durable=True)

    async def release(self, key: str) -> None:
        """For a write that is known to have changed nothing."""
        await self._write("DELETE FROM writes WHERE brand = ? AND key = ?", _hash(key))

    async def settle(self, key: str) -> None:
        """It stays sent, but holds up no other write to its order."""
        await self._write("UPDATE writes SET sent = 0 WHERE brand = ? AND key = ?", _hash(key))

    async def was_sent(self, key: str) -> bool:
        return bool(await self._rows("SELECT 1 FROM writes WHERE brand = ? AND key = ?", _hash(key)))

    async def copy(self) -> Copy | None:
        """`None` also for one that was made under other settings."""
        query = "SELECT checked, read, products FROM catalogues WHERE brand = ? AND source = ?"
        return next((Copy(*row) for row in await self._rows(query, self._source)), None)

    async def checked(self) -> float:
        """That of the copy, without reading it."""
        query = "SELECT checked FROM catalogues WHERE brand = ? AND source = ?"
        return next((row[0] for row in await self._rows(query, self._source)), 0.0)

    async def keep(self, copy: Copy) -> None:
        sql = """INSERT INTO catalogues VALUES (?, ?, ?, ?, ?) ON CONFLICT (brand) DO UPDATE SET
            source = excluded.source, checked = excluded.checked, read = excluded.read,
            products = excluded.products"""
        await self._write(sql, self._source, *copy)

    async def _rows(self, query: str, *values: object) -> list[Row]:
        return await self._database.read(lambda db: db.execute(query, (self._brand, *values)).fetchall())

    async def _write(self, statement: str, *values: object) -> None:
        await self._database.write(lambda db: db.execute(statement, (self._brand, *values)).rowcount)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Sale(NamedTuple):
    order: Order
    """Its `customer_id` is the address that the platform has on it, in lower case."""
    write: Callable[[Change, Terms], Awaitable[None]]
    """Sends one write. A `ToolError` says that nothing was changed."""
    addressing: Callable[[Address], Awaitable[object]] | None = None
    """A new address in the platform's own form. Raises `NotAllowedError` for one that it should not get."""


class Orders(Protocol):
    @property
    def abilities(self) -> frozenset[Ability]: ...

    def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        """Newest first. `number` may be empty. It may find more than was asked for."""

    async def probe(self) -> str: ...


class Products(Protocol):
    """The part of `Commerce` that is about products."""

    @property
    def abilities(self) -> frozenset[Ability]: ...

    async def one(self, product_id: str) -> Product | None: ...

    async def every(self) -> Sequence[Product]: ...

    async def search(self, query: str, limit: int) -> Sequence[Product]: ...

    async def version(self) -> str: ...

    async def probe(self) -> None: ...

    async def close(self) -> None: ...


class Platform:
    """A `Commerce`. Guests have no record, so a customer is the e-mail address on their orders."""

    def __init__(self, orders: Orders, products: Products, store: PlatformStore, settle: float) -> None:
        self._orders, self._products, self._store, self._settle = orders, products, store, settle
        self.abilities = orders.abilities | products.abilities

    @property
    def product_source(self) -> Products:
        return self._products

    async def customer(self, customer_id: str) -> Customer | None:
        email = customer_id.lower()
        return Customer(id=email, email=email) if _ADDRESS.fullmatch(email) else None

    async def customer_with(self, email: str) -> Customer | None:
        return await self.customer(email)

    async def order(self, customer_id: str, number: str) -> Order | None:
        return sale.order if (sale := await self._sale(customer_id, number)) else None

    async def orders(self, customer_id: str) -> Sequence[Order]:
        orders = []
        if "list_orders" in self.abilities:
            async for sale in self._sales(customer_id, ""):
                orders.append(sale.order)
                if len(orders) == _LISTED:
                    break
        return orders

    async def vet(self, customer_id: str, change: Change) -> None:
        if change.address and (sale := await self._sale(customer_id, change.order)) and sale.addressing:
            await sale.addressing(change.address)

    async def apply(self, customer_id: str, change: Change, key: str, ruling: Ruling) -> None:
        if not await self._store.was_sent(key):
            await self._send(customer_id, change, key, ruling)
        try:
            seen = await self._comes_to_show(customer_id, change)
        except ToolError as error:  # which would say that nothing was changed
            raise OutcomeUnknownError(f"the order could not be read after the change ({error})") from None
        if not seen:
            raise OutcomeUnknownError("the change was sent, but the order does not show all of it")
        if change.address:  # it moved no money, and a slip in it may need mending at once
            await self._store.settle(key)

    async def applied(self, customer_id: str, change: Change, key: str) -> bool:
        return await self._store.was_sent(key) and await self._shows(customer_id, change)

    async def product(self, product_id: str) -> Product | None:
        return await self._products.one(product_id)

    async def products(self) -> Sequence[Product]:
        return await self._products.every()

    async def search_products(self, query: str, limit: int) -> Sequence[Product]:
        return await self._products.search(query, limit)

    async def catalogue_version(self) -> str:
        return await self._products.version()

    async def probe(self) -> str:
        answered = await self._orders.probe()
        await self._products.probe()
        return answered

    async def close(self) -> None:
        await self._products.close()

    async def _sales(self, customer_id: str, number: str) -> AsyncIterator[Sale]:
        if (customer := await self.customer(customer_id)) is None:
            return
        searched = 0
        async for sale in self._orders.search(customer.email, number):
            if sale.order.customer_id == customer.id:
                yield sale
            if (searched := searched + 1) == _SEARCHED:
                return

    async def _sale(self, customer_id: str, number: str) -> Sale | None:
        if _NUMBER.fullmatch(typed := number.strip().lstrip("#")):
            async for sale in self._sales(customer_id, typed):
                if plain_number(sale.order.number) == plain_number(typed):
                    return sale
        return None

    async def _send(self, customer_id: str, change: Change, key: str, ruling: Ruling) -> None:
        if (customer := await self.customer(customer_id)) is None:
            raise ToolError("there is no such customer")
        if change.action not in self.abilities:
            raise NotAllowedError(_NEEDS_A_PERSON)
        sale = await self._sale(customer_id, change.order)
        terms = ruling(Standing(customer, sale.order if sale else None))
        if sale is None:
            raise ToolError("this customer has no such order")
        if change.action in sale.order.left_to_staff:
            raise NotAllowedError(_NEEDS_A_PERSON)
        if not await self._store.claim(key, sale.order.number):
            if await self._store.was_sent(key):  # by another process, just now
                return
            raise NotAllowedError(_UNDER_WAY)
        try:
            await sale.write(change, terms)
        except ToolError:
            await self._store.release(key)
            raise

    async def _comes_to_show(self, customer_id: str, change: Change) -> bool:
        deadline, pause = time.monotonic() + self._settle, 0.25
        while not await self._shows(customer_id, change):
            if (left := deadline - time.monotonic()) <= 0:
                return False
            await asyncio.sleep(min(pause, left))
            pause *= 2
        return True

    async def _shows(self, customer_id: str, change: Change) -> bool:
        if (order := await self.order(customer_id, change.order)) is None:
            return False
        if change.action == "cancel":  # the customer was promised all their money, too
            return order.status == "cancelled" and paid(order) <= 0
        if change.address:
            return order.address is not None and _same_place(order.address, change.address)
        going_back = Counter(line.variant_id for line in order.lines if line.sent_back)
        return Counter(change.items) <= going_back


def _same_place(kept: Address, given: Address) -> bool:
    """A platform may tidy case and spacing, and turn a region's name into its code."""
    own, asked = (words(f"{each.line1} {each.line2} {each.city}") for each in (kept, given))
    are_codes = all(each.region and is_code(each.region) for each in (kept, given))
    same_region = not are_codes or kept.region.upper() == given.region.upper()
    return own == asked and same_region and same_postcode(kept.postcode, given.postcode)
