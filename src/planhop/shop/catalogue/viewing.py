"""Which product a web page is about. What a page says is only ever looked up, and never passed on."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, unquote, urlsplit
from weakref import WeakKeyDictionary

from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.commerce import Product

_Key = tuple[str, ...]
_DEEPEST = 12
"""Of the parts of an address."""

_indexes: WeakKeyDictionary[Inventory, dict[_Key, set[str]]] = WeakKeyDictionary()


async def product_on(
    catalogue: Catalogue, *, named: str, urls: Sequence[str], codes: Sequence[str], title: str
) -> str:
    """The id of the one product that fits, or nothing. If the site has `named` one, no other sign counts."""
    if not catalogue.is_listed:  # a platform that is only searched can be asked for one id
        given = next(filter(None, [named, *codes]), "")
        return listing.product.id if given and (listing := await catalogue.listing(given)) else ""
    inventory = await catalogue.unless_down()
    if inventory not in _indexes:
        _indexes[inventory] = await asyncio.to_thread(_index, inventory)
    keys = [] if named else [key for url in urls for key in _keys_for(url)]
    keys += [(kind, code) for code in ([named] if named else codes) for kind in ("id", "code")]
    fitting = [_indexes[inventory].get(key, set()) for key in keys]
    fitting += [{each.product.id for each in inventory.titled(title)}] if title and not named else []
    return next((min(ids) for ids in fitting if len(ids) == 1), "")


def _index(inventory: Inventory) -> dict[_Key, set[str]]:
    index: defaultdict[_Key, set[str]] = defaultdict(set)
    for listing in inventory.listings:
        for key in _keys_of(listing.product):
            index[key].add(listing.product.id)
    return dict(index)


def _keys_of(product: Product) -> Iterator[_Key]:
    yield "id", product.id
    for code in filter(None, (product.id, *(c for each in product.variants for c in (each.id, each.sku)))):
        yield "code", code.rpartition("/")[2] if code.startswith("gid://") else code  # as a theme has it
    path, query = _parts(product.url)
    if query:
        yield from (("query", *pair, *path) for pair in query)
    else:
        yield "path", *(path or ("products", product.id.casefold()))  # a Shopify export's id is its handle


def _keys_for(url: str) -> Iterator[_Key]:
    """A site may put a language or a category before a product's own path."""
    path, query = _parts(url)
    yield from (("query", *pair, *path) for pair in query)
    yield from (("path", *path[start:]) for start in range(len(path)))


def _parts(url: str) -> tuple[_Key, list[tuple[str, str]]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return (), []
    path = tuple(filter(None, unquote(parts.path).casefold().split("/")))
    return path[-_DEEPEST:], parse_qsl(parts.query)
