"""Pictures of shoppers, held where no crash or backup can keep one past its time."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple, NoReturn, Protocol

from planhop.core.errors import StoreError
from planhop.core.scope import Scope
from planhop.store.database import Connection, Schema, Store

MOST_PICTURES = 500

# Unlogged, so that no picture reaches the write-ahead log, a standby or a physical backup.
_VERSION_1 = (
    """CREATE UNLOGGED TABLE pictures (
        brand TEXT, user TEXT, conversation TEXT, name TEXT, kind TEXT,
        picture BLOB NOT NULL, until timestamptz NOT NULL,
        PRIMARY KEY (brand, user, conversation, name, kind))""",
)
SCHEMA = Schema("try_on", (_VERSION_1,))

_KEY = "brand, user, conversation, name, kind"
_VALUES = ":brand, :user, :conversation, :name, :kind"
_HELD = f"({_KEY}) = ({_VALUES}) AND until > clock_timestamp()"
_UNTIL = "clock_timestamp() + make_interval(secs => :seconds)"
_PUT = f"""
    INSERT INTO pictures VALUES ({_VALUES}, :picture, {_UNTIL})
    ON CONFLICT ({_KEY}) DO UPDATE SET picture = excluded.picture, until = excluded.until"""
_TRIM = f"""
    DELETE FROM pictures WHERE ({_KEY}) IN (
        SELECT {_KEY} FROM pictures WHERE brand = :brand AND kind = :kind ORDER BY until DESC OFFSET :most)"""
_SHORTEST_SLEEP = 0.1
_OUTAGE_SLEEP = 5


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


class SharedPhotos:
    """A `PhotoStore` in PostgreSQL, by the server's clock."""

    def __init__(self, store: Store, kind: str, seconds: float) -> None:
        self._database, self._kind, self._seconds = store.database(SCHEMA), kind, seconds
        self._sweeping: asyncio.Task[None] | None = None

    def open(self) -> None:
        self._sweeping = self._sweeping or asyncio.create_task(self._keep_sweeping())

    async def put(self, place: Place, picture: bytes) -> None:
        def put(db: Connection) -> None:
            db.execute(_PUT, self._values(place, picture))
            db.execute(_TRIM, self._values(place))

        self.open()
        await self._database.write(put)

    async def replace(self, place: Place, picture: bytes) -> None:
        sql = f"UPDATE pictures SET picture = :picture, until = {_UNTIL} WHERE {_HELD}"
        await self._database.write(lambda db: db.execute(sql, self._values(place, picture)))

    async def get(self, place: Place) -> bytes | None:
        sql = f"SELECT picture FROM pictures WHERE {_HELD}"
        row = await self._database.read(lambda db: db.execute(sql, self._values(place)).fetchone())
        return row[0] if row else None

    async def take(self, place: Place) -> bytes | None:
        sql = f"DELETE FROM pictures WHERE {_HELD} RETURNING picture"
        row = await self._database.write(lambda db: db.execute(sql, self._values(place)).fetchone())
        return row[0] if row else None

    async def erase(self, scope: Scope) -> None:
        sql = "DELETE FROM pictures WHERE brand = ? AND user = ? AND kind = ?"
        await self._database.write(lambda db: db.execute(sql, [scope.brand, scope.user, self._kind]))

    async def close(self) -> None:
        """The pictures stay, for the other processes."""
        if sweeping := self._sweeping:
            self._sweeping = None
            sweeping.cancel()
            await asyncio.wait([sweeping])

    def _values(self, place: Place, picture: bytes = b"") -> dict[str, object]:
        return {
            **dict(place.scope),
            "conversation": place.conversation or "",
            "name": place.name,
            "kind": self._kind,
            "picture": picture,
            "seconds": self._seconds,
            "most": MOST_PICTURES,
        }

    async def _keep_sweeping(self) -> NoReturn:
        """Every process's pictures, as the one that put them may have died."""
        while True:
            wait: float = _OUTAGE_SLEEP
            with suppress(StoreError):
                wait = await self._database.write(self._sweep)
            await asyncio.sleep(max(wait, _SHORTEST_SLEEP))

    def _sweep(self, db: Connection) -> float:
        """Gives the seconds until the next picture expires. One that is yet to come lasts all of ours."""
        db.execute("DELETE FROM pictures WHERE until <= clock_timestamp()")
        sql = "SELECT least(extract(epoch FROM min(until) - clock_timestamp())::float8, ?) FROM pictures"
        return float(db.execute(sql, [self._seconds]).fetchone()[0])
