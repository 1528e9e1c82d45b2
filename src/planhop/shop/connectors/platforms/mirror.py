"""A copy of a platform's products, which outlives the process and is kept fresh as it is used."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Protocol

from pydantic import TypeAdapter

from planhop.core.errors import PlanhopError, ToolError
from planhop.shop.commerce import Ability, Product
from planhop.shop.connectors.platforms.platform import Copy, PlatformStore
from planhop.shop.settings.platforms import SyncedPlatform

_PATIENCE = 3.0
"""Seconds that a message waits for a sync. Then it gets the copy as it is, and the sync goes on."""
_OVERLAP = 120
"""Seconds, since the platform's clock is not ours, and its search lags."""


class ProductList(Protocol):
    async def every(self) -> Sequence[Product]:
        """All that are on sale."""

    async def changed(self, since: datetime) -> Mapping[str, Product | None] | None:
        """By id, with `None` for one that is no longer sold. `None` if all must be read again."""

    async def probe(self) -> None: ...


class Mirror:
    abilities: frozenset[Ability] = frozenset({"list_products"})

    def __init__(self, source: ProductList, store: PlatformStore, settings: SyncedPlatform) -> None:
        self._source, self._store, self._settings = source, store, settings
        self._json = TypeAdapter(list[Product])
        self._products: dict[str, Product] = {}
        self._version = ""
        self._checked = self._read = self._tried = 0.0
        self._syncing: asyncio.Task[None] | None = None
        self._adopting = asyncio.Lock()

    async def one(self, product_id: str) -> Product | None:
        await self._open()
        return self._products.get(product_id)

    async def every(self) -> Sequence[Product]:
        await self._open()
        return [*self._products.values()]

    async def search(self, query: str, limit: int) -> Sequence[Product]:
        return ()

    async def version(self) -> str:
        await self._open()
        await self._adopt()
        is_due = time.time() >= max(self._checked, self._tried) + 60 * self._settings.check_minutes
        if is_due and (self._syncing is None or self._syncing.done()):
            self._syncing = asyncio.create_task(self._sync())
            await asyncio.wait([self._syncing], timeout=_PATIENCE)
        return self._version

    async def refresh(self, *, whole: bool = False) -> tuple[Sequence[Product], Sequence[Product]]:
        """Syncs now, or raises why it can't. Gives the products as they were, and as they are."""
        while self._syncing and not self._syncing.done():
            await asyncio.wait([self._syncing])
        before: list[Product] = []

        async def sync() -> None:
            await self._adopt()
            before.extend(self._products.values())
            await (self._catch_up() if self._version and not whole else self._read_all())

        self._syncing = asyncio.create_task(sync())
        await self._syncing
        return before, [*self._products.values()]

    async def probe(self) -> None:
        await self._source.probe()

    async def close(self) -> None:
        if self._syncing:
            self._syncing.cancel()
            await asyncio.wait([self._syncing])

    async def _open(self) -> None:
        """Shielded, or a catalogue that takes longer to read than a message may wait would never be read."""
        if not self._version:
            if self._syncing is None or self._syncing.done():
                self._syncing = asyncio.create_task(self._load())
            await asyncio.shield(self._syncing)

    async def _load(self) -> None:
        await self._adopt()
        if not self._version:
            await self._read_all()

    async def _adopt(self) -> None:
        """Takes over the stored copy, if another process has made a later one."""
        async with self._adopting:
            if await self._store.checked() > self._checked and (copy := await self._store.copy()):
                products = await asyncio.to_thread(self._json.validate_json, copy.products)
                if copy.checked > self._checked:
                    self._hold(products, copy)

    async def _sync(self) -> None:
        try:
            await self._catch_up()
        except PlanhopError as error:
            logging.getLogger(__name__).warning("products are shown as they were last read: %s", error)
        self._tried = time.time()

    async def _catch_up(self) -> None:
        """Changes come first, so that a process too short-lived to read everything still gets them."""
        started = time.time()
        changes = await self._source.changed(datetime.fromtimestamp(self._checked - _OVERLAP, UTC))
        if changes is not None:
            await self._keep([*filter(None, {**self._products, **changes}.values())], started, self._read)
        if changes is None or started >= self._read + 60 * self._settings.reread_minutes:
            await self._read_all()

    async def _read_all(self) -> None:
        started = time.time()
        products = [*await self._source.every()]
        if self._products and not products:
            raise ToolError(
                "the platform lists no products, so none was removed; check the key's permissions"
            )
        await self._keep(products, started, started)

    async def _keep(self, products: list[Product], checked: float, read: float) -> None:
        copy = Copy(checked, read, await asyncio.to_thread(self._json.dump_json, products))
        await self._store.keep(copy)
        self._hold(products, copy)

    def _hold(self, products: list[Product], copy: Copy) -> None:
        self._products = {product.id: product for product in products}
        self._version = hashlib.sha256(copy.products).hexdigest()
        self._checked, self._read = copy.checked, copy.read
