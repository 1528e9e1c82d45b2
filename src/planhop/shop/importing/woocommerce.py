"""WooCommerce: a variation's row names its parent, by SKU or as "id:123"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product as combinations

from planhop.shop.cart_links import woocommerce_cart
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

_UNSOLD = {"grouped": "it only groups other products", "external": "it is sold on another site"}
_NEXT_IMAGE = re.compile(r",\s+|,(?=https?:|/)")


def _wrote(columns: Collection[str]) -> bool:
    return all(name in columns for name in ("type", "name", "regular price"))


def _read(reading: Reading) -> None:
    variations: defaultdict[str, list[Row]] = defaultdict(list)
    for row in reading.sheet.rows:
        if "variation" in _kinds(row):
            variations[row.get("parent")].append(row)
    for row in reading.sheet.rows:
        if "variation" in _kinds(row):
            continue
        own = [
            each for key in (row.get("sku"), f"id:{row.get('id')}") if key for each in variations.pop(key, [])
        ]
        if reason := _why_unsold(row):
            reading.unpublish(row, row.get("name"), reason, row.get("sku", "id", "name"))
        else:
            reading.add(row, _product(reading, row, own))
    for parent, rows in variations.items():
        for row in rows:
            reading.skip(row, row.get("name"), f"its parent, {parent!r}, is not in the file")


def _kinds(row: Row) -> tuple[str, ...]:
    return _listed(row.get("type").lower())


def _why_unsold(row: Row) -> str:
    if is_no(row.get("published")) or row.get("visibility in catalog").lower() == "hidden":
        return "it is not published"
    return next((_UNSOLD[kind] for kind in _kinds(row) if kind in _UNSOLD), "")


def _listed(cell: str) -> tuple[str, ...]:
    return labels(value.replace("\\,", ",") for value in re.split(r"(?<!\\),", cell))


def _attributes(row: Row) -> dict[str, tuple[str, ...]]:
    return {
        attribute_name(name): _listed(row.get(f"{column.removesuffix('name')}value(s)"))
        for column, name in sorted(row.cells.items())
        if re.fullmatch(r"attribute \d+ name", column)
    }


def _product(reading: Reading, row: Row, variations: list[Row]) -> Product:
    key = row.get("sku", "id", "name")
    attributes = _attributes(row)
    sold = variations if variations or "variable" in _kinds(row) else [row]
    variants = tuple(variant for each in sold for variant in _variants(reading, key, row, each))
    chosen = {name for variant in variants for name in variant.options}
    texts = (
        plain_text(row.get(column).replace("\\n", "\n")) for column in ("short description", "description")
    )
    return Product(
        id=key,
        title=label(row.get("name")),
        description="\n".join(dict.fromkeys(filter(None, texts))),
        categories=tuple(labels(path.split(">")) for path in _listed(row.get("categories"))),
        attributes={
            "brand": _listed(row.get("brands")),
            "tags": _listed(row.get("tags")),
            **{name: values for name, values in attributes.items() if name not in chosen},
        },
        variants=variants,
        rating=rating_in(row.get("meta: _wc_average_rating")),
        image=_first_image(reading, row),
        url=reading.page(f"?p={row.get('id')}") if row.get("id") else "",
    )


def _variants(reading: Reading, key: str, parent: Row, row: Row) -> Iterator[Variant]:
    """A variation that leaves an attribute open stands for each of the parent's values."""
    if is_no(row.get("published")):
        reading.unpublish(row, row.get("name"), "it is not published", key)
        return
    sale = reading.sale_price(row, "sale price", "date sale price starts", "date sale price ends")
    if (price := reading.price(row, row.get("name"), sale or row.get("regular price"))) is None:
        return
    offered = _attributes(parent)
    if row is parent:
        choices = {name: offered[name] for name in ("color", "size") if len(offered.get(name, ())) == 1}
    else:
        choices = {
            name: found for name, own in _attributes(row).items() if (found := own or offered.get(name))
        }
    every = [dict(zip(choices, values, strict=True)) for values in combinations(*choices.values())]
    is_open = row is not parent and not all(_attributes(row).values())
    for options in every:
        yield Variant(
            id=reading.variant_id(row.get("sku", "id") if len(every) == 1 else "", key, options),
            sku=row.get("sku"),
            options=options,
            price=price,
            regular_price=amount_in(row.get("regular price")),
            cart_url="" if is_open else woocommerce_cart(reading.page("/"), row.get("id")),
            in_stock=not is_no(row.get("in stock?")),
            image=_first_image(reading, row),
        )


def _first_image(reading: Reading, row: Row) -> str:
    return reading.image(_NEXT_IMAGE.split(row.get("images"))[0])


PLATFORM = Platform("WooCommerce", _wrote, ("regular price", "sale price"), _read)
