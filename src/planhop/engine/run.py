"""A run while it is being driven: who works on it, and the one way to record what happens."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from planhop.core.errors import OutOfBudgetError
from planhop.core.events import Event, StepEnded, StepStarted
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import Step
from planhop.core.scope import Scope
from planhop.core.usage import Budget, Meter
from planhop.engine.resources import SECTION_TOOL, Resources
from planhop.engine.state import RunState, TaskState
from planhop.roles.completion import Completion
from planhop.roles.draft import Conclusion, Piece
from planhop.store.journal.holds import Hold
from planhop.store.journal.store import Journal

T = TypeVar("T")
Pause = Literal["before_steps", "after_steps"]


class Paused(BaseException):
    """Unwinds the loop where its caller asked it to stop. Not an error: `resume` goes on from there."""


async def to_its_end(work: Awaitable[T]) -> T:
    """For work that must not be left half done: a cancellation waits for it."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


class Log:
    """Folds each event into the state, stores it and passes it on, in that order."""

    def __init__(
        self, journal: Journal, scope: Scope, run_id: str, state: RunState, hold: Hold | None = None
    ) -> None:
        self.hold = hold
        self.scope = scope
        self.run_id = run_id
        self.state = state
        self.live: asyncio.Queue[Event | None] = asyncio.Queue()
        self._journal = journal
        self._unstored: list[Event] = []
        self._storing: asyncio.Task[None] | None = None

    async def append(self, *events: Event, path: tuple[str, ...] = ()) -> None:
        """All or none of `events` are stored. Once storing has failed, every append raises its error.

        A step's start and end are stored behind the run's back, since a crash just then costs only a read.
        Any other event, such as the record of a write, waits until it and all before it are stored.
        """
        if self._storing and self._storing.done():
            self._storing.result()
            self._storing = None
        for event in events:
            stamp = {"run_id": self.run_id, "sequence": self.state.length, "at": time.time(), "path": path}
            self._unstored.append(event.model_copy(update=stamp))
            self.state.apply(self._unstored[-1])
        self._storing = self._storing or asyncio.create_task(self._store())
        if not all(isinstance(event, StepStarted | StepEnded) for event in events):
            await to_its_end(self._storing)

    async def settle(self) -> None:
        """Waits for what is still being stored."""
        if self._storing:
            await asyncio.gather(self._storing, return_exceptions=True)

    async def _store(self) -> None:
        while events := self._unstored:
            self._unstored = []
            await self._journal.append(self.scope, *events, hold=self.hold)
            for event in events:
                self.live.put_nowait(event)


@dataclass(frozen=True)
class Run:
    resources: Resources
    log: Log
    meter: Meter
    path: tuple[str, ...] = ()
    searches: dict[tuple[str, str], asyncio.Task[tuple[tuple[Evidence, ...], float]]] = field(
        default_factory=dict
    )
    """Those begun for a team's agents, by agent and query."""
    completions: dict[tuple[str, ...], Completion] = field(default_factory=dict)
    """By path, the answers that a planner or reviewer has begun. A resumed run asks the solver instead."""
    pause: Pause | None = None
    """For a caller that takes the loop a stage at a time."""

    @classmethod
    def of(cls, resources: Resources, log: Log) -> Run:
        started = log.state.root.started
        meter = Meter(started.budget.tokens)
        meter.record(log.state.usage)
        given = {name: tool for name, tool in resources.tools.items() if name in started.tools}
        if log.state.root.is_report:
            given[SECTION_TOOL.name] = SECTION_TOOL
        return cls(replace(resources, tools=given), log, meter)

    @property
    def state(self) -> RunState:
        return self.log.state

    @property
    def task(self) -> TaskState:
        return self.state.tasks[self.path]

    async def record(self, event: Event) -> None:
        await self.log.append(event, path=self.path)

    async def keep(self, completion: Completion | None) -> None:
        """Takes the place of any answer begun before, whose evidence no longer stands."""
        if stale := self.completions.pop(self.path, None):
            await stale.close()
        if completion:
            self.completions[self.path] = completion

    def solve(self, findings: Findings, writes: Collection[str] = ()) -> AsyncGenerator[Piece | Conclusion]:
        completion = self.completions.get(self.path)
        return self.resources.solver.solve(findings, writes, self.meter, self.seconds_left, completion)

    def pass_by(self, point: Pause) -> None:
        if self.pause == point and not self.path:
            raise Paused

    def writes(self, step: Step) -> bool:
        return step.use in self.resources.tools and self.resources.tools[step.use].writes

    def address(self, step: str) -> str:
        """A step's name within the whole run: "E2", or "E2.E1" inside the child run of E2."""
        return ".".join((*self.path, step))

    @property
    def budget(self) -> Budget:
        return self.state.root.started.budget

    @property
    def seconds(self) -> float:
        return self.state.seconds + time.time() - self.state.last_at

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds - self.seconds

    @property
    def spent(self) -> str | None:
        """The budget that has run out, if one has."""
        if self.seconds_left <= 0:
            return "time"
        if self.meter.exhausted:
            return "token"
        return "step" if self.state.steps_taken >= self.budget.steps else None

    @asynccontextmanager
    async def within_time(self) -> AsyncIterator[None]:
        """Raises `OutOfBudgetError` when the run's time is up. Never record or write inside it."""
        deadline = asyncio.timeout(self.seconds_left)
        try:
            async with deadline:
                yield
        except TimeoutError:
            if not deadline.expired():
                raise
            raise OutOfBudgetError("time") from None
