"""Magento Open Source and Adobe Commerce, through the REST API."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from planhop.core.errors import ToolError, did_you_mean
from planhop.http.client import HttpClient
from planhop.http.credentials import Anonymous, Key, Signed
from planhop.http.messages import Response
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.connectors.platforms.replies import Reply
from planhop.shop.settings.platforms import MagentoSettings

Item = TypeVar("Item")


class Where(NamedTuple):
    field: str
    value: str
    condition: str = "eq"


class _Found(Reply, Generic[Item]):
    items: list[Item]
    total_count: int


class Store(Reply):
    id: int
    code: str
    website_id: int
    base_currency_code: str
    secure_base_link_url: str
    secure_base_media_url: str


class _Option(Reply):
    label: str = ""
    value: str = ""


class Attribute(Reply):
    attribute_id: str
    attribute_code: str
    is_visible_on_front: bool = False
    is_filterable: bool = False
    options: list[_Option] = []

    def label_of(self, value: str) -> str:
        return next((each.label for each in self.options if each.value == value), "")


class Api(Vendor):
    def __init__(self, settings: MagentoSettings, http: HttpClient) -> None:
        consumer = settings.consumer_key_env, settings.consumer_secret_env
        signed = Signed(*consumer, settings.token_env, settings.token_secret_env)
        url = f"{settings.url}/rest/{settings.store_code}/V1"
        super().__init__(http, url, Key(settings.token_env) if settings.bearer else signed)
        self._storefront = Vendor(http, settings.url, Anonymous())
        self._code = settings.store_code
        self._stores: Sequence[Store] = ()
        self._attributes: dict[str, Attribute] = {}

    def search(
        self, shape: type[Item], path: str, *conditions: Where, newest_by: str = "", size: int = 100
    ) -> AsyncIterator[Item]:
        """Each condition gets a group of its own, since those in one group are ORed."""
        query: dict[str, str | int] = {"searchCriteria[pageSize]": size}
        for group, where in enumerate(conditions):
            name = f"searchCriteria[filterGroups][{group}][filters][0]"
            query |= {
                f"{name}[{k}]": v for k, v in zip(("field", "value", "conditionType"), where, strict=True)
            }
        if newest_by:
            query["searchCriteria[sortOrders][0][field]"] = newest_by
            query["searchCriteria[sortOrders][0][direction]"] = "DESC"

        async def page(number: int) -> tuple[Sequence[Item], int | None]:
            response = await self.call("GET", path, query={**query, "searchCriteria[currentPage]": number})
            found = read_as(_Found[shape], response)  # type: ignore[valid-type]
            return found.items, number + 1 if number * size < found.total_count else None

        return paged(page, 1)

    async def ask_storefront(self, query: str, variables: Mapping[str, object]) -> Response:
        """A GraphQL query, as a guest."""
        body, headers = {"query": query, "variables": variables}, {"Store": self._code}
        return await self._storefront.call("POST", "graphql", json=body, headers=headers, writes=False)

    async def stores(self) -> Sequence[Store]:
        """Ours, and then the others of its website. One Magento may also serve other brands."""
        if not self._stores:
            every = read_as(list[Store], await self.call("GET", "store/storeConfigs"))
            if (own := next((each for each in every if each.code == self._code), None)) is None:
                mend = did_you_mean(self._code, (each.code for each in every))
                raise ToolError(f"Magento has no store view {self._code!r}; {mend}")
            self._stores = [own, *(s for s in every if s.website_id == own.website_id and s is not own)]
        return self._stores

    async def attributes(self, *, afresh: bool = False) -> Mapping[str, Attribute]:
        """By id."""
        if afresh or not self._attributes:
            self._attributes = {
                a.attribute_id: a async for a in self.search(Attribute, "products/attributes")
            }
        return self._attributes
