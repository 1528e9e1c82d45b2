"""An agent's step is a child run of the same loop, and a handoff replaces that child."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from planhop.core.events import Event, RunStarted, Surveyed
from planhop.core.evidence import Evidence
from planhop.core.plan import REMEMBER, Step
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.core.values import as_text
from planhop.engine.decisions import Waiting
from planhop.engine.run import Run
from planhop.engine.team.members import Team
from planhop.engine.team.noting import note
from planhop.engine.team.replies import is_groundwork, reply, say_worded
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
        if started.agent == REFUSAL:  # it says whether anything was kept
            await note(run, team)
        tools = {name: tool for name, tool in member.crew.tools.items() if name in started.tools}
        if REMEMBER in tools:
            tools[REMEMBER] = _held_to(run.task.question, tools[REMEMBER])
        child = replace(run, crew=replace(member.crew, tools=tools), path=path)
        await research(child)
        records = list(child.task.steps.values())
        passing = next((record for record in records if record.outcome.handoff), None)
        if any(record.status == "waiting" for record in records):
            await say_worded(child)
            raise Waiting
        if passing is None:
            return await reply(child, member, aloud=not is_groundwork(run, team, step))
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
    retrieved = await retrieved_for(run, step, member, opening.question)
    completed = {
        "strategy": "rewoo" if member.agent.plan else root.strategy,
        "tools": tuple(member.crew.tools),
        "conversation": root.conversation,
        "history": root.history,
        "amends": root.amends,
        "retrieved": retrieved,
    }
    events: list[Event] = [opening.model_copy(update=completed)]
    # Its model may answer at once, or search only its own knowledge, and must still see what it was given.
    if opening.given and not member.agent.plan and (member.retrieve or member.writes_replies):
        ahead = _few([*opening.given, *retrieved])
        documents = dict.fromkeys(source.document for source in ahead)
        events.append(Surveyed(outcome=Outcome(value=[*documents], evidence=ahead)))
    await replace(run, path=(*run.path, step.id)).keep(None)
    await run.log.append(*events, path=(*run.path, step.id))


def _held_to(message: str, remember: Tool) -> Tool:
    """An agent's request may be a planner's words or another task's result, and neither is the user's."""

    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        return await remember.call(arguments, replace(context, question=message))

    return replace(remember, call=call)


def _few(evidence: list[Evidence]) -> tuple[Evidence, ...]:
    return tuple({(each.document, each.text, each.span): each for each in evidence}.values())[:MOST_GIVEN]
