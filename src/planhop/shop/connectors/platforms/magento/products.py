"""Magento's products. Their labels, categories and stock each come from a list of its own."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import NamedTuple

from pydantic import JsonValue

from planhop.core.errors import ToolError
from planhop.http.vendor import read_as
from planhop.shop.commerce import Product, Variant
from planhop.shop.connectors.platforms.magento import Api, Attribute, Store, Where
from planhop.shop.connectors.platforms.replies import Reply, attributes_in, options_in
from planhop.shop.importing.cells import amount_in, image_address, label, labels, plain_text, web_address

_IDS_AT_ONCE, _PARENTS_AT_ONCE = 100, 20
_VARIANTS = """query ($skus: [String], $size: Int) {
  products(filter: {sku: {in: $skus}}, pageSize: $size) { items { ... on ConfigurableProduct {
    variants { product {
      sku price_range { minimum_price { regular_price { value } final_price { value } } }
    } }
  } } }
}"""

_ENABLED = _NOT_VISIBLE = 1
_SOLD_AS_THEY_ARE = ("simple", "virtual", "downloadable")
_CONFIGURABLE = "configurable"
_SKUS_AT_ONCE = 40  # they go in the URL


class Offer(NamedTuple):
    """Both may be in the display currency and include tax, so only their ratio counts."""

    regular: Decimal
    final: Decimal

    def applied_to(self, price: Decimal) -> Decimal:
        if self.regular in (0, self.final):
            return price
        if self.regular == price:
            return self.final
        return (price * self.final / self.regular).quantize(Decimal("0.01"), ROUND_HALF_UP)


class _PriceInfo(Reply):
    regular_price: Decimal
    final_price: Decimal


class _Rendered(Reply):
    id: int
    price_info: _PriceInfo


class _RenderedList(Reply):
    items: list[_Rendered]


class _Money(Reply):
    value: Decimal


class _Prices(Reply):
    regular_price: _Money
    final_price: _Money


class _Range(Reply):
    minimum_price: _Prices


class _Child(Reply):
    sku: str
    price_range: _Range


class _Variant(Reply):
    product: _Child


class _Parent(Reply):
    variants: list[_Variant] = []


class _Parents(Reply):
    items: list[_Parent]


class _Data(Reply):
    products: _Parents


class _Answer(Reply):
    data: _Data


async def listed_offers(api: Api, ids: Sequence[int]) -> dict[int, Offer]:
    """By id. REST gives them only for products that have a page of their own."""
    store, offers = (await api.stores())[0], {}
    where = "searchCriteria[filterGroups][0][filters][0]"
    for start in range(0, len(ids), _IDS_AT_ONCE):
        query = {
            "storeId": store.id,
            "currencyCode": store.base_currency_code,
            f"{where}[field]": "entity_id",
            f"{where}[value]": ",".join(map(str, ids[start : start + _IDS_AT_ONCE])),
            f"{where}[conditionType]": "in",
            "searchCriteria[pageSize]": _IDS_AT_ONCE,
            "searchCriteria[currentPage]": 1,
        }
        for each in read_as(_RenderedList, await api.call("GET", "products-render-info", query=query)).items:
            offers[each.id] = Offer(each.price_info.regular_price, each.price_info.final_price)
    return offers


async def variant_offers(api: Api, parents: Sequence[str]) -> dict[str, Offer]:
    """By SKU, for the variants of these products. Only GraphQL has them."""
    offers = {}
    for start in range(0, len(parents), _PARENTS_AT_ONCE):
        variables = {"skus": parents[start : start + _PARENTS_AT_ONCE], "size": _PARENTS_AT_ONCE}
        try:
            found = read_as(_Answer, await api.ask_storefront(_VARIANTS, variables)).data.products
        except ToolError as error:
            raise ToolError(f"the prices of variants need Magento's /graphql: {error}") from error
        for child in (variant.product for parent in found.items for variant in parent.variants):
            prices = child.price_range.minimum_price
            offers[child.sku] = Offer(prices.regular_price.value, prices.final_price.value)
    return offers


class _Value(Reply):
    attribute_code: str
    value: JsonValue = None


class _Choice(Reply):
    attribute_id: str


class _Link(Reply):
    category_id: int


class _Extensions(Reply):
    website_ids: list[int] | None = None
    category_links: list[_Link] = []
    configurable_product_options: list[_Choice] = []
    configurable_product_links: list[int] = []


class _Product(Reply):
    id: int
    sku: str
    name: str = ""
    price: Decimal | None = None
    status: int = 0
    visibility: int = _NOT_VISIBLE
    type_id: str = ""
    extension_attributes: _Extensions = _Extensions()
    custom_attributes: list[_Value] = []

    @cached_property
    def _values(self) -> dict[str, str]:
        return {
            a.attribute_code: str(a.value) for a in self.custom_attributes if isinstance(a.value, str | int)
        }

    def value(self, code: str) -> str:
        return self._values.get(code, "")

    def price_today(self, offer: Offer | None) -> Decimal | None:
        """The storefront makes no offer for what it does not list, such as what is sold out."""
        if offer and self.price:
            return offer.applied_to(self.price)
        today, special = date.today().isoformat(), amount_in(self.value("special_price"))
        is_on = self.value("special_from_date")[:10] <= today <= (self.value("special_to_date")[:10] or today)
        return min(self.price, special) if self.price and special and is_on else self.price


class _Category(Reply):
    id: int
    name: str = ""
    is_active: bool = True
    children_data: list["_Category"] = []

    def paths(self, above: tuple[str, ...] = ()) -> Iterator[tuple[int, tuple[str, ...]]]:
        for child in (each for each in self.children_data if each.is_active):
            yield child.id, (path := (*above, label(child.name)))
            yield from child.paths(path)


class _Website(Reply):
    id: int
    code: str


class _Stock(Reply):
    stock_id: int


class _Salable(Reply):
    sku: str
    salable: bool


@dataclass(frozen=True)
class _Catalogue:
    store: Store
    records: Mapping[int, _Product]
    attributes: Mapping[str, Attribute]
    paths: Mapping[int, tuple[str, ...]]
    in_stock: frozenset[str]
    offers: Mapping[str, Offer]
    """By SKU."""

    def products(self) -> list[Product]:
        shown = (each for each in self.records.values() if each.visibility != _NOT_VISIBLE)
        return [product for product in map(self._product, filter(self._is_sold, shown)) if product.variants]

    def _is_sold(self, record: _Product) -> bool:
        websites = record.extension_attributes.website_ids
        return record.status == _ENABLED and (websites is None or self.store.website_id in websites)

    def _product(self, record: _Product) -> Product:
        more = record.extension_attributes
        sold = [self.records[n] for n in more.configurable_product_links if n in self.records]
        if record.type_id in _SOLD_AS_THEY_ARE:
            sold = [record]
        ids = [each.attribute_id for each in more.configurable_product_options]
        choices = [self.attributes[each] for each in ids if each in self.attributes]
        public = (
            a for a in self.attributes.values() if a.is_visible_on_front or (a.is_filterable and a.options)
        )
        texts = (plain_text(record.value(code)) for code in ("short_description", "description"))
        page = record.value("url_key") and f"{record.value('url_key')}.html"
        return Product(
            id=str(record.id),
            title=label(record.name),
            description="\n".join(dict.fromkeys(filter(None, texts))),
            categories=tuple(filter(None, (self.paths.get(c.category_id) for c in more.category_links))),
            attributes=attributes_in({each.attribute_code: _shown(record, each) for each in public}),
            variants=tuple(filter(None, (self._variant(each, choices) for each in sold))),
            currency=self.store.base_currency_code,
            image=self._image(record),
            url=web_address(page, self.store.secure_base_link_url),
        )

    def _variant(self, record: _Product, choices: Sequence[Attribute]) -> Variant | None:
        if not self._is_sold(record) or (price := record.price_today(self.offers.get(record.sku))) is None:
            return None
        return Variant(
            id=record.sku,
            sku=record.sku,
            options=options_in(
                (a.attribute_code, a.label_of(record.value(a.attribute_code))) for a in choices
            ),
            price=price,
            regular_price=record.price,
            in_stock=record.sku in self.in_stock,
            image=self._image(record),
        )

    def _image(self, record: _Product) -> str:
        return image_address(record.value("image"), f"{self.store.secure_base_media_url}catalog/product")


def _shown(record: _Product, attribute: Attribute) -> tuple[str, ...]:
    value = record.value(attribute.attribute_code)
    return labels(map(attribute.label_of, value.split(",")) if attribute.options else [plain_text(value)])


class MagentoProducts:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def every(self) -> Sequence[Product]:
        api = self._api
        records = {each.id: each async for each in api.search(_Product, "products", newest_by="entity_id")}
        catalogue = _Catalogue(
            (await api.stores())[0],
            records,
            await api.attributes(afresh=True),
            dict((await self._categories()).paths()),
            await self._salable(
                [r.sku for r in records.values() if r.status == _ENABLED and r.type_id in _SOLD_AS_THEY_ARE]
            ),
            await self._offers([r for r in records.values() if r.status == _ENABLED]),
        )
        return await asyncio.to_thread(catalogue.products)

    async def changed(self, since: datetime) -> Mapping[str, Product | None] | None:
        """A variant's record does not name its product, so after any change all are read."""
        later = Where("updated_at", f"{since:%Y-%m-%d %H:%M:%S}", "gt")
        return None if await anext(self._api.search(_Product, "products", later, size=1), None) else {}

    async def probe(self) -> None:
        first = await anext(self._api.search(_Product, "products", size=1), None)
        await self._salable([first.sku] if first else [])
        await anext(self._api.search(Reply, "products/attributes", size=1), None)
        await self._categories()
        parent = Where("type_id", _CONFIGURABLE)
        with_variants = await anext(self._api.search(_Product, "products", parent, size=1), None)
        await self._offers([*filter(None, (first, with_variants))])

    async def _offers(self, records: Sequence[_Product]) -> dict[str, Offer]:
        listed = [each for each in records if each.visibility != _NOT_VISIBLE]
        skus = {each.id: each.sku for each in listed if each.type_id in _SOLD_AS_THEY_ARE}
        own = await listed_offers(self._api, [*skus])
        offers = await variant_offers(self._api, [r.sku for r in listed if r.type_id == _CONFIGURABLE])
        return offers | {sku: own[number] for number, sku in skus.items() if number in own}

    async def _salable(self, skus: Sequence[str]) -> frozenset[str]:
        """Magento's own verdict, which counts reservations, backorders and only this website's sources."""
        stock, salable = await self._stock_id(), set[str]()
        for start in range(0, len(skus), _SKUS_AT_ONCE):
            # Indices of one length sort alike as text and as numbers, so the signature's order is plain.
            batch = {f"skus[{n}]": sku for n, sku in enumerate(skus[start : start + _SKUS_AT_ONCE], 100)}
            reply = await self._api.call(
                "GET", "inventory/are-products-salable", query={**batch, "stockId": stock}
            )
            salable |= {each.sku for each in read_as(list[_Salable], reply) if each.salable}
        return frozenset(salable)

    async def _stock_id(self) -> int:
        store = (await self._api.stores())[0]
        websites = read_as(list[_Website], await self._api.call("GET", "store/websites"))
        code = next((each.code for each in websites if each.id == store.website_id), None)
        if code is None:
            raise ToolError(f"Magento lists no website for the store view {store.code!r}; check store_code")
        return read_as(
            _Stock, await self._api.call("GET", f"inventory/stock-resolver/website/{code}")
        ).stock_id

    async def _categories(self) -> _Category:
        return read_as(_Category, await self._api.call("GET", "categories"))
