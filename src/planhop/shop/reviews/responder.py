"""Takes each new review and comment to its agent, and leaves the reply with staff."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NoReturn, Protocol

from planhop.core.errors import ConflictError, PlanhopError
from planhop.memory.lessons import ReplyDraft
from planhop.shop.reviews.agents import PublicReplies
from planhop.shop.reviews.posts import Post

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60


@dataclass
class Round:
    """What came of looking once."""

    drafted: list[ReplyDraft] = field(default_factory=list)
    posted: list[ReplyDraft] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Drafter(Protocol):
    """Runs a post's agent, as the post's author."""

    def lock(self, post: Post) -> AbstractAsyncContextManager[object]:
        """Raises `ConflictError` while another process holds it."""

    async def draft(self, post: Post) -> ReplyDraft | None:
        """`None` if a guardrail refuses the post. Where the agent fails, the reply is empty."""

    async def send(self, post: Post, draft: ReplyDraft) -> ReplyDraft: ...


class Responder:
    """One brand's. A post is stored before it is worked on, so a stop loses and repeats nothing."""

    def __init__(self, public: PublicReplies, drafter: Drafter) -> None:
        self.public, self._drafter = public, drafter
        self._news = asyncio.Event()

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
            try:
                with suppress(ConflictError):  # another process has it
                    async with self._drafter.lock(post):
                        await self._answer(post, done)
            except PlanhopError as error:
                done.problems.append(f"{post.conversation}: {error}")
        return done

    async def _answer(self, post: Post, done: Round) -> None:
        ledger = self.public.ledger
        entry = await ledger.entry(post.user, post.conversation)
        if entry is None or entry.stage != "new":
            return
        draft = await self._drafter.draft(post)
        await ledger.move(post, "new", "drafted")
        if draft is None:
            done.problems.append(f"{post.conversation} gets no reply, as a guardrail refused it")
            return
        done.drafted.append(draft)
        if draft.text and not self.public.needs_approval(post):
            done.posted.append(await self._drafter.send(post, draft))
            done.drafted.pop()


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
