"""The `[shop.orders]` settings."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.shop.countries import country_code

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
    """The statuses of an order that allow each action. With `[]`, the action is left to a person."""

    cancel: tuple[Unsent, ...] = ("pending",)
    """Cancelling the order."""
    change_address: tuple[Unsent, ...] = ("pending",)
    """Changing where it is sent."""
    change_items: tuple[Unsent, ...] = ("pending",)
    """Swapping an item for another variant, before it is sent."""
    change_payment: tuple[Unsent, ...] = ("pending",)
    """Changing how it is paid."""
    returns: tuple[Sent, ...] = ("delivered",)
    """Returning items."""
    exchange: tuple[Sent, ...] = ("delivered",)
    """Exchanging items, after they were sent."""


class ReturnRule(Record):
    """Special terms for returns. A rule that names no items covers all, and one with no season covers any."""

    products: tuple[str, ...] = ()
    """Ids of products or of variants. One match here, in `categories` or in `tags` is enough."""
    categories: tuple[str, ...] = ()
    """Names of categories, as the catalogue has them today."""
    tags: tuple[str, ...] = ()
    """Tags, as the catalogue has them today."""
    placed: tuple[DayOfTheYear, DayOfTheYear] | None = None
    """The first and last day on which the order was placed, as in `["11-01", "12-24"]`. The season may span
    the new year.
    """

    final_sale: bool | None = None
    """The item can be neither returned nor exchanged."""
    days: NonNegativeInt | None = None
    """Takes the place of `return_days`."""
    until: DayOfTheYear | None = None
    """Returns stay open at least until this day, such as `"01-31"`, next comes after the order."""
    fee: Amount | None = None
    """Takes the place of `return_fee`. Of several fees, the highest counts."""
    fee_percent: Annotated[Decimal, Field(ge=0, le=100)] | None = None
    """A fee, as a share of the item's price."""
    refund_to: RefundWays | None = None
    """Takes the place of `refund_to`, and of `difference_to` in an exchange."""


class MailSettings(Record):
    """How one-time codes reach customers. Without it, all but an order's status needs the site's token."""

    sender: Annotated[str, Field(pattern=r"^([^<>@,\r\n]*<[^<>@\s]+@[^<>@\s]+>|[^<>@\s]+@[^<>@\s]+)$")]
    """Who the e-mail is from, as in `Fennel & Finch <help@shop.example>`."""
    host: str = ""
    """An SMTP server."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """By default, 587 for `starttls`, 465 for `tls` and 25 for `none`."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    """How the connection is encrypted. With `none`, there can be no password."""
    username: str = ""
    """The user name at the SMTP server."""
    password_env: str = "PLANHOP_SMTP_PASSWORD"
    """The environment variable that holds its password."""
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
    """How customers prove who they are, and what they may do with their orders."""

    seed: SettingsPath | None = None
    """A JSON file of customers and orders, for a shop that has no platform."""

    token_secret_env: str = "PLANHOP_SHOP_SECRET"
    """The environment variable with the secret that the site signs customer tokens with."""
    tries: NonNegativeInt = 3
    """Wrong tries at signing in by e-mail address, in one conversation. With 0, only the site's token will
    do.
    """
    tries_per_email: PositiveInt = 10
    """Wrong tries at one address, in all conversations. A token works regardless."""
    lock_hours: PositiveFloat = 24
    """How long a wrong try, or a code that was sent, counts towards its limit."""
    signed_in_hours: PositiveFloat = 24
    """How long a conversation stays signed in."""
    mail: MailSettings | None = None
    """Without it, all but an order's status takes the site's token."""
    code_minutes: PositiveFloat = 10
    """How long a one-time code is good."""
    code_tries: PositiveInt = 3
    """Tries at one code."""
    codes_per_email: PositiveInt = 5
    """The most codes that one address is sent within `lock_hours`."""

    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """The zone in which days are counted, such as `Europe/Berlin`. By default, that of the process."""
    allow: AllowedStatuses = AllowedStatuses()
    return_days: NonNegativeInt = 30
    """Days from delivery in which items may be returned or exchanged. 0 sets no limit."""
    return_fee: Amount = Decimal(0)
    """Taken once off a return's refund. Exchanges have no fee."""
    return_rules: tuple[ReturnRule, ...] = ()
    ships_to: tuple[Annotated[str, AfterValidator(_country)], ...] = ()
    """Countries, by code or name; an address elsewhere is refused. With none, no country is ruled out. An
    order's move to another country is always left to staff.
    """
    staff_above: Amount | None = None
    """A change to items that are worth more goes to staff as a ticket, and they make it themselves."""
    cancel_reasons: tuple[str, ...] = ()
    """If there are any, a customer who cancels must give one of them first."""
    refund_to: RefundWays = ("original", "gift_card")
    """Where the money for a return may go; `any` is any saved method. The money for a cancellation always
    goes back as it came.
    """
    difference_to: RefundWays = ("original", "gift_card")
    """Where the money may go that is left over when items are swapped for cheaper ones."""
    lock_after_item_change: bool = True
    """An order whose items were changed can't be changed again or cancelled."""
    refund_takes: str = "5 to 7 business days"
    """How long customers are told that a refund takes. A gift card is credited at once."""
    how_to_send_back: str = "We will be in touch about how to send it back."
    """Said after a return or an exchange is requested."""

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.time_zone) if self.time_zone else None).date()
