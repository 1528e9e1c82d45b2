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
    settle_seconds: NonNegativeFloat = 15
    """How long an accepted change may take to show in its order. After that its outcome is unknown."""


class SyncedPlatform(_Platform):
    """One whose products are copied into the store."""

    check_minutes: NonNegativeFloat = 5
    """How often it is asked which products have changed."""
    reread_minutes: NonNegativeFloat = 60
    """How often all are read again, for what it does not report as a change."""


class ShopifySettings(SyncedPlatform):
    kind: Literal["shopify"]
    client_id_env: str = "SHOPIFY_CLIENT_ID"
    client_secret_env: str = "SHOPIFY_CLIENT_SECRET"
    token_env: str = ""
    """A token that does not expire, in place of those two."""
    returns: bool = False
    """Shopify only records the request. Set this if staff will approve it, and refund what was quoted."""


class WooCommerceSettings(SyncedPlatform):
    kind: Literal["woocommerce"]
    key_env: str = "WOOCOMMERCE_KEY"
    secret_env: str = "WOOCOMMERCE_SECRET"
    refunding_gateways: tuple[str, ...] = ()
    """The ids of payment methods that refund automatically. Staff cancel what was paid in any other way."""


class MagentoSettings(SyncedPlatform):
    kind: Literal["magento"]
    store_code: _Name = "default"
    consumer_key_env: str = "MAGENTO_CONSUMER_KEY"
    consumer_secret_env: str = "MAGENTO_CONSUMER_SECRET"
    token_env: str = "MAGENTO_TOKEN"
    token_secret_env: str = "MAGENTO_TOKEN_SECRET"
    bearer: bool = False
    """Sends the token alone, which Magento refuses unless it is set up for that."""


class SalesforceSettings(_Platform):
    kind: Literal["salesforce"]
    tenant: _Name
    site: _Name
    client_id_env: str = "SFCC_CLIENT_ID"
    client_secret_env: str = "SFCC_CLIENT_SECRET"
    token_url: _Url = "https://account.demandware.com/dwsso/oauth2/access_token"
    shopper_id_env: str = "SFCC_SHOPPER_ID"
    shopper_secret_env: str = "SFCC_SHOPPER_SECRET"
    """Of the private shopper client that products are searched with."""


PlatformSettings = Annotated[
    ShopifySettings | WooCommerceSettings | MagentoSettings | SalesforceSettings, Field(discriminator="kind")
]
