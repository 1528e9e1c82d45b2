"""What the fakes of all vendors share: routes, tokens, and the ways in which a service lets one down."""

import inspect
import re
from itertools import count

from tests.loopback import Reply, hang


def route(method, pattern, *, writes=None, open=False):
    """Marks a fake's method as a handler. It gets the request and the pattern's groups."""

    def mark(handler):
        handler.route = (method, re.compile(pattern), method != "GET" if writes is None else writes, open)
        return handler

    return mark


class Fake:
    """Give one to the `serve` fixture. A subclass overrides how its vendor refuses and throttles."""

    def __init__(self):
        self.tokens, self.writes = set(), []
        self.throttles = 0
        """How many of the next requests are turned away."""
        self.hangs_after_write = False
        """The next write is carried out, and never answered."""
        self._serials = count(1)

    def new_token(self):
        self.tokens.add(token := f"granted-token-{next(self._serials)}")
        return token

    def expire_tokens(self):
        self.tokens.clear()

    def admits(self, request):
        return request.headers.get("authorization", "").removeprefix("Bearer ") in self.tokens

    def refusal(self):
        return Reply({"error": "unauthorized"}, 401)

    def throttling(self):
        return Reply({"error": "slow down"}, 429, {"Retry-After": "0"})

    def is_write(self, request, declared):
        return declared

    async def __call__(self, request):
        for _, handler in inspect.getmembers(self, inspect.ismethod):
            method, pattern, writes, is_open = getattr(handler, "route", ("", None, False, False))
            if method == request.method and (found := pattern.fullmatch(request.path)):
                return await self._answer(request, handler, found, self.is_write(request, writes), is_open)
        return Reply({"error": f"no route for {request.method} {request.path}"}, 404)

    async def _answer(self, request, handler, found, writes, is_open):
        if not is_open and self.throttles:
            self.throttles -= 1
            return self.throttling()
        if not (is_open or self.admits(request)):
            return self.refusal()
        reply = handler(request, *found.groups())
        if writes:
            self.writes.append(request)
            if self.hangs_after_write:
                self.hangs_after_write = False
                await hang(request)
        return reply if isinstance(reply, Reply) else Reply(reply)
