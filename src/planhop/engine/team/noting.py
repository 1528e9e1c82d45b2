"""Keeps what a message tells of its user, where the agents that took it had no model to do so."""

import asyncio

from planhop.core.errors import PlanhopError
from planhop.core.events import Remembered
from planhop.core.plan import REMEMBER
from planhop.core.usage import Meter
from planhop.core.values import as_text
from planhop.engine.resources import Noting, Team
from planhop.engine.run import Run
from planhop.engine.tool_calls import call_read, context_for, explain

_MOST_SECONDS = 120


async def note(run: Run, team: Team) -> None:
    """At most once a run. Whatever goes wrong is for the journal, and half the time left is the reply's."""
    if not _is_due(run, team):
        return
    meter, fault = run.meter.child(), ""
    kept: list[str] = []
    try:
        async with asyncio.timeout(min(run.seconds_left / 2, _MOST_SECONDS)):
            if not (told := await team.noting.gate.telling(run.task.question)):
                return
            await _keep(run, team.noting, told, kept, meter)
    except Exception as error:
        fault = explain(run, team.noting.remember, error)
    await run.record(Remembered(facts=tuple(kept), fault=fault, usage=meter.usage, seconds=meter.seconds))


def _is_due(run: Run, team: Team) -> bool:
    if (
        run.task.noted
        or run.task.plan_source in ("model", "repaired")
        or run.seconds_left <= 0
        or any(map(team.is_direct, run.resources.tools))
    ):
        return False
    tasks = [task for task in run.state.tasks.values() if task.started.agent in team.members]
    if any(each.step.use == REMEMBER for task in tasks for each in task.findings().done):
        return False
    return any(team.members[task.started.agent].agent.plan for task in tasks)


async def _keep(run: Run, noting: Noting, told: str, kept: list[str], meter: Meter) -> None:
    """One fact that is refused does not cost the others."""
    known, refusals = await noting.facts.list(run.log.scope), []
    for arguments in await noting.reader.stated(told, known, meter):
        try:
            outcome = await call_read(run, noting.remember, arguments, context_for(run, meter))
            kept.append(as_text(outcome.value))
        except PlanhopError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]
