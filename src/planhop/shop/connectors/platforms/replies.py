"""Reading what vendors send, and what their orders have in common."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_DOWN, Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from planhop.shop.commerce import Action, Payment, Status
from planhop.shop.importing.cells import attribute_name, label

AS_PAID = "original"
"""The id of every payment's method. Money goes back as it came, and the platform knows how that was."""


class Reply(BaseModel):
    """The part of a vendor's record that we read. A null counts as a field that is left out."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data


class CamelReply(Reply):
    model_config = ConfigDict(alias_generator=to_camel)


def options_in(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {attribute_name(name): label(value) for name, value in pairs if value}


def attributes_in(values: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {attribute_name(name): each for name, each in values.items() if each}


def per_unit(total: Decimal, quantity: Decimal | int) -> Decimal:
    """Rounded down, since a refund may be quoted from it."""
    return (total / max(quantity, 1)).quantize(Decimal("0.01"), ROUND_DOWN)


def payments_of(*amounts: Decimal) -> tuple[Payment, ...]:
    return tuple(Payment(amount=amount, method_id=AS_PAID) for amount in amounts if amount)


def no_redirecting(status: Status, *, is_posted: bool) -> tuple[Action, ...]:
    """A new address would not reach a parcel that is being packed, and one that is collected has none."""
    return ("change_address",) if status == "processing" or (status == "pending" and not is_posted) else ()


def is_code(region: str) -> bool:
    return len(region) <= 3 and region.isascii()


def unsent(*, has_begun: bool, can_cancel: bool) -> tuple[Status, tuple[Action, ...]]:
    """The status of an order that has not left in full, and what is left to staff."""
    return "processing" if has_begun else "pending", () if can_cancel and not has_begun else ("cancel",)
