"""A connection that can only read, and only for so long, and its schema. Everything here blocks."""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from planhop.core.errors import SettingsError, ToolError, did_you_mean
from planhop.http.secrets import Secrets, read_secret
from planhop.tools.settings import DatabaseSettings, QueryLimits
from planhop.tools.sql.schema import Column, Kind, Link, Schema, Table

_READ_ONLY = {
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}"),
    "mysql": ("SET SESSION max_execution_time = {milliseconds}", "START TRANSACTION READ ONLY"),
    "mariadb": ("SET SESSION max_statement_time = {seconds}", "START TRANSACTION READ ONLY"),
    "sqlite": (),
}
_SQLGLOT_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
_SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_LARGEST_CELL = 10_000_000

_ROWS_SAMPLED = 10_000
_MOST_VALUES = 200_000
_LONGEST_VALUE = 100
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class QueryError(ToolError):
    """The query is at fault, so another may do better."""


class SlowQueryError(QueryError):
    pass


@dataclass(frozen=True)
class Rows:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    more: bool


class Database:
    """Each use has a connection of its own, so no query leaves anything behind for the next."""

    def __init__(self, url: sa.URL, limits: QueryLimits, tables: Sequence[str] = ()) -> None:
        self._limits = limits
        self._tables = tables
        self._secrets = Secrets([url.password or ""])
        self._engine = _engine(url, limits)
        sa.event.listen(self._engine, "begin", self._restrict)

    @classmethod
    def from_file(cls, file: Path, limits: QueryLimits, tables: Sequence[str] = ()) -> "Database":
        return cls(sa.URL.create("sqlite", database=str(file)), limits, tables)

    @classmethod
    def from_settings(cls, name: str, settings: DatabaseSettings) -> "Database":
        if settings.file:
            return cls.from_file(settings.file, settings, settings.tables)
        try:
            url = sa.make_url(settings.url or "")
        except (sa.exc.ArgumentError, ValueError):
            raise SettingsError(f"write tools.sql.{name}.url like postgresql://user@host/database") from None
        if url.password or "password" in url.query:
            raise SettingsError(f"tools.sql.{name}.url holds a password; name its variable in password_env")
        if url.get_backend_name() not in _READ_ONLY and not settings.read_only_account:
            raise SettingsError(
                f"a {url.get_backend_name()} connection can't be made read-only; use an account that "
                f"can only read, and set tools.sql.{name}.read_only_account = true"
            )
        if settings.password_env:
            url = url.set(password=read_secret(settings.password_env))
        return cls(url, settings, settings.tables)

    def schema(self) -> Schema:
        from sqlglot import Dialect

        dialect = _SQLGLOT_NAMES.get(self._engine.name, self._engine.name)
        with self._connection() as connection:
            tables = reflect(connection, self._tables, self._limits.seconds)
        return Schema(dialect if Dialect.get(dialect) else "", tables)

    def run(self, query: str) -> Rows:
        most = self._limits.max_rows
        with self._connection() as connection:
            connection.begin()
            if isinstance(driver := connection.connection.driver_connection, sqlite3.Connection):
                driver.set_authorizer(
                    lambda action, *_: 0 if action in _SQLITE_READS else sqlite3.SQLITE_DENY
                )
            result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(
                query
            )
            with result:
                rows = [tuple(row) for row in result.fetchmany(most + 1)]
                return Rows(tuple(result.keys()), rows[:most], more=len(rows) > most)

    def count(self, query: str) -> int:
        """Of all its rows, however few `run` gives."""
        return int(self.run(f"SELECT count(*) FROM ({query}) counted").rows[0][0])

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        """Never commits."""
        try:
            connection = self._engine.connect()
        except sa.exc.SQLAlchemyError as error:
            raise ToolError(
                f"the database can't be opened ({self._cause(error)}); check its settings"
            ) from None
        try:
            with connection:
                yield connection
        except (sa.exc.SQLAlchemyError, UnicodeError) as error:
            cause = self._cause(error)
            if cause == "interrupted" or "statement timeout" in cause:
                raise SlowQueryError(f"the query ran for over {self._limits.seconds:g} s") from None
            raise QueryError(cause) from None

    def _restrict(self, connection: sa.Connection) -> None:
        driver = connection.connection.driver_connection
        seconds = self._limits.seconds
        if isinstance(driver, sqlite3.Connection):
            deadline = time.monotonic() + seconds
            driver.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_CELL)
            return
        kind = "mariadb" if getattr(connection.dialect, "is_mariadb", False) else connection.dialect.name
        cursor = connection.connection.cursor()
        for statement in _READ_ONLY.get(kind, ()):
            cursor.execute(statement.format(seconds=seconds, milliseconds=max(1, round(seconds * 1000))))
        cursor.close()

    def _cause(self, error: Exception) -> str:
        cause = getattr(error, "orig", None) or error
        return " ".join(self._secrets.hide(str(cause)).split("\nLINE")[0].split())[:300]


def _engine(url: sa.URL, limits: QueryLimits) -> sa.Engine:
    if url.get_backend_name() == "sqlite":
        file = Path(url.database or "").absolute()
        if not file.is_file():
            raise SettingsError(f"there is no SQLite file at {file}; check its path")
        return sa.create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=limits.seconds),
            poolclass=sa.NullPool,
        )
    try:
        if url.get_driver_name() in ("psycopg", "psycopg2", "pymysql", "mysqldb"):
            url = url.set(query={"connect_timeout": "10", **url.query})
        if url.get_dialect().is_async:
            raise SettingsError(f"{url.drivername} is an async driver; take it out of the URL")
        return sa.create_engine(url, poolclass=sa.NullPool)
    except (ImportError, sa.exc.NoSuchModuleError):
        postgres = url.get_backend_name().startswith("postgres")
        mend = "use postgresql:// with planhop's `postgres` extra" if postgres else "install one"
        raise SettingsError(f"there is no driver for {url.drivername}; {mend}") from None


def reflect(connection: sa.Connection, wanted: Sequence[str], seconds: float) -> dict[str, Table]:
    """Sampling stops after `seconds`: values only help to write a query."""
    inspector = sa.inspect(connection)
    names = sorted({*inspector.get_table_names(), *inspector.get_view_names()})
    for name in wanted:
        if name not in names:
            raise SettingsError(f"the database has no table {name!r}; {did_you_mean(name, names)}")
    names = [name for name in names if name in wanted or not wanted]
    tables = {name: _table(inspector, name, names) for name in names}
    deadline, room = time.monotonic() + seconds, _MOST_VALUES
    for name, table in tables.items():
        if room > 0 and time.monotonic() < deadline:
            tables[name] = _with_values(connection, table)
            room -= sum(len(column.values) for column in tables[name].columns)
    return tables


def _table(inspector: sa.Inspector, name: str, visible: Sequence[str]) -> Table:
    key = tuple(inspector.get_pk_constraint(name)["constrained_columns"])
    spellings = {each.lower(): each for each in visible}
    links = tuple(
        Link(name, parent, tuple(zip(each["constrained_columns"], each["referred_columns"], strict=False)))
        for each in inspector.get_foreign_keys(name)
        if (parent := spellings.get(each["referred_table"].lower()))
        and each["referred_columns"]
        and not each["referred_schema"]
    )
    columns = tuple(
        Column(name, each["name"], _kind(each["type"]), type(each["type"]).__name__.upper())
        for each in inspector.get_columns(name)
    )
    return Table(name, columns, key, links)


def _kind(declared: object) -> Kind:
    if isinstance(declared, sa.Date | sa.DateTime):
        return "date"
    if isinstance(declared, sa.Integer | sa.Numeric | sa.Float):
        return "number"
    return "text" if isinstance(declared, sa.String) else "other"


def _with_values(connection: sa.Connection, table: Table) -> Table:
    sampled = [column for column in table.columns if column.kind in ("text", "date")]
    if not sampled:
        return table
    starts = (
        sa.func.substr(sa.cast(sa.column(each.name), sa.String(200)), 1, _LONGEST_VALUE + 1)
        for each in sampled
    )
    try:
        rows = connection.execute(
            sa.select(*starts).select_from(sa.table(table.name)).limit(_ROWS_SAMPLED)
        ).all()
    except sa.exc.DBAPIError:  # no right to read it, or a view that is too slow
        connection.rollback()
        return table
    found = {}
    for at, column in enumerate(sampled):
        values = sorted({row[at] for row in rows if row[at] and len(row[at]) <= _LONGEST_VALUE})
        dated = values and all(_ISO_DATE.match(value) for value in values)
        kind = "date" if dated else column.kind
        few = 0 < len(values) <= min(12, sum(bool(row[at]) for row in rows) / 2)
        kept = tuple(values[:1] if kind == "date" else values)
        found[column] = replace(column, kind=kind, values=kept, is_category=few and kind == "text")
    return replace(table, columns=tuple(found.get(column, column) for column in table.columns))
