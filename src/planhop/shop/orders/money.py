"""Where an order's money lies, and how it goes back."""

from collections.abc import Iterable
from decimal import Decimal

from planhop.shop.commerce import STORE_CREDIT, Customer, Order, Payment, PaymentMethod


def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, Decimal(0))


def paid(order: Order) -> Decimal:
    """Less all refunds, made or promised."""
    return total(payment.amount for payment in order.payments)


def holdings(order: Order) -> dict[str, Decimal]:
    """What the shop still holds from each payment method, the most first."""
    held: dict[str, Decimal] = {}
    for payment in order.payments:
        held[payment.method_id] = held.get(payment.method_id, Decimal(0)) + payment.amount
    return {
        method: amount for method, amount in sorted(held.items(), key=lambda pair: -pair[1]) if amount > 0
    }


def back_as_it_came(order: Order, amount: Decimal) -> list[tuple[str, Decimal]]:
    """No method gets more than it gave, or a gift card could be turned into cash."""
    shares = []
    for method, held in holdings(order).items():
        if (share := min(held, amount)) > 0:
            shares.append((method, share))
            amount -= share
    return shares


def method_of(customer: Customer, method_id: str) -> PaymentMethod | None:
    return next((method for method in customer.payment_methods if method.id == method_id), None)


def with_store_credit(customer: Customer) -> Customer:
    if method_of(customer, STORE_CREDIT.id):
        return customer
    return customer.model_copy(update={"payment_methods": (*customer.payment_methods, STORE_CREDIT)})


def named(customer: Customer, payment: Payment) -> str:
    method = method_of(with_store_credit(customer), payment.method_id)
    return method.label if method else "original payment method"
