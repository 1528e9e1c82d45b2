"""WooCommerce's products."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from planhop.http.vendor import read_as
from planhop.shop.cart_links import woocommerce_cart
from planhop.shop.commerce import (
    Product,
    Variant,
)
from planhop.shop.connectors.platforms.replies import (
    Reply,
    attributes_in,
    options_in,
)
from planhop.shop.connectors.platforms.woocommerce import Api
from planhop.shop.importing.cells import amount_in, label, labels, plain_text, rating_in, web_address

_BY_ID = {"orderby": "id", "order": "asc"}
"""So that a product which is added meanwhile does not shift the pages."""


class _Term(Reply):
    id: int
    name: str
    parent: int = 0


class _Image(Reply):
    src: str = ""


class _Attribute(Reply):
    name: str
    option: str = ""
    options: list[str] = []
    visible: bool = False
    variation: bool = False


class _Sold(Reply):
    """A simple product or a variation."""

    id: int
    status: str = "publish"
    sku: str = ""
    price: str = ""
    regular_price: str = ""
    stock_status: str = "instock"
    attributes: list[_Attribute] = []
    image: _Image = _Image()

    def variant(self, page: str = "", choices: int = 0) -> Variant | None:
        """`page` is its product's, which has so many `choices`. Any that it leaves open are made there."""
        if self.status != "publish" or (price := amount_in(self.price)) is None:
            return None
        options = options_in((each.name, each.option) for each in self.attributes)
        return Variant(
            id=str(self.id),
            sku=self.sku,
            options=options,
            price=price,
            regular_price=amount_in(self.regular_price),
            cart_url=woocommerce_cart(page, str(self.id)) if len(options) >= choices else "",
            in_stock=self.stock_status != "outofstock",
            image=web_address(self.image.src),
        )


class WooProduct(_Sold):
    name: str
    type: str
    catalog_visibility: str = "visible"
    permalink: str = ""
    description: str = ""
    short_description: str = ""
    average_rating: str = ""
    categories: list[_Term] = []
    tags: list[_Term] = []
    images: list[_Image] = []


class _Currency(Reply):
    code: str


class WooProducts:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def every(self) -> Sequence[Product]:
        return [*filter(None, (await self._found(status="publish")).values())]

    async def changed(self, since: datetime) -> Mapping[str, Product | None]:
        return await self._found(modified_after=f"{since:%Y-%m-%dT%H:%M:%S}", dates_are_gmt="true")

    async def probe(self) -> None:
        await self._currency()
        read_as(list[WooProduct], await self._api.call("GET", "products", query={"per_page": 1}))

    async def _currency(self) -> str:
        return read_as(_Currency, await self._api.call("GET", "data/currencies/current")).code

    async def _found(self, **query: str) -> dict[str, Product | None]:
        records = [each async for each in self._api.listed(WooProduct, "products", **query, **_BY_ID)]
        if not records:
            return {}
        terms = {each.id: each async for each in self._api.listed(_Term, "products/categories")}
        currency = await self._currency()
        return {str(each.id): await self._product(each, terms, currency) for each in records}

    async def _product(self, record: WooProduct, terms: Mapping[int, _Term], currency: str) -> Product | None:
        if record.status != "publish" or record.catalog_visibility == "hidden":
            return None
        sold: list[_Sold] = [record] if record.type == "simple" else []
        if record.type == "variable":
            sold = [x async for x in self._api.listed(_Sold, f"products/{record.id}/variations", **_BY_ID)]
        page = web_address(record.permalink)
        choices = sum(each.variation for each in record.attributes) if record.type == "variable" else 0
        if not (variants := tuple(filter(None, (each.variant(page, choices) for each in sold)))):
            return None
        shown = {a.name: labels(a.options) for a in record.attributes if a.visible and not a.variation}
        texts = map(plain_text, (record.short_description, record.description))
        paths = (_path(terms.get(each.id, each), terms) for each in record.categories)
        return Product(
            id=str(record.id),
            title=label(record.name),
            description="\n".join(dict.fromkeys(filter(None, texts))),
            categories=tuple(path for path in paths if path != ("Uncategorized",)),
            attributes=attributes_in({"tags": labels(tag.name for tag in record.tags), **shown}),
            variants=variants,
            currency=currency,
            rating=rating_in(record.average_rating),
            image=next((web_address(each.src) for each in record.images), ""),
            url=page,
        )


def _path(term: _Term, terms: Mapping[int, _Term]) -> tuple[str, ...]:
    path = [term]
    while (parent := terms.get(path[0].parent)) and parent not in path:
        path.insert(0, parent)
    return labels(each.name for each in path)
