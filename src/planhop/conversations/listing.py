"""Pages of conversations. Each is a short scan of one index, however many there are."""

import math
from dataclasses import dataclass
from typing import Literal

from planhop.conversations.records import Conversation, Result
from planhop.conversations.schema import record_in
from planhop.conversations.standing import words_in
from planhop.core.errors import InputError
from planhop.store.database import Connection

MOST_COUNTED = 1000
_MOST_WORDS = 12


@dataclass(frozen=True)
class Filters:
    words: str = ""
    outcome: Result | None = None
    rating: Literal["good", "bad", "none"] | None = None
    agent: str | None = None
    since: float = 0.0
    before: float = math.inf
    """With `since`, when it started."""


@dataclass(frozen=True)
class Page:
    conversations: list[Conversation]
    next: str | None
    """Where the page after it begins."""


def matching(db: Connection, brand: str, filters: Filters, after: str | None, limit: int) -> Page:
    """The newest first."""
    if len(typed := words_in(filters.words)) > _MOST_WORDS:
        raise InputError(f"the search has over {_MOST_WORDS} words; use fewer")
    if filters.words.strip() and not typed:
        return Page([], None)
    named = {"outcome": filters.outcome, "rating": filters.rating, "agent": filters.agent}
    words = [*typed, *(f"{name}:{value}" for name, value in named.items() if value)]
    words.sort(key=lambda word: _count(db, "words", "word = ?", brand, word))
    place = min(_place(after) or (math.inf, ""), (filters.before, ""))
    if not words:
        sql = """SELECT * FROM conversations WHERE brand = ? AND started >= ? AND (started, id) < (?, ?)
            ORDER BY started DESC, id DESC LIMIT ?"""
    else:
        # The rarest word leads. A scalar subquery keeps either planner from joining whole lists instead.
        has = "AND (SELECT 1 FROM words WHERE conversation = lead.conversation AND word = ?) = 1 "
        sql = f"""SELECT conversations.* FROM (
                SELECT conversation FROM words AS lead
                WHERE brand = ? AND started >= ? AND (started, conversation) < (?, ?)
                AND word = ? {has * (len(words) - 1)} ORDER BY started DESC, conversation DESC LIMIT ?
            ) AS found JOIN conversations ON id = conversation ORDER BY started DESC, id DESC"""
    return _page(db, sql, [brand, filters.since, *place, *words], limit, "started")


def queued(
    db: Connection, brand: str, queue: str, assignee: str | None, after: str | None, limit: int
) -> Page:
    """The open ones that have waited longest, or those that were closed last."""
    beyond, order, start = (">", "", -1.0) if queue == "open" else ("<", "DESC", math.inf)
    sql = f"""SELECT * FROM conversations WHERE brand = ? AND queue = ? {"AND assignee = ?" * bool(assignee)}
        AND (since, id) {beyond} (?, ?) ORDER BY since {order}, id {order} LIMIT ?"""
    values = [brand, queue, *filter(None, [assignee]), *(_place(after) or (start, ""))]
    return _page(db, sql, values, limit, "since")


def count_open(db: Connection, brand: str, assignee: str | None) -> int:
    """Up to `MOST_COUNTED`."""
    condition = "queue = 'open'" + " AND assignee = ?" * bool(assignee)
    return _count(db, "conversations", condition, brand, *filter(None, [assignee]))


def _count(db: Connection, table: str, condition: str, *values: str) -> int:
    order = "started" if table == "words" else "since"  # or PostgreSQL may scan the table for a common value
    some = f"SELECT 1 FROM {table} WHERE brand = ? AND {condition} ORDER BY {order} LIMIT {MOST_COUNTED}"
    return int(db.execute(f"SELECT count(*) FROM ({some}) AS counted", values).fetchone()[0])


def _page(db: Connection, sql: str, values: list[object], limit: int, order: str) -> Page:
    found = [record_in(Conversation, row) for row in db.execute(sql, [*values, limit + 1])]
    last = found[limit - 1] if len(found) > limit else None
    return Page(found[:limit], f"{getattr(last, order)!r}_{last.id}" if last else None)


def _place(after: str | None) -> tuple[float, str] | None:
    moment, _, id_ = (after or "").partition("_")
    try:
        return (float(moment), id_) if after else None
    except ValueError:
        raise InputError("that is no place in the list; give the `next` of the page before") from None
