"""Shopify: the rows of one handle are a product. Columns go by their older and their newer names."""

import re
from collections import defaultdict
from collections.abc import Collection

from planhop.shop.cart_links import shopify_cart
from planhop.shop.catalogue.sheet import Row
from planhop.shop.commerce import Product, Variant
from planhop.shop.importing.cells import (
    amount_in,
    attribute_name,
    is_no,
    label,
    labels,
    plain_text,
    rating_in,
)
from planhop.shop.importing.reading import Platform, Reading

_HANDLE = ("handle", "url handle")
_PRICE = ("variant price", "price")
_BEFORE = ("variant compare at price", "compare-at price")
_SKU = ("variant sku", "sku")
_IMAGE = ("image src", "product image url")
_METAFIELD = re.compile(r"(?:(.*?) \()?product\.metafields\.([\w-]+)\.([\w-]+)\)?")


def _wrote(columns: Collection[str]) -> bool:
    return all(any(name in columns for name in names) for names in (_HANDLE, _PRICE, ("title",)))


def _read(reading: Reading) -> None:
    by_handle: defaultdict[str, list[Row]] = defaultdict(list)
    for row in reading.sheet.rows:
        if handle := row.get(*_HANDLE):
            by_handle[handle].append(row)
        else:
            reading.skip(row, row.get("title"), "it has no handle")
    for handle, rows in by_handle.items():
        head = next((row for row in rows if row.get("title")), rows[0])
        unpublished = is_no(head.get("published", "published on online store"))
        if unpublished or head.get("status").lower() in ("draft", "archived", "unlisted"):
            reading.unpublish(head, head.get("title"), "it is not published", handle)
        else:
            reading.add(head, _product(reading, handle, head, rows))


def _product(reading: Reading, handle: str, head: Row, rows: list[Row]) -> Product:
    sold = [row for row in rows if row.get(*_PRICE, *_SKU, "option1 value")]  # the others add an image
    path = labels([*head.get("product category").split(">"), head.get("type")])
    path = tuple(name for name in path if name != "Uncategorized")
    attributes, rating = _metafields(head)
    return Product(
        id=handle,
        title=label(head.get("title")),
        description=plain_text(head.get("body (html)", "description")),
        categories=(path,) if path else (),
        attributes={
            "brand": labels([head.get("vendor")]),
            "tags": labels(head.get("tags").split(",")),
            "gender": labels([head.get("google shopping / gender")]),
            **attributes,
        },
        variants=tuple(filter(None, (_variant(reading, handle, head, row) for row in sold))),
        rating=rating,
        image=next(filter(None, (reading.image(row.get(*_IMAGE)) for row in rows)), ""),
        url=reading.page(f"products/{handle}"),
    )


def _metafields(head: Row) -> tuple[dict[str, tuple[str, ...]], float | None]:
    attributes, rating = {}, None
    for column, cell in head.cells.items():
        if match := _METAFIELD.fullmatch(column):
            title, namespace, key = match.groups()
            if key == "rating":
                rating = rating_in(cell)
            elif namespace != "reviews" and not cell.startswith(("{", "gid://")):
                attributes[attribute_name(title or key)] = labels(re.split("[;\n]", plain_text(cell)))
    return attributes, rating


def _variant(reading: Reading, handle: str, head: Row, row: Row) -> Variant | None:
    if (price := reading.price(row, head.get("title"), row.get(*_PRICE))) is None:
        return None
    options = {
        attribute_name(head.get(f"option{n} name") or f"option {n}"): label(value)
        for n in (1, 2, 3)
        if (value := row.get(f"option{n} value")) and value.lower() != "default title"
    }
    sku = row.get(*_SKU).removeprefix("'")
    return Variant(
        id=reading.variant_id(sku, handle, options),
        sku=sku,
        options=options,
        price=price,
        regular_price=amount_in(row.get(*_BEFORE)),
        cart_url=shopify_cart(reading.page("/"), row.get("variant id")),
        in_stock=_in_stock(row, reading.sheet.columns),
        image=reading.image(row.get("variant image", "variant image url")),
    )


def _in_stock(row: Row, columns: Collection[str]) -> bool:
    """Shopify sells whatever it does not count, and whatever it is told to go on selling."""
    trackers = [name for name in ("variant inventory tracker", "inventory tracker") if name in columns]
    policy = row.get("variant inventory policy", "continue selling when out of stock").lower()
    quantity = row.get("variant inventory qty", "inventory quantity")
    if (trackers and not row.get(*trackers)) or policy in ("continue", "true") or not quantity:
        return True
    return bool(amount_in(quantity.replace(",", ".")))


PLATFORM = Platform("Shopify", _wrote, (*_PRICE, *_BEFORE), _read)
