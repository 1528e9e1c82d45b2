"""WooCommerce, through its REST API, version 3."""

from planhop.http.client import HttpClient
from planhop.shop.connectors.platforms.settings import WooCommerceSettings
from planhop.shop.connectors.platforms.woocommerce.api import Api
from planhop.shop.connectors.platforms.woocommerce.orders import WooOrders
from planhop.shop.connectors.platforms.woocommerce.products import WooProducts


def connect(settings: WooCommerceSettings, http: HttpClient) -> tuple[WooOrders, WooProducts]:
    api = Api(settings, http)
    return WooOrders(api, settings), WooProducts(api)
