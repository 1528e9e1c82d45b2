"""A vendor's API over the one client: renewed tokens, throttling, errors inside a 200, and paging."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar, Unpack

from pydantic import TypeAdapter, ValidationError

from planhop.core.errors import OutcomeUnknownError, ToolError
from planhop.http.client import LONGEST_WAIT, HttpClient
from planhop.http.credentials import Credentials
from planhop.http.messages import Options, Response, Service, StatusError
from planhop.http.retry import retrying

Item = TypeVar("Item")
Cursor = TypeVar("Cursor")

MOST_PAGES = 2000


class ThrottledError(ToolError):
    """The vendor did nothing, and asks for a pause."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class ExpiredError(ToolError):
    """The vendor did nothing, as it no longer takes the token."""


class Vendor:
    """`check` reads each reply for the vendor's own ways to say no, and raises a `ToolError` for them.

    A request that was throttled, or whose token had expired, was not carried out. It is sent again, even if
    it writes. No other write is.
    """

    def __init__(
        self,
        http: HttpClient,
        url: str,
        credentials: Credentials,
        check: Callable[[Response], None] = lambda response: None,
    ) -> None:
        self._http, self._url, self._credentials, self._check = http, url, credentials, check

    async def call(self, method: str, path: str = "", **options: Unpack[Options]) -> Response:
        """As `HttpClient.call`."""
        service: Service
        renewed = False

        async def attempt() -> Response:
            nonlocal service
            service = await self._credentials.service()
            at_vendor = replace(service, url=self._url)
            return await self._checked(self._http.call(at_vendor, method, path, **options))

        def pause_after(error: Exception, retries: int) -> float | None:
            nonlocal renewed
            if isinstance(error, ExpiredError) and not renewed and self._credentials.forget(service):
                renewed = True
                return 0
            pauses = retries - renewed
            if isinstance(error, ThrottledError) and pauses < self._http.settings.retries:
                return max(error.seconds, 0.25 * 2.0**pauses) if error.seconds <= LONGEST_WAIT else None
            return None

        return await retrying(attempt, pause_after)

    async def find(self, shape: type[Item], path: str, **options: Unpack[Options]) -> Item | None:
        """Reads a record. `None` if there is none at that path."""
        try:
            return read_as(shape, await self.call("GET", path, **options))
        except StatusError as error:
            if error.status == 404:
                return None
            raise

    async def _checked(self, request: Awaitable[Response]) -> Response:
        try:
            response = await request
        except StatusError as error:
            self._check(error.response)
            if error.status == 401:
                raise ExpiredError(f"{error}; check the credentials") from None
            if error.status == 429:
                raise ThrottledError(f"{error}; try again later", error.response.retry_after) from None
            raise
        self._check(response)
        return response


def read_as(shape: type[Item], response: Response, *, of_write: bool = False) -> Item:
    """The reply's JSON, typed. A write that got a reply which can't be read may still have been made."""
    try:
        return TypeAdapter(shape).validate_python(response.json())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'])) or 'the body'}: {fault['msg']}"
    except ToolError:
        cause = "it is not JSON"
    message = f"{response.url.partition('?')[0]} gave a reply of an unknown form ({cause}); check its URL"
    raise OutcomeUnknownError(message) if of_write else ToolError(message)


async def paged(
    page: Callable[[Cursor], Awaitable[tuple[Sequence[Item], Cursor | None]]], first: Cursor
) -> AsyncIterator[Item]:
    """`page` gives its items and the next cursor, or `None` after the last. An empty page is not the end."""
    cursor: Cursor | None = first
    seen: list[Cursor] = []
    while cursor is not None:
        if cursor in seen or len(seen) == MOST_PAGES:
            raise ToolError(f"a list went on past {len(seen):,} pages, or back to an earlier one")
        seen.append(cursor)
        items, cursor = await page(cursor)
        for item in items:
            yield item
