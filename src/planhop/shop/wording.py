"""Lists and amounts of money, as every agent says them."""

from collections.abc import Iterable
from decimal import Decimal

SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def priced(amount: Decimal, currency: str, *, short: bool = False) -> str:
    """`short` leaves the cents off a whole amount, as a price tag does."""
    figure = f"{amount:,.2f}".removesuffix(".00" if short else "")
    return f"{SIGNS[currency]}{figure}" if currency in SIGNS else f"{figure} {currency}".strip()
