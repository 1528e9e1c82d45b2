"""What an allowed change makes of an order and of its customer."""

from typing import Any

from planhop.shop.commerce import STORE_CREDIT, Change, Customer, Order, OrderLine, Terms


def order_after(order: Order, change: Change, terms: Terms) -> Order:
    changes: dict[str, Any] = {"payments": (*order.payments, *terms.payments)}
    match change.action:
        case "cancel":
            changes |= {"status": "cancelled", "reason": change.reason}
        case "return" | "exchange":
            changes |= {"status": f"{change.action}_requested", "reason": change.reason}
            changes["lines"] = _lines_after(order, change, terms)
        case "change_items":
            changes |= {"items_changed": True, "lines": _lines_after(order, change, terms)}
        case "change_address":
            changes["address"] = change.address
    return order.model_copy(update=changes)


def _lines_after(order: Order, change: Change, terms: Terms) -> tuple[OrderLine, ...]:
    lines, replacements = list(order.lines), dict(zip(terms.lines, terms.replacements, strict=False))
    for place in terms.lines:
        new = replacements.get(place)
        changes: dict[str, Any] = {"sent_back": True, "exchanged_for": new}
        if new and change.action == "change_items":
            changes = {"variant_id": new.id, "options": new.options, "price": new.price}
        lines[place] = lines[place].model_copy(update=changes)
    return tuple(lines)


def customer_after(customer: Customer, change: Change, terms: Terms) -> Customer:
    if change.action == "change_home_address":
        return customer.model_copy(update={"address": change.address})
    methods, own = [], {method.id: method for method in customer.payment_methods}
    if any(payment.method_id == STORE_CREDIT.id for payment in terms.payments):
        own.setdefault(STORE_CREDIT.id, STORE_CREDIT)
    for method in own.values():
        spent = sum(p.amount for p in terms.payments if p.method_id == method.id and not p.awaits_goods)
        balance = method.balance - spent if method.kind == "gift_card" else method.balance
        methods.append(method.model_copy(update={"balance": balance}))
    return customer.model_copy(update={"payment_methods": tuple(methods)})
