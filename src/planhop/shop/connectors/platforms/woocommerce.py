"""WooCommerce, through its REST API, version 3."""

import math
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from pydantic import JsonValue

from planhop.core.errors import NotAllowedError
from planhop.core.text import words
from planhop.http.client import HttpClient
from planhop.http.credentials import Basic, Signed
from planhop.http.messages import StatusError
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.cart_links import woocommerce_cart
from planhop.shop.commerce import (
    Ability,
    Action,
    Address,
    Change,
    ForStaffError,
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
    Reply,
    attributes_in,
    no_redirecting,
    options_in,
    payments_of,
    per_unit,
    unsent,
)
from planhop.shop.importing.cells import amount_in, label, labels, plain_text, rating_in, web_address
from planhop.shop.settings.platforms import WooCommerceSettings

Item = TypeVar("Item")

_PAGE = 100

_NOT_PLACED = ("trash", "checkout-draft", "auto-draft")
_TRACKING = "_wc_shipment_tracking_items"
"""WooCommerce has no tracking of its own. This is where the Shipment Tracking plug-ins keep theirs."""

_BY_ID = {"orderby": "id", "order": "asc"}
"""So that a product which is added meanwhile does not shift the pages."""


class Api(Vendor):
    def __init__(self, settings: WooCommerceSettings, http: HttpClient) -> None:
        kind = Basic if settings.url.startswith("https:") else Signed  # it takes Basic over HTTPS alone
        super().__init__(http, f"{settings.url}/wp-json/wc/v3", kind(settings.key_env, settings.secret_env))

    def listed(self, shape: type[Item], path: str, **query: str) -> AsyncIterator[Item]:
        async def page(number: int) -> tuple[Sequence[Item], int | None]:
            response = await self.call("GET", path, query={**query, "per_page": _PAGE, "page": number})
            items = read_as(list[shape], response)  # type: ignore[valid-type]
            pages = response.headers.get("x-wp-totalpages", "")  # a cache in front may drop it
            has_more = number < int(pages) if pages.isdecimal() else len(items) == _PAGE
            return items, number + 1 if has_more else None

        return paged(page, 1)


class _Meta(Reply):
    key: str
    value: JsonValue = None
    display_key: str = ""
    display_value: JsonValue = None


class _Tax(Reply):
    id: int
    total: str = ""


class _Line(Reply):
    id: int
    name: str
    parent_name: str = ""
    product_id: int = 0
    variation_id: int = 0
    quantity: Decimal
    total: Decimal
    total_tax: Decimal = Decimal(0)
    taxes: list[_Tax] = []
    meta_data: list[_Meta] = []

    def units(self) -> list[OrderLine]:
        shown = (each for each in self.meta_data if self.variation_id and not each.key.startswith("_"))
        pairs = ((each.display_key or each.key, each.display_value or each.value) for each in shown)
        unit = OrderLine(
            product_id=str(self.product_id),
            variant_id=str(self.variation_id or self.product_id),
            title=label(self.parent_name or self.name),
            options=options_in((name, value) for name, value in pairs if isinstance(value, str)),
            price=per_unit(self.total + self.total_tax, self.quantity),
        )
        return [unit] * math.ceil(self.quantity)

    def refund(self) -> dict[str, Any]:
        taxes = [{"id": each.id, "refund_total": float(each.total)} for each in self.taxes if each.total]
        quantity = math.ceil(self.quantity)
        return {"id": self.id, "quantity": quantity, "refund_total": float(self.total), "refund_tax": taxes}


class _Address(Reply):
    address_1: str = ""
    address_2: str = ""
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""
    email: str = ""

    def address(self) -> Address | None:
        if not self.address_1:
            return None
        return Address(
            line1=self.address_1,
            line2=self.address_2,
            city=self.city,
            region=self.state,
            postcode=self.postcode,
            country=self.country,
        )


class _Refund(Reply):
    total: Decimal
    """Negative."""


class WooOrder(Reply):
    id: int
    number: str
    status: str
    currency: str
    total: Decimal
    date_created: datetime | None = None
    date_paid: datetime | None = None
    date_completed: datetime | None = None
    payment_method: str = ""
    billing: _Address
    shipping: _Address
    line_items: list[_Line]
    refunds: list[_Refund] = []
    meta_data: list[_Meta] = []

    @property
    def is_paid(self) -> bool:
        """Cash on delivery is `processing` too. In any other way, an order gets there by being paid."""
        accepted = self.status == "processing" and self.payment_method != "cod"
        return self.total > 0 and (accepted or bool(self.date_paid))

    def order(self, refunding_gateways: Collection[str]) -> Order:
        shipments = self._shipments()
        status, left_to_staff = self._standing(bool(shipments), refunding_gateways)
        amounts = [self.total, *(each.total for each in reversed(self.refunds))] if self.is_paid else []
        return Order(
            number=self.number.lstrip("#"),
            customer_id=self.billing.email.lower(),
            status=status,
            lines=tuple(unit for line in self.line_items for unit in line.units()),
            currency=self.currency,
            address=self.shipping.address() or self.billing.address(),
            placed=self.date_created and self.date_created.date(),
            shipments=shipments,
            payments=payments_of(*amounts),
            reason="its payment failed" if self.status == "failed" else "",
            left_to_staff=(*left_to_staff, *no_redirecting(status, is_posted=bool(self.shipping.address_1))),
        )

    def _standing(self, is_tracked: bool, gateways: Collection[str]) -> tuple[Status, tuple[Action, ...]]:
        has_left = is_tracked or bool(self.date_completed) or self.status == "completed"
        if self.status in ("cancelled", "failed"):
            return "cancelled", ()
        if self.status == "refunded":
            return "returned" if has_left else "cancelled", ()
        if has_left:
            return "shipped", ()
        can_refund = self.payment_method in gateways and not self.refunds
        return unsent(
            has_begun=self.status not in ("pending", "processing", "on-hold"),
            can_cancel=self.status != "on-hold" and (can_refund or not self.is_paid),  # money may be coming
        )

    def _shipments(self) -> tuple[Shipment, ...]:
        lists = (each.value for each in self.meta_data if each.key == _TRACKING)
        return tuple(
            Shipment(
                carrier=str(item.get("custom_tracking_provider") or item.get("tracking_provider") or ""),
                tracking=str(item.get("tracking_number") or ""),
                url=web_address(str(item.get("custom_tracking_link") or "")),
            )
            for items in lists
            if isinstance(items, list)
            for item in items
            if isinstance(item, dict)
        )


class _State(Reply):
    code: str
    name: str


class _Country(Reply):
    states: list[_State] = []


class _Rate(Reply):
    country: str = ""
    state: str = ""
    postcodes: list[str] = []
    cities: list[str] = []

    def may_tell_apart(self, old: _Address, new: _Address) -> bool:
        """Its postcodes may be patterns and ranges, so any other postcode counts."""
        if self.country not in ("", old.country) or self.state not in ("", old.state, new.state):
            return False
        return bool(
            (self.state and old.state != new.state)
            or (self.postcodes and old.postcode != new.postcode)
            or (self.cities and old.city.upper() != new.city.upper())
        )


class WooOrders:
    abilities: frozenset[Ability] = frozenset({"list_orders", "cancel", "change_address"})

    def __init__(self, api: Api, settings: WooCommerceSettings) -> None:
        self._api, self._settings = api, settings

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        async for record in self._records(email, number):
            if record.status not in _NOT_PLACED:
                order = record.order(self._settings.refunding_gateways)
                yield Sale(order, partial(self._write, record), partial(self._addressed, record))

    async def probe(self) -> str:
        read_as(list[WooOrder], await self._api.call("GET", "orders", query={"per_page": 1}))
        return f"WooCommerce answers at {self._settings.url}"

    async def _records(self, email: str, number: str) -> AsyncIterator[WooOrder]:
        """An order's number is its id, unless a plug-in gives it another."""
        if number.isascii() and number.isdecimal():
            try:
                yield read_as(WooOrder, await self._api.call("GET", f"orders/{number}"))
            except StatusError as error:
                if error.status not in (400, 403, 404):  # the id may be that of a product or a page
                    raise
        async for record in self._api.listed(WooOrder, "orders", search=email):
            yield record

    async def _write(self, record: WooOrder, change: Change, terms: Terms) -> None:
        if change.address:
            shipping = await self._addressed(record, change.address)
            await self._api.call("PUT", f"orders/{record.id}", json={"shipping": shipping})
        else:
            await self._cancel(record, change)

    async def _addressed(self, record: WooOrder, to: Address) -> dict[str, str]:
        """WooCommerce checks no address, and works the order's tax out again without charging for it."""
        state = await self._state(to.region, old := record.shipping)
        new = _Address(
            address_1=to.line1, address_2=to.line2, city=to.city, state=state, postcode=to.postcode
        )
        async for rate in self._api.listed(_Rate, "taxes"):
            if rate.may_tell_apart(old, new):
                raise ForStaffError("the tax at the new address may differ from what the order was charged")
        return new.model_dump(exclude_unset=True)  # the recipient and the country stay as they are

    async def _state(self, region: str, old: _Address) -> str:
        """Its code, where WooCommerce has a list of them for the country."""
        if region == old.state or not old.country.isalpha():
            return region
        states = read_as(
            _Country, await self._api.call("GET", f"data/countries/{old.country.lower()}")
        ).states
        named = (each.code for each in states if words(region) in (words(each.code), words(each.name)))
        if not (code := next(named, "")) and states and old.state:
            raise NotAllowedError(
                "I can't tell the state or province. Please give the address again, with it."
            )
        return code if states else region

    async def _cancel(self, record: WooOrder, change: Change) -> None:
        """A refund in full closes the order and restocks it, so either way there is one write."""
        if not record.is_paid:
            await self._api.call("PUT", f"orders/{record.id}", json={"status": "cancelled"})
            return
        refund = {
            "amount": str(record.total),
            "reason": f"Cancelled by the customer. {change.reason}".strip(),
            "line_items": [line.refund() for line in record.line_items],
            "api_refund": True,
            "api_restock": True,
        }
        await self._api.call("POST", f"orders/{record.id}/refunds", json=refund)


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
