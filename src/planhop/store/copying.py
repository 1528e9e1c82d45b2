"""Copies rows from SQLite into PostgreSQL."""

from collections.abc import Iterable
from sqlite3 import Connection

from planhop.store.connections import PostgresConnection
from planhop.store.dialect import escaped


def tables_of(source: Connection) -> list[str]:
    """In the order in which they were made, so each follows those that it refers to."""
    sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
    return [name for (name,) in source.execute(sql)]


def copy_table(source: Connection, target: PostgresConnection, table: str) -> int:
    rows = source.execute(f'SELECT * FROM "{table}"')
    copied = copy_rows(target, table, rows, [column[0] for column in rows.description])
    go_on_numbering(target, table)
    return copied


def copy_rows(
    target: PostgresConnection, table: str, rows: Iterable[Iterable[object]], columns: Iterable[str] = ()
) -> int:
    named = ", ".join(f'"{column}"' for column in columns)
    cursor = target.raw.cursor()
    with cursor.copy(f'COPY "{table}" {f"({named})" if named else ""} FROM STDIN') as copy:
        for row in rows:
            copy.write_row([*map(escaped, row)])
    return cursor.rowcount


def go_on_numbering(target: PostgresConnection, table: str) -> None:
    """So that new rows are numbered after those that were copied."""
    numbered = "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attidentity != ''"
    for (column,) in target.execute(numbered, [table]).fetchall():
        sql = f'SELECT setval(pg_get_serial_sequence(?, ?), max("{column}")) FROM "{table}"'
        target.execute(sql, (table, column))
