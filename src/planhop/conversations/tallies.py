"""Daily counts, kept as conversations change, so that a report reads a few rows for each day."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from planhop.conversations.records import Conversation, Entry, Reply
from planhop.conversations.standing import CLOSINGS
from planhop.store.database import Connection

_SHORTEST, _GROWTH = 0.05, 1.2
"""Of the buckets for seconds. The middle of one is within a tenth of whatever is in it."""


def counts_of(conversation: Conversation, replies: Sequence[Reply], entries: Sequence[Entry]) -> Counter[str]:
    """What it adds to the report, by `DAY MEASURE`."""
    counts: Counter[str] = Counter()
    if conversation.channel == "public":
        return counts
    day = conversation.day
    counts.update([f"{day} outcome:{conversation.outcome}", f"{day} rating:{conversation.rating}"])
    for each in replies:
        counts[f"{each.day} tokens"] += each.tokens
        counts[f"{each.day} misses"] += len(each.misses)
        if not (each.for_staff or each.status == "running"):
            counts[f"{each.day} assistant:{_bucket(each.seconds)}"] += 1
    days = {each.run_id: each.day for each in replies}
    counts.update(f"{days.get(run, day)} staff:{_bucket(took)}" for run, took in _waits(replies, entries))
    return +counts


def _waits(replies: Sequence[Reply], entries: Sequence[Entry]) -> Iterator[tuple[str, float]]:
    """Each time that staff answered a customer who was waiting: the run that began it, and the seconds."""
    moments = [(each.at, "ticket", each.run_id) for each in replies if each.for_staff]
    since: tuple[float, str] | None = None
    for at, kind, run_id in sorted([*moments, *((each.at, each.kind, each.run_id) for each in entries)]):
        if kind == "ticket":
            since = since or (at, run_id)
        elif kind in ("message", "sent", "handed_back", *CLOSINGS):
            if since and kind in ("message", "sent"):
                yield since[1], at - since[0]
            since = None


def recount(db: Connection, conversation: Conversation, now: Mapping[str, int]) -> None:
    """Puts `now` in place of what it has counted for. Those of one brand must take turns."""
    (counted,) = db.execute("SELECT counted FROM conversations WHERE id = ?", [conversation.id]).fetchone()
    changes = Counter(now)
    changes.subtract(json.loads(counted))
    rows = [(conversation.brand, *key.partition(" ")[::2], n) for key, n in changes.items() if n]
    add = """INSERT INTO tallies VALUES (?, ?, ?, ?)
        ON CONFLICT (brand, day, measure) DO UPDATE SET amount = tallies.amount + excluded.amount"""
    drop = "DELETE FROM tallies WHERE brand = ? AND day = ? AND measure = ? AND amount = 0"
    if rows:
        db.executemany(add, rows)
        db.executemany(drop, [row[:3] for row in rows if row[-1] < 0])
        db.execute("UPDATE conversations SET counted = ? WHERE id = ?", (json.dumps(now), conversation.id))


def by_day(db: Connection, brand: str, first: date, last: date) -> dict[str, Counter[str]]:
    sql = "SELECT day, measure, amount FROM tallies WHERE brand = ? AND day >= ? AND day <= ?"
    days: dict[str, Counter[str]] = defaultdict(Counter)
    for day, measure, amount in db.execute(sql, (brand, str(first), str(last))).fetchall():
        days[day][measure] = amount
    return days


def buckets_of(counts: Mapping[str, int], who: str) -> list[tuple[float, int]]:
    """The seconds in the middle of each, and how many it holds, quickest first."""
    own = ((key.removeprefix(f"{who}:"), n) for key, n in counts.items() if key.startswith(f"{who}:"))
    return sorted((_SHORTEST * _GROWTH ** int(bucket), count) for bucket, count in own)


def _bucket(seconds: float) -> int:
    return round(math.log(max(seconds, _SHORTEST) / _SHORTEST, _GROWTH))
