"""The `[shop.reviews]` and `[shop.instagram]` settings."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from planhop.core.record import Record

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
"""A vendor's name for something. It goes into paths, so it holds nothing that could leave one."""


class ReplySettings(Record):
    contact: str = "through our website"
    """How to reach staff in private, in words that follow "contact us"."""
    sign_off: str = ""
    """The words that end each reply."""


class TrustpilotSettings(Record):
    """Reviews come from Trustpilot, and replies are posted there."""

    business_unit: Id
    """The id of the shop's business unit."""
    author: Id
    """The id of the business user whom replies are from."""
    key_env: str = "TRUSTPILOT_KEY"
    """The environment variable that holds the API key."""
    secret_env: str = "TRUSTPILOT_SECRET"
    """The environment variable that holds its secret."""
    url: str = "https://api.trustpilot.com/v1"
    """The API's address."""


class FeefoSettings(Record):
    """Reviews come from Feefo. It needs no secret, and takes no replies."""

    merchant: Annotated[str, StringConstraints(min_length=1)]
    """The shop's merchant identifier."""
    url: str = "https://api.feefo.com/api/20"
    """The API's address."""


class ReviewSettings(ReplySettings):
    """Turns on the drafting of replies to public reviews."""

    trustpilot: TrustpilotSettings | None = None
    feefo: FeefoSettings | None = None
    days: Annotated[int, Field(ge=1, le=365)] = 14
    """Reviews that are older than this many days are left alone."""
    poll_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 30
    """How often the server looks for new reviews."""
    post_from_stars: Annotated[int, Field(ge=1, le=5)] | None = None
    """Replies to Trustpilot reviews with at least this many stars are posted without approval."""

    @model_validator(mode="after")
    def _can_post(self) -> Self:
        if self.post_from_stars and not self.trustpilot:
            raise ValueError("only Trustpilot takes replies; add its table, or drop post_from_stars")
        return self


class InstagramSettings(ReplySettings):
    """Turns on the drafting of replies to Instagram comments."""

    account: Id
    """The id of the professional account, as its webhooks give it in `entry.id`."""
    token_env: str = "INSTAGRAM_TOKEN"
    """The environment variable that holds the access token."""
    app_secret_env: str = "INSTAGRAM_APP_SECRET"
    """The environment variable with the app's secret, which signs its webhooks."""
    verify_token_env: str = "INSTAGRAM_VERIFY_TOKEN"
    """The environment variable with the token that Meta sends when the webhook is set up."""
    url: str = "https://graph.instagram.com/v25.0"
    """The API's address."""
    contact: str = "by direct message"
    """How to reach staff in private, in words that follow "contact us"."""
    post: bool = False
    """Replies are posted without approval."""
