"""The `[shop.platform]` settings. Each `..._env` names an environment variable."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat

from planhop.core.record import Record


def _base_url(text: str) -> str:
    if not text.startswith(("https://", "http://")) or "?" in text or "#" in text:
        raise ValueError(f"{text!r} is not a site's address; write it like https://shop.example.com")
    return text.rstrip("/")


_Url = Annotated[str, AfterValidator(_base_url)]
_Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class _Platform(Record):
    url: _Url
    """The shop's address. For Salesforce, `https://SHORT_CODE.api.commercecloud.salesforce.com`."""
    settle_seconds: NonNegativeFloat = 15
    """How long an accepted change may take to show in its order. After that its outcome is unknown."""


class SyncedPlatform(_Platform):
    """One whose products are copied into the store."""

    check_minutes: NonNegativeFloat = 5
    """How often it is asked which products have changed. Magento is read whole if any have."""
    reread_minutes: NonNegativeFloat = 60
    """How often all products are read again, for what is not reported as a change: deletions, Magento's price
    rules, and some changes of stock.
    """


class ShopifySettings(SyncedPlatform):
    """Orders and products are on Shopify."""

    kind: Literal["shopify"]
    client_id_env: str = "SHOPIFY_CLIENT_ID"
    """The environment variable that holds the app's client id."""
    client_secret_env: str = "SHOPIFY_CLIENT_SECRET"
    """The environment variable that holds the app's client secret."""
    token_env: str = ""
    """The environment variable with a token that does not expire, in place of the id and secret."""
    returns: bool = False
    """Lets customers request returns. Shopify only records the request, so set this if staff will approve it
    and refund what was quoted.
    """


class WooCommerceSettings(SyncedPlatform):
    """Orders and products are on WooCommerce."""

    kind: Literal["woocommerce"]
    key_env: str = "WOOCOMMERCE_KEY"
    """The environment variable that holds a Read/Write key."""
    secret_env: str = "WOOCOMMERCE_SECRET"
    """The environment variable that holds its secret."""
    refunding_gateways: tuple[str, ...] = ()
    """The ids of payment methods that refund automatically, such as `stripe`. Staff cancel what was paid in
    any other way.
    """


class MagentoSettings(SyncedPlatform):
    """Orders and products are on Magento."""

    kind: Literal["magento"]
    store_code: _Name = "default"
    """The store view whose website's products and stock are read."""
    consumer_key_env: str = "MAGENTO_CONSUMER_KEY"
    """The environment variable that holds the integration's consumer key."""
    consumer_secret_env: str = "MAGENTO_CONSUMER_SECRET"
    """The environment variable that holds its consumer secret."""
    token_env: str = "MAGENTO_TOKEN"
    """The environment variable that holds its access token."""
    token_secret_env: str = "MAGENTO_TOKEN_SECRET"
    """The environment variable that holds its access token's secret."""
    bearer: bool = False
    """Sends the token alone, which Magento refuses unless it is set up for that."""


class SalesforceSettings(_Platform):
    """Orders and products are on Salesforce Commerce Cloud."""

    kind: Literal["salesforce"]
    tenant: _Name
    """The tenant's id, such as `abcd_001`."""
    site: _Name
    """The site's id."""
    client_id_env: str = "SFCC_CLIENT_ID"
    """The environment variable with the id of the client that reads and changes orders."""
    client_secret_env: str = "SFCC_CLIENT_SECRET"
    """The environment variable that holds its secret."""
    token_url: _Url = "https://account.demandware.com/dwsso/oauth2/access_token"
    """Where that client gets its tokens."""
    shopper_id_env: str = "SFCC_SHOPPER_ID"
    """The environment variable with the id of the private shopper client that searches products."""
    shopper_secret_env: str = "SFCC_SHOPPER_SECRET"
    """The environment variable that holds its secret."""


PlatformSettings = Annotated[
    ShopifySettings | WooCommerceSettings | MagentoSettings | SalesforceSettings, Field(discriminator="kind")
]
