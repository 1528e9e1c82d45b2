"""Takes each new review and comment to its agent, and leaves the reply with staff."""

import asyncio
import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NoReturn, Self

from planhop.app.api import Internals, Planhop
from planhop.core.errors import ConflictError, PlanhopError
from planhop.core.scope import Scope
from planhop.memory.lessons import ReplyDraft
from planhop.shop.public.posts import Post
from planhop.shop.public.public import Public

logger = logging.getLogger("planhop.channels")

_RETRY_SECONDS = 60


@dataclass
class Round:
    """What came of looking once."""

    drafted: list[ReplyDraft] = field(default_factory=list)
    posted: list[ReplyDraft] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Desk:
    """One brand's. A post is stored before it is worked on, so a stop loses and repeats nothing."""

    def __init__(self, planhop: Planhop, brand: str, public: Public) -> None:
        self.public = public
        self._planhop, self._brand, self._components = planhop, brand, Internals.of(planhop).components
        self._news = asyncio.Event()

    @classmethod
    def of(cls, planhop: Planhop, brand: str) -> Self | None:
        """`None` for a brand that has no channel."""
        internals = Internals.of(planhop)
        shop = internals.components.settings.of_brand(brand).shop
        if not (shop and (shop.reviews or shop.instagram)):
            return None
        public = internals.teams.shop(brand).additions["public"]
        assert isinstance(public, Public)
        return cls(planhop, brand, public)

    async def take_in(self, posts: Sequence[Post]) -> None:
        if posts and await self.public.ledger.take_in(posts):
            self._news.set()

    async def look_once(self) -> Round:
        problems = await self._poll()
        done = await self._answer_new()
        done.problems[:0] = problems
        return done

    async def keep_going(self) -> None:
        """Until it is cancelled."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._keep_answering())
            if self.public.reviews:
                group.create_task(self._keep_polling(60 * self.public.reviews.poll_minutes))

    async def _keep_polling(self, seconds: float) -> NoReturn:
        while True:
            with _logged() as problems:
                problems += await self._poll()
            await asyncio.sleep(seconds)

    async def _keep_answering(self) -> NoReturn:
        while True:
            self._news.clear()
            with _logged() as problems:
                problems += (await self._answer_new()).problems
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_SECONDS):
                    await self._news.wait()

    async def _poll(self) -> list[str]:
        """One site's trouble does not keep the other's reviews out."""
        days = self.public.reviews.days if self.public.reviews else 0
        problems = []
        for site in self.public.review_sites:
            try:
                await self.take_in(await site.reviews(datetime.now(UTC) - timedelta(days=days)))
            except PlanhopError as error:
                problems.append(f"the reviews could not be read: {error}")
        return problems

    async def _answer_new(self) -> Round:
        done = Round()
        for post in await self.public.ledger.new():
            lock = hashlib.sha256(f"{self._brand}/{post.conversation}".encode()).hexdigest()
            try:
                with suppress(ConflictError):  # another process has it
                    async with self._components.journal.holding(lock):
                        await self._answer(post, done)
            except PlanhopError as error:
                done.problems.append(f"{post.conversation}: {error}")
        return done

    async def _answer(self, post: Post, done: Round) -> None:
        ledger = self.public.ledger
        entry = await ledger.entry(post.user, post.conversation)
        if entry is None or entry.stage != "new":
            return
        draft = await self._draft(post)
        await ledger.move(post, "new", "drafted")
        if draft is None:
            done.problems.append(f"{post.conversation} gets no reply, as a guardrail refused it")
            return
        done.drafted.append(draft)
        if draft.text and not self.public.needs_approval(post):
            done.posted.append(await self._as_author_of(post).send(draft.run_id))
            done.drafted.pop()

    async def _draft(self, post: Post) -> ReplyDraft | None:
        """Where the agent fails, staff get the post with an empty reply."""
        planhop, scope = self._as_author_of(post), Scope(brand=self._brand, user=post.user)
        if begun := await planhop.runs(limit=1, conversation=post.conversation):
            answer = await planhop.resume(begun[0].run_id)
        else:
            answer = await planhop.ask(
                post.message, agent=post.agent, conversation=post.conversation, approve_plan=False
            )
        if answer.status == "refused":
            return None
        if kept := await self._components.memory.drafts.get(scope, answer.run_id):
            return kept
        draft = ReplyDraft(
            run_id=answer.run_id,
            user=post.user,
            conversation=post.conversation,
            agent=post.agent,
            request=self._components.guardrails.mask(post.message),
            text=answer.answer if answer.status == "answered" else "",
        )
        await self._components.memory.drafts.save(scope, draft)
        return draft

    def _as_author_of(self, post: Post) -> Planhop:
        return self._planhop.for_user(post.user, brand=self._brand)


@contextmanager
def _logged() -> Iterator[list[str]]:
    """Or one fault would silence a channel until the next start."""
    problems: list[str] = []
    try:
        yield problems
    except Exception:
        logger.exception("a channel's round failed")
    for problem in problems:
        logger.warning("%s", problem)
