"""The `[shop.catalogue]` settings."""

from typing import Annotated

from pydantic import Field

from planhop.core.paths import SettingsPath
from planhop.core.record import Record

_WebAddress = Annotated[str, Field(pattern=r"^(https?://\S+)?$")]


class CatalogueSettings(Record):
    """The shop's products."""

    products: tuple[SettingsPath, ...] = ()
    """Exports from Shopify, WooCommerce or Magento. Each is imported at first use, and when it changes."""
    size_chart: SettingsPath | None = None
    """A CSV file of sizes and their measurements."""
    ingredient_rules: SettingsPath | None = None
    """A CSV file of ingredients that don't mix."""
    site_url: _WebAddress = ""
    """The shop's own address, from which an import makes the links to product pages."""
    image_url: _WebAddress = ""
    """What an import puts before an image's path, where the export gives no whole address."""
    cards: Annotated[int, Field(ge=1, le=12)] = 4
    """The most products that a search shows."""
