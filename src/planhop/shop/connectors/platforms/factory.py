"""Puts together the platform that the settings name. Nothing is sent until it is used."""

from planhop.shop.connectors.platforms import magento, salesforce, shopify, woocommerce
from planhop.shop.connectors.platforms.magento.orders import MagentoOrders
from planhop.shop.connectors.platforms.magento.products import MagentoProducts
from planhop.shop.connectors.platforms.mirror import Mirror, ProductList
from planhop.shop.connectors.platforms.platform import Orders, Platform, PlatformStore
from planhop.shop.connectors.platforms.shopify.orders import ShopifyOrders
from planhop.shop.connectors.platforms.shopify.products import ShopifyProducts
from planhop.shop.connectors.platforms.woocommerce.orders import WooOrders
from planhop.shop.connectors.platforms.woocommerce.products import WooProducts
from planhop.shop.services import Services
from planhop.shop.settings.platforms import PlatformSettings


def open_platform(settings: PlatformSettings, services: Services, currency: str) -> Platform:
    """`currency` is that of prices which name none."""
    store = PlatformStore(services.store, services.brand, settings)
    orders: Orders
    products: ProductList
    match settings.kind:
        case "salesforce":
            orders, search = salesforce.connect(settings, services.http, currency)
            return Platform(orders, search, store, settings.settle_seconds)
        case "shopify":
            graphql = shopify.Api(settings, services.http)
            orders, products = ShopifyOrders(graphql, returns=settings.returns), ShopifyProducts(graphql)
        case "woocommerce":
            api = woocommerce.Api(settings, services.http)
            orders, products = WooOrders(api, settings), WooProducts(api)
        case "magento":
            rest = magento.Api(settings, services.http)
            orders, products = MagentoOrders(rest), MagentoProducts(rest)
    return Platform(orders, Mirror(products, store, settings), store, settings.settle_seconds)
