"""What a page of conversations costs, by how many the brand has.

    python benchmarks/conversations.py [--postgres URL]

The rows are inserted in bulk, into a temporary folder or an empty database. Both sizes are timed in turns, so
that the ratio holds on a busy machine. Each figure is the least of its tries: CPU time for a folder, and wall
time for PostgreSQL.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from planhop.conversations.listing import Filters
from planhop.conversations.records import Conversation, Reply
from planhop.conversations.schema import SCHEMA, insertion, row_of
from planhop.conversations.standing import queue_of
from planhop.conversations.store import ConversationStore
from planhop.core.scope import Scope
from planhop.store.database import Connection
from planhop.store.location import location_of
from planhop.store.opening import open_store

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


def tasks(store: ConversationStore, size: int) -> Iterator[tuple[str, Callable[[], Awaitable[object]]]]:
    brand = f"b{size}"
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
    yield "recording a reply", record


async def main(place: str) -> None:
    store = open_store(location_of(place))
    database, conversations = store.database(SCHEMA), ConversationStore(store)
    for size in SIZES:
        await database.write(partial(insert, f"b{size}", range(BATCH)))
        for number in range(1, size // BATCH):
            await database.write(partial(copy, f"b{size}", number))
    if store.shared:  # as autovacuum would have
        await database.write(lambda db: db.execute("ANALYZE conversations, words").rowcount)
    clock = time.perf_counter if store.shared else time.process_time
    print(f"| ms | {SIZES[0]:,} | {SIZES[1]:,} | ratio |\n|---|---|---|---|")
    for pair in zip(*(tasks(conversations, size) for size in SIZES), strict=True):
        times: list[list[float]] = [[], []]
        for _ in range(TRIES):
            for taken, (_, task) in zip(times, pair, strict=True):
                began = clock()
                await task()
                taken.append(1000 * (clock() - began))
        small, large = map(min, times)
        print(f"| {pair[0][0]} | {small:.1f} | {large:.1f} | {large / small:.1f} |")
    await store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="an empty database, in place of a folder")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args().postgres or folder))
