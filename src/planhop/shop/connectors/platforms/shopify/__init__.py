"""Shopify, through the Admin GraphQL API."""

from planhop.http.client import HttpClient
from planhop.shop.connectors.platforms.settings import ShopifySettings
from planhop.shop.connectors.platforms.shopify.api import Api
from planhop.shop.connectors.platforms.shopify.orders import ShopifyOrders
from planhop.shop.connectors.platforms.shopify.products import ShopifyProducts


def connect(settings: ShopifySettings, http: HttpClient) -> tuple[ShopifyOrders, ShopifyProducts]:
    api = Api(settings, http)
    return ShopifyOrders(api, returns=settings.returns), ShopifyProducts(api)
