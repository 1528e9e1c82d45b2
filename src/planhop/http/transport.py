"""One request to an address that has been checked, and its reply up to a size."""

import asyncio
import zlib
from collections.abc import Sequence

import httpx

from planhop.http.settings import HttpSettings

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class NotSentError(Exception):
    """No byte of the request left this machine."""


class BrokenError(Exception):
    """The request may have arrived, but no whole reply came back."""


class UnusableError(BrokenError):
    """The reply can't be used, and asking again would bring the same one."""


def new_transport() -> httpx.AsyncHTTPTransport:
    """A bare transport keeps no cookies, uses no proxy, follows no redirect and logs no URL.

    It keeps no connection either: the pool knows one by its address alone, and would lend it to another
    host name at that address, for which the certificate was never checked.
    """
    return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None, max_keepalive_connections=0))


async def exchange(
    transport: httpx.AsyncHTTPTransport,
    request: httpx.Request,
    addresses: Sequence[str],
    settings: HttpSettings,
) -> tuple[httpx.Response, bytes]:
    """Connects to `addresses` and never looks the name up again, so its owner can't switch it meanwhile."""
    fault = "it has no address"
    for address in addresses:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            content=request.content,
            extensions={
                "sni_hostname": request.url.raw_host.decode(),
                "timeout": {"connect": min(5, 0.9 * settings.timeout)},
            },
        )
        try:
            async with asyncio.timeout(settings.timeout):
                response = await transport.handle_async_request(pinned)
                try:
                    return response, await _body(response, settings.max_bytes)
                finally:
                    await response.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            fault = str(error) or "no connection"
        except TimeoutError:
            raise BrokenError(f"no whole reply came within {settings.timeout:g} s") from None
        except (httpx.TransportError, OSError) as error:
            raise BrokenError(f"the connection broke ({str(error) or type(error).__name__})") from None
    raise NotSentError(f"could not connect ({fault})")


async def _body(response: httpx.Response, limit: int) -> bytes:
    too_large = UnusableError(f"the reply is over {limit:,} bytes; raise http.max_bytes to take it")
    sent = bytearray()
    async for piece in response.aiter_raw():
        sent += piece
        if len(sent) > limit:
            raise too_large
    encoding = response.headers.get("content-encoding", "identity").lower()
    if not sent or encoding == "identity":
        return bytes(sent)
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = await asyncio.to_thread(unpacker.decompress, sent, limit + 1)
    except zlib.error:
        raise UnusableError(f"the reply's {encoding[:20]!r} encoding can't be unpacked") from None
    if len(body) > limit:
        raise too_large
    if not unpacker.eof:
        raise BrokenError("the reply was cut short")
    return body
