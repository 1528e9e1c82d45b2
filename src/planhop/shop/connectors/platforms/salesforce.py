"""Salesforce B2C Commerce, through SCAPI. Orders and products each have a client of their own."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Container, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from urllib.parse import quote

from planhop.core.text import STOPWORDS
from planhop.http.client import HttpClient
from planhop.http.credentials import ClientCredentials
from planhop.http.vendor import Vendor, read_as
from planhop.shop.commerce import (
    Ability,
    Action,
    Address,
    Change,
    Order,
    OrderLine,
    Product,
    Shipment,
    Status,
    Terms,
    Variant,
)
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import (
    CamelReply,
    attributes_in,
    options_in,
    payments_of,
    per_unit,
    unsent,
)
from planhop.shop.importing.cells import label, labels, plain_text, web_address
from planhop.shop.settings.platforms import SalesforceSettings

_LONGEST_QUERY = 50
_MOST_HITS = 200
_IDS_AT_ONCE = 24
_EXPAND = "images,prices,variations,primary_category"


class _Customer(CamelReply):
    email: str = ""


class _Item(CamelReply):
    product_id: str
    product_name: str = ""
    quantity: Decimal = Decimal(1)
    price_after_order_discount: Decimal = Decimal(0)
    adjusted_tax: Decimal = Decimal(0)

    def units(self, taxation: str) -> list[OrderLine]:
        paid = self.price_after_order_discount + (self.adjusted_tax if taxation == "net" else 0)
        unit = OrderLine(
            product_id=self.product_id,
            variant_id=self.product_id,
            title=self.product_name or self.product_id,
            price=per_unit(paid, self.quantity),
        )
        return [unit] * math.ceil(self.quantity)


class _Address(CamelReply):
    address1: str = ""
    address2: str = ""
    city: str = ""
    state_code: str = ""
    postal_code: str = ""
    country_code: str = ""

    def address(self) -> Address:
        return Address(
            line1=self.address1,
            line2=self.address2,
            city=self.city,
            region=self.state_code,
            postcode=self.postal_code,
            country=self.country_code,
        )


class _Shipment(CamelReply):
    tracking_number: str = ""
    shipping_address: _Address | None = None


class _Transaction(CamelReply):
    transaction_id: str = ""


class _Instrument(CamelReply):
    payment_card: CamelReply | None = None
    masked_gift_certificate_code: str = ""
    payment_transaction: _Transaction = _Transaction()

    @property
    def may_hold_money(self) -> bool:
        """A payment provider can take the money and leave the order's own status at `not_paid`."""
        return bool(
            self.payment_card or self.masked_gift_certificate_code or self.payment_transaction.transaction_id
        )


class SalesforceOrder(CamelReply):
    order_no: str
    status: str = ""
    shipping_status: str = ""
    payment_status: str = ""
    export_status: str = ""
    creation_date: datetime | None = None
    currency: str
    taxation: str = ""
    order_total: Decimal = Decimal(0)
    customer_info: _Customer = _Customer()
    product_items: list[_Item] = []
    shipments: list[_Shipment] = []
    payment_instruments: list[_Instrument] = []

    def order(self) -> Order:
        status, left_to_staff = self._standing()
        return Order(
            number=self.order_no,
            customer_id=self.customer_info.email.lower(),
            status=status,
            lines=tuple(unit for item in self.product_items for unit in item.units(self.taxation)),
            currency=self.currency,
            address=next((s.shipping_address.address() for s in self.shipments if s.shipping_address), None),
            placed=self.creation_date and self.creation_date.date(),
            shipments=tuple(
                Shipment(tracking=s.tracking_number) for s in self.shipments if s.tracking_number
            ),
            payments=payments_of(self.order_total) if self.payment_status == "paid" else (),
            left_to_staff=left_to_staff,
        )

    def _standing(self) -> tuple[Status, tuple[Action, ...]]:
        if self.status in ("cancelled", "failed"):
            return "cancelled", ()
        if self.shipping_status == "shipped":
            return "shipped", ()
        holds_money = any(each.may_hold_money for each in self.payment_instruments)
        return unsent(
            # The warehouse has an exported order, and would not hear of its cancellation.
            has_begun=self.shipping_status == "part_shipped" or self.export_status == "exported",
            can_cancel=self.status == "new" and self.payment_status == "not_paid" and not holds_money,
        )


class SalesforceOrders:
    abilities: frozenset[Ability] = frozenset({"cancel"})

    def __init__(self, vendor: Vendor, site: str) -> None:
        self._vendor, self._site = vendor, {"siteId": site}

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        for spelling in dict.fromkeys([number, number.upper()]):
            if record := await self._vendor.find(SalesforceOrder, _path(spelling), query=self._site):
                yield Sale(record.order(), partial(self._cancel, record))

    async def probe(self) -> str:
        await self._vendor.call("GET", "orders", query={**self._site, "limit": 1})
        return f"Salesforce Commerce Cloud answers for the site {self._site['siteId']}"

    async def _cancel(self, record: SalesforceOrder, change: Change, terms: Terms) -> None:
        path = f"{_path(record.order_no)}/status"
        await self._vendor.call("PUT", path, query=self._site, json={"status": "cancelled"})


def _path(number: str) -> str:
    return f"orders/{quote(number, safe='')}"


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


def connect(
    settings: SalesforceSettings, http: HttpClient, currency: str
) -> tuple[SalesforceOrders, SalesforceProducts]:
    def url(family: str) -> str:
        return f"{settings.url}/{family}/v1/organizations/f_ecom_{settings.tenant}"

    admin = ClientCredentials(
        http,
        settings.token_url,
        settings.client_id_env,
        settings.client_secret_env,
        fields={"scope": f"SALESFORCE_COMMERCE_API:{settings.tenant} sfcc.orders.rw"},
    )
    shopper = ClientCredentials(
        http,
        f"{url('shopper/auth')}/oauth2/token",
        settings.shopper_id_env,
        settings.shopper_secret_env,
        fields={"channel_id": settings.site},
    )
    families = ("search/shopper-search", "product/shopper-products", "product/shopper-availability")
    search, details, stock = (Vendor(http, url(family), shopper) for family in families)
    return (
        SalesforceOrders(Vendor(http, url("checkout/orders"), admin), settings.site),
        SalesforceProducts(search, details, stock, settings.site, currency),
    )
