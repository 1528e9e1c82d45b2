"""A proposed change as a form, so that staff can edit it without knowing any id."""

from collections.abc import AsyncIterator
from contextlib import suppress

from pydantic import ValidationError

from planhop.core.forms import Field, Option
from planhop.core.tool import Arguments
from planhop.shop.commerce import Change, Commerce, Customer, Order
from planhop.shop.orders.wording import described, options_of
from planhop.shop.wording import priced

_ADDRESS = {
    "line1": "Street",
    "line2": "Flat or building",
    "city": "Town or city",
    "region": "State or region",
    "postcode": "Postcode",
    "country": "Country",
}


async def fields_of(arguments: Arguments, commerce: Commerce, customer: Customer) -> list[Field]:
    """For the arguments of `make_changes`."""
    fields, changes = [], arguments.get("changes")
    for place, given in enumerate(changes if isinstance(changes, list) else ()):
        with suppress(ValidationError):
            change = Change.model_validate(given)
            order = await commerce.order(customer.id, change.order) if change.order else None
            group = f"Order {change.order}" if change.order else "Their account"
            fields += [
                each.model_copy(update={"path": ("changes", place, *each.path), "group": group})
                async for each in _fields(change, order, commerce, customer)
            ]
    return fields


async def _fields(
    change: Change, order: Order | None, commerce: Commerce, customer: Customer
) -> AsyncIterator[Field]:
    if order and change.action == "return":
        units = tuple(Option(value=line.variant_id, label=described(line)) for line in order.lines)
        yield Field(path=("items",), label="Items to return", kind="several", options=units)
    lines = {line.variant_id: line for line in order.lines} if order else {}
    for place, item in enumerate(change.items if change.new_items else ()):
        if (line := lines.get(item)) and (product := await commerce.product(line.product_id)):
            options = tuple(
                Option(value=each.id, label=f"{options_of(each)}, {priced(each.price, product.currency)}")
                for each in product.variants
                if each.in_stock
            )
            yield Field(
                path=("new_items", place), label=f"Swap {described(line)} for", kind="one", options=options
            )
    if change.payment_method:
        methods = tuple(Option(value=each.id, label=each.label) for each in customer.payment_methods)
        yield Field(path=("payment_method",), label="Payment method", kind="one", options=methods)
    for name, label in _ADDRESS.items() if change.address else ():
        yield Field(path=("address", name), label=label)
    if change.reason or change.action in ("cancel", "return"):
        yield Field(path=("reason",), label="Reason")
