"""WooCommerce, through its REST API, version 3."""

from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from planhop.http.client import HttpClient
from planhop.http.credentials import Basic, Signed
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.settings.platforms import WooCommerceSettings

Item = TypeVar("Item")

_PAGE = 100


class Api(Vendor):
    def __init__(self, settings: WooCommerceSettings, http: HttpClient) -> None:
        kind = Basic if settings.url.startswith("https:") else Signed  # it takes Basic over HTTPS alone
        super().__init__(http, f"{settings.url}/wp-json/wc/v3", kind(settings.key_env, settings.secret_env))

    def listed(self, shape: type[Item], path: str, **query: str) -> AsyncIterator[Item]:
        async def page(number: int) -> tuple[Sequence[Item], int | None]:
            response = await self.call("GET", path, query={**query, "per_page": _PAGE, "page": number})
            items = read_as(list[shape], response)  # type: ignore[valid-type]
            pages = response.headers.get("x-wp-totalpages", "")  # a cache in front may drop it
            has_more = number < int(pages) if pages.isdecimal() else len(items) == _PAGE
            return items, number + 1 if has_more else None

        return paged(page, 1)
