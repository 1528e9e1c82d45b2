"""What Magento's storefront charges a guest, with catalogue price rules applied."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from planhop.core.errors import ToolError
from planhop.http.vendor import read_as
from planhop.shop.connectors.platforms.magento.api import Api
from planhop.shop.connectors.platforms.replies import Reply

_IDS_AT_ONCE, _PARENTS_AT_ONCE = 100, 20
_VARIANTS = """query ($skus: [String], $size: Int) {
  products(filter: {sku: {in: $skus}}, pageSize: $size) { items { ... on ConfigurableProduct {
    variants { product {
      sku price_range { minimum_price { regular_price { value } final_price { value } } }
    } }
  } } }
}"""


class Offer(NamedTuple):
    """Both may be in the display currency and include tax, so only their ratio counts."""

    regular: Decimal
    final: Decimal

    def applied_to(self, price: Decimal) -> Decimal:
        if self.regular in (0, self.final):
            return price
        if self.regular == price:
            return self.final
        return (price * self.final / self.regular).quantize(Decimal("0.01"), ROUND_HALF_UP)


class _PriceInfo(Reply):
    regular_price: Decimal
    final_price: Decimal


class _Rendered(Reply):
    id: int
    price_info: _PriceInfo


class _RenderedList(Reply):
    items: list[_Rendered]


class _Money(Reply):
    value: Decimal


class _Prices(Reply):
    regular_price: _Money
    final_price: _Money


class _Range(Reply):
    minimum_price: _Prices


class _Child(Reply):
    sku: str
    price_range: _Range


class _Variant(Reply):
    product: _Child


class _Parent(Reply):
    variants: list[_Variant] = []


class _Parents(Reply):
    items: list[_Parent]


class _Data(Reply):
    products: _Parents


class _Answer(Reply):
    data: _Data


async def listed_offers(api: Api, ids: Sequence[int]) -> dict[int, Offer]:
    """By id. REST gives them only for products that have a page of their own."""
    store, offers = (await api.stores())[0], {}
    where = "searchCriteria[filterGroups][0][filters][0]"
    for start in range(0, len(ids), _IDS_AT_ONCE):
        query = {
            "storeId": store.id,
            "currencyCode": store.base_currency_code,
            f"{where}[field]": "entity_id",
            f"{where}[value]": ",".join(map(str, ids[start : start + _IDS_AT_ONCE])),
            f"{where}[conditionType]": "in",
            "searchCriteria[pageSize]": _IDS_AT_ONCE,
            "searchCriteria[currentPage]": 1,
        }
        for each in read_as(_RenderedList, await api.call("GET", "products-render-info", query=query)).items:
            offers[each.id] = Offer(each.price_info.regular_price, each.price_info.final_price)
    return offers


async def variant_offers(api: Api, parents: Sequence[str]) -> dict[str, Offer]:
    """By SKU, for the variants of these products. Only GraphQL has them."""
    offers = {}
    for start in range(0, len(parents), _PARENTS_AT_ONCE):
        variables = {"skus": parents[start : start + _PARENTS_AT_ONCE], "size": _PARENTS_AT_ONCE}
        try:
            found = read_as(_Answer, await api.ask_storefront(_VARIANTS, variables)).data.products
        except ToolError as error:
            raise ToolError(f"the prices of variants need Magento's /graphql: {error}") from error
        for child in (variant.product for parent in found.items for variant in parent.variants):
            prices = child.price_range.minimum_price
            offers[child.sku] = Offer(prices.regular_price.value, prices.final_price.value)
    return offers
