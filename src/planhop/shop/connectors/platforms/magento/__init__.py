"""Magento Open Source and Adobe Commerce, through the REST API."""

from planhop.http.client import HttpClient
from planhop.shop.connectors.platforms.magento.api import Api
from planhop.shop.connectors.platforms.magento.orders import MagentoOrders
from planhop.shop.connectors.platforms.magento.products import MagentoProducts
from planhop.shop.connectors.platforms.settings import MagentoSettings


def connect(settings: MagentoSettings, http: HttpClient) -> tuple[MagentoOrders, MagentoProducts]:
    api = Api(settings, http)
    return MagentoOrders(api), MagentoProducts(api)
