"""What each kind of stored data asks of a store.

Statements are written once, in the SQL that SQLite and PostgreSQL share; `dialect.py` bridges the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from planhop.core.errors import StoreError
from planhop.store.location import Location

T = TypeVar("T")
Row = Any
"""Its values are reached by position or by name."""
Values = Sequence[Any] | Mapping[str, Any]
"""For the marks `?` or `:name`."""
Migration = Sequence[str]


@dataclass(frozen=True)
class Schema:
    """One stored format: a file in a folder, or a schema in PostgreSQL."""

    name: str
    migrations: tuple[Migration, ...]
    """The statements from each version to the next. One that has been released never changes."""

    @property
    def version(self) -> int:
        return len(self.migrations)

    def statements_from(self, version: int, place: object) -> list[str]:
        if version > self.version:
            raise StoreError(
                f"{place} has format {version}, and this planhop reads up to {self.version}; "
                "upgrade planhop to open it"
            )
        return [statement for migration in self.migrations[version:] for statement in migration]


class Changed(Protocol):
    @property
    def rowcount(self) -> int: ...


class Cursor(Changed, Protocol):
    def __iter__(self) -> Iterator[Row]: ...

    def fetchone(self) -> Row: ...

    def fetchall(self) -> list[Row]: ...


class Connection(Protocol):
    def execute(self, sql: str, values: Values = ..., /) -> Cursor: ...

    def executemany(self, sql: str, each: Iterable[Values], /) -> Changed: ...


class Database(Protocol):
    """Runs each piece of work as one transaction, off the event loop. It is migrated on first use.

    Work may be run again after it was rolled back, so it must change nothing but the database.
    """

    @property
    def exists(self) -> bool:
        """False only where it is known, without opening it, that nothing was ever stored."""

    async def read(self, work: Callable[[Connection], T]) -> T: ...

    async def write(self, work: Callable[[Connection], T], *, durable: bool = False, about: str = "") -> T:
        """Every commit survives a killed process. A `durable` one also survives a power cut.

        Writes take turns, except that those `about` different things may go side by side.
        """

    async def scrub(self) -> None:
        """Clears the old copies of deleted rows, as far as the database lets us."""


class Store(Protocol):
    """Owns every connection, so that what is built on it has nothing to close."""

    @property
    def location(self) -> Location: ...

    @property
    def shared(self) -> bool:
        """Other machines may be using it."""

    def database(self, schema: Schema) -> Database: ...

    async def close(self) -> None: ...
