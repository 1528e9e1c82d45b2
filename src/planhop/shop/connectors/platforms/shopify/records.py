"""A Shopify order: what is asked for, and what it means. Money is in the currency that the customer paid."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from planhop.shop.commerce import Action, Address, Order, OrderLine, Payment, Shipment, Status
from planhop.shop.connectors.platforms.replies import AS_PAID, CamelReply, no_redirecting, per_unit, unsent
from planhop.shop.connectors.platforms.shopify import Choice, Node, Page
from planhop.shop.importing.cells import web_address
from planhop.shop.orders.money import total

ORDERS = """
query Orders($query: String!, $after: String) {
  orders(first: 20, query: $query, after: $after, sortKey: CREATED_AT, reverse: true) {
    pageInfo { hasNextPage endCursor }
    nodes {
      id name email createdAt cancelledAt displayFulfillmentStatus returnStatus
      presentmentCurrencyCode taxesIncluded
      shippingAddress { address1 address2 city provinceCode zip country }
      transactions { kind status manualPaymentGateway processedAt amountSet { presentmentMoney { amount } } }
      fulfillments {
        status displayStatus deliveredAt estimatedDeliveryAt trackingInfo { company number url }
      }
      lineItems(first: 100) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id title quantity currentQuantity product { id } variant { id selectedOptions { name value } }
          discountedUnitPriceAfterAllDiscountsSet { presentmentMoney { amount } }
          taxLines { priceSet { presentmentMoney { amount } } }
        }
      }
    }
  }
}"""
RETURNS = """
query Returns($id: ID!) {
  order(id: $id) {
    returns(first: 20) {
      nodes {
        status
        returnLineItems(first: 100) {
          nodes {
            quantity refundedQuantity
            ... on ReturnLineItem { fulfillmentLineItem { lineItem { id } } }
          }
        }
      }
    }
  }
}"""

_NOT_STARTED = ("UNFULFILLED", "OPEN", "SCHEDULED", "ON_HOLD", "RESTOCKED")
_UNTRACKED = ("", "FULFILLED", "MARKED_AS_FULFILLED")
"""No carrier reports on these, so Shopify will never know of their delivery."""
_UNDER_WAY = ("REQUESTED", "OPEN")


class _Amount(CamelReply):
    amount: Decimal


class _Money(CamelReply):
    presentment_money: _Amount


class _Tax(CamelReply):
    price_set: _Money


class _Line(Node):
    title: str
    quantity: int
    current_quantity: int
    product: Node = Node()
    variant: Choice = Choice()
    discounted_unit_price_after_all_discounts_set: _Money
    tax_lines: list[_Tax]

    @property
    def variant_id(self) -> str:
        return self.variant.id or self.id  # the variant may have been deleted


class _Transaction(CamelReply):
    kind: str
    status: str
    manual_payment_gateway: bool
    processed_at: datetime | None = None
    amount_set: _Money

    def payment(self) -> Payment | None:
        amount, on = self.amount_set.presentment_money.amount, self.processed_at and self.processed_at.date()
        if self.kind in ("SALE", "CAPTURE") and self.status == "SUCCESS":
            return Payment(amount=amount, method_id=AS_PAID, on=on)
        if self.kind == "REFUND" and self.status in ("SUCCESS", "PENDING"):  # pending: sent to the bank
            return Payment(amount=-amount, method_id=AS_PAID, on=on)
        return None

    @property
    def needs_staff(self) -> bool:
        """Shopify only notes a refund of cash or a transfer, and can't refund what is still arriving."""
        if self.manual_payment_gateway:
            return self.status == "SUCCESS"
        return self.status not in ("SUCCESS", "FAILURE", "ERROR")


class _Tracking(CamelReply):
    company: str = ""
    number: str = ""
    url: str = ""


class _Fulfillment(CamelReply):
    status: str
    display_status: str = ""
    delivered_at: datetime | None = None
    estimated_delivery_at: datetime | None = None
    tracking_info: list[_Tracking]

    @property
    def has_arrived(self) -> bool:
        return bool(self.delivered_at) or self.display_status in ("DELIVERED", "PICKED_UP")

    def shipments(self) -> list[Shipment]:
        return [
            Shipment(
                carrier=each.company,
                tracking=each.number,
                url=web_address(each.url),
                expected=self.estimated_delivery_at and self.estimated_delivery_at.date(),
                delayed=self.display_status == "DELAYED",
            )
            for each in self.tracking_info or [_Tracking()]
        ]


class _Address(CamelReply):
    address1: str = ""
    address2: str = ""
    city: str = ""
    province_code: str = ""
    zip: str = ""
    country: str = ""


class Fulfilled(Node):
    """A line of a fulfilment."""

    line_item: Node = Node()


class _ReturnLine(CamelReply):
    quantity: int
    refunded_quantity: int
    fulfillment_line_item: Fulfilled = Fulfilled()


class Return(CamelReply):
    status: str
    return_line_items: Page[_ReturnLine]


class ShopifyOrder(Node):
    name: str
    email: str = ""
    created_at: datetime
    cancelled_at: datetime | None = None
    display_fulfillment_status: str
    return_status: str
    presentment_currency_code: str
    taxes_included: bool
    shipping_address: _Address | None = None
    transactions: list[_Transaction]
    fulfillments: list[_Fulfillment]
    line_items: Page[_Line]

    def order(self, returns: Sequence[Return]) -> Order:
        returns = [each for each in returns if each.status in (*_UNDER_WAY, "CLOSED")]
        lines = tuple(unit for _, unit in self.units(returns))
        payments = [*filter(None, (each.payment() for each in self.transactions))]
        if (due := min(self._still_to_refund(returns), total(each.amount for each in payments))) > 0:
            payments.append(Payment(amount=-due, method_id=AS_PAID, awaits_goods=True))
        status, left_to_staff = self._standing(returns, lines)
        arrivals = [each.delivered_at.date() for each in self._sent if each.delivered_at]
        to = self.shipping_address
        return Order(
            number=self.name.lstrip("#"),
            customer_id=self.email.lower(),
            status=status,
            lines=lines,
            currency=self.presentment_currency_code,
            address=to
            and Address(
                line1=to.address1,
                line2=to.address2,
                city=to.city,
                region=to.province_code,
                postcode=to.zip,
                country=to.country,
            ),
            placed=self.created_at.date(),
            delivered=max(arrivals, default=None) if self._has_arrived else None,
            shipments=tuple(shipment for each in self._sent for shipment in each.shipments()),
            payments=tuple(payments),
            left_to_staff=(*left_to_staff, *no_redirecting(status, is_posted=bool(to))),
        )

    def units(self, returns: Sequence[Return]) -> list[tuple[str, OrderLine]]:
        """Each with the id of its line. Those that staff took out of the order are left out."""
        lines, units = self.line_items.nodes, []
        none_left = not any(line.current_quantity for line in lines)
        for line in lines:
            back = sum(each.quantity for each in _returned(line, returns))
            count = line.quantity if none_left else min(line.quantity, line.current_quantity + back)
            for n in range(count):
                unit = OrderLine(
                    product_id=line.product.id,
                    variant_id=line.variant_id,
                    title=line.title,
                    options=line.variant.options,
                    price=self._price(line),
                    sent_back=n < back,
                )
                units.append((line.id, unit))
        return units

    @property
    def _sent(self) -> list[_Fulfillment]:
        return [each for each in self.fulfillments if each.status == "SUCCESS"]

    @property
    def _has_arrived(self) -> bool:
        whole = self.display_fulfillment_status == "FULFILLED" and bool(self._sent)
        return whole and all(each.has_arrived for each in self._sent)

    def _price(self, line: _Line) -> Decimal:
        taxes = () if self.taxes_included else line.tax_lines
        tax = per_unit(total(each.price_set.presentment_money.amount for each in taxes), line.quantity)
        return line.discounted_unit_price_after_all_discounts_set.presentment_money.amount + tax

    def _still_to_refund(self, returns: Sequence[Return]) -> Decimal:
        under_way = [each for each in returns if each.status in _UNDER_WAY]
        return total(
            self._price(line) * (each.quantity - each.refunded_quantity)
            for line in self.line_items.nodes
            for each in _returned(line, under_way)
        )

    def _standing(
        self, returns: Sequence[Return], lines: Sequence[OrderLine]
    ) -> tuple[Status, tuple[Action, ...]]:
        if self.cancelled_at:
            return "cancelled", ()
        if any(each.status in _UNDER_WAY for each in returns):
            return "return_requested", ()
        if returns and all(line.sent_back for line in lines):
            return "returned", ()
        if self.display_fulfillment_status == "FULFILLMENT_NOT_REQUIRED":
            return "completed", ("cancel", "return")
        is_cut_short = self.line_items.page_info.has_next_page
        if self.display_fulfillment_status != "FULFILLED":
            status, left = unsent(
                has_begun=bool(self._sent) or self.display_fulfillment_status not in _NOT_STARTED,
                can_cancel=not is_cut_short and not any(each.needs_staff for each in self.transactions),
            )
            return status, (*left, "return") if self._sent else left
        has_history = self.return_status != "NO_RETURN" or any(t.kind == "REFUND" for t in self.transactions)
        untracked = any(not each.has_arrived and each.display_status in _UNTRACKED for each in self._sent)
        status = "delivered" if self._has_arrived else "shipped"
        return status, ("return",) if is_cut_short or has_history or untracked else ()


def _returned(line: _Line, returns: Sequence[Return]) -> list[_ReturnLine]:
    lines = (each for sent_back in returns for each in sent_back.return_line_items.nodes)
    return [each for each in lines if each.fulfillment_line_item.line_item.id == line.id]
