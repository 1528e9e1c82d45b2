"""Salesforce B2C Commerce, through SCAPI. Orders and products each have a client of their own."""

from planhop.http.client import HttpClient
from planhop.http.credentials import ClientCredentials
from planhop.http.vendor import Vendor
from planhop.shop.connectors.platforms.salesforce.orders import SalesforceOrders
from planhop.shop.connectors.platforms.salesforce.products import SalesforceProducts
from planhop.shop.connectors.platforms.settings import SalesforceSettings


def connect(
    settings: SalesforceSettings, http: HttpClient, currency: str
) -> tuple[SalesforceOrders, SalesforceProducts]:
    def url(family: str) -> str:
        return f"{settings.url}/{family}/v1/organizations/f_ecom_{settings.tenant}"

    admin = ClientCredentials(
        http,
        settings.token_url,
        settings.client_id_env,
        settings.client_secret_env,
        fields={"scope": f"SALESFORCE_COMMERCE_API:{settings.tenant} sfcc.orders.rw"},
    )
    shopper = ClientCredentials(
        http,
        f"{url('shopper/auth')}/oauth2/token",
        settings.shopper_id_env,
        settings.shopper_secret_env,
        fields={"channel_id": settings.site},
    )
    families = ("search/shopper-search", "product/shopper-products", "product/shopper-availability")
    search, details, stock = (Vendor(http, url(family), shopper) for family in families)
    return (
        SalesforceOrders(Vendor(http, url("checkout/orders"), admin), settings.site),
        SalesforceProducts(search, details, stock, settings.site, currency),
    )
