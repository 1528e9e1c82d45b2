"""Pictures of shoppers, held where no crash or backup can keep one past its time."""

import asyncio
import time
from typing import NamedTuple, Protocol

from planhop.core.scope import Scope

MOST_PICTURES = 500


class Place(NamedTuple):
    scope: Scope
    conversation: str | None
    name: str


class _Held(NamedTuple):
    picture: bytes
    until: float


class PhotoStore(Protocol):
    """When it is full, the oldest picture goes."""

    def open(self) -> None:
        """From now on it deletes what has expired, whoever put it there."""

    async def put(self, place: Place, picture: bytes) -> None: ...

    async def replace(self, place: Place, picture: bytes) -> None:
        """Does nothing if the place is empty."""

    async def get(self, place: Place) -> bytes | None: ...

    async def take(self, place: Place) -> bytes | None:
        """Only one taker gets it."""

    async def erase(self, scope: Scope) -> None: ...

    async def close(self) -> None: ...


class PhotosInMemory:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: dict[Place, _Held] = {}

    def open(self) -> None:
        """Each picture has its own timer."""

    async def put(self, place: Place, picture: bytes) -> None:
        self._held.pop(place, None)
        self._held[place] = _Held(picture, time.monotonic() + self._seconds)
        self._sweep()
        asyncio.get_running_loop().call_later(self._seconds + 1, self._sweep)

    async def replace(self, place: Place, picture: bytes) -> None:
        if await self.get(place) is not None:
            await self.put(place, picture)

    async def get(self, place: Place) -> bytes | None:
        self._sweep()
        held = self._held.get(place)
        return held.picture if held else None

    async def take(self, place: Place) -> bytes | None:
        picture = await self.get(place)
        self._held.pop(place, None)
        return picture

    async def erase(self, scope: Scope) -> None:
        self._held = {place: held for place, held in self._held.items() if place.scope != scope}

    async def close(self) -> None:
        self._held = {}

    def _sweep(self) -> None:
        now, newest = time.monotonic(), [*self._held.items()][-MOST_PICTURES:]
        self._held = {place: held for place, held in newest if held.until > now}
