"""The products of a Shopify store that are active and published to its online store."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from planhop.http.vendor import paged
from planhop.shop.cart_links import shopify_cart
from planhop.shop.commerce import Product, Variant
from planhop.shop.connectors.platforms.replies import CamelReply, attributes_in
from planhop.shop.connectors.platforms.shopify import Api, Choice, Node, Page, phrase
from planhop.shop.importing.cells import label, labels, plain_text, web_address

_VARIANT_PAGE = """
fragment VariantPage on ProductVariantConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    id sku price compareAtPrice availableForSale selectedOptions { name value }
    media(first: 1) { nodes { preview { image { url } } } }
  }
}"""
_PRODUCTS = """
query Products($query: String!, $after: String) {
  shop { currencyCode }
  products(first: 50, query: $query, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes {
      id title status publishedAt descriptionHtml onlineStoreUrl productType vendor tags category { fullName }
      requiresSellingPlan
      featuredMedia { preview { image { url } } }
      variants(first: 50) { ...VariantPage }
    }
  }
}"""
_MORE_VARIANTS = """
query MoreVariants($id: ID!, $after: String) {
  product(id: $id) { variants(first: 100, after: $after) { ...VariantPage } }
}"""


class _Image(CamelReply):
    url: str = ""


class _Preview(CamelReply):
    image: _Image = _Image()


class _Media(CamelReply):
    preview: _Preview = _Preview()


class _Variant(Choice):
    sku: str = ""
    price: Decimal
    compare_at_price: Decimal | None = None
    available_for_sale: bool
    media: Page[_Media]

    def variant(self, site: str) -> Variant:
        return Variant(
            id=self.id,
            sku=self.sku,
            options=self.options,
            price=self.price,
            regular_price=self.compare_at_price,
            cart_url=shopify_cart(site, self.id),
            in_stock=self.available_for_sale,
            image=next((web_address(each.preview.image.url) for each in self.media.nodes), ""),
        )


class _Category(CamelReply):
    full_name: str = ""


class _HasVariants(Node):
    variants: Page[_Variant]


class _Product(_HasVariants):
    title: str
    status: str
    published_at: datetime | None = None
    description_html: str
    online_store_url: str = ""
    requires_selling_plan: bool = False
    product_type: str
    vendor: str
    tags: list[str]
    category: _Category = _Category()
    featured_media: _Media = _Media()


class _Shop(CamelReply):
    currency_code: str


class _Products(CamelReply):
    shop: _Shop
    products: Page[_Product]


class _MoreVariants(CamelReply):
    product: _HasVariants


class ShopifyProducts:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def every(self) -> Sequence[Product]:
        return [*filter(None, (await self._found("status:active")).values())]

    async def changed(self, since: datetime) -> Mapping[str, Product | None]:
        return await self._found(f"updated_at:>{phrase(f'{since:%Y-%m-%dT%H:%M:%SZ}')}")

    async def probe(self) -> None:
        """The orders' probe has seen the scopes."""

    async def _found(self, query: str) -> dict[str, Product | None]:
        async def page(after: str) -> tuple[list[tuple[str, Product | None]], str | None]:
            found = await self._api.ask(
                _Products, _PRODUCTS + _VARIANT_PAGE, query=query, after=after or None
            )
            currency, records = found.shop.currency_code, found.products
            return [(each.id, await self._product(each, currency)) for each in records.nodes], records.next

        return {product_id: product async for product_id, product in paged(page, "")}

    async def _product(self, record: _Product, currency: str) -> Product | None:
        if record.status != "ACTIVE" or not record.published_at:
            return None

        async def page(after: str) -> tuple[Sequence[_Variant], str | None]:
            variants = record.variants
            if after:
                document = _MORE_VARIANTS + _VARIANT_PAGE
                variants = (
                    await self._api.ask(_MoreVariants, document, id=record.id, after=after)
                ).product.variants
            return variants.nodes, variants.next

        # The cart belongs to the domain that shoppers see. A subscription has to be chosen on its page.
        site = web_address(record.online_store_url).partition("/products/")[0] or self._api.site
        site = "" if record.requires_selling_plan else site
        names = labels([*record.category.full_name.split(">"), record.product_type])
        path = tuple(name for name in names if name != "Uncategorized")
        return Product(
            id=record.id,
            title=label(record.title),
            description=plain_text(record.description_html),
            categories=(path,) if path else (),
            attributes=attributes_in({"brand": labels([record.vendor]), "tags": labels(record.tags)}),
            variants=tuple([each.variant(site) async for each in paged(page, "")]),
            currency=currency,
            image=web_address(record.featured_media.preview.image.url),
            url=web_address(record.online_store_url),
        )
