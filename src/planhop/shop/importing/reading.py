"""One export as it is being read: the products so far, and what was left out."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from planhop.core.record import Record
from planhop.knowledge.readers.notation import with_iso_dates
from planhop.shop.catalogue.sheet import Row, Sheet
from planhop.shop.commerce import Product, Variant
from planhop.shop.importing.cells import amount_in, image_address, web_address
from planhop.shop.settings import CatalogueSettings


class SkippedRow(Record):
    row: int
    name: str
    reason: str

    def __str__(self) -> str:
        return f"row {self.row}{f', {self.name}' if self.name else ''}: {self.reason}"


class Reading:
    def __init__(self, sheet: Sheet, currency: str, settings: CatalogueSettings) -> None:
        self.sheet = sheet
        self.products: dict[str, Product] = {}
        self.skipped: list[SkippedRow] = []
        self.warnings: list[str] = []
        self.unpublished: set[str] = set()
        self._currency, self._settings = currency, settings
        self._variant_ids: set[str] = set()
        self._dates: dict[str, dict[str, str]] = {}

    def skip(self, row: Row, name: str, reason: str) -> None:
        self.skipped.append(SkippedRow(row=row.number, name=name, reason=reason))

    def unpublish(self, row: Row, name: str, reason: str, product_id: str) -> None:
        """The shop has taken the row off sale. The product goes too, unless another of its rows is sold."""
        self.skip(row, name, reason)
        self.unpublished.add(product_id)

    def image(self, cell: str) -> str:
        return image_address(cell, self._settings.image_url)

    def page(self, path: str) -> str:
        return web_address(path, self._settings.site_url)

    def price(self, row: Row, name: str, cell: str) -> Decimal | None:
        """Where there is none, the row is skipped."""
        if (amount := amount_in(cell)) is None:
            self.skip(row, name, f"its price, {cell[:20]!r}, is no amount" if cell else "it has no price")
        return amount

    def sale_price(self, row: Row, column: str, starts: str, ends: str) -> str:
        """The cell, if the sale is on today. `starts` and `ends` are the columns of its dates."""
        if not row.get(column):
            return ""
        today = date.today().isoformat()
        first, last = (self._day(row, each) if row.get(each) else today for each in (starts, ends))
        if not (first and last):
            self.warnings.append(
                f"row {row.number} has its regular price, as the dates of its sale can't be told; "
                "write them as YYYY-MM-DD"
            )
        return row.get(column) if first and first <= today <= last else ""

    def variant_id(self, sku: str, product: str, options: Mapping[str, str]) -> str:
        """The SKU, where it is there and no other variant has it, since orders go by it."""
        own = sku if sku and sku not in self._variant_ids else "/".join([product, *options.values()])
        self._variant_ids.add(own)
        return own

    def add(self, row: Row, product: Product) -> None:
        variants = _with_images({each.id: each for each in product.variants}.values())
        if not product.title:
            self.skip(row, product.id, "it has no name")
        elif product.id in self.products:
            self.skip(row, product.title, f"an earlier product is also {product.id!r}")
        elif variants:
            attributes = {name: values for name, values in product.attributes.items() if values}
            image = product.image or next((each.image for each in variants if each.image), "")
            self.products[product.id] = product.model_copy(
                update={
                    "variants": variants,
                    "attributes": attributes,
                    "image": image,
                    "currency": self._currency,
                }
            )
        elif not any(each.row == row.number for each in self.skipped[-1000:]):
            self.skip(row, product.title, "it has no variant that is for sale")

    def _day(self, row: Row, column: str) -> str:
        if column not in self._dates:
            cells = [each.get(column) for each in self.sheet.rows]
            self._dates[column] = dict(zip(cells, with_iso_dates(column, cells)[0], strict=True))
        day = re.match(r"\d{4}-\d\d-\d\d", self._dates[column][row.get(column)])
        return day[0] if day else ""


@dataclass(frozen=True)
class Platform:
    name: str
    wrote: Callable[[Collection[str]], bool]
    """Whether these are the columns of its export."""
    prices: tuple[str, ...]
    read: Callable[[Reading], None]


def _with_images(variants: Iterable[Variant]) -> tuple[Variant, ...]:
    """Shops often give an image to one size of each colour."""
    variants = tuple(variants)
    images = {each.options.get("color"): each.image for each in reversed(variants) if each.image}
    return tuple(
        each
        if each.image
        else each.model_copy(update={"image": images.get(each.options.get("color", ""), "")})
        for each in variants
    )
