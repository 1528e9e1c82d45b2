"""What one of the staff does to a conversation. Every refusal is worded for them."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from planhop.app.api import Internals, Planhop
from planhop.conversations.records import Conversation, Deed, Entry
from planhop.conversations.runs import is_for_staff
from planhop.conversations.store import Thread
from planhop.core.decision import Reject
from planhop.core.errors import ConflictError, InputError
from planhop.core.events import RunEnded, Sent
from planhop.core.scope import Scope
from planhop.engine.guarding import storable
from planhop.engine.state import SUPERSEDED, RunState
from planhop.memory.conversations import Turn


@dataclass(frozen=True)
class Desk:
    internals: Internals
    staff: Scope

    async def take_over(self, thread: Thread) -> None:
        """A reply that is under way is finished. What the customer was asked to confirm is withdrawn."""
        _require_chat(thread.conversation)

        def deeds(now: Conversation) -> list[Entry]:
            if now.taken and now.assignee not in ("", self.staff.user):
                raise ConflictError(
                    f"{now.assignee} has just taken this over; assign it to yourself to step in"
                )
            return self._taking(now, assignee=self.staff.user)

        await self._act(thread, deeds)
        await self._withdraw(thread, drafts=False)

    async def write(self, thread: Thread, text: str, key: str) -> None:
        """Once for each key. It takes the conversation over, so that the answer comes back to staff."""
        conversation, components = thread.conversation, self.internals.components
        _require_chat(conversation)
        message = self._entry("message", components.guardrails.mask(storable(text))).model_copy(
            update={"key": f"{conversation.id}:{key}", "delivery": "pending"}
        )
        if earlier := next((each for each in thread.entries if each.key == message.key), None):
            message = earlier
        else:
            await self._act(thread, lambda now: [*self._taking(now, before=message.at), message])
            await self._withdraw(thread, drafts=False)
        if not conversation.has_lone_run:
            turn = Turn(run_id=message.key, question="", standalone_question="", answer=message.text)
            await components.memory.conversations.append(conversation.scope, conversation.name, turn)

    async def send(self, thread: Thread, run_id: str, version: int, text: str) -> None:
        """Sending the same again changes nothing."""
        try:
            await self._mine.send(run_id, text, version=version, by=self.staff.user)
        except InputError:
            events = await self._theirs(thread).events(run_id)
            sent = next((each for each in events[max(version, 0) :] if isinstance(each, Sent)), None)
            draft = await self.internals.components.memory.drafts.get(self.staff, run_id)
            ended = [each.sequence for each in events if isinstance(each, RunEnded)]
            if sent and (sent.by, sent.text) == (self.staff.user, self._masked(text)):
                return
            if sent:
                raise ConflictError(f"{sent.by or 'A colleague'} has sent this draft already") from None
            if draft is None:
                raise ConflictError("this draft was discarded or withdrawn, so nothing was sent") from None
            if ended[-1:] != [version]:
                raise ConflictError("the draft has changed, so nothing was sent; read the new one") from None
            raise

    async def hand_back(self, thread: Thread) -> None:
        await self._clear(thread)
        await self._act(thread, lambda now: [self._entry("handed_back")] * bool(now.state), ticket="")

    async def close(self, thread: Thread, *, resolved: bool, asked: float | None = None) -> None:
        """`asked` is the conversation's as staff saw it, so that no new message is closed unread."""
        if asked is not None and thread.conversation.asked > asked:
            raise ConflictError("there is a new message, so this is still open; read it first")
        await self._clear(thread)

        def deeds(now: Conversation) -> list[Entry]:
            is_done = now.state == "closed" and (now.outcome == "resolved" or not resolved)
            return [] if is_done else [self._entry("resolved" if resolved else "closed")]

        await self._act(thread, deeds, ticket="")

    async def reopen(self, thread: Thread) -> None:
        await self._act(thread, lambda now: [self._entry("reopened")] * (now.state in ("", "closed")))

    async def assign(self, thread: Thread, to: str) -> None:
        """An empty name is nobody. One that the assistant has comes into the inbox, to be seen."""

        def deeds(now: Conversation) -> list[Entry]:
            arrives = bool(to) and now.state == ""
            return [self._entry("assigned", to)] * (now.assignee != to) + [self._entry("reopened")] * arrives

        await self._act(thread, deeds)

    @property
    def _mine(self) -> Planhop:
        return self.internals.planhop.for_user(self.staff.user, brand=self.staff.brand)

    def _theirs(self, thread: Thread) -> Planhop:
        return self.internals.planhop.for_user(thread.conversation.user, brand=self.staff.brand)

    def _masked(self, text: str) -> str:
        return self.internals.components.guardrails.mask(storable(text).strip())

    def _entry(self, kind: Deed, text: str = "", at: float | None = None) -> Entry:
        return Entry(key=secrets.token_hex(8), at=at or time.time(), kind=kind, by=self.staff.user, text=text)

    def _taking(self, now: Conversation, assignee: str = "", before: float | None = None) -> list[Entry]:
        at, assignee = (before or time.time()) - 0.001, assignee or now.assignee or self.staff.user
        taken, assigned = self._entry("taken_over", at=at), self._entry("assigned", assignee, at)
        return [taken] * (not now.taken) + [assigned] * (now.assignee != assignee)

    async def _act(
        self, thread: Thread, deeds: Callable[[Conversation], Sequence[Entry]], **facts: str
    ) -> None:
        await self.internals.components.conversations.act(
            self.staff.brand, thread.conversation.id, deeds, **facts
        )

    async def _clear(self, thread: Thread) -> None:
        """Leaves nothing that waits for staff. A write is never dropped in passing."""
        if thread.conversation.state == "approval":
            raise ConflictError("a change still waits for a decision; approve or decline it first")
        if ticket := thread.conversation.ticket:
            await self.internals.teams.shop(self.staff.brand).inbox.close_ticket(self.staff, ticket)
        for reply in (each for each in thread.replies if each.waits_for == "draft"):
            with suppress(InputError):  # a colleague was first
                await self._mine.discard(reply.run_id, by=self.staff.user)
        await self._withdraw(thread, drafts=True)

    async def _withdraw(self, thread: Thread, *, drafts: bool) -> None:
        """Calls off the runs that wait: those that are `drafts`, or else those that the customer has seen."""
        theirs = self._theirs(thread)
        for reply in (each for each in thread.replies if each.status == "waiting"):
            state = RunState.of(await theirs.events(reply.run_id))
            if state.answer and state.requests and is_for_staff(state) == drafts:
                with suppress(InputError, ConflictError):  # it has just been decided
                    await theirs.resume(reply.run_id, Reject(SUPERSEDED, next(iter(state.requests))))


def _require_chat(conversation: Conversation) -> None:
    if conversation.channel != "chat":
        raise InputError("a review or a comment takes one public reply, which is its draft; send that")
