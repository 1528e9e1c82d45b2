"""The terms on which one item may go back, by the shop's rules for its product and its season."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import TypeVar

from planhop.shop.commerce import ForStaffError, Order, OrderLine, Product
from planhop.shop.settings.orders import OrderSettings, RefundWay, ReturnRule

T = TypeVar("T")


@dataclass(frozen=True)
class ReturnTerms:
    final_sale: bool
    last_day: date | None
    """`None` where there is no limit, or the days have not begun."""
    fee: Decimal
    """For the whole return. Of several items' fees, the highest counts."""
    fee_percent: Decimal
    refund_to: tuple[RefundWay, ...] | None
    """`None` leaves it to the shop's usual ways."""


def return_terms(
    settings: OrderSettings, order: Order, line: OrderLine, product: Product | None
) -> ReturnTerms:
    """Each term is the first fitting rule's that sets it. Raises `ForStaffError` if a fit can't be told."""
    rules = [
        rule for rule in settings.return_rules if _in_season(rule, order) and _covers(rule, line, product)
    ]
    if order.placed is None and any(rule.placed for rule in rules):
        raise ForStaffError("the order has no date, and the terms of a return depend on it")
    window = next((rule for rule in rules if rule.days is not None or rule.until), ReturnRule())
    return ReturnTerms(
        final_sale=_first([rule.final_sale for rule in rules], False),
        last_day=_last_day(settings, window, order),
        fee=_first([rule.fee for rule in rules], settings.return_fee),
        fee_percent=_first([rule.fee_percent for rule in rules], Decimal(0)),
        refund_to=next((rule.refund_to for rule in rules if rule.refund_to), None),
    )


def depends_on_items(settings: OrderSettings, order: Order) -> bool:
    """Whether a rule may have a say in which of the order's items can go back, or until when."""
    return any(
        (rule.final_sale or rule.days is not None or rule.until) and _in_season(rule, order)
        for rule in settings.return_rules
    )


def usual_last_day(settings: OrderSettings, order: Order) -> date | None:
    return _last_day(settings, ReturnRule(), order)


def _first(values: list[T | None], usual: T) -> T:
    return next((value for value in values if value is not None), usual)


def _in_season(rule: ReturnRule, order: Order) -> bool:
    """An order with no date may be."""
    if not (rule.placed and order.placed):
        return True
    (first, last), day = rule.placed, f"{order.placed:%m-%d}"
    return first <= day <= last if first <= last else not last < day < first


def _covers(rule: ReturnRule, line: OrderLine, product: Product | None) -> bool:
    if not (rule.products or rule.categories or rule.tags):
        return True
    if {line.product_id, line.variant_id} & set(rule.products):
        return True
    if product is None and (rule.categories or rule.tags):
        raise ForStaffError(f"the {line.title} is not in the catalogue, so its terms can't be told")
    filed = [name for path in product.categories for name in path] if product else []
    tags = product.attributes.get("tags", ()) if product else ()
    return any(
        {name.casefold() for name in wanted} & {name.casefold() for name in own}
        for wanted, own in ((rule.categories, filed), (rule.tags, tags))
    )


def _last_day(settings: OrderSettings, rule: ReturnRule, order: Order) -> date | None:
    days = settings.return_days if rule.days is None else rule.days
    since = order.delivered or (order.placed if order.status == "delivered" else None)
    if not (days and since):
        return None
    last, placed = since + timedelta(days), order.placed or since
    if not rule.until:
        return last
    month, day = map(int, rule.until.split("-"))
    year = placed.year + (rule.until < f"{placed:%m-%d}")
    return max(last, date(year, month, 1) + timedelta(day - 1))
