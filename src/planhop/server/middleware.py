"""What every request passes on its way in and out, whichever route it is for."""

import time
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from planhop.app.settings import ServerSettings
from planhop.server.metrics import Metrics
from planhop.server.problems import Problem
from planhop.server.sites import Sites

_LONGEST_URL = 16_384
_UPLOADS = "/api/documents"
_UNLESS_SET = {"x-content-type-options": "nosniff", "x-frame-options": "DENY", "cache-control": "no-store"}
_PREFLIGHT = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "Authorization, Content-Type, Last-Event-ID",
    "access-control-max-age": "7200",
}


class RequestChecks:
    """Checks the site, caps the body, sets the common headers and counts the request."""

    def __init__(
        self,
        app: ASGIApp,
        settings: ServerSettings,
        metrics: Metrics,
        refuse: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._metrics, self._refuse = app, metrics, refuse
        self._sites, self._limits = Sites(settings), settings.limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, headers, answered = time.perf_counter(), Headers(scope=scope), False
        shop: str | None = None

        async def sending(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                _complete(MutableHeaders(scope=message), shop)
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.answered(route, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            if len(scope["path"]) + len(scope["query_string"]) > _LONGEST_URL:
                raise Problem(414, f"the URL is over {_LONGEST_URL:,} characters; shorten it")
            shop = self._sites.check(scope["path"], headers)
            is_preflight = shop and scope["method"] == "OPTIONS"
            app = Response(status_code=204, headers=_PREFLIGHT) if is_preflight else self._app
            await app(scope, self._capped(scope["path"], headers, receive), sending)
        except Exception as error:
            if answered:
                raise
            await self._refuse(Request(scope), error)(scope, receive, sending)

    def _capped(self, path: str, headers: Headers, receive: Receive) -> Receive:
        setting = "upload_bytes" if path == _UPLOADS else "body_bytes"
        most: int = getattr(self._limits, setting)
        received = 0

        def check(size: int) -> None:
            if size > most:
                raise Problem(
                    413, f"the body is over {most:,} bytes; send less, or raise server.limits.{setting}"
                )

        async def receiving() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)  # a chunked body states no length
            return message

        stated = headers.get("content-length", "")
        check(int(stated) if stated.isdecimal() else 0)
        return receiving


def _complete(headers: MutableHeaders, shop: str | None) -> None:
    for name, value in _UNLESS_SET.items():
        headers.setdefault(name, value)
    headers.add_vary_header("Origin")
    if shop:
        headers["access-control-allow-origin"] = shop
        headers["access-control-expose-headers"] = "Retry-After"
