"""An agent's step is a child run of the same loop, and a handoff replaces that child."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from planhop.core.events import RunStarted
from planhop.core.evidence import Evidence
from planhop.core.plan import Step
from planhop.core.tool import Outcome
from planhop.core.values import as_text
from planhop.engine.decisions import Waiting
from planhop.engine.run import Run
from planhop.engine.team.members import Team
from planhop.engine.team.replies import reply, say_worded
from planhop.engine.team.retrieval import retrieved_for
from planhop.roles.team.agent import REFUSAL

MOST_GIVEN = 200


async def run_task(
    run: Run, team: Team, step: Step, request: str, research: Callable[[Run], Awaitable[None]]
) -> Outcome:
    path = (*run.path, step.id)
    if path not in run.state.tasks:
        given = [source for name in step.needs for source in run.task.steps[name].outcome.evidence]
        await _begin(run, team, step, RunStarted(question=request, agent=step.use, given=_few(given)))
    while True:
        started = run.state.tasks[path].started
        member = team.members[started.agent]
        tools = {name: tool for name, tool in member.crew.tools.items() if name in started.tools}
        child = replace(run, crew=replace(member.crew, tools=tools), path=path)
        await research(child)
        records = list(child.task.steps.values())
        passing = next((record for record in records if record.outcome.handoff), None)
        if any(record.status == "waiting" for record in records):
            await say_worded(child)
            raise Waiting
        if passing is None:
            return await reply(child, member, aloud=not _is_groundwork(run, team, step))
        await say_worded(child)
        trail = (*started.handed_by, started.agent)
        to = passing.outcome.handoff
        if to in trail or to not in run.crew.tools or to not in (*member.agent.handoffs, REFUSAL):
            if to in trail or not any(record.outcome.reply for record in records):
                return Outcome(found=False, handoff=to, note=f"{started.agent} can't hand this to {to}")
            return (await reply(child, member, aloud=True)).model_copy(update={"found": False})
        found = [source for record in records for source in record.outcome.evidence]
        handed = RunStarted(
            question=request,
            agent=to,
            handed_by=trail,
            reason=passing.outcome.note or as_text(passing.outcome.value),
            given=_few([*started.given, *found]),
        )
        await _begin(run, team, step, handed)


async def _begin(run: Run, team: Team, step: Step, opening: RunStarted) -> None:
    member, root = team.members[opening.agent], run.task.started
    completed = {
        "strategy": "rewoo" if member.agent.plan else root.strategy,
        "tools": tuple(member.crew.tools),
        "conversation": root.conversation,
        "history": root.history,
        "amends": root.amends,
        "retrieved": await retrieved_for(run, step, member, opening.question),
    }
    await replace(run, path=(*run.path, step.id)).keep(None)
    await run.log.append(opening.model_copy(update=completed), path=(*run.path, step.id))


def _few(evidence: list[Evidence]) -> tuple[Evidence, ...]:
    return tuple({(each.document, each.text, each.span): each for each in evidence}.values())[:MOST_GIVEN]


def _is_groundwork(run: Run, team: Team, step: Step) -> bool:
    later = (record.step for record in run.task.steps.values() if step.id in record.step.needs)
    return any(step.use in team.members[each.use].agent.builds_on for each in later)
