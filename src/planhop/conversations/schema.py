"""The tables, and how a record becomes a row. Columns are named as the records' fields are."""

import json
from typing import TypeVar

from planhop.core.record import Record
from planhop.store.database import Connection, Row, Schema

R = TypeVar("R", bound=Record)

_OF_CONVERSATION = (
    "conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, brand TEXT NOT NULL"
)
UNANSWERED = "(unanswered = 1 OR (status = 'partial' AND misses != '[]'))"
MISSED = "misses != '[]'"
_VERSION_1 = (
    # `counted` is what it has added to the tallies.
    """CREATE TABLE conversations (
        id TEXT PRIMARY KEY, brand TEXT NOT NULL, user TEXT NOT NULL, name TEXT NOT NULL,
        channel TEXT NOT NULL, customer TEXT NOT NULL, contact TEXT NOT NULL, opening TEXT NOT NULL,
        started REAL NOT NULL, day TEXT NOT NULL, updated REAL NOT NULL, asked REAL NOT NULL,
        state TEXT NOT NULL, queue TEXT NOT NULL, since REAL NOT NULL, taken INTEGER NOT NULL,
        assignee TEXT NOT NULL, ticket TEXT NOT NULL, handed_over INTEGER NOT NULL, outcome TEXT NOT NULL,
        rating TEXT NOT NULL, agents TEXT NOT NULL, replies INTEGER NOT NULL, version BIGINT NOT NULL,
        counted TEXT NOT NULL DEFAULT '{}')""",
    "CREATE INDEX conversations_by_start ON conversations (brand, started, id)",
    "CREATE INDEX conversations_by_version ON conversations (brand, version)",
    "CREATE INDEX conversations_of_user ON conversations (brand, user)",
    "CREATE INDEX conversations_in_queue ON conversations (brand, queue, since, id)",
    "CREATE INDEX conversations_of_assignee ON conversations (brand, queue, assignee, since, id)",
    # `arrived` counts the customer's messages since it was begun for staff, and `read` those that were read.
    f"""CREATE TABLE replies (
        run_id TEXT PRIMARY KEY, {_OF_CONVERSATION}, at REAL NOT NULL, asked REAL NOT NULL,
        events INTEGER NOT NULL, status TEXT NOT NULL, request TEXT NOT NULL, answer TEXT NOT NULL,
        agents TEXT NOT NULL, seconds REAL NOT NULL, tokens BIGINT NOT NULL, rating TEXT NOT NULL,
        unanswered INTEGER NOT NULL, misses TEXT NOT NULL, confirmed INTEGER NOT NULL,
        for_staff INTEGER NOT NULL, waits_for TEXT NOT NULL, day TEXT NOT NULL,
        arrived INTEGER NOT NULL DEFAULT 0, "read" INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX replies_of_conversation ON replies (conversation, at)",
    f"CREATE INDEX replies_unanswered ON replies (brand, day, at) WHERE {UNANSWERED}",
    f"CREATE INDEX replies_with_misses ON replies (brand, day, at) WHERE {MISSED}",
    """CREATE TABLE vectors (
        run_id TEXT PRIMARY KEY REFERENCES replies ON DELETE CASCADE, embedder TEXT NOT NULL,
        vector BLOB NOT NULL)""",
    """CREATE TABLE tallies (
        brand TEXT NOT NULL, day TEXT NOT NULL, measure TEXT NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (brand, day, measure))""",
    f"""CREATE TABLE entries (
        {_OF_CONVERSATION}, key TEXT NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, "by" TEXT NOT NULL,
        text TEXT NOT NULL, run_id TEXT NOT NULL, delivery TEXT NOT NULL, PRIMARY KEY (conversation, key))""",
    "CREATE INDEX entries_undelivered ON entries (brand, at) WHERE delivery = 'pending'",
    # In the order of the list, so that a page of those with a word is one short scan.
    f"""CREATE TABLE words (
        {_OF_CONVERSATION}, word TEXT NOT NULL, started REAL NOT NULL, PRIMARY KEY (conversation, word))""",
    "CREATE INDEX words_by_start ON words (brand, word, started, conversation)",
    # `read_up_to` is the start of the last run that was taken in from the journal; -1 once all were.
    "CREATE TABLE brands (brand TEXT PRIMARY KEY, version BIGINT NOT NULL, read_up_to REAL NOT NULL)",
)
SCHEMA = Schema("conversations", (_VERSION_1,))
_LISTS = ("agents", "misses")


def record_in(kind: type[R], row: Row) -> R:
    return kind(
        **{name: json.loads(row[name]) if name in _LISTS else row[name] for name in kind.model_fields}
    )


def row_of(record: Record, **more: object) -> dict[str, object]:
    fields = record.model_dump(mode="json")
    flags = {name: int(value) for name, value in fields.items() if isinstance(value, bool)}
    return fields | flags | {name: json.dumps(fields[name]) for name in _LISTS if name in fields} | more


def insertion(table: str, row: dict[str, object]) -> str:
    columns, marks = ", ".join(f'"{name}"' for name in row), ", ".join(f":{name}" for name in row)
    return f"INSERT INTO {table} ({columns}) VALUES ({marks})"


def put(db: Connection, table: str, key: str, row: dict[str, object]) -> None:
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in row if name != key)
    db.execute(f"{insertion(table, row)} ON CONFLICT ({key}) DO UPDATE SET {changes}", row)
