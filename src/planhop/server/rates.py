"""Holds each caller to so many requests a minute."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from planhop.server.problems import too_many

_MINUTE = 60.0


class Rate:
    """A bucket for each caller, which holds a minute's requests and fills evenly."""

    def __init__(
        self, a_minute: int, clock: Callable[[], float] = time.monotonic, what: str = "requests"
    ) -> None:
        self._size, self._clock, self._what = a_minute, clock, what
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        """What each held and when, the longest unused first."""

    def count(self, caller: str) -> None:
        self._buckets[caller] = self.require_room(caller) - 1, self._clock()
        self._buckets.move_to_end(caller)

    def require_room(self, caller: str) -> float:
        """Gives what is left, and takes none of it."""
        now = self._clock()
        while self._buckets and now - next(iter(self._buckets.values()))[1] >= _MINUTE:
            self._buckets.popitem(last=False)  # full again, which is the same as absent
        held, then = self._buckets.get(caller, (self._size, now))
        held = min(self._size, held + (now - then) * self._size / _MINUTE)
        if held < 1:
            wait = math.ceil((1 - held) * _MINUTE / self._size)
            raise too_many(f"that is over {self._size} {self._what} a minute; try again in {wait} s", wait)
        return held
