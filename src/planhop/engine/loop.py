"""The loop: plan, execute, review and solve, each decided by the run's state alone."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cache

from planhop.core.errors import ConflictError, OutOfBudgetError, PlanhopError, StoreError
from planhop.core.events import Event
from planhop.engine.answering import SourceChanged, conclude, end_early
from planhop.engine.decisions import plan_is_cleared
from planhop.engine.freshness import drop_outdated
from planhop.engine.guarding import GuardrailError
from planhop.engine.planning import open_plan, review, understand, wants_review
from planhop.engine.reports import conclude_report
from planhop.engine.run import Run
from planhop.engine.scheduler import execute, runnable
from planhop.engine.team.replies import conclude_team
from planhop.engine.team.tasks import retrieve_ahead
from planhop.engine.telemetry import status_attributes
from planhop.guards.guardrails import Blocked


async def drive(run: Run) -> AsyncGenerator[Event]:
    """Takes a run from wherever it stands to its answer, giving each event once it is stored."""
    work = asyncio.create_task(_answer(run))
    work.add_done_callback(lambda _: run.log.live.put_nowait(None))
    recalled = run.log.hold.recalled if run.log.hold else asyncio.Future()
    stop = cache(work.cancel)  # a second cancellation would not let a write land
    recalled.add_done_callback(lambda _: stop())
    try:
        while event := await run.log.live.get():
            yield event
        if recalled.done() and work.cancelled():
            raise ConflictError(
                f"run {run.log.run_id} was cancelled or taken over elsewhere; look at it again"
            )
        await work
    finally:
        stop()
        for search in run.searches.values():
            search.cancel()
        await asyncio.wait([work, *run.searches.values()])
        await asyncio.gather(*(completion.close() for completion in run.completions.values()))
        await run.log.settle()


async def _answer(run: Run) -> None:
    attributes = {"planhop.run_id": run.log.run_id, "planhop.strategy": run.task.started.strategy}
    with run.resources.telemetry.span("invoke_agent", "planhop", attributes) as note:
        try:
            while run.state.answer is None:
                with suppress(SourceChanged):
                    await _attempt(run)
        except Blocked as refusal:
            await end_early(run, "refused", str(refusal))
        except StoreError:
            raise
        except PlanhopError as error:
            await _fail(run, str(error))
        if run.state.answer:
            note(status_attributes(run.state.answer.status))


async def _attempt(run: Run) -> None:
    cut_short = None
    try:
        await research(run)
    except OutOfBudgetError as error:
        cut_short = error.budget
        await drop_outdated(run)
    if run.resources.team:
        await conclude_team(run, run.resources.team, cut_short)
    elif run.state.requests:
        await end_early(run, "waiting")
    elif run.task.is_report:
        await conclude_report(run, cut_short)
    else:
        await conclude(run, cut_short)


async def _fail(run: Run, fault: str) -> None:
    if run.resources.team:
        with suppress(Blocked, GuardrailError):
            return await conclude_team(run, run.resources.team, fault=fault)
    return await end_early(run, "failed", fault)


async def research(run: Run) -> None:
    """Works on a question until nothing is left to do, or a person is needed. Child runs use it too."""
    task = run.task
    await understand(run)
    while True:
        await drop_outdated(run)
        if task.plan is None:
            await open_plan(run)
        elif task.complete or not task.steps or not await plan_is_cleared(run):
            return
        elif wants_review(run):
            await review(run)
        elif runnable(run):
            retrieve_ahead(run)
            await execute(run, research)
        else:
            return
