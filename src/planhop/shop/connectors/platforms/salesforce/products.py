"""Salesforce's products, searched live as a guest shopper sees them."""

import asyncio
import re
from collections.abc import Container, Mapping, Sequence
from decimal import Decimal

from planhop.core.text import STOPWORDS
from planhop.http.vendor import Vendor, read_as
from planhop.shop.catalogue.importing.cells import label, labels, plain_text, web_address
from planhop.shop.commerce import Ability
from planhop.shop.connectors.platforms.replies import CamelReply, attributes_in, options_in
from planhop.shop.products import Product, Variant

_LONGEST_QUERY = 50
_MOST_HITS = 200
_IDS_AT_ONCE = 24
_EXPAND = "images,prices,variations,primary_category"


class _Hit(CamelReply):
    product_id: str


class _Hits(CamelReply):
    hits: list[_Hit] = []


class _Value(CamelReply):
    name: str = ""
    value: str


class _Choice(CamelReply):
    id: str
    name: str = ""
    values: list[_Value] = []

    def label_of(self, code: str) -> str:
        return next((each.name for each in self.values if each.value == code), "") or code


class _Orderable(CamelReply):
    orderable: bool = False


class _Availability(CamelReply):
    id: str
    inventories: list[_Orderable] = []


class _Availabilities(CamelReply):
    data: list[_Availability] = []


class _Variant(CamelReply):
    product_id: str
    price: Decimal | None = None
    variation_values: dict[str, str] = {}


class _Image(CamelReply):
    link: str


class _Images(CamelReply):
    images: list[_Image] = []


class _Category(CamelReply):
    name: str = ""
    parent_category_tree: list["_Category"] = []


class SalesforceProduct(CamelReply):
    id: str
    name: str = ""
    brand: str = ""
    short_description: str = ""
    long_description: str = ""
    currency: str = ""
    price: Decimal | None = None
    variants: list[_Variant] = []
    variation_attributes: list[_Choice] = []
    image_groups: list[_Images] = []
    primary_category: _Category = _Category()
    slug_url: str = ""

    def product(self, currency: str, orderable: Container[str]) -> Product:
        variants = [
            Variant(
                id=each.product_id,
                sku=each.product_id,
                options=self._options(each.variation_values),
                price=each.price,
                in_stock=each.product_id in orderable,
            )
            for each in self.variants
            if each.price is not None
        ]
        if not self.variants and self.price is not None:
            variants = [Variant(id=self.id, sku=self.id, price=self.price, in_stock=self.id in orderable)]
        path = labels(
            each.name for each in (*self.primary_category.parent_category_tree, self.primary_category)
        )
        texts = map(plain_text, (self.short_description, self.long_description))
        return Product(
            id=self.id,
            title=label(self.name or self.id),
            description="\n".join(dict.fromkeys(filter(None, texts))),
            categories=(path,) if path else (),
            attributes=attributes_in({"brand": labels([self.brand])}),
            variants=tuple(variants),
            currency=self.currency or currency,
            image=next((web_address(each.link) for group in self.image_groups for each in group.images), ""),
            url=web_address(self.slug_url),
        )

    def _options(self, codes: Mapping[str, str]) -> dict[str, str]:
        choices = (each for each in self.variation_attributes if each.id in codes)
        return options_in((each.name or each.id, each.label_of(codes[each.id])) for each in choices)


class _Products(CamelReply):
    data: list[SalesforceProduct] = []


class SalesforceProducts:
    abilities: frozenset[Ability] = frozenset({"search_products"})

    def __init__(self, search: Vendor, details: Vendor, stock: Vendor, site: str, currency: str) -> None:
        self._search, self._details, self._stock = search, details, stock
        self._site, self._currency = {"siteId": site}, currency

    async def one(self, product_id: str) -> Product | None:
        return next(iter(await self._read([product_id])), None)

    async def every(self) -> Sequence[Product]:
        return ()

    async def search(self, query: str, limit: int) -> Sequence[Product]:
        if not (keywords := _keywords(query)):
            return ()
        return await self._read(await self._hits(keywords, min(limit, _MOST_HITS)))

    async def version(self) -> str:
        return ""

    async def probe(self) -> None:
        await self._hits("probe", 1)
        await self._orderable("probe")  # an unknown id is just left out, so this tries the scope

    async def close(self) -> None:
        """Nothing is held."""

    async def _hits(self, keywords: str, limit: int) -> list[str]:
        response = await self._search.call(
            "GET", "product-search", query={**self._site, "q": keywords, "limit": limit}
        )
        return [*dict.fromkeys(hit.product_id for hit in read_as(_Hits, response).hits)]

    async def _read(self, ids: Sequence[str]) -> list[Product]:
        found: dict[str, Product] = {}
        for start in range(0, len(ids), _IDS_AT_ONCE):
            batch = ",".join(ids[start : start + _IDS_AT_ONCE])
            details, orderable = await asyncio.gather(
                self._details.call("GET", "products", query={**self._site, "ids": batch, "expand": _EXPAND}),
                self._orderable(batch),
            )
            found |= {
                each.id: each.product(self._currency, orderable) for each in read_as(_Products, details).data
            }
        return [found[each] for each in ids if each in found and found[each].variants]

    async def _orderable(self, ids: str) -> set[str]:
        """Of these products and their variants."""
        query = {**self._site, "productIds": ids, "expand": "variations"}
        found = read_as(_Availabilities, await self._stock.call("GET", "availability", query=query))
        return {each.id for each in found.data if any(held.orderable for held in each.inventories)}


def _keywords(request: str) -> str:
    """Whole words, with none of the signs that its search takes as operators."""
    kept = ""
    for word in re.findall(r"[^\W_]+", request[:2000].lower()):
        if word not in STOPWORDS and len(longer := f"{kept} {word}".lstrip()) <= _LONGEST_QUERY:
            kept = longer
    return kept
