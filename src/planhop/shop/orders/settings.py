"""The `[shop.orders]` settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record

Unsent = Literal["pending", "processing"]
Sent = Literal["shipped", "delivered"]


class AllowedStatuses(Record):
    """The statuses in which each action is allowed. With none, it is left to a person."""

    cancel: tuple[Unsent, ...] = ("pending",)
    change_address: tuple[Unsent, ...] = ("pending",)
    change_items: tuple[Unsent, ...] = ("pending",)
    change_payment: tuple[Unsent, ...] = ("pending",)
    returns: tuple[Sent, ...] = ("delivered",)
    exchange: tuple[Sent, ...] = ("delivered",)


class MailSettings(Record):
    """How one-time codes reach customers."""

    sender: Annotated[str, Field(pattern=r"^([^<>@,\r\n]*<[^<>@\s]+@[^<>@\s]+>|[^<>@\s]+@[^<>@\s]+)$")]
    """Like "Fennel & Finch <help@shop.example>"."""
    host: str = ""
    """An SMTP server."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """By default, the usual one for `security`."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str = ""
    password_env: str = "PLANHOP_SMTP_PASSWORD"
    folder: SettingsPath | None = None
    """In place of `host`, for trying things out: each address's latest e-mail is a file there."""

    @model_validator(mode="after")
    def _has_one_safe_way(self) -> Self:
        if bool(self.host) == bool(self.folder):
            raise ValueError("mail goes to one place; give either host or folder")
        if self.username and self.security == "none":
            raise ValueError('a password is not sent in the clear; set security to "starttls" or "tls"')
        return self


class OrderSettings(Record):
    seed: SettingsPath | None = None
    """A JSON file of customers and orders for the embedded shop."""

    token_secret_env: str = "PLANHOP_SHOP_SECRET"
    """The environment variable with the secret that the site signs customer tokens with."""
    tries: NonNegativeInt = 3
    """At the check by e-mail address, in one conversation. With 0, only the site's token will do."""
    tries_per_email: PositiveInt = 10
    lock_hours: PositiveFloat = 24
    """How long a failed try counts, and a code that was sent."""
    signed_in_hours: PositiveFloat = 24
    mail: MailSettings | None = None
    """Without it, all but an order's status takes the site's token."""
    code_minutes: PositiveFloat = 10
    code_tries: PositiveInt = 3
    codes_per_email: PositiveInt = 5

    allow: AllowedStatuses = AllowedStatuses()
    return_days: NonNegativeInt = 30
    """From delivery, for returns and exchanges. 0 sets no limit."""
    cancel_reasons: tuple[str, ...] = ()
    """If there are any, the customer must give one of them first."""
    refund_to: Annotated[tuple[Literal["original", "gift_card", "any"], ...], Field(min_length=1)] = (
        "original",
        "gift_card",
    )
    """Where the money for a return may go. That for a cancellation always goes back as it came."""
    difference_to: Annotated[tuple[Literal["original", "gift_card", "any"], ...], Field(min_length=1)] = (
        "original",
        "gift_card",
    )
    """The same, for what is left over when items are swapped for cheaper ones."""
    lock_after_item_change: bool = True
    """An order whose items were changed can't be changed again or cancelled."""
    refund_takes: str = "5 to 7 business days"
    """Except to a gift card, which is credited at once."""
    how_to_send_back: str = "We will be in touch about how to send it back."
    """Said after a return or an exchange is requested."""
