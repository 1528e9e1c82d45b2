"""Feefo's reviews, which anyone may read. Feefo's way to post a reply is not documented, so none is."""

from datetime import UTC, datetime, timedelta

from pydantic import AliasPath, BaseModel, Field

from planhop.http.client import HttpClient
from planhop.http.credentials import Anonymous
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.reviews.posts import Post, titled
from planhop.shop.settings import FeefoSettings, Id


class _Part(BaseModel):
    """What a customer said of the service, or of one product. Each gets its own reply."""

    id: Id
    stars: int | None = Field(None, ge=0, le=5, validation_alias=AliasPath("rating", "rating"))
    title: str | None = None
    review: str | None = None
    created_at: datetime


class _Review(BaseModel):
    service: _Part | None = None
    products: list[_Part] = []


class _Page(BaseModel):
    pages: int = Field(validation_alias=AliasPath("summary", "meta", "pages"))
    reviews: list[_Review] = []


class Feefo:
    def __init__(self, settings: FeefoSettings, http: HttpClient) -> None:
        self._merchant, self._vendor = settings.merchant, Vendor(http, settings.url, Anonymous())

    async def reviews(self, since: datetime) -> list[Post]:
        """Those that have a text."""
        period = "month" if datetime.now(UTC) - since < timedelta(days=28) else "year"

        async def page(number: int) -> tuple[list[_Review], int | None]:
            found = await self._list(since_period=period, page=number, page_size=100)
            return found.reviews, number + 1 if number < found.pages else None

        parts = [part async for each in paged(page, 1) for part in (each.service, *each.products) if part]
        return [
            Post(site="feefo", id=part.id, author=part.id, text=text, stars=part.stars or None)
            for part in parts
            if (text := titled(part.title, part.review)) and part.created_at.timestamp() >= since.timestamp()
        ]

    async def probe(self) -> str:
        await self._list(page_size=1)
        return f"Feefo lists the reviews of {self._merchant}"

    async def _list(self, **query: str | int) -> _Page:
        query["merchant_identifier"] = self._merchant
        return read_as(_Page, await self._vendor.call("GET", "reviews/all", query=query))
