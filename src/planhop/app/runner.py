"""Takes a run from where it stands to its answer: in this process, or by handing it to the workers."""

import logging
import sys
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from planhop.app.components import Components
from planhop.app.recording import Recorder
from planhop.app.teams import Teams
from planhop.app.variation import VariedComponents
from planhop.core.errors import InputError, ModelError, PlanhopError, StoreError, ToolError
from planhop.core.events import Event, RunEnded, RunResumed, RunStarted
from planhop.core.plan import Plan
from planhop.core.scope import Scope
from planhop.core.variation import Variation
from planhop.engine.answering import end_early
from planhop.engine.loop import drive
from planhop.engine.remembering import remember
from planhop.engine.resources import Resources
from planhop.engine.run import Log, Run, to_its_end
from planhop.engine.state import RunState
from planhop.knowledge.indexing.jobs.job import LONELY_SECONDS, NO_WORKER
from planhop.knowledge.within import EVERYTHING, Within
from planhop.roles.team.agent import REFUSAL
from planhop.store.journal.holds import NO_CLAIM, Claim, Hold

if TYPE_CHECKING:
    from planhop.cluster.queue import Queue

MOST_RESTARTS = 5
"""A run that was cut off this often in a row may be what kills the process."""

_logger = logging.getLogger("planhop")
_MODEL_UNUSED = "runs go to the workers, which use their own model; give --model to `planhop worker` instead"
_SORRY = "Sorry, something went wrong on our side. Please try again."


@dataclass(frozen=True)
class Held:
    log: Log
    let_go: Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Runner:
    components: Components
    teams: Teams
    scope: Scope

    async def resources(self, within: Within) -> Resources:
        if self.teams.has_team(self.scope.brand):
            return await self.teams.resources(self.scope, within)
        resources = await self.components.resources(self.scope, within)
        if not resources.tools:
            raise InputError("the store is empty; run `planhop add PATH` first, or ask with --docs PATH")
        return resources

    @asynccontextmanager
    async def holding(
        self, run_id: str, claim: Claim = NO_CLAIM, *, new: bool = False
    ) -> AsyncIterator[Held]:
        journal, scope = self.components.journal, self.scope
        if not new:
            await journal.events(self.scope, run_id, start=sys.maxsize)  # another's run is not ours to lock
            scope = await journal.owner(run_id) or scope  # it gains nothing from whoever takes it on
        async with AsyncExitStack() as stack:
            hold = await stack.enter_async_context(journal.holding(run_id, claim))
            state = RunState.of(() if new else await journal.events(self.scope, run_id))
            yield Held(Log(journal, scope, run_id, state, hold), stack.aclose)

    async def reopened(self, log: Log) -> Run:
        started = log.state.root.started
        components = VariedComponents(self.components, started.variation or Variation())
        maker = self.teams if started.team else components
        return Run.of(await maker.resources(log.scope, Within.model_validate(started.within)), log)

    async def warm(self, resources: Resources, tools: Collection[str], plan: Plan | None) -> None:
        # Agents that plan in code may never need the chat model.
        reads = not resources.team or any(each.menu for each in resources.team.agents if each.name != REFUSAL)
        if reads and not self.components.queue:
            await self.components.warm(tools, plan)

    async def get_ready(self) -> None:
        """So that a new worker's first runs don't wait for it. A failure is theirs to report."""
        with suppress(PlanhopError):
            if not (resources := await self.resources(EVERYTHING)).team:
                await self.components.warm(resources.tools, None)

    async def go(self, held: Held, resources: Resources, *opening: Event) -> AsyncGenerator[Event]:
        """Stores `opening`, and gives those and all later events until the run ends or waits."""
        log, queue = held.log, self.components.queue
        if isinstance(opening[0], RunStarted):
            opening = (opening[0].model_copy(update={"variation": self.components.variation}), *opening[1:])
        if queue and not isinstance(opening[-1], RunEnded):
            after = log.state.length - 1
            await queue.put_run(log.run_id)  # first, so that no stored run is ever without its job
            await log.append(opening[0].model_copy(update={"queued": True}), *opening[1:])
            await self.record(log.state)
            await held.let_go()
            if self.components.models.settings.default != self.components.settings.models.default:
                queue.warn_once(_MODEL_UNUSED)
            events = self._follow(log.run_id, after, queue)
        else:
            await log.append(*opening)
            await self.record(log.state)
            events = self._drive(Run.of(resources, log))
        async with aclosing(events):
            async for event in events:
                yield event

    async def take_up(self, hold: Hold, resumed: RunResumed) -> AsyncGenerator[Event]:
        """Drives a run for which nobody is waiting to hear an error. So what stops it for good ends it."""
        history = await self.components.journal.events(self.scope, hold.name)
        log = Log(self.components.journal, self.scope, hold.name, RunState.of(history), hold)
        if log.state.answer:
            return
        run = self._without_tools(log)
        fault = "it was cut off again and again" if _restarts(history) >= MOST_RESTARTS else ""
        try:
            if not fault:
                run = await self.reopened(log)
            if not (fault or run.resources.team):
                await self.components.warm(run.resources.tools, run.task.plan)
        except StoreError:
            raise
        except Exception as error:
            is_ours = isinstance(error, PlanhopError)
            fault = str(error) if is_ours else f"planhop raised {type(error).__name__}; see the log"
            _logger.error("run %s can't go on: %s", hold.name, error, exc_info=None if is_ours else error)
        await log.append(resumed)
        if fault:
            await end_early(
                run, "failed", _SORRY if run.task.started.team else f"The run can't go on: {fault}"
            )
        async with aclosing(self._drive(run)) as events:
            async for event in events:
                yield event

    async def cancel(self, log: Log) -> None:
        """Also where its tools can no longer be set up."""
        run = self._without_tools(log)
        with suppress(InputError, ToolError, ModelError):
            run = await self.reopened(log)
        await log.append(RunResumed())
        await end_early(run, "cancelled", "The run was cancelled.")
        await self.record(log.state)

    async def remember(self, state: RunState) -> None:
        await to_its_end(remember(state, self.components.memory, self.scope))
        await self.record(state)

    async def record(self, state: RunState) -> None:
        """Brings the run's conversation up to date, for staff."""
        if (started := state.root.started).team:
            await to_its_end(Recorder(self.components, self.teams).record(started.run_id))

    def _without_tools(self, log: Log) -> Run:
        """Enough to end it, and to report its writes."""
        return Run.of(self.components.resources_with({}, self.scope, EVERYTHING), log)

    async def _drive(self, run: Run) -> AsyncGenerator[Event]:
        async with aclosing(drive(replace(run, pause=self.components.pause))) as events:
            async for event in events:
                if isinstance(event, RunEnded):
                    await replace(self, scope=run.log.scope).remember(run.state)
                yield event

    async def _follow(self, run_id: str, after: int, queue: "Queue") -> AsyncGenerator[Event]:
        lonely_at: float | None = time.monotonic() + LONELY_SECONDS
        async with aclosing(self.components.journal.follow(self.scope, run_id, after)) as batches:
            async for batch in batches:
                for event in batch:
                    yield event
                    if isinstance(event, RunEnded):
                        return
                    if isinstance(event, RunResumed) and event.worker:
                        lonely_at = None
                if lonely_at and time.monotonic() > lonely_at:
                    lonely_at = None
                    with suppress(StoreError):
                        if not await queue.workers():
                            _logger.warning("run %s %s", run_id, NO_WORKER)


def _restarts(history: Sequence[Event]) -> int:
    """Those since the run last ended. A worker's first turn at it is none."""
    since = max((each.sequence + 1 for each in history if isinstance(each, RunEnded)), default=1)
    resumed = [each for each in history[since:] if isinstance(each, RunResumed)]
    return sum(not each.queued or bool(each.worker) for each in resumed) - any(
        each.worker for each in resumed
    )
