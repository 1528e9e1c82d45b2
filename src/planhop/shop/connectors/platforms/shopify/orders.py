"""Finding, cancelling, redirecting and returning Shopify orders."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from functools import partial

from planhop.core.errors import OutcomeUnknownError, ToolError
from planhop.http.vendor import paged
from planhop.shop.commerce import Ability, Address, Change, ForStaffError, Terms
from planhop.shop.connectors.platforms.platform import Sale
from planhop.shop.connectors.platforms.replies import CamelReply, is_code
from planhop.shop.connectors.platforms.shopify import Api, Page, phrase
from planhop.shop.connectors.platforms.shopify.records import ORDERS, RETURNS, Fulfilled, Return, ShopifyOrder
from planhop.shop.orders.money import total
from planhop.shop.wording import priced

_CANCEL = """
mutation Cancel($id: ID!, $note: String) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: true, staffNote: $note,
    refundMethod: { originalPaymentMethodsRefund: true }
  ) { orderCancelUserErrors { code message } }
}"""
_RETURNABLE = """
query Returnable($id: ID!) {
  returnableFulfillments(orderId: $id, first: 50) {
    nodes {
      returnableFulfillmentLineItems(first: 100) {
        nodes { quantity fulfillmentLineItem { id lineItem { id } } }
      }
    }
  }
}"""
_REQUEST_RETURN = """
mutation RequestReturn($input: ReturnRequestInput!) {
  returnRequest(input: $input) { userErrors { code message } }
}"""
_RECIPIENT = """
query Recipient($id: ID!) {
  order(id: $id) { shippingAddress { firstName lastName company phone countryCodeV2 } }
}"""
_REDIRECT = """
mutation Redirect($input: OrderInput!) {
  orderUpdate(input: $input) { userErrors { message } }
}"""
_PROBE = "query Probe { shop { name } currentAppInstallation { accessScopes { handle } } }"
_PROTECTED = "query Protected { orders(first: 1) { nodes { email shippingAddress { address1 zip } } } }"
_LONGEST_NOTE = 255


class _Orders(CamelReply):
    orders: Page[ShopifyOrder]


class _OrderReturns(CamelReply):
    returns: Page[Return]


class _Returns(CamelReply):
    order: _OrderReturns


class _ReturnableLine(CamelReply):
    quantity: int
    fulfillment_line_item: Fulfilled


class _ReturnableFulfillment(CamelReply):
    returnable_fulfillment_line_items: Page[_ReturnableLine]


class _Returnable(CamelReply):
    returnable_fulfillments: Page[_ReturnableFulfillment]


class _Addressed(CamelReply):
    shipping_address: dict[str, str | None]


class _Recipient(CamelReply):
    order: _Addressed


class _Refusal(CamelReply):
    code: str = ""
    message: str


class _Payload(CamelReply):
    user_errors: list[_Refusal] = []
    order_cancel_user_errors: list[_Refusal] = []


class _Named(CamelReply):
    name: str = ""
    handle: str = ""


class _Installation(CamelReply):
    access_scopes: list[_Named]


class _Probe(CamelReply):
    shop: _Named
    current_app_installation: _Installation


class ShopifyOrders:
    def __init__(self, api: Api, *, returns: bool) -> None:
        self._api = api
        self.abilities: frozenset[Ability] = frozenset({"list_orders", "cancel", "change_address"})
        if returns:
            self.abilities |= {"return"}

    async def search(self, email: str, number: str) -> AsyncIterator[Sale]:
        """By the address alone: an order's name has a prefix that its customer may leave out."""

        async def page(after: str) -> tuple[Sequence[ShopifyOrder], str | None]:
            found = await self._api.ask(_Orders, ORDERS, query=f"email:{phrase(email)}", after=after or None)
            return found.orders.nodes, found.orders.next

        async for record in paged(page, ""):
            returns: Sequence[Return] = ()
            if record.return_status != "NO_RETURN":
                returns = (await self._api.ask(_Returns, RETURNS, id=record.id)).order.returns.nodes
            yield Sale(record.order(returns), partial(self._write, record), partial(self._addressed, record))

    async def probe(self) -> str:
        found = await self._api.ask(_Probe, _PROBE)
        granted = {scope.handle for scope in found.current_app_installation.access_scopes}
        granted |= {scope.replace("write_", "read_") for scope in granted}
        returns = "write_returns" if "return" in self.abilities else "read_returns"
        if lacking := [each for each in ("write_orders", returns, "read_products") if each not in granted]:
            raise ToolError(f"the Shopify app lacks scopes; grant it {', '.join(lacking)}")
        try:
            await self._api.ask(CamelReply, _PROTECTED)
        except ToolError as error:
            raise ToolError(
                f"can't read an order's e-mail and address ({error}); "
                "check that the app has access to that protected customer data"
            ) from None
        hidden = "" if "read_all_orders" in granted else ", and hides orders that are over 60 days old"
        return f"Shopify answers as {found.shop.name}{hidden}"

    async def _write(self, record: ShopifyOrder, change: Change, terms: Terms) -> None:
        if change.action == "cancel":
            await self._mutate(_CANCEL, id=record.id, note=change.reason[:_LONGEST_NOTE])
            return
        if change.address:
            address = await self._addressed(record, change.address)
            await self._mutate(_REDIRECT, input={"id": record.id, "shippingAddress": address})
            return
        quoted = priced(-total(each.amount for each in terms.payments), record.presentment_currency_code)
        note = f"Refund quoted for this return: {quoted}. {change.reason}".strip()[:_LONGEST_NOTE]
        units = record.units(())  # an order that has had a return is left to staff
        items = [
            {"fulfillmentLineItemId": item, "quantity": quantity, "customerNote": note}
            for item, quantity in await self._as_fulfilled(record, [units[n][0] for n in terms.lines])
        ]
        await self._mutate(_REQUEST_RETURN, input={"orderId": record.id, "returnLineItems": items})

    async def _addressed(self, record: ShopifyOrder, to: Address) -> dict[str, str | None]:
        """Shopify overwrites the whole address, so whom it is for is sent again."""
        try:
            kept = (await self._api.ask(_Recipient, _RECIPIENT, id=record.id)).order.shipping_address
        except ToolError as error:
            raise ForStaffError(f"the recipient's name and phone can't be read ({error})") from None
        address = {**kept, "address1": to.line1, "address2": to.line2, "city": to.city, "zip": to.postcode}
        address["countryCode"] = address.pop("countryCodeV2", None)
        if to.region:
            address |= {"provinceCode": to.region.upper()} if is_code(to.region) else {"province": to.region}
        return address

    async def _as_fulfilled(self, record: ShopifyOrder, lines: Sequence[str]) -> list[tuple[str, int]]:
        """A return names the lines of fulfilments, and one line of an order may have left in several."""
        wanted, taken = Counter(lines), []
        found = await self._api.ask(_Returnable, _RETURNABLE, id=record.id)
        for fulfillment in found.returnable_fulfillments.nodes:
            for each in fulfillment.returnable_fulfillment_line_items.nodes:
                item = each.fulfillment_line_item
                if quantity := min(each.quantity, wanted[item.line_item.id]):
                    taken.append((item.id, quantity))
                    wanted[item.line_item.id] -= quantity
        if wanted.total():
            raise ToolError("Shopify does not take all of those items back")
        return taken

    async def _mutate(self, document: str, **variables: object) -> None:
        for payload in (await self._api.ask(dict[str, _Payload], document, **variables)).values():
            for refusal in (*payload.user_errors, *payload.order_cancel_user_errors):
                kind = OutcomeUnknownError if refusal.code == "INTERNAL_ERROR" else ToolError
                raise kind(f"Shopify says: {refusal.message}")
