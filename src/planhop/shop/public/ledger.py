"""Every review and comment that has come in, and how far its reply has got."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from planhop.core.scope import Scope
from planhop.shop.public.posts import Post
from planhop.store.database import Connection, Schema, Store

Stage = Literal["new", "drafted", "sending", "posted"]
"""`sending` is from just before a reply leaves until it is known what became of it."""

_VERSION_1 = (
    # An erased row keeps its digest alone, so that the next poll does not bring the review back.
    """CREATE TABLE posts (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, digest TEXT NOT NULL, user TEXT, post TEXT,
            stage TEXT, since REAL, reply TEXT, approval TEXT, UNIQUE (brand, digest))""",
    "CREATE INDEX new_posts ON posts (brand) WHERE stage = 'new'",
    "CREATE UNIQUE INDEX approvals ON posts (approval)",
)
SCHEMA = Schema("public", (_VERSION_1,))


@dataclass(frozen=True)
class Entry:
    post: Post
    stage: Stage
    since: float
    reply: str
    """The latest that was approved."""


class Ledger:
    def __init__(self, store: Store, brand: str) -> None:
        self._database, self._brand = store.database(SCHEMA), brand

    async def take_in(self, posts: Sequence[Post]) -> int:
        """Counts those that had not come before."""
        sql = """INSERT INTO posts (brand, digest, user, post, stage, since, reply)
            VALUES (?, ?, ?, ?, 'new', ?, '') ON CONFLICT DO NOTHING"""
        rows = [
            (self._brand, _digest(each.conversation), each.user, each.model_dump_json(), time.time())
            for each in posts
        ]
        return await self._database.write(lambda db: db.executemany(sql, rows).rowcount, durable=True)

    async def new(self) -> list[Post]:
        return [entry.post for entry in await self._entries("stage = 'new'")]

    async def entry(self, user: str, conversation: str) -> Entry | None:
        return next(iter(await self._entries("user = ? AND digest = ?", user, _digest(conversation))), None)

    async def approved(self, user: str, approval: str) -> Entry | None:
        return next(iter(await self._entries("user = ? AND approval = ?", user, approval)), None)

    async def move(
        self, post: Post, start: Stage, end: Stage, *, reply: str | None = None, approval: str | None = None
    ) -> bool:
        """False if it was not at `start`. Of two that try the same move, one gets it."""
        sql = """UPDATE posts SET stage = ?, since = ?, reply = coalesce(?, reply),
            approval = coalesce(?, approval) WHERE brand = ? AND digest = ? AND stage = ?"""
        values = (end, time.time(), reply, approval, self._brand, _digest(post.conversation), start)
        return await self._database.write(lambda db: db.execute(sql, values).rowcount > 0, durable=True)

    async def erase(self, scope: Scope) -> None:
        sql = """UPDATE posts SET user = NULL, post = NULL, stage = NULL, since = NULL, reply = NULL,
            approval = NULL WHERE brand = ? AND user = ?"""
        await self._database.write(lambda db: db.execute(sql, (self._brand, scope.user)).rowcount)
        await self._database.scrub()

    async def _entries(self, condition: str, *values: str) -> list[Entry]:
        def load(db: Connection) -> list[Entry]:
            sql = f"""SELECT post, stage, since, reply FROM posts
                WHERE brand = ? AND {condition} ORDER BY position"""
            rows = db.execute(sql, (self._brand, *values))
            return [Entry(Post.model_validate_json(post), *rest) for post, *rest in rows]

        return await self._database.read(load)


def _digest(conversation: str) -> str:
    return hashlib.sha256(conversation.encode()).hexdigest()
