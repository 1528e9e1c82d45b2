"""Runs, plans and conversations."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated, Union, get_args

from fastapi import Request, Response
from pydantic import Field

from planhop.core.answer import Answer
from planhop.core.events import Event, PlanMade, Reviewed, RunEnded
from planhop.core.plan import Plan, format_step
from planhop.core.record import Record
from planhop.engine.strategies import StrategyName
from planhop.knowledge.within import EVERYTHING
from planhop.memory.conversations import Conversation, Turn
from planhop.server.access import Caller, User
from planhop.server.api.bodies import (
    After,
    Body,
    Deciding,
    LastEventId,
    Limit,
    Name,
    Rating,
    Reach,
    Text,
    routes,
)
from planhop.server.problems import Problem
from planhop.server.runs import Runs, Started, runs_of
from planhop.server.streams import EventStream, frame
from planhop.store.journal.store import RunSummary


class StepView(Record):
    id: str
    use: str
    """Its tool or agent."""
    text: str
    """Its line of the plan, after the `=`."""
    needs: tuple[str, ...]


class PlanView(Record):
    plan: str
    steps: tuple[StepView, ...]


class PlanMadeView(PlanMade):
    steps: tuple[StepView, ...]


class ReviewedView(Reviewed):
    steps: tuple[StepView, ...]
    """Empty unless it replans."""


if TYPE_CHECKING:
    EventView = Event
else:
    _VIEWS = {PlanMade: PlanMadeView, Reviewed: ReviewedView}
    _KINDS = tuple(_VIEWS.get(kind, kind) for kind in get_args(get_args(Event)[0]))
    EventView = Annotated[Union[_KINDS], Field(discriminator="type")]  # noqa: UP007


class RunView(RunSummary):
    answer: Answer | None
    """Absent while it runs or lies interrupted."""
    events: tuple[EventView, ...]


def steps_of(plan: Plan | None) -> tuple[StepView, ...]:
    return tuple(
        StepView(
            id=step.id, use=step.use, text=format_step(step).partition(" = ")[2], needs=tuple(step.needs)
        )
        for step in (plan.steps if plan else ())
    )


def view_of(event: Event) -> Event:
    if isinstance(event, PlanMade):
        return PlanMadeView(**dict(event), steps=steps_of(event.plan))
    if isinstance(event, Reviewed):
        return ReviewedView(**dict(event), steps=steps_of(event.plan))
    return event


def run_view(summary: RunSummary, events: Sequence[Event]) -> RunView:
    answers = [event.answer for event in events if isinstance(event, RunEnded)]
    answer = None if summary.status in ("running", "interrupted") else answers[-1]
    return RunView(**dict(summary), answer=answer, events=tuple(map(view_of, events)))


async def frames_of(batches: AsyncGenerator[Sequence[Event]]) -> AsyncGenerator[str]:
    async with aclosing(batches):
        async for batch in batches:
            yield "".join(frame(view_of(each).model_dump_json(), each.type, each.sequence) for each in batch)


router = routes("/api", "runs")


class Question(Body):
    question: Text


class Asking(Question):
    strategy: StrategyName | None = None
    plan: Text | None = None
    """In its text form, to run in place of the planner's."""
    conversation: Name | None = None
    agent: Name | None = None
    approve_plan: bool | None = None
    within: Reach = EVERYTHING
    internal: bool = False
    """The key's holder asks for themselves, so the reply is no draft and no customer's conversation."""


@router.post("/runs", status_code=202)
async def start_run(body: Asking, caller: User, request: Request) -> Started:
    """The run goes on whether or not anyone follows it."""
    return await runs_of(request).start(caller, caller.planhop.ask(**dict(body)))


@router.get("/runs/{run_id}/events", response_class=EventStream)
async def follow_run(
    run_id: str, caller: User, request: Request, after: After = -1, last_event_id: LastEventId = None
) -> Response:
    """Until the run has ended or waits. 204 when there is nothing more, which stops an EventSource."""
    return await stream(runs_of(request), caller, run_id, after if last_event_id is None else last_event_id)


@router.get("/runs")
async def list_runs(caller: User, limit: Limit = 100, conversation: Name | None = None) -> list[RunSummary]:
    """Newest first."""
    return await caller.planhop.runs(limit=limit, conversation=conversation)


@router.get("/runs/{run_id}")
async def get_run(run_id: str, caller: User, request: Request) -> RunView:
    return run_view(await runs_of(request).summary(caller, run_id), await caller.planhop.events(run_id))


@router.post("/runs/{run_id}/decisions", status_code=202)
async def decide(run_id: str, body: Deciding, caller: User, request: Request) -> Started:
    """After a mistake the run still waits."""
    return await runs_of(request).resume(caller, run_id, body.decision())


@router.post("/runs/{run_id}/resume", status_code=202)
async def resume_run(run_id: str, caller: User, request: Request) -> Started:
    """For a run that failed or was interrupted."""
    return await runs_of(request).resume(caller, run_id)


@router.post("/runs/{run_id}/cancel")
async def cancel_run(run_id: str, caller: User, request: Request) -> Answer:
    """A write that is in the air lands first, and the answer reports it. A finished run stays as it is."""
    return await runs_of(request).cancel(caller, run_id)


@router.post("/runs/{run_id}/rating", status_code=204)
async def rate_run(run_id: str, body: Rating, caller: User, request: Request) -> None:
    await rate(runs_of(request), caller, run_id, body)


@router.post("/plans")
async def make_plan(body: Question, caller: User, request: Request) -> PlanView:
    """Checked, but not run."""

    async def planning() -> Plan:
        return await caller.planhop.plan(body.question)

    plan = await runs_of(request).spawn(planning())
    return PlanView(plan=str(plan), steps=steps_of(plan))


@router.get("/conversations")
async def list_conversations(caller: User, limit: Limit = 100) -> Sequence[Conversation]:
    """The most recently continued comes first."""
    return (await caller.components.memory.conversations.list(caller.scope))[:limit]


@router.get("/conversations/{conversation:path}")
async def list_turns(conversation: Name, caller: User, limit: Limit = 100) -> Sequence[Turn]:
    """The latest, oldest first. A run has its turn once it has finished."""
    if turns := await caller.components.memory.conversations.recent(caller.scope, conversation, limit):
        return turns
    raise Problem(404, f"there is no conversation {conversation!r}; /api/conversations lists them")


async def stream(runs: Runs, caller: Caller, run_id: str, after: int) -> Response:
    if not await runs.has_more(caller, run_id, after):
        return Response(status_code=204)
    return EventStream(frames_of(runs.follow(caller, run_id, after)))


async def rate(runs: Runs, caller: Caller, run_id: str, rating: Rating) -> None:
    if (await runs.summary(caller, run_id)).status in ("running", "interrupted", "waiting", "failed"):
        raise Problem(409, f"run {run_id} has no answer to rate yet; let it finish")
    await caller.planhop.rate(run_id, good=rating.good)
