"""A run as a key's holder sees it: the journal's events, with each plan also as a graph."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated, Union, get_args

from pydantic import Field

from planhop.core.answer import Answer
from planhop.core.events import Event, PlanMade, Reviewed, RunEnded
from planhop.core.plan import Plan, format_step
from planhop.core.record import Record
from planhop.server.streams import frame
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
