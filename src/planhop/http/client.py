"""The one way out to the network: checked hosts, bounded replies, and writes that are sent once."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from planhop.core.errors import InputError, OutcomeUnknownError, ToolError
from planhop.http.hosts import Resolver, is_address, is_listed, is_public, system_resolver
from planhop.http.messages import Files, Options, Response, Service, StatusError
from planhop.http.retry import retrying
from planhop.http.secrets import Secrets
from planhop.http.settings import HttpSettings

if TYPE_CHECKING:  # httpx is slow to import, and most runs make no request
    import httpx

LONGEST_WAIT = 30.0

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_HEADERS = {"User-Agent": "planhop", "Accept": "*/*", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class _Call:
    method: str
    url: httpx.URL
    writes: bool = False
    service: Service | None = None
    """Set for as long as the request stays on that service's origin."""
    typed_host: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    json: Any = None
    form: Mapping[str, Any] | None = None
    files: Files = ()
    secrets: Secrets = field(default_factory=Secrets)

    def about(self, fault: object) -> str:
        place = self.url.copy_with(query=None, fragment=None)
        return " ".join(self.secrets.hide(f"{self.method} {place}: {fault}").split())[:500]


class HttpClient:
    """A failure is a `ToolError`, or an `OutcomeUnknownError` for a write that may have taken effect."""

    def __init__(self, settings: HttpSettings | None = None, resolver: Resolver = system_resolver) -> None:
        self.settings = settings or HttpSettings()
        self._resolver = resolver
        self._transport: httpx.AsyncHTTPTransport | None = None

    async def get(self, url: str) -> Response:
        """Reads a URL that came from a model or a page."""
        return await self._follow(_Call("GET", _parse(url)))

    async def download(self, url: str) -> tuple[bytes, str]:
        """The body and content type at a URL that the user typed. Its host needs no place in `allow`."""
        try:
            response = await self.visit(url)
        except ToolError as error:
            raise InputError(str(error)) from None
        return response.body, response.content_type

    async def visit(self, url: str) -> Response:
        """Reads a URL on a host that the user typed."""
        target = _parse(url)
        return await self._follow(_Call("GET", target, typed_host=_host(target)))

    async def call(
        self, service: Service, method: str, path: str = "", **options: Unpack[Options]
    ) -> Response:
        """`path` is escaped already."""
        query, headers, writes = options.get("query"), options.get("headers") or {}, options.get("writes")
        url = _parse(f"{service.url.rstrip('/')}/{path.lstrip('/')}" if path else service.url)
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ToolError(f"the header {name} can hold only plain ASCII text on one line")
        return await self._follow(
            _Call(
                method,
                url.copy_merge_params(query) if query else url,
                writes=method not in ("GET", "HEAD") if writes is None else writes,
                service=service,
                headers={name: value.strip() for name, value in headers.items()},
                json=options.get("json"),
                form=options.get("form"),
                files=options.get("files", ()),
                secrets=service.secrets,
            )
        )

    async def close(self) -> None:
        if transport := self._transport:
            self._transport = None
            await transport.aclose()

    async def _follow(self, call: _Call) -> Response:
        from planhop.http.transport import BrokenError, NotSentError

        for _ in range(_MOST_REDIRECTS + 1):
            try:
                response = await retrying(partial(self._send, call), partial(self._pause_after, call))
            except (NotSentError, BrokenError) as error:
                unknown = call.writes and isinstance(error, BrokenError)
                raise (OutcomeUnknownError if unknown else ToolError)(call.about(error)) from None
            if not _has_moved(call, response):
                return response
            call = _redirected(call, response)
        raise ToolError(call.about(f"more than {_MOST_REDIRECTS} redirects"))

    def _pause_after(self, call: _Call, error: Exception, retries: int) -> float | None:
        from planhop.http.transport import BrokenError, NotSentError, UnusableError

        if call.writes or retries == self.settings.retries or isinstance(error, UnusableError):
            return None
        pause: float = min(0.25 * 2**retries, LONGEST_WAIT) * random.uniform(0.5, 1)
        if isinstance(error, StatusError) and error.status in _WORTH_RETRYING:
            pause = max(pause, error.response.retry_after)
            return pause if pause <= LONGEST_WAIT else None
        return pause if isinstance(error, NotSentError | BrokenError) else None

    async def _send(self, call: _Call) -> Response:
        import httpx

        from planhop.http.transport import exchange, new_transport

        addresses = await self._addresses(call)
        url, headers = call.url, httpx.Headers(_HEADERS)
        headers.update(call.headers)
        if call.service:
            url = url.copy_merge_params(call.service.query) if call.service.query else url
            headers.update(call.service.headers)
        try:
            if call.service and call.service.sign:
                headers.update(call.service.sign(call.method, str(url)))
            request = httpx.Request(
                call.method, url, headers=headers, json=call.json, data=call.form, files=call.files
            )
            request.read()
        except (ValueError, httpx.InvalidURL) as error:
            raise ToolError(call.about(f"the request can't be encoded ({error})")) from None
        self._transport = self._transport or await asyncio.to_thread(new_transport)
        reply, body = await exchange(self._transport, request, addresses, self.settings)
        response = Response(
            call.secrets.hide(str(call.url)), reply.status_code, reply.headers, body, call.secrets
        )
        return response if _has_moved(call, response) else _accepted(call, response)

    async def _addresses(self, call: _Call) -> list[str]:
        host = _host(call.url)
        typed = host.removeprefix("www.") == call.typed_host.removeprefix("www.")
        if not (call.service or typed or is_listed(host, self.settings.allow)):
            raise ToolError(f"{host} is not an allowed host; add it to http.allow in the settings")
        try:
            async with asyncio.timeout(self.settings.timeout):
                addresses = [host] if is_address(host) else list(await self._resolver(host))
        except (OSError, UnicodeError):
            raise ToolError(f"the host {host} was not found; check its spelling and the network") from None
        private = self.settings.private
        if (call.service and call.service.may_be_private) or is_listed(host, private):
            return addresses
        if not all(is_public(address) or is_listed(address, private) for address in addresses):
            raise ToolError(
                f"{host} has a private address; add it to http.private in the settings to reach it"
            )
        return addresses


def _parse(text: str, base: httpx.URL | None = None) -> httpx.URL:
    import httpx

    try:
        url = base.join(text) if base else httpx.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and _host(url) and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ToolError("that is not a web address; write it like https://example.com/page")
    if url.userinfo:
        raise ToolError(f"the URL for {url.host} holds a user name or password; take it out")
    return url


def _host(url: httpx.URL) -> str:
    return url.raw_host.decode().lower().rstrip(".")


def _has_moved(call: _Call, response: Response) -> bool:
    """Only 307 and 308 say that a write has not been carried out."""
    return "location" in response.headers and response.status in ((307, 308) if call.writes else _REDIRECTS)


def _redirected(call: _Call, response: Response) -> _Call:
    url = _parse(response.headers["location"], call.url)
    if response.status not in (307, 308) and call.method != "HEAD":
        call = replace(call, method="GET", json=None, form=None, files=())
    if (url.scheme, url.netloc) == (call.url.scheme, call.url.netloc):
        return replace(call, url=url)
    if call.writes or call.method not in ("GET", "HEAD"):
        raise ToolError(
            call.about(f"it has moved to {url.scheme}://{url.netloc.decode()}; update the settings")
        )
    return replace(call, url=url, service=None, headers={})


def _accepted(call: _Call, response: Response) -> Response:
    if response.status < 300 or (call.writes and response.status == 303):
        return response
    message = call.about(f"HTTP {response.status} {response.text[:1000]}")
    if call.writes and not 400 <= response.status < 500:
        raise OutcomeUnknownError(message)
    raise StatusError(message, response)
