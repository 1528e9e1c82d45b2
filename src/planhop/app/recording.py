"""Keeps a brand's conversations up to date with its runs."""

import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from zoneinfo import ZoneInfo

from planhop.app.components import Components
from planhop.app.teams import Teams
from planhop.conversations.records import Entry, id_of, is_shopper, name_of
from planhop.conversations.runs import entries_in, is_for_staff, reply_of
from planhop.conversations.store import ALL_READ
from planhop.core.decision import Approve, Decision, Edit
from planhop.core.errors import ConflictError, InputError, PlanhopError, StoreError
from planhop.core.events import Event
from planhop.core.scope import Scope
from planhop.engine.inputs import stated
from planhop.engine.resources import Team
from planhop.engine.state import RunState

_BATCH = 200
_FRESH_SECONDS = 60
"""What was sent longer ago than this is being read back from the journal, and is not to be e-mailed now."""

_logger = logging.getLogger("planhop")


class UnreadMessageError(ConflictError):
    """Staff would approve a change that the customer may just have called off."""


@dataclass(frozen=True)
class Recorder:
    components: Components
    teams: Teams

    async def is_taken(self, scope: Scope, conversation: str | None) -> bool:
        store = self.components.conversations
        found = await store.get(scope.brand, id_of(scope, conversation)) if conversation else None
        return bool(found and found.taken)

    async def drafts(
        self, team: Team | None, given: Collection[str], scope: Scope, conversation: str | None
    ) -> bool:
        """Whether the reply to the conversation's next message is for staff."""
        return team is not None and team.drafts(given, taken=await self.is_taken(scope, conversation))

    async def arrived(
        self, scope: Scope, conversation: str | None, message: str
    ) -> Callable[[], Awaitable[None]]:
        """Staff can approve nothing in its conversation until what this gives is called, once it is read."""
        store, id_ = self.components.conversations, id_of(scope, conversation or "")
        counts = conversation and self.teams.has_team(scope.brand) and stated(message)
        return partial(store.message_read, id_, await store.message_arrived(id_) if counts else [])

    async def require_read(self, state: RunState, decision: Decision | None) -> None:
        """A message whose reading failed stays unread, until the customer's next one has been read."""
        approves = isinstance(decision, Approve | Edit) and is_for_staff(state)
        if approves and await self.components.conversations.has_unread(state.root.started.run_id):
            raise UnreadMessageError(
                "the customer has written again, and that has not been read yet, so nothing was changed; "
                "look again in a moment, and if it stays so, ask them to repeat it, or decline this"
            )

    def zone(self, brand: str) -> ZoneInfo | None:
        """That in which the brand's days are counted. `None` is this machine's."""
        shop = self.components.settings.of_brand(brand).shop
        return ZoneInfo(shop.orders.time_zone) if shop and shop.orders.time_zone else None

    async def record(self, run_id: str, *, discarded_by: str | None = None) -> None:
        """Call it whenever a team's run has begun, ended, been rated, or had its draft seen to."""
        owner = await self.components.journal.owner(run_id)
        if owner is None or owner.granted:  # it may quote a collection that not all of the staff can read
            return
        events = await self.components.journal.events(owner, run_id)
        key, by = f"{run_id}:{len(events)}:discarded", discarded_by or ""
        discarded = Entry(key=key, at=time.time(), kind="discarded", by=by, run_id=run_id)
        await self._record(owner, events, *[discarded] * (discarded_by is not None))

    async def catch_up(self, brand: str) -> None:
        """Takes in the runs and tickets of an earlier planhop. It goes on where it was cut off."""
        store, journal = self.components.conversations, self.components.journal
        moment, run_id = await store.read_up_to(brand), ""
        if moment == ALL_READ or not self.teams.has_team(brand):
            return
        while runs := await journal.begun_after(brand, moment, run_id, _BATCH):
            for scope, each, _ in runs:
                if await store.of_run(brand, each) is None:
                    await self._take_in(scope, each)
            _, run_id, moment = runs[-1]
            await store.note_read(brand, moment)
        if self._has_own_tickets(brand):  # one outlives its runs
            for ticket in await self.teams.shop(brand).inbox.tickets(Scope(brand=brand)):
                scope, opened = Scope(brand=brand, user=ticket.user), ticket.opened.timestamp()
                facts = await self._facts(scope, ticket.conversation, identify=True)
                await store.record(scope, ticket.conversation, opened, None, (), self.zone(brand), **facts)
        if moment:  # a store with nothing in it must stay so, to be migrated into
            await store.note_read(brand, ALL_READ)

    async def _take_in(self, scope: Scope, run_id: str) -> None:
        try:
            events = await self.components.journal.events(scope, run_id)
        except (InputError, StoreError) as error:
            if await self.components.journal.run(scope, run_id):  # it has not been erased meanwhile
                _logger.warning("a run is left out of the conversations: %s", error)
        else:
            await self._record(scope, events)

    async def _record(self, scope: Scope, events: Sequence[Event], *more: Entry) -> None:
        state, settings = RunState.of(events), self.components.settings.of_brand(scope.brand)
        started = state.root.started
        # A team that is no shop's may be for colleagues, whose questions are their own.
        if not (started.team and (settings.shop or is_for_staff(state) or is_shopper(scope))):
            return
        name = name_of(started.conversation, started.run_id)
        facts = await self._facts(scope, name, identify=state.answer is not None and not started.internal)
        if started.internal and not facts.get("ticket"):
            return
        if not self.teams.direct_agents(scope.brand).isdisjoint(started.tools):
            facts["channel"] = "public"
        draft = await self.components.memory.drafts.get(scope, started.run_id)
        reply = reply_of(events, state, has_draft=draft is not None and draft.sent is None)
        entries = [
            each.model_copy(update={"delivery": "pending"})
            if each.kind == "sent" and is_shopper(scope) and each.at > time.time() - _FRESH_SECONDS
            else each
            for each in entries_in(events, state)
        ]
        await self.components.conversations.record(
            scope, name, started.at, reply, [*entries, *more], self.zone(scope.brand), **facts
        )

    async def _facts(self, scope: Scope, name: str, *, identify: bool) -> dict[str, str]:
        """What the shop knows: the open ticket, and who the customer is."""
        if not self.components.settings.of_brand(scope.brand).shop:
            return {}
        shop, facts = self.teams.shop(scope.brand), {}
        if self._has_own_tickets(scope.brand):
            ticket = await shop.inbox.open_for(scope, name)
            facts["ticket"] = ticket.id if ticket else ""
            facts |= {"contact": ticket.contact} if ticket and ticket.contact else {}
        # A signed-in customer's own address holds, since one in their message may be anyone's.
        store, wanted = self.components.conversations, identify or "contact" in facts
        known = await store.get(scope.brand, id_of(scope, name)) if wanted else None
        if known and known.customer:
            facts |= {"contact": known.contact} if known.contact else {}
        elif wanted:
            try:
                if customer := await shop.customers.known(scope, name):
                    facts["customer"] = customer.name or customer.email
                    facts |= {"contact": customer.email} if customer.email else {}
            except PlanhopError as error:  # the next reply tries again
                _logger.warning("a conversation's customer could not be looked up: %s", error)
        return facts

    def _has_own_tickets(self, brand: str) -> bool:
        """Those that go to a help desk are answered there."""
        shop = self.components.settings.of_brand(brand).shop
        return shop is not None and not (shop.support.zendesk or shop.support.chatwoot)
