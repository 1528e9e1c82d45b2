"""Imports product exports of Shopify, WooCommerce and Magento, and any other whose columns are mapped."""

import asyncio
import hashlib
import json
import logging
import os
import shlex
from collections import Counter
from collections.abc import Collection
from datetime import date
from pathlib import Path

from planhop.core.errors import InputError, UnreadableFileError, did_you_mean
from planhop.core.record import Record
from planhop.shop.catalogue.sheet import naming, read_sheet
from planhop.shop.commerce import Product
from planhop.shop.embedded import EmbeddedShop
from planhop.shop.importing import magento, mapped, shopify, woocommerce
from planhop.shop.importing.cut_short import in_doubt
from planhop.shop.importing.reading import Platform, Reading, SkippedRow
from planhop.shop.services import Services
from planhop.shop.settings import CatalogueSettings, ShopSettings
from planhop.store.database import Schema

_PLATFORMS = (shopify.PLATFORM, woocommerce.PLATFORM, magento.PLATFORM)
_UNKNOWN = (
    "its columns are not those of a Shopify, WooCommerce or Magento product export; "
    "name them in [shop.catalogue.columns], which `planhop shop init` proposes"
)

_VERSION_1 = (
    """CREATE TABLE imports (
            brand TEXT NOT NULL, file BLOB NOT NULL, source TEXT NOT NULL, products TEXT NOT NULL,
            PRIMARY KEY (brand, file))""",
)
_VERSION_2 = ("ALTER TABLE imports ADD COLUMN ids TEXT NOT NULL DEFAULT '[]'",)
SCHEMA = Schema("imports", (_VERSION_1, _VERSION_2))
_DOUBTED = "doubted "
"""With a file's digest, its `source` for as long as the last of its `ids` may have been cut off."""


class ImportedProducts(Record):
    platform: str
    products: tuple[Product, ...]
    unpublished: tuple[str, ...] = ()
    """The ids of those that the export takes off sale."""
    skipped: tuple[SkippedRow, ...] = ()
    warnings: tuple[str, ...] = ()


def read_products(
    path: str | os.PathLike[str], currency: str, settings: CatalogueSettings | None = None
) -> ImportedProducts:
    """`settings` give the addresses that an export's relative links are completed with."""
    settings = settings or CatalogueSettings()
    with naming(Path(path)):
        if settings.columns and not is_known(Path(path)):
            sheet, platform = mapped.read_any(Path(path))[0], mapped.platform_for(settings.columns)
        else:
            sheet = read_sheet(Path(path), _platform_of, _UNKNOWN)
            platform = next(each for each in _PLATFORMS if each.wrote(sheet.columns))
        sheet.use_decimal_points([column for column in platform.prices if column in sheet.columns])
        reading = Reading(sheet, currency, settings)
        platform.read(reading)
        skipped = tuple(sorted(reading.skipped, key=lambda each: each.row))
        if not (reading.products or reading.unpublished):
            why = f" ({skipped[0]})" if skipped else ""
            raise UnreadableFileError(f"it has no product that is for sale{why}; export them again")
    return ImportedProducts(
        platform=platform.name,
        products=tuple(reading.products.values()),
        unpublished=tuple(sorted(reading.unpublished - reading.products.keys())),
        skipped=skipped,
        warnings=(*sheet.warnings, *reading.warnings),
    )


def is_known(path: Path) -> bool:
    """Whether it needs no mapping."""
    try:
        read_sheet(path, _platform_of, _UNKNOWN)
    except UnreadableFileError as error:
        if str(error) != _UNKNOWN:
            raise
        return False
    return True


def _platform_of(columns: Collection[str]) -> Platform | None:
    return next((each for each in _PLATFORMS if each.wrote(columns)), None)


class ImportReport(Record):
    platform: str
    products: int
    variants: int
    withdrawn: tuple[str, ...] = ()
    """The ids of the products that it took off sale."""
    skipped: tuple[str, ...] = ()
    """Each row that was left out, with the reason."""
    warnings: tuple[str, ...] = ()


class ProductImporter:
    def __init__(self, settings: ShopSettings, services: Services, shop: EmbeddedShop) -> None:
        self._settings, self._brand, self._shop = settings, services.brand, shop
        self._database = services.store.database(SCHEMA)

    def read(self, file: str | os.PathLike[str]) -> ImportedProducts:
        return read_products(file, self._settings.currency, self._settings.catalogue)

    async def take_in(self, file: str | os.PathLike[str], *, whole: bool = False) -> ImportReport:
        read = await asyncio.to_thread(self.read, file)
        if whole and not read.products:
            raise InputError(f"{file} has no product that is for sale, so it can't be the whole catalogue")
        withdrawn = await self._shop.put_products(read.products, read.unpublished, whole=whole)
        return ImportReport(
            platform=read.platform,
            products=len(read.products),
            variants=sum(len(product.variants) for product in read.products),
            withdrawn=tuple(withdrawn),
            skipped=tuple(map(str, read.skipped)),
            warnings=read.warnings,
        )

    async def remove(self, ids: Collection[str]) -> None:
        """All or none."""
        on_sale = await self._shop.on_sale()
        if unknown := [each for each in ids if each not in on_sale]:
            raise InputError(f"no product {unknown[0]!r} is on sale; {did_you_mean(unknown[0], on_sale)}")
        await self._shop.put_products((), ids)

    async def keep_up(self, only: Path | None = None) -> None:
        """With the settings' files. They go by name, since each machine may have them in another folder.

        One that was imported before and is now broken leaves its products, and raises only if it is named.
        """
        seen: Counter[str] = Counter()
        files = {}
        for file in self._settings.catalogue.products:
            seen[file.name] += 1
            files[os.fsencode(f"{file.name}/{seen[file.name]}")] = file
        for name, file in files.items():
            try:
                if only in (None, file):
                    await self._keep_up_with(file, name, files.keys() - {name})
            except UnreadableFileError as error:
                if only or not await self._was_imported(name):
                    raise
                logging.getLogger(__name__).warning("products are shown as they were last read: %s", error)

    async def _was_imported(self, name: bytes) -> bool:
        sql = "SELECT 1 FROM imports WHERE brand = ? AND file = ?"
        return bool(await self._database.read(lambda db: db.execute(sql, [self._brand, name]).fetchone()))

    async def _keep_up_with(self, file: Path, name: bytes, others: Collection[bytes]) -> None:
        """An unchanged file is not imported again, which would undo what later imports have changed."""
        sql = "SELECT file, source, products, ids FROM imports WHERE brand = ?"
        rows = await self._database.read(lambda db: db.execute(sql, [self._brand]).fetchall())
        known = next((row for row in rows if bytes(row["file"]) == name), None)
        source = await asyncio.to_thread(self._stamp, file)
        if known and known["source"] == source:
            return
        read = await asyncio.to_thread(self.read, file)
        dumped = await asyncio.to_thread(read.model_dump_json, exclude={"unpublished"})  # `skipped` has those
        products = hashlib.sha256(dumped.encode()).hexdigest()
        earlier, before = (json.loads(known["ids"]), known["source"]) if known else ([], "")
        is_new, ids, kept = not known or known["products"] != products, [p.id for p in read.products], ""
        doubted = _DOUBTED + source.partition(" ")[0]
        if is_new or before.startswith(_DOUBTED):
            elsewhere = {
                each for row in rows if bytes(row["file"]) in others for each in json.loads(row["ids"])
            }
            gone = {*read.unpublished, *earlier} - elsewhere
            if known:
                lacking, on_sale = gone - {*read.unpublished, *ids}, await self._shop.on_sale()
                kept = await asyncio.to_thread(in_doubt, file, read.products, earlier, lacking, on_sale)
            if before.startswith(_DOUBTED) and before != doubted and kept == earlier[-1]:
                kept = ""  # two exports don't break off at the same row
            await self._shop.put_products(read.products if is_new else (), gone - {kept, *ids})
            if is_new and read.skipped:
                logging.getLogger(__name__).warning(
                    "%s: rows left out: %d, from %s; `planhop shop import` lists them",
                    *(file, len(read.skipped), read.skipped[0]),
                )
        record = """INSERT INTO imports VALUES (?, ?, ?, ?, ?) ON CONFLICT (brand, file)
            DO UPDATE SET source = excluded.source, products = excluded.products, ids = excluded.ids"""
        source, ids = (doubted, [*ids, kept]) if kept else (source, ids)
        values = (self._brand, name, source, products, json.dumps(ids))
        await self._database.write(lambda db: db.execute(record, values))
        if kept:
            raise UnreadableFileError(
                f"{file} was used, but it lacks its last product and may be cut short, so that one stays on "
                f"sale; export it again, or if it is gone, run `planhop shop remove {shlex.quote(kept)}`"
            )

    def _stamp(self, file: Path) -> str:
        """All that the products depend on. The day is among it, since sales begin and end."""
        try:
            with file.open("rb") as opened:
                content = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError:
            return ""  # reading it will name the trouble
        links = self._settings.catalogue
        stamp = f"{content} {date.today()} {self._settings.currency} {links.site_url} {links.image_url}"
        return f"{stamp} {links.columns.model_dump_json()}" if links.columns else stamp
