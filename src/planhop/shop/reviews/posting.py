"""Posts a reply once. The engine keeps a write single within a run, and the ledger across runs."""

import hashlib
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from planhop.core.errors import InputError, OutcomeUnknownError, SettingsError, ToolError
from planhop.core.events import StepEnded
from planhop.core.scope import Scope
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.roles.team.agent import Delivery
from planhop.shop.reviews.posts import Post, TakesReplies
from planhop.store.database import Connection, Schema, Store
from planhop.tools.function import tool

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

POST_REPLY = "post_reply"
SETTLING_SECONDS = 600
"""A request that got no answer may be carried out late. After this long, what the site shows is believed."""

_POSTED = Outcome(value="posted", reply=(Statement("The reply is posted."),))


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


class Posting:
    """An approval is a secret name for one run's conversation. No other run finds anything to post."""

    def __init__(
        self, ledger: Ledger, sites: Mapping[str, TakesReplies], check: Callable[[str], None]
    ) -> None:
        """`check` raises for a text that is not fit for the public."""
        self._ledger, self._sites, self._check = ledger, sites, check

    async def deliver(self, delivery: Delivery) -> str:
        self._check(delivery.text)
        user, conversation = delivery.scope.user, delivery.draft.conversation or ""
        entry = await self._ledger.entry(user, conversation)
        if entry is None or entry.post.site == "feefo":
            return delivery.text
        if (posted := await self._posted_before(entry, delivery.text)) is not None:
            return posted
        approval = f"posting:{secrets.token_hex(16)}"
        await self._ledger.move(entry.post, "new", "drafted")  # if its channel stopped just short of that
        await self._ledger.move(entry.post, "drafted", "drafted", reply=delivery.text, approval=approval)
        notes = [each.outcome.note async for each in delivery.run(approval) if isinstance(each, StepEnded)]
        entry = await self._ledger.entry(user, conversation)
        if entry and entry.stage == "posted":
            return entry.reply
        cause = next(filter(None, notes), "the run stopped before it")
        if entry and entry.stage == "sending":
            raise OutcomeUnknownError(f"{cause}; send it again later, which first looks for it")
        raise ToolError(f"the reply was not posted, and is still a draft: {cause}")

    def as_tool(self) -> Tool:
        async def post_reply(text: str, context: ToolContext) -> Outcome:
            """Posts the reply that has been approved."""
            entry = await self._approved(context)
            if not await self._ledger.move(entry.post, "drafted", "sending"):
                raise ToolError("it has been sent before")
            try:
                await self._site_of(entry).reply(entry.post.id, entry.reply)
            except (ToolError, SettingsError) as error:
                await self._ledger.move(entry.post, "sending", "drafted")
                raise ToolError(str(error)) from None
            await self._ledger.move(entry.post, "sending", "posted")
            return _POSTED

        async def read_back(text: str, context: ToolContext) -> Outcome | None:
            return _POSTED if await self._found(await self._approved(context)) is not None else None

        return tool(post_reply, writes=True, read_back=read_back)

    async def _approved(self, context: ToolContext) -> Entry:
        entry = await self._ledger.approved(context.scope.user, context.conversation or "")
        if entry is None:
            raise ToolError("no reply has been approved")
        return entry

    async def _posted_before(self, entry: Entry, text: str) -> str | None:
        """What an earlier try has posted. It raises unless a new one would be the only reply."""
        if entry.stage == "posted":
            return entry.reply
        if entry.stage == "sending":
            if (found := await self._found(entry)) is not None:
                return found
            if time.time() - entry.since < SETTLING_SECONDS:
                raise OutcomeUnknownError(
                    "an earlier try got no answer, and may yet be posted; "
                    f"send it again {SETTLING_SECONDS // 60} minutes after that one"
                )
            await self._ledger.move(entry.post, "sending", "drafted")
        elif (theirs := await self._site_of(entry).our_reply(entry.post.id, text)) is not None:
            await self._ledger.move(entry.post, entry.stage, "posted", reply=theirs)
            raise InputError(
                "the shop has replied there meanwhile, so this was not posted; send it again to clear it"
            )
        return None

    async def _found(self, entry: Entry) -> str | None:
        found = await self._site_of(entry).our_reply(entry.post.id, entry.reply)
        if found is not None:
            await self._ledger.move(entry.post, "sending", "posted", reply=found)
        return found

    def _site_of(self, entry: Entry) -> TakesReplies:
        if entry.post.site not in self._sites:
            raise SettingsError(f"{entry.post.site} is no longer in the settings; put its table back")
        return self._sites[entry.post.site]
