"""The `[shop]` settings."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.shop.settings.columns import ColumnSettings
from planhop.shop.settings.orders import OrderSettings
from planhop.shop.settings.platforms import PlatformSettings

_WebAddress = Annotated[str, Field(pattern=r"^(https?://\S+)?$")]

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
"""A vendor's name for something. It goes into paths, so it holds nothing that could leave one."""

VIRTUAL_TRY_ON = "virtual_try_on"
PHOTO_GIVEN = "Here is my photo."
"""The message that an upload sends."""

ShopAgent = Literal[
    "general_support",
    "order_management",
    "product_search",
    "product_expert",
    "sizing",
    "outfit_builder",
    "human_transfer",
    "lead_generation",
    "review_response",
    "comment_response",
    "virtual_try_on",
    "refusal",
]


class CatalogueSettings(Record):
    """The shop's products."""

    products: tuple[SettingsPath, ...] = ()
    """Product exports, as CSV. Each is imported at first use, and when it changes."""
    columns: ColumnSettings | None = None
    size_chart: SettingsPath | None = None
    """A CSV file of sizes and their measurements."""
    ingredient_rules: SettingsPath | None = None
    """A CSV file of ingredients that don't mix."""
    site_url: _WebAddress = ""
    """The shop's own address, from which an import makes the links to product pages."""
    image_url: _WebAddress = ""
    """What an import puts before an image's path, where the export gives no whole address."""
    cards: Annotated[int, Field(ge=1, le=12)] = 4
    """The most products that a search shows."""


class ZendeskSettings(Record):
    """Tickets are passed on to Zendesk."""

    url: str
    """Your Zendesk's address, such as `https://example.zendesk.com`."""
    client_id_env: str = "ZENDESK_CLIENT_ID"
    """The environment variable that holds the id of a confidential OAuth client."""
    client_secret_env: str = "ZENDESK_CLIENT_SECRET"
    """The environment variable that holds its secret."""
    scope: str = "read write"
    """The OAuth scope that is asked for."""
    group_id: PositiveInt | None = None
    """The group that gets the tickets."""


class ChatwootSettings(Record):
    """Tickets are passed on to Chatwoot."""

    account_id: PositiveInt
    """The account's id."""
    inbox_id: PositiveInt
    """The inbox that gets the tickets. Choose an e-mail inbox if staff are to answer from Chatwoot."""
    team_id: PositiveInt | None = None
    """The team that gets the tickets."""
    token_env: str = "CHATWOOT_TOKEN"
    """The environment variable with the token of an agent in that inbox. A bot's can't make contacts."""
    url: str = "https://app.chatwoot.com"
    """The server's address."""


class SupportSettings(Record):
    """How a conversation is handed to staff."""

    replies_within: str = ""
    """How soon staff answer a ticket, in words that follow "within". Left empty, nothing is promised."""
    zendesk: ZendeskSettings | None = None
    chatwoot: ChatwootSettings | None = None
    patience: PositiveFloat = 10
    """Seconds that anyone is kept waiting for a help desk. Sending then goes on in the background."""
    retry_seconds: PositiveFloat = 60
    """The time between tries at a help desk that is down."""
    mail_after_seconds: PositiveFloat = 60
    """What staff write is e-mailed, through `shop.orders.mail`, if the shopper has not seen it by then."""

    @model_validator(mode="after")
    def _has_one_help_desk(self) -> Self:
        if self.zendesk and self.chatwoot:
            raise ValueError("tickets go to one help desk; drop either zendesk or chatwoot")
        return self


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


class TryOnSettings(Record):
    """Turns on virtual try-on, which shows a product on the shopper's photo."""

    service: Literal["fashn", "openai"]
    """Who makes the picture. `openai` is any server with OpenAI's image-edit endpoint."""
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^/\s]")] | None = None
    """The API's address, up to and with `/v1`. By default, the vendor's own."""
    api_key_env: str = ""
    """The environment variable that holds the key. By default `FASHN_API_KEY` or `OPENAI_API_KEY`, but with a
    `url` no key is sent unless this names one.
    """
    model: str = ""
    """The image model. It is required for `openai`; for FASHN the default is `tryon-v1.6`."""
    recipient: str = ""
    """Who gets the photo, as shoppers are told. By default the vendor's name, or the host of `url`."""
    minutes: Annotated[float, Field(gt=0, le=60)] = 15
    """How long an unused photo, or a result, is held."""
    most_an_hour: Annotated[int, Field(ge=1)] = 100
    """Pictures for all of the brand's shoppers together, in each process. Each costs money, and anonymous
    shoppers may ask for one.
    """
    timeout: Annotated[float, Field(gt=0, le=110)] = 90
    """Seconds for one picture."""

    @model_validator(mode="after")
    def _names_its_model(self) -> Self:
        if self.service == "openai" and not self.model:
            raise ValueError("an image-edit endpoint has no default model; name one in `model`")
        return self


class ShopSettings(Record):
    """With this table, the brand is a shop's customer assistant."""

    name: str = ""
    """The shop's name, as customers see it."""
    currency: str = "USD"
    """The currency of prices that name none."""
    agents: tuple[ShopAgent, ...] = get_args(ShopAgent)
    """The agents that are on. One that needs a table of its own is left out without it, except
    `virtual_try_on`, which then says that there is no try-on.
    """
    platform: PlatformSettings | None = None
    """Without a platform, planhop keeps the orders and products itself."""
    orders: OrderSettings = OrderSettings()
    catalogue: CatalogueSettings = CatalogueSettings()
    support: SupportSettings = SupportSettings()
    leads: LeadSettings | None = None
    reviews: ReviewSettings | None = None
    instagram: InstagramSettings | None = None
    try_on: TryOnSettings | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.platform and (self.catalogue.products or self.orders.seed):
            raise ValueError(
                "a platform has its own products and orders; drop catalogue.products and orders.seed"
            )
        return self

    @model_validator(mode="after")
    def _channels_have_their_agents(self) -> Self:
        for table, agent in (("reviews", "review_response"), ("instagram", "comment_response")):
            if getattr(self, table) and agent not in self.agents:
                raise ValueError(f"{table} needs the agent {agent}; add it to agents, or drop the table")
        return self
