"""Imports product exports into the embedded shop."""

import asyncio
import hashlib
import logging
import os
from collections import Counter
from datetime import date
from pathlib import Path

from planhop.core.record import Record
from planhop.shop.catalogue.importing import ImportedProducts, read_products
from planhop.shop.embedded.shop import EmbeddedShop
from planhop.shop.services import Services
from planhop.shop.settings import ShopSettings
from planhop.storage.database import Schema

_VERSION_1 = (
    """CREATE TABLE imports (
            brand TEXT NOT NULL, file BLOB NOT NULL, source TEXT NOT NULL, products TEXT NOT NULL,
            PRIMARY KEY (brand, file))""",
)
SCHEMA = Schema("imports", (_VERSION_1,))


class ImportReport(Record):
    platform: str
    products: int
    variants: int
    skipped: tuple[str, ...] = ()
    """Each row that was left out, with the reason."""
    warnings: tuple[str, ...] = ()


class Stockroom:
    def __init__(self, settings: ShopSettings, services: Services, shop: EmbeddedShop) -> None:
        self._settings, self._brand, self._shop = settings, services.brand, shop
        self._database = services.store.database(SCHEMA)

    def read(self, file: str | os.PathLike[str]) -> ImportedProducts:
        return read_products(file, self._settings.currency, self._settings.catalogue)

    async def take_in(self, file: str | os.PathLike[str]) -> ImportReport:
        read = await asyncio.to_thread(self.read, file)
        await self._shop.put_products(read.products)
        return ImportReport(
            platform=read.platform,
            products=len(read.products),
            variants=sum(len(product.variants) for product in read.products),
            skipped=tuple(map(str, read.skipped)),
            warnings=read.warnings,
        )

    async def keep_up(self) -> None:
        """With the settings' files. They go by name, since each machine may have them in another folder."""
        seen: Counter[str] = Counter()
        for file in self._settings.catalogue.products:
            seen[file.name] += 1
            await self._keep_up_with(file, f"{file.name}/{seen[file.name]}")

    async def _keep_up_with(self, file: Path, name: str) -> None:
        """An unchanged file is not imported again, which would undo what later imports have changed."""
        key = (self._brand, os.fsencode(name))
        sql = "SELECT source, products FROM imports WHERE brand = ? AND file = ?"
        known = await self._database.read(lambda db: db.execute(sql, key).fetchone())
        source = await asyncio.to_thread(self._stamp, file)
        if known and known["source"] == source:
            return
        read = await asyncio.to_thread(self.read, file)
        products = hashlib.sha256(
            await asyncio.to_thread(lambda: read.model_dump_json().encode())
        ).hexdigest()
        if not known or known["products"] != products:
            await self._shop.put_products(read.products)
            if read.skipped:
                logging.getLogger(__name__).warning(
                    "%s: rows left out: %d, from %s; `planhop shop import` lists them",
                    *(file, len(read.skipped), read.skipped[0]),
                )
        record = """INSERT INTO imports VALUES (?, ?, ?, ?)
            ON CONFLICT (brand, file) DO UPDATE SET source = excluded.source, products = excluded.products"""
        await self._database.write(lambda db: db.execute(record, (*key, source, products)))

    def _stamp(self, file: Path) -> str:
        """All that the products depend on. The day is among it, since sales begin and end."""
        try:
            with file.open("rb") as opened:
                content = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError:
            return ""  # reading it will name the trouble
        links = self._settings.catalogue
        return f"{content} {date.today()} {self._settings.currency} {links.site_url} {links.image_url}"
