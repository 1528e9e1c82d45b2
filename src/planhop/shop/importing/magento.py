"""Magento: a configurable product's row lists the simple products that are its variants."""

import html
import re
from collections.abc import Collection

from planhop.shop.catalogue.sheet import Row
from planhop.shop.commerce import Product, Variant
from planhop.shop.importing.cells import amount_in, attribute_name, is_no, label, labels, plain_text
from planhop.shop.importing.reading import Platform, Reading

_INTERNAL = frozenset(["has options", "required options", "quantity and stock status", "cost"])
_NEXT_PAIR = re.compile(r",(?=\w+=)")


def _wrote(columns: Collection[str]) -> bool:
    return all(name in columns for name in ("sku", "product_type", "name", "price"))


def _read(reading: Reading) -> None:
    views = sorted(reading.sheet.rows, key=lambda row: bool(row.get("store_view_code")))
    rows: dict[str, Row] = {}
    for row in views:
        if not row.get("sku"):
            reading.skip(row, row.get("name"), "it has no SKU")
        elif rows.setdefault(row.get("sku"), row) is not row:
            view = row.get("store_view_code")
            reason = f"it is the store view {view!r} of another row" if view else "an earlier row has its SKU"
            reading.skip(row, row.get("sku"), reason)
    children = {options.get("sku") for row in rows.values() for options in _variations(row)}
    for sku, row in rows.items():
        if sku in children:
            continue
        if reason := _why_unsold(row):
            reading.unpublish(row, label(row.get("name")), reason, sku)
        else:
            reading.add(row, _product(reading, row, rows))


def _is_disabled(row: Row) -> bool:
    return row.get("product_online").lower() in ("0", "2", "disabled")


def _why_unsold(row: Row) -> str:
    if _is_disabled(row):
        return "it is disabled"
    if row.get("visibility").lower() in ("not visible individually", "1"):
        return "it is not visible, and no product has it as a variant"
    return "it only groups other products" if row.get("product_type").lower() in ("grouped", "bundle") else ""


def _pairs(cell: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in _NEXT_PAIR.split(cell))
    return {attribute_name(name): value for name, _, value in pairs if value}


def _variations(row: Row) -> list[dict[str, str]]:
    return [_pairs(each) for each in row.get("configurable_variations").split("|") if each]


def _product(reading: Reading, row: Row, rows: dict[str, Row]) -> Product:
    attributes = {
        name: labels(each.strip('"') for each in plain_text(html.unescape(value)).split("|"))
        for name, value in _pairs(row.get("additional_attributes")).items()
        if name not in _INTERNAL
    }
    variants = []
    if row.get("product_type").lower() != "configurable":
        own = [name for name in ("color", "size") if len(attributes.get(name, ())) == 1]
        variants.append(_variant(reading, row, row, {name: attributes.pop(name)[0] for name in own}))
    for options in _variations(row):
        if child := rows.get(sku := options.pop("sku", "")):
            variants.append(_variant(reading, row, child, {name: label(v) for name, v in options.items()}))
        else:
            reading.skip(row, sku, "this variant has no row of its own")
    paths = (re.split(r"(?<!\\)/", path)[1:] for path in re.split(r",(?! )", row.get("categories")))
    slug = row.get("url_key") or "-".join(re.findall("[a-z0-9]+", label(row.get("name")).lower()))
    texts = (plain_text(row.get(column)) for column in ("short_description", "description"))
    return Product(
        id=row.get("sku"),
        title=label(row.get("name")),
        description="\n".join(dict.fromkeys(filter(None, texts))),
        categories=tuple(labels(name.replace("\\/", "/") for name in path) for path in paths if path),
        attributes=attributes,
        variants=tuple(filter(None, variants)),
        image=reading.image(row.get("base_image", "small_image")),
        url=reading.page(f"{slug}.html"),
    )


def _variant(reading: Reading, parent: Row, row: Row, options: dict[str, str]) -> Variant | None:
    sku = row.get("sku")
    if _is_disabled(row):
        reading.unpublish(row, sku, "it is disabled", parent.get("sku"))
        return None
    if (price := reading.price(row, sku, row.get("price"))) is None:
        return None
    sale = reading.sale_price(row, "special_price", "special_price_from_date", "special_price_to_date")
    return Variant(
        id=reading.variant_id(sku, parent.get("sku"), options),
        sku=sku,
        options=options,
        price=min(price, amount_in(sale) or price),
        regular_price=price,
        in_stock=_in_stock(row) and not is_no(parent.get("is_in_stock")),
        image=reading.image(row.get("base_image", "small_image")),
    )


def _in_stock(row: Row) -> bool:
    if is_no(row.get("manage_stock")) and is_no(row.get("use_config_manage_stock")):
        return True
    backorders = row.get("allow_backorders") and not is_no(row.get("allow_backorders"))
    some_left = not row.get("qty") or amount_in(row.get("qty").replace(",", "."))
    return not is_no(row.get("is_in_stock")) and bool(some_left or backorders)


PLATFORM = Platform("Magento", _wrote, ("price", "special_price"), _read)
