"""Product exports of Shopify, WooCommerce and Magento, each recognised by its columns."""

import os
from collections.abc import Collection
from pathlib import Path

from planhop.core.errors import UnreadableFileError
from planhop.core.record import Record
from planhop.shop.catalogue.importing import magento, shopify, woocommerce
from planhop.shop.catalogue.importing.reading import Platform, Reading, SkippedRow
from planhop.shop.catalogue.settings import CatalogueSettings
from planhop.shop.catalogue.sheet import naming, read_sheet
from planhop.shop.products import Product

_PLATFORMS = (shopify.PLATFORM, woocommerce.PLATFORM, magento.PLATFORM)
_UNKNOWN = (
    "its columns are not those of a Shopify, WooCommerce or Magento product export; "
    "export the products as CSV, with all columns and their English names"
)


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
    with naming(Path(path)):
        sheet = read_sheet(Path(path), _platform_of, _UNKNOWN)
        platform = _platform_of(sheet.columns)
        assert platform
        sheet.use_decimal_points([column for column in platform.prices if column in sheet.columns])
        reading = Reading(sheet, currency, settings or CatalogueSettings())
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


def _platform_of(columns: Collection[str]) -> Platform | None:
    return next((each for each in _PLATFORMS if each.wrote(columns)), None)
