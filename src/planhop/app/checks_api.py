"""`Planhop.checks`."""

from __future__ import annotations

import asyncio
import math
import os
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from planhop.app.api import Internals, Planhop
from planhop.app.awaitables import Background, call
from planhop.app.rehearsal import rehearsal
from planhop.app.settings import Config, Settings, load_settings
from planhop.app.teaching_api import owner_of
from planhop.conversations.records import id_of, name_of
from planhop.core.decision import Approve, Reject
from planhop.core.errors import InputError, PlanhopError
from planhop.core.scope import Scope
from planhop.engine.guarding import storable
from planhop.engine.run import to_its_end
from planhop.models.chat import ChatModel
from planhop.shop.checks.replies import Exchange, Response, differences, exchanges_in
from planhop.shop.checks.store import CheckResult, CheckStore, Compared, NewCheck, SavedCheck, Trial
from planhop.shop.orders.bindings import Bindings
from planhop.shop.settings.orders import OrderSettings

MOST_MESSAGES = 40
LONGEST_NAME = 120

_HEARTBEAT = 2
_A_CODE = "••••••"
"""All that the journal keeps of a one-time code."""
_FOR_EVER = OrderSettings(signed_in_hours=1e6)
_CONVERSATION = "check"
_TAKEN_OVER = "The check ends where staff took over, as what they wrote can't be played again."

Prepare = Callable[[Planhop], Awaitable[object]]


@dataclass(frozen=True)
class Changes:
    """What the copy of the shop has that the real one has not."""

    words: str = ""
    settings: Settings | None = None
    model: str | ChatModel | None = None
    pages: Path | None = None
    prepare: Prepare | None = None


class CheckCalls:
    """Conversations that are kept, so that a change can be tried on them before shoppers get it."""

    def __init__(self, app: Internals, background: Background) -> None:
        self._checks, self._background = Checks(app), background

    @call
    async def save(self, run_id: str, *, name: str = "") -> NewCheck:
        """Saves any shopper's conversation, by one of its runs. Its replies become the expected ones.

        The check ends where staff took the conversation over, and its `note` then says so.
        """
        return await self._checks.store.save(await self._checks.made_from(run_id, name))

    @call
    async def saved(self) -> list[SavedCheck]:
        """Lists the checks, oldest first."""
        return await self._checks.store.checks()

    @call
    async def remove(self, check_id: str) -> None:
        """Deletes a check."""
        await self._checks.store.remove(check_id)

    @call
    async def run(
        self,
        *,
        against: Config = None,
        model: str | ChatModel | None = None,
        pages: str | os.PathLike[str] | None = None,
        prepare: Prepare | None = None,
        on_result: Callable[[CheckResult], None] | None = None,
    ) -> Trial:
        """Plays every check in a copy of the shop, which sends no write, and compares the replies.

        The copy has the settings `against`, the chat model `model` and the help pages in the folder `pages`,
        where those are given. `prepare` is awaited with the copy first, and may teach it something.
        """
        if pages is not None and not await asyncio.to_thread(os.path.exists, pages):
            raise InputError(f"there is no folder {os.fspath(pages)}; check the path of the help pages")
        changed = {
            "other settings": against is not None,
            "another model": model is not None,
            "other help pages": pages is not None,
            "something newly taught": prepare is not None,
        }
        changes = Changes(
            " and ".join(words for words, is_so in changed.items() if is_so),
            None if against is None else load_settings(against),
            model,
            None if pages is None else Path(pages),
            prepare,
        )
        return await self._checks.carry_out(await self._checks.begin(changes), changes, on_result)

    @call
    async def last_run(self) -> Trial | None:
        """The latest run of the checks, by any process, as far as it has come."""
        return await self._checks.store.trial()

    @call
    async def accept(self, check_id: str) -> None:
        """Makes the replies that a check got in the last run its expected ones."""
        await self._checks.store.accept(check_id, self._checks.app.scope.user, None)


class Checks:
    def __init__(self, app: Internals) -> None:
        app.teams.shop(app.scope.brand)  # refuses a brand that has none
        self.app, self.store = app, CheckStore(app.components.store, app.scope.brand)

    async def made_from(self, run_id: str, name: str = "") -> NewCheck:
        if len(name) > LONGEST_NAME:
            raise InputError(f"the name is over {LONGEST_NAME} characters; shorten it")
        components, owner = self.app.components, await owner_of(run_id, self.app)
        journal, own = components.journal, await components.journal.run(owner, run_id)
        conversation = own.conversation if own else None
        runs = await journal.runs(owner, None, conversation) if conversation else []
        ids = [each.run_id for each in runs] or [run_id]
        timed = [pair for each in ids for pair in exchanges_in(await journal.events(owner, each))]
        entries = await components.conversations.entries(id_of(owner, name_of(conversation, run_id)))
        taken = min((each.at for each in entries if each.kind == "taken_over"), default=math.inf)
        exchanges = tuple(each for at, each in sorted(timed, key=lambda pair: pair[0]) if at < taken)
        if not exchanges:
            raise InputError("that conversation has no reply yet; wait for one")
        if len(exchanges) > MOST_MESSAGES:
            raise InputError(f"that conversation has over {MOST_MESSAGES} messages; save a shorter one")
        holder = f"conversation:{conversation}" if conversation else f"run:{run_id}"
        bound = await Bindings(components.store, _FOR_EVER).of(owner, holder)
        return NewCheck(
            id=secrets.token_hex(4),
            name=" ".join(storable(name.strip() or exchanges[0].message).split())[:LONGEST_NAME],
            by=self.app.scope.user,
            at=time.time(),
            user=owner.user,
            conversation=conversation or run_id,
            customer=bound.customer_id if bound and bound.proof != "facts" else "",
            by_code=bool(bound and bound.proof == "code"),
            exchanges=exchanges,
            note=_TAKEN_OVER if taken < math.inf else "",
        )

    async def begin(self, changes: Changes) -> Trial:
        if not (total := len(await self.store.checks())):
            raise InputError("there are no checks to run; save a conversation as one first")
        now, by = time.time(), self.app.scope.user
        trial = Trial(
            id=secrets.token_hex(6), by=by, at=now, heard_at=now, against=changes.words, total=total
        )
        await self.store.begin(trial)
        return trial

    async def carry_out(
        self, trial: Trial, changes: Changes, on_result: Callable[[CheckResult], None] | None = None
    ) -> Trial:
        results: list[CheckResult] = []

        async def play_all() -> None:
            async with rehearsal(self.app, changes.settings, changes.model, changes.pages) as copy:
                await copy.teams.open(copy.scope.brand)
                if changes.prepare:
                    await changes.prepare(copy.planhop)
                for check in await self.store.checks():
                    results.append(result := await _played(check, copy))
                    await self.store.keep(trial.id, check, result)
                    if on_result:
                        on_result(result)

        playing, ending = asyncio.create_task(play_all()), {"state": "stopped"}
        try:
            while not playing.done() and await self.store.note(trial.id):
                await asyncio.wait([playing], timeout=_HEARTBEAT)
            if playing.done():
                ending = {"state": "failed", "error": "planhop has a fault; its log has the details"}
                playing.result()
                ending = {"state": "done"}
        except PlanhopError as error:
            ending = {"state": "failed", "error": str(error)}
            raise
        finally:
            playing.cancel()
            await asyncio.wait([playing])
            await to_its_end(self.store.note(trial.id, **ending))
        return trial.model_copy(update={"results": tuple(results), **ending})


async def _played(check: SavedCheck, copy: Internals) -> CheckResult:
    scope, compared = Scope(brand=copy.scope.brand, user=f"check-{check.id}"), []
    bindings, waiting = Bindings(copy.components.store, _FOR_EVER), None
    try:
        for each in check.exchanges:
            if check.customer and (not check.by_code or _A_CODE in each.message):
                await bindings.bind(scope, f"conversation:{_CONVERSATION}", check.customer, "token")
            got, waiting = await _answered(each, waiting, copy, scope)
            compared.append(
                Compared(
                    message=each.message,
                    button=each.button,
                    expected=each.reply,
                    got=got,
                    differences=tuple(differences(each.reply, got)),
                    reworded=each.reply.text.split() != got.text.split(),
                )
            )
    except PlanhopError as error:
        return CheckResult(id=check.id, name=check.name, verdict="failed", error=str(error))
    result = CheckResult(id=check.id, name=check.name, verdict="same", exchanges=tuple(compared))
    if fault := next((each.got.fault for each in compared if each.got.fault), ""):
        return result.model_copy(update={"verdict": "failed", "error": fault})
    if any(each.differences for each in compared):
        return result.model_copy(update={"verdict": "different"})
    return result.model_copy(update={"verdict": "reworded"}) if any(e.reworded for e in compared) else result


async def _answered(
    asked: Exchange, waiting: tuple[str, str] | None, copy: Internals, scope: Scope
) -> tuple[Response, tuple[str, str] | None]:
    """`waiting` is the run and the request that a button would answer, before and after."""
    shopper = copy.planhop.for_user(scope.user, brand=scope.brand)
    if not asked.button:
        answer = await shopper.ask(
            asked.message, conversation=_CONVERSATION, agent=asked.agent, viewing=asked.viewing
        )
    elif waiting:
        run_id, request = waiting
        try:
            pressed = Approve(request) if asked.button == "approve" else Reject(request=request)
            answer = await shopper.resume(run_id, pressed)
        except InputError:  # it waits for something else than it did
            return Response(), waiting
    else:
        return Response(), None
    conversations = copy.components.memory.conversations
    for turn in await conversations.recent(scope, _CONVERSATION, 1) if asked.sent else ():
        await conversations.append(scope, _CONVERSATION, turn.model_copy(update={"answer": asked.sent}))
    *_, (_, last) = exchanges_in(await shopper.events(answer.run_id))
    if answer.requests:
        return last.reply, (answer.run_id, answer.requests[0].id)
    return last.reply, waiting if answer.draft else None  # staff may decide after further messages
