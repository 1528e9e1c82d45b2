"""Trustpilot's service reviews."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from planhop.http.client import HttpClient
from planhop.http.credentials import ClientCredentials
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.reviews.posts import Post, titled
from planhop.shop.settings import Id, TrustpilotSettings

_TOKENS = "oauth/oauth-business-users-for-applications/accesstoken"
_PAGE = 100


class _Consumer(BaseModel):
    id: Id | None = None


class _Reply(BaseModel):
    text: str


class _Review(BaseModel):
    id: Id
    stars: int = Field(ge=1, le=5)
    title: str | None = None
    text: str | None = None
    consumer: _Consumer | None = None
    reply: _Reply | None = Field(None, alias="companyReply")


class _Link(BaseModel):
    rel: str = ""


class _Page(BaseModel):
    reviews: list[_Review]
    links: list[_Link] = []


class Trustpilot:
    def __init__(self, settings: TrustpilotSettings, http: HttpClient) -> None:
        tokens = f"{settings.url.rstrip('/')}/{_TOKENS}"
        credentials = ClientCredentials(http, tokens, settings.key_env, settings.secret_env)
        self._settings, self._vendor = settings, Vendor(http, settings.url, credentials)

    async def reviews(self, since: datetime) -> list[Post]:
        """Those that have no reply."""
        wanted = {"responded": "false", "startDateTime": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"}

        async def page(number: int) -> tuple[list[_Review], int | None]:
            found = await self._list(**wanted, page=number, perPage=_PAGE)
            more = len(found.reviews) == _PAGE or any(link.rel == "next-page" for link in found.links)
            return found.reviews, number + 1 if more else None

        return [_post(review) async for review in paged(page, 1) if not review.reply]

    async def reply(self, post_id: str, text: str) -> None:
        body = {"authorBusinessUserId": self._settings.author, "message": text}
        await self._vendor.call("POST", f"private/reviews/{post_id}/reply", json=body)

    async def our_reply(self, post_id: str, text: str) -> str | None:
        review = read_as(_Review, await self._vendor.call("GET", f"private/reviews/{post_id}"))
        return review.reply.text if review.reply else None

    async def probe(self) -> str:
        await self._list(perPage=1)
        return f"Trustpilot lists the reviews of {self._settings.business_unit}"

    async def _list(self, **query: str | int) -> _Page:
        path = f"private/business-units/{self._settings.business_unit}/reviews"
        return read_as(_Page, await self._vendor.call("GET", path, query=query))


def _post(review: _Review) -> Post:
    author = (review.consumer and review.consumer.id) or review.id
    text = titled(review.title, review.text)
    return Post(site="trustpilot", id=review.id, author=author, text=text, stars=review.stars)
