"""The `[shop.leads]` settings."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from planhop.core.record import Record


class HubSpotSettings(Record):
    subscription_id: PositiveInt
    """The subscription type that a yes signs the shopper up for."""
    token_env: str = "HUBSPOT_TOKEN"
    url: str = "https://api.hubapi.com"


class KlaviyoSettings(Record):
    list_id: str = Field(pattern=r"^\w+$")
    """The list that a yes signs the shopper up for."""
    api_key_env: str = "KLAVIYO_API_KEY"
    url: str = "https://a.klaviyo.com"


class LeadSettings(Record):
    """With neither vendor, leads are kept in the store."""

    small_print: str = "You can unsubscribe at any time."
    """Said after the question about marketing, and recorded with it."""
    hubspot: HubSpotSettings | None = None
    klaviyo: KlaviyoSettings | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.hubspot and self.klaviyo:
            raise ValueError("leads go to one place; drop either hubspot or klaviyo")
        return self
