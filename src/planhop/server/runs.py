"""Keeps runs going apart from the requests that start them, and lets any request follow one.

Followers read the journal, so it does not matter which process has a run. Where it is this one, the events
that it has just stored are handed over in memory, which saves the reads and the polling.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Coroutine, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from fastapi import Request

from planhop.app.api import Internals
from planhop.app.awaitables import RunCall
from planhop.core.answer import Answer
from planhop.core.decision import Decision
from planhop.core.errors import ConflictError, PlanhopError, StoreError
from planhop.core.events import Event, RunEnded, RunResumed, RunStarted
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.engine.run import to_its_end
from planhop.server.access import Caller
from planhop.server.metrics import Metrics
from planhop.server.problems import Problem, logger, too_many
from planhop.store.journal.store import RunSummary

T = TypeVar("T")
_TAKE_UP_SECONDS = 2
_ORPHAN_SECONDS = 10
"""In a shared store, how long a follower gives some replica to take up a run that was interrupted."""


class Started(Record):
    """Follow the run's events from `after` to see what this request has set going."""

    run_id: str
    after: int


@dataclass(eq=False)
class _LocalRun:
    """A run that is going in this process."""

    caller: Caller
    run_id: str | None
    task: asyncio.Task[None] = field(init=False)
    events: list[Event] = field(default_factory=list)
    """Those that it has stored, without a gap."""
    news: asyncio.Event = field(default_factory=asyncio.Event)
    error: Exception | None = None

    def wake(self) -> None:
        self.news.set()
        self.news = asyncio.Event()

    async def begun(self) -> None:
        while not (self.events or self.task.done()):
            await self.news.wait()


class Runs:
    def __init__(self, internals: Internals, most: int, metrics: Metrics, *, shared: bool = False) -> None:
        """`shared` when several keys use it."""
        self._shared = shared
        self._internals, self._most, self._metrics = internals, most, metrics
        self._journal = internals.components.journal
        self._tasks: set[asyncio.Task[Any]] = set()
        self._by_id: dict[tuple[Scope, str], _LocalRun] = {}
        self._by_conversation: dict[str, _LocalRun] = {}
        """The shoppers' conversations that have a run going."""
        self._cancelling: set[str] = set()
        self._stopped = False

    async def start(self, caller: Caller, call: RunCall) -> Started:
        """Takes `caller.planhop.ask(...)`. It raises whatever keeps the run from storing its first event."""
        return await self._started(caller, aiter(call), None)

    async def resume(self, caller: Caller, run_id: str, decision: Decision | None = None) -> Started:
        await self.summary(caller, run_id)
        await self._catch_up(self._by_id.get((caller.scope.owner, run_id)))
        if (caller.scope.owner, run_id) in self._by_id or run_id in self._cancelling:
            raise Problem(409, f"run {run_id} is still going; wait for it to stop")
        return await self._started(caller, aiter(caller.planhop.resume(run_id, decision)), run_id)

    async def summary(self, caller: Caller, run_id: str) -> RunSummary:
        """A run that is not the caller's does not exist."""
        found = await self._journal.run(caller.scope, run_id)
        if found is None or caller.conversation not in (None, found.conversation):
            raise Problem(404, f"there is no run {run_id!r}; check its id")
        if found.status == "interrupted" and self._is_ours(caller.scope, run_id):
            return found.model_copy(update={"status": "running"})
        return found

    async def has_more(self, caller: Caller, run_id: str, after: int) -> bool:
        """Whether `follow` has anything to say. Ask before a stream opens, while a 404 can still be sent."""
        local = self._by_id.get((caller.scope.owner, run_id))
        if local and (local.caller.scope, local.caller.conversation) == (caller.scope, caller.conversation):
            return True
        if (await self.summary(caller, run_id)).status in ("running", "interrupted"):
            return True
        return bool(await self._journal.events(caller.scope, run_id, after + 1))

    async def follow(self, caller: Caller, run_id: str, after: int = -1) -> AsyncGenerator[Sequence[Event]]:
        """The events past number `after`, in batches as they come, until the run has ended or waits."""
        if local := self._by_id.get((caller.scope.owner, run_id)):
            if local.caller.scope != caller.scope:
                await self.summary(caller, run_id)  # they may have lost a group since
            async with aclosing(self._from_memory(local, run_id, after)) as batches:
                async for batch in batches:
                    yield batch
                    after = batch[-1].sequence
            last = local.events[-1] if local.events else None
            if isinstance(last, RunEnded) and last.sequence >= after:
                return
        async with aclosing(self._from_journal(caller, run_id, after)) as batches:
            async for batch in batches:
                yield batch

    async def answer(self, caller: Caller, started: Started) -> Answer:
        """Waits until the run has ended, or waits itself."""
        batches = self.follow(caller, started.run_id, started.after)
        return [each.answer async for batch in batches for each in batch if isinstance(each, RunEnded)][-1]

    async def cancel(self, caller: Caller, run_id: str) -> Answer:
        """A write that is in the air lands first, and is reported. A finished run stays as it is."""
        before = await self.summary(caller, run_id)
        if run_id in self._cancelling:
            raise Problem(409, f"run {run_id} is being cancelled; follow its events to see it end")
        self._cancelling.add(run_id)
        try:
            if local := self._by_id.get((caller.scope.owner, run_id)):
                await _stop([local.task])
            answer = await to_its_end(caller.planhop.cancel(run_id))
        finally:
            self._cancelling.discard(run_id)
        if answer.status == "cancelled" != before.status:
            self._metrics.saw(RunEnded(answer=answer))
        return answer

    def is_busy(self) -> bool:
        return bool(self._tasks)

    def require_room(self) -> None:
        if self._stopped:
            raise Problem(503, "the server is stopping; try again when it is back", {"Retry-After": "5"})
        if len(self._tasks) >= self._most:
            raise too_many(f"the server is at its limit of {self._most} runs at once; try again shortly")

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """For other heavy work, such as indexing: it takes a run's place, and outlives its request."""
        try:
            self.require_room()
        except Problem:
            work.close()
            raise
        return self._own(work)

    async def take_up_interrupted(self) -> None:
        """Goes on with the runs that a server had begun. One that was stopped in a terminal stays so."""
        for scope, run_id in await self._journal.interrupted():
            try:
                is_free = not self._is_ours(scope, run_id) and len(self._tasks) < self._most
                if is_free and _was_served(await self._journal.events(scope, run_id)):
                    caller = Caller(scope, "user", self._internals)
                    self._launch(caller, self._taken_up(scope, run_id), run_id, unattended=True)
            except PlanhopError as error:
                logger.warning("run %s can't go on: %s", run_id, error)

    async def keep_taking_up(self) -> NoReturn:
        """For a shared store, where the replica that had a run may never come back."""
        while True:
            await asyncio.sleep(_TAKE_UP_SECONDS)
            with suppress(StoreError):
                await self.take_up_interrupted()

    async def stop(self) -> None:
        """Leaves each run where it stands, for the next start to take up."""
        self._stopped = True
        await _stop([*self._tasks])

    async def _catch_up(self, local: _LocalRun | None) -> None:
        """A client may learn from another replica that a worker has ended a run, a moment before we do."""
        if local and local.events:
            run = await self._journal.run(local.caller.scope, local.events[0].run_id)
            if run and run.status not in ("running", "interrupted"):
                await asyncio.wait([local.task])

    async def _taken_up(self, scope: Scope, run_id: str) -> AsyncGenerator[Event]:
        with suppress(ConflictError):  # another replica has it
            async with self._journal.holding(run_id) as hold:
                events = self._internals.runner(scope).take_up(hold, RunResumed(served=True))
                async with aclosing(events):
                    async for event in events:
                        yield event

    def _require_share(self, scope: Scope) -> None:
        """Where there are others, the last places are kept from a user who has most of the rest."""
        is_tight = self._shared and len(self._tasks) >= self._most - self._most // 8
        if is_tight and sum(owner == scope.owner for owner, _ in self._by_id) > self._most // 2:
            raise too_many("you have most of the server's runs; try again when some have ended")

    def _own(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _is_ours(self, scope: Scope, run_id: str) -> bool:
        return (scope.owner, run_id) in self._by_id or run_id in self._cancelling

    async def _started(self, caller: Caller, events: AsyncGenerator[Event], run_id: str | None) -> Started:
        await self._catch_up(self._by_conversation.get(caller.conversation or ""))
        self.require_room()
        self._require_share(caller.scope)
        if caller.conversation in self._by_conversation:
            raise too_many("the last message is still being answered; wait for its reply")
        local = self._launch(caller, events, run_id)
        await local.begun()
        if not local.events:
            raise local.error or Problem(503, "it was stopped before it began; try again")
        return Started(run_id=local.events[0].run_id, after=local.events[0].sequence - 1)

    def _launch(
        self, caller: Caller, events: AsyncGenerator[Event], run_id: str | None, *, unattended: bool = False
    ) -> _LocalRun:
        local = _LocalRun(caller, run_id)

        async def drain() -> None:
            try:
                async with aclosing(events):
                    async for event in events:
                        if not local.events:
                            local.run_id = event.run_id
                            self._by_id[caller.scope.owner, event.run_id] = local
                        local.events.append(event)
                        local.wake()
                        if not isinstance(event, RunEnded) or len(local.events) > 1:  # else an old answer
                            self._metrics.saw(event)
            except Exception as error:
                local.error = error
                if local.events or unattended:  # no request is waiting to be told
                    trace = None if isinstance(error, PlanhopError) else error
                    logger.error("run %s was interrupted: %s", local.run_id, error, exc_info=trace)

        def let_go(_: object) -> None:
            if self._by_id.get(key := (caller.scope.owner, local.run_id or "")) is local:
                del self._by_id[key]
            self._by_conversation.pop(caller.conversation or "", None)
            self._metrics.running.dec()
            local.wake()

        if run_id:
            self._by_id[caller.scope.owner, run_id] = local
        if caller.conversation:
            self._by_conversation[caller.conversation] = local
        self._metrics.running.inc()
        local.task = self._own(drain())
        local.task.add_done_callback(let_go)
        return local

    async def _from_memory(
        self, local: _LocalRun, run_id: str, after: int
    ) -> AsyncGenerator[Sequence[Event]]:
        await local.begun()
        if not local.events:
            return
        first = local.events[0].sequence
        if after + 1 < first:
            yield (await self._journal.events(local.caller.scope, run_id, after + 1))[: first - after - 1]
            after = first - 1
        while True:
            if batch := local.events[after + 1 - first :]:
                yield batch
                after = batch[-1].sequence
            elif local.task.done():
                return
            else:
                await local.news.wait()

    async def _from_journal(self, caller: Caller, run_id: str, after: int) -> AsyncGenerator[Sequence[Event]]:
        await self.summary(caller, run_id)  # another conversation's run is not there
        last_going, patience = time.monotonic(), _ORPHAN_SECONDS * self._internals.components.store.shared
        async with aclosing(self._journal.follow(caller.scope, run_id, after)) as batches:
            async for batch in batches:
                if batch:
                    yield batch
                    after = batch[-1].sequence
                    if isinstance(batch[-1], RunEnded):
                        return
                if self._stopped:
                    raise Problem(503, "the server is stopping; attach again when it is back")
                status = (await self.summary(caller, run_id)).status
                if status == "running" or self._is_ours(caller.scope, run_id):
                    last_going = time.monotonic()
                elif await self._journal.events(caller.scope, run_id, after + 1):
                    continue  # they were stored just before it stopped
                elif status != "interrupted":
                    return
                elif not self._stopped and time.monotonic() - last_going >= patience:
                    raise Problem(409, f"run {run_id} was interrupted; resume it")


async def _stop(tasks: Sequence[asyncio.Task[Any]]) -> None:
    for task in tasks:
        if not task.cancelling():  # a run lets a write land, unless it is cancelled a second time
            task.cancel()
    if tasks:
        await asyncio.wait(tasks)


def _was_served(history: Sequence[Event]) -> bool:
    return [each for each in history if isinstance(each, RunStarted | RunResumed) and not each.path][
        -1
    ].served


def runs_of(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs
