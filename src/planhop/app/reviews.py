"""Gives a shop's reviews and comments the runs that draft their replies."""

import hashlib
from contextlib import AbstractAsyncContextManager

from planhop.app.api import Internals, Planhop
from planhop.app.recording import Recorder
from planhop.core.scope import Scope
from planhop.memory.lessons import ReplyDraft
from planhop.shop.reviews.posts import Post
from planhop.shop.reviews.responder import Responder


def responder_of(planhop: Planhop, brand: str) -> Responder | None:
    """`None` for a brand that takes neither reviews nor comments."""
    internals = Internals.of(planhop)
    shop = internals.components.settings.of_brand(brand).shop
    if not (shop and (shop.reviews or shop.instagram)):
        return None
    return Responder(internals.teams.shop(brand).public_replies, _Drafter(planhop, brand))


class _Drafter:
    def __init__(self, planhop: Planhop, brand: str) -> None:
        self._planhop, self._brand, self._components = planhop, brand, Internals.of(planhop).components

    def lock(self, post: Post) -> AbstractAsyncContextManager[object]:
        name = hashlib.sha256(f"{self._brand}/{post.conversation}".encode()).hexdigest()
        return self._components.journal.holding(name)

    async def draft(self, post: Post) -> ReplyDraft | None:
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
        await Recorder(self._components, Internals.of(planhop).teams).record(answer.run_id)
        return draft

    async def send(self, post: Post, draft: ReplyDraft) -> ReplyDraft:
        return await self._as_author_of(post).send(draft.run_id)

    def _as_author_of(self, post: Post) -> Planhop:
        return self._planhop.for_user(post.user, brand=self._brand)
