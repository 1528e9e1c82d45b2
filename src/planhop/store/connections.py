"""Connections to PostgreSQL: one on each of a few threads, made again when the server comes back."""

import asyncio
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import RowMaker

from planhop.core.errors import InputError, SettingsError, StoreError
from planhop.store.database import Changed, Cursor, Row, Values
from planhop.store.dialect import escaped, translated, unescaped
from planhop.store.location import DatabaseUrl

T = TypeVar("T")

CONNECTIONS = 8
_OUTAGE_SECONDS = 30
"""How long work waits for a server that has answered before, and may be restarting."""
_UNLESS_SET = {
    "application_name": "planhop",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_ONE_LOGIN = re.compile(r"\w+://([^@/]*@)?[^@?]*(\?|$)")
"""libpq would take the rest of a password with a bare @ or / for a host or port, and quote it in an error."""
_MENDS: dict[type[psycopg.Error], str] = {
    errors.DiskFull: "free some space on its disk and try again",
    errors.LockNotAvailable: "another process is writing to it, so try again when that has finished",
    errors.IdleInTransactionSessionTimeout: "this process stalled in the middle of a write, so try again",
    errors.InsufficientPrivilege: "connect as its owner, and have a superuser run CREATE EXTENSION vector",
    errors.FeatureNotSupported: "install pgvector 0.8 or later on the server",
    errors.UndefinedObject: "it needs pgvector 0.8 or later, in the schema public",
    errors.UndefinedTable: "if it was restored with errors, mend their cause and restore it again",
    errors.ReadOnlySqlTransaction: "connect to the primary server, not to a standby",
}


class PostgresConnection:
    """A `Connection`, inside one transaction."""

    def __init__(self, raw: psycopg.Connection[Row]) -> None:
        self.raw = raw
        """For what only PostgreSQL does, such as COPY. Text must then be `escaped` by hand."""

    def execute(self, sql: str, values: Values = (), /) -> Cursor:
        statement, keys = translated(sql)
        return self.raw.execute(statement, _bound(values, keys) or None)

    def executemany(self, sql: str, each: Iterable[Values], /) -> Changed:
        """Not the driver's own, whose pipeline stops the server from timing out a process that freezes."""
        return SimpleNamespace(rowcount=sum(self.execute(sql, values).rowcount for values in each))


def _bound(values: Any, keys: Sequence[str | int]) -> list[object]:
    return [escaped(values[key]) for key in keys]


def _options_in(url: DatabaseUrl) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # its message would quote the password
        if _ONE_LOGIN.match(url.whole):
            return conninfo_to_dict(url.whole)
    raise SettingsError(
        "the store's URL can't be read; write postgresql://USER@HOST:PORT/DATABASE, "
        "and put the password in PGPASSWORD"
    )


class Connections:
    def __init__(self, url: DatabaseUrl) -> None:
        self._options = {**_UNLESS_SET, **_options_in(url), "client_encoding": "UTF8"}
        self._url = url
        self._threads = ThreadPoolExecutor(CONNECTIONS, thread_name_prefix="planhop-postgres")
        self._open: dict[int, psycopg.Connection[Row]] = {}
        self._pending: set[asyncio.Future[Any]] = set()
        self._has_answered = False
        self._down_since: float | None = None

    async def transact(self, begin: str, work: Callable[[PostgresConnection], T]) -> T:
        """`begin` are the statements that open the transaction."""
        future = asyncio.wrap_future(self._threads.submit(self._transact, begin, work))
        self._pending.add(future)
        future.add_done_callback(self._finished)
        return await asyncio.shield(future)

    async def close(self) -> None:
        """Waits for work that is under way. Later work connects again."""
        self._has_answered = False  # so that none of it goes on waiting for a server that is down
        await asyncio.gather(*self._pending, return_exceptions=True)
        while self._open:
            self._open.popitem()[1].close()

    def _finished(self, future: asyncio.Future[Any]) -> None:
        self._pending.discard(future)
        if not future.cancelled():
            future.exception()  # its caller may have left, and asyncio would then log it

    def _transact(self, begin: str, work: Callable[[PostgresConnection], T], again: bool = True) -> T:
        connection, committing = self._connection(), False
        try:
            connection.execute(begin)
            result = work(PostgresConnection(connection))
            committing = "READ ONLY" not in begin
            connection.execute("COMMIT")
            return result
        except BaseException as error:
            with suppress(psycopg.Error):
                connection.execute("ROLLBACK")
            if not isinstance(error, psycopg.Error):
                raise
            if connection.closed and again and not committing:  # so nothing has changed
                return self._transact(begin, work, again=False)
            raise self._failure(error) from error

    def _connection(self) -> psycopg.Connection[Row]:
        thread = threading.get_ident()
        while thread not in self._open or self._open[thread].closed:
            try:
                self._open[thread] = self._connect()
                self._has_answered, self._down_since = True, None
            except psycopg.Error as error:
                since = self._down_since = self._down_since or time.monotonic()
                if not self._has_answered or time.monotonic() - since > _OUTAGE_SECONDS:
                    raise self._failure(error) from error
                time.sleep(0.25)
        return self._open[thread]

    def _connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(
            autocommit=True,
            prepare_threshold=None,  # a pooler may give each transaction another session
            cursor_factory=psycopg.RawCursor,
            row_factory=_rows,
            **self._options,
        )
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise StoreError(
                f"can't use {self._url}: its encoding is {encoding}; "
                "make one with CREATE DATABASE NAME ENCODING 'UTF8' TEMPLATE template0"
            )
        return connection

    def _failure(self, error: psycopg.Error) -> InputError | StoreError:
        cause = (error.diag.message_primary or str(error)).partition("\n")[0]
        if isinstance(error, errors.ProgramLimitExceeded):
            return InputError(f"a name is too long for PostgreSQL ({cause}); keep it under 1,000 bytes")
        mend = _MENDS.get(type(error), "check that PostgreSQL is up, and the URL and password")
        return StoreError(f"can't use {self._url}: {' '.join(cause.split())}; {mend}")


def _rows(cursor: psycopg.Cursor[Any]) -> RowMaker[Row]:
    row = _row_type(tuple(column.name for column in cursor.description or ()))
    return lambda values: row(map(unescaped, values))


@cache
def _row_type(names: tuple[str, ...]) -> type[tuple[Any, ...]]:
    class NamedRow(tuple[Any, ...]):
        """As SQLite's."""

        def __getitem__(self, key: Any) -> Any:
            return super().__getitem__(names.index(key) if isinstance(key, str) else key)

        def keys(self) -> tuple[str, ...]:
            return names

    return NamedRow
