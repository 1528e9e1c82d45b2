"""What a page of conversations and the report cost, by how many the brand has.

    python benchmarks/conversations.py [--postgres URL]

The rows are inserted in bulk, into a temporary folder or an empty database. Both sizes are timed in turns, so
that the ratio holds on a busy machine. Each figure is the least of its tries: CPU time for a folder, and wall
time for PostgreSQL. For the report, all fall within its 30 days, and the questions have been embedded before.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from datetime import date, timedelta
from functools import partial

from planhop import Planhop
from planhop.app.api import Internals
from planhop.conversations.listing import Filters
from planhop.conversations.records import Conversation, Miss, Reply
from planhop.conversations.schema import SCHEMA, insertion, row_of
from planhop.conversations.standing import queue_of
from planhop.conversations.tallies import counts_of
from planhop.core.scope import Scope
from planhop.shop import carts
from planhop.store.database import Connection

SIZES, TRIES, BATCH = (1000, 100_000), 15, 1000
VOCABULARY = [f"w{rank}" for rank in range(1, 5001)]
OUTCOMES = {"left": 55, "resolved": 25, "handed_over": 12, "unanswered": 8}
STATES = {"": 80, "closed": 12, "ticket": 8}


def insert(brand: str, numbers: range, db: Connection) -> None:
    chance = random.Random(numbers.start)
    drawn = iter(chance.choices(VOCABULARY, [1 / rank for rank in range(1, 5001)], k=12 * len(numbers)))
    rows, words = [], []
    for number in numbers:
        outcome, state = (chance.choices([*each], [*each.values()])[0] for each in (OUTCOMES, STATES))
        id_, at = f"{brand}-{chance.getrandbits(64):016x}", 1.0 + number
        facts = {"outcome": outcome, "state": state, "since": at, "opening": "Where is my order?"}
        conversation = Conversation(id=id_, brand=brand, user=f"visitor:{id_}", name=id_, started=at, **facts)
        rows.append(row_of(conversation, queue=queue_of(conversation.state)))
        own = {*(next(drawn) for _ in range(12)), f"outcome:{outcome}", f"agent:a{chance.randrange(5)}"}
        words += [(id_, brand, word, at) for word in (*own, f"n{number}")]
    db.executemany(insertion("conversations", rows[0]), rows)
    db.executemany("INSERT INTO words VALUES (?, ?, ?, ?)", words)


def copy(brand: str, number: int, db: Connection) -> None:
    """The first batch again, later, under other ids and order numbers. The database does it unaided."""
    first, shift = f"brand = '{brand}' AND started <= {BATCH}", number * BATCH
    moved = {"id": f"id || '-{number}'", "started": f"started + {shift}", "since": f"since + {shift}"}
    names = [*Conversation.model_fields, "queue"]
    values = ", ".join(moved.get(name, name) for name in names)
    db.execute(
        f"INSERT INTO conversations ({', '.join(names)}) SELECT {values} FROM conversations WHERE {first}"
    )
    word = f"CASE WHEN substr(word, 1, 1) = 'n' THEN word || 'x{number}' ELSE word END"
    db.execute(
        f"""INSERT INTO words SELECT conversation || '-{number}', brand, {word}, started + {shift} FROM words
        WHERE conversation IN (SELECT id FROM conversations WHERE {first})"""
    )


def insert_replies(brand: str, db: Connection) -> None:
    """One for each conversation, with the tallies that recording them would have left."""
    chance, counts, rows = random.Random(1), Counter[str](), []
    for id_, outcome in db.execute(
        "SELECT id, outcome FROM conversations WHERE brand = ?", [brand]
    ).fetchall():
        day, missed = str(date.today() - timedelta(chance.randrange(30))), outcome == "unanswered"
        asked = f"Do you sell {chance.choice(VOCABULARY[:200])}?"
        more = {"unanswered": missed, "misses": [Miss(agent="a1", query=asked)] * missed, "tokens": 900}
        more |= {"seconds": chance.lognormvariate(1, 0.6), "at": chance.random(), "day": day}
        reply = Reply(run_id=id_, asked=1, events=9, status="answered", request=asked, **more)
        own = Conversation(id=id_, brand=brand, user="", name="", started=1, day=day, outcome=outcome)
        counts.update(counts_of(own, [reply], ()))
        rows.append(row_of(reply, conversation=id_, brand=brand))
    db.executemany(insertion("replies", rows[0]), rows)
    tallies = [(brand, *key.split(), amount) for key, amount in counts.items()]
    db.executemany("INSERT INTO tallies VALUES (?, ?, ?, ?)", tallies)


def insert_carts(size: int, db: Connection) -> None:
    """One conversation in ten has one."""
    rows = [(f"b{size}", str(n), time.time() - n / size * 29 * 24 * 3600) for n in range(0, size, 10)]
    db.executemany("INSERT INTO additions VALUES (?, ?, 'c', 'k', ?, 1, 'v', '9', 'USD')", rows)


def tasks(app: Planhop, size: int) -> Iterator[tuple[str, Callable[[], Awaitable[object]]]]:
    brand, store = f"b{size}", Internals.of(app).components.conversations
    find = partial(store.matching, brand)

    async def record() -> None:
        name, now = str(random.random()), time.time()
        reply = Reply(run_id=name, at=now, asked=now, events=9, status="answered", request="w1 w20 w300")
        await store.record(Scope(brand=brand), name, now, reply, ())

    yield "first page", partial(find, Filters())
    yield "a page half way down", partial(find, Filters(), f"{size / 2}_")
    yield "a common word", partial(find, Filters("w1"))
    yield "an order number", partial(find, Filters("n500"))
    yield "a common word and an order number", partial(find, Filters("w1 n500"))
    yield "outcome and agent", partial(find, Filters(outcome="resolved", agent="a1"))
    yield "two words that seldom meet", partial(find, Filters("w60 w70"))
    yield "the inbox", partial(store.queued, brand, "open")
    yield "closed", partial(store.queued, brand, "closed")
    yield "the inbox's count", partial(store.count_open, brand)
    yield "the report", app.for_user("staff", brand=brand).shop.report
    yield "recording a reply", record


async def main(place: str) -> None:
    shop = {"shop": {"agents": ["human_transfer"]}}
    app = Planhop(place, config={"brands": {f"b{size}": shop for size in SIZES}})
    store = Internals.of(app).components.store
    database = store.database(SCHEMA)
    for size in SIZES:
        await database.write(partial(insert, f"b{size}", range(BATCH)))
        for number in range(1, size // BATCH):
            await database.write(partial(copy, f"b{size}", number))
        await database.write(partial(insert_replies, f"b{size}"))
        await store.database(carts.SCHEMA).write(partial(insert_carts, size))
    if store.shared:  # as autovacuum would have
        await database.write(lambda db: db.execute("ANALYZE conversations, words, replies, tallies").rowcount)
    clock = time.perf_counter if store.shared else time.process_time
    print(f"| ms | {SIZES[0]:,} | {SIZES[1]:,} | ratio |\n|---|---|---|---|")
    for pair in zip(*(tasks(app, size) for size in SIZES), strict=True):
        times: list[list[float]] = [[], []]
        for _ in range(TRIES):
            for taken, (_, task) in zip(times, pair, strict=True):
                began = clock()
                await task()
                taken.append(1000 * (clock() - began))
        small, large = map(min, times)
        print(f"| {pair[0][0]} | {small:.1f} | {large:.1f} | {large / small:.1f} |")
    await app.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="an empty database, in place of a folder")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args().postgres or folder))
