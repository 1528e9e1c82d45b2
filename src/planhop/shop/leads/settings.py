"""The `[shop.leads]` settings."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from planhop.core.record import Record


class HubSpotSettings(Record):
    """Leads go to HubSpot."""

    subscription_id: PositiveInt
    """The subscription type that a yes signs the shopper up for. Given a wrong one, `planhop doctor` lists
    the right ones.
    """
    token_env: str = "HUBSPOT_TOKEN"
    """The environment variable that holds a private app's token."""
    url: str = "https://api.hubapi.com"
    """The API's address."""


class KlaviyoSettings(Record):
    """Leads go to Klaviyo."""

    list_id: str = Field(pattern=r"^\w+$")
    """The list that a yes signs the shopper up for."""
    api_key_env: str = "KLAVIYO_API_KEY"
    """The environment variable that holds a private key."""
    url: str = "https://a.klaviyo.com"
    """The API's address."""


class LeadSettings(Record):
    """Turns on the collecting of contacts. With neither vendor's table, they are kept in the store."""

    small_print: str = "You can unsubscribe at any time."
    """Said after the question about marketing, and recorded with it."""
    hubspot: HubSpotSettings | None = None
    klaviyo: KlaviyoSettings | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.hubspot and self.klaviyo:
            raise ValueError("leads go to one place; drop either hubspot or klaviyo")
        return self
