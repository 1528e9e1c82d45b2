"""The `[shop.orders]` settings."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.shop.orders.countries import country_code

Unsent = Literal["pending", "processing"]
Sent = Literal["shipped", "delivered"]
RefundWay = Literal["original", "gift_card", "store_credit", "any"]
RefundWays = Annotated[tuple[RefundWay, ...], Field(min_length=1)]
Amount = Annotated[Decimal, Field(ge=0, decimal_places=2)]


def _day_of_the_year(text: str) -> str:
    try:
        return f"{date.fromisoformat(f'2000-{text}'):%m-%d}"
    except ValueError:
        raise ValueError(
            f'{text!r} is no day of the year; write the month and the day, as in "12-24"'
        ) from None


def _country(name: str) -> str:
    if code := country_code(name):
        return code
    raise ValueError(f'{name!r} is no country; give its code, as in "US"')


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is no time zone; give its name, as in "Europe/Berlin"') from None


DayOfTheYear = Annotated[str, AfterValidator(_day_of_the_year)]


class AllowedStatuses(Record):
    """The statuses in which each action is allowed. With none, it is left to a person."""

    cancel: tuple[Unsent, ...] = ("pending",)
    change_address: tuple[Unsent, ...] = ("pending",)
    change_items: tuple[Unsent, ...] = ("pending",)
    change_payment: tuple[Unsent, ...] = ("pending",)
    returns: tuple[Sent, ...] = ("delivered",)
    exchange: tuple[Sent, ...] = ("delivered",)


class ReturnRule(Record):
    """Terms for the items that it names, or else for all, in orders of its season, or else of any."""

    products: tuple[str, ...] = ()
    """Ids of products or of variants."""
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    placed: tuple[DayOfTheYear, DayOfTheYear] | None = None
    """The first and the last day of the season."""

    final_sale: bool | None = None
    days: NonNegativeInt | None = None
    until: DayOfTheYear | None = None
    """The window stays open at least until this day next comes after the order."""
    fee: Amount | None = None
    fee_percent: Annotated[Decimal, Field(ge=0, le=100)] | None = None
    refund_to: RefundWays | None = None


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

    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """In which days are counted. By default, that of the process."""
    allow: AllowedStatuses = AllowedStatuses()
    return_days: NonNegativeInt = 30
    """From delivery, for returns and exchanges. 0 sets no limit."""
    return_fee: Amount = Decimal(0)
    """Taken once off a return's refund."""
    return_rules: tuple[ReturnRule, ...] = ()
    ships_to: tuple[Annotated[str, AfterValidator(_country)], ...] = ()
    """With none, no country is ruled out. An order's move to another country is always left to staff."""
    staff_above: Amount | None = None
    """A change to items that are worth more than this is left to staff."""
    cancel_reasons: tuple[str, ...] = ()
    """If there are any, the customer must give one of them first."""
    refund_to: RefundWays = ("original", "gift_card")
    """Where the money for a return may go. That for a cancellation always goes back as it came."""
    difference_to: RefundWays = ("original", "gift_card")
    """The same, for what is left over when items are swapped for cheaper ones."""
    lock_after_item_change: bool = True
    """An order whose items were changed can't be changed again or cancelled."""
    refund_takes: str = "5 to 7 business days"
    """Except to a gift card, which is credited at once."""
    how_to_send_back: str = "We will be in touch about how to send it back."
    """Said after a return or an exchange is requested."""

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.time_zone) if self.time_zone else None).date()
