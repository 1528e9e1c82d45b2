"""An agent's step is a child run of the same loop. Retrieval for all of them starts before the first runs."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from planhop.core.errors import PlanError, PlanhopError
from planhop.core.events import Event, Retrieved, RunStarted, Surveyed
from planhop.core.evidence import Evidence
from planhop.core.plan import HAND_OFF, REMEMBER, Plan, Step, Template
from planhop.core.plan_check import check_plan
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.core.usage import Meter
from planhop.core.values import as_text
from planhop.engine.decisions import Waiting
from planhop.engine.resources import Member, Team
from planhop.engine.run import Run
from planhop.engine.state import TaskState
from planhop.engine.team.drafts import PERSON_HERE
from planhop.engine.team.replies import is_draft, is_groundwork, reply, say_fixed, say_worded
from planhop.roles.draft import Draft
from planhop.roles.team.agent import CALLS, HUMAN_TRANSFER, REFUSAL, REQUEST

MOST_GIVEN = 200
MOST_READINGS = 4
"""Of one request by one agent, after the first."""


async def run_task(
    run: Run, team: Team, step: Step, arguments: Arguments, research: Callable[[Run], Awaitable[None]]
) -> Outcome:
    path, request = (*run.path, step.id), as_text(arguments[REQUEST])
    if path not in run.state.tasks:
        if instead := await _in_place_of_transfer(run, team, step.use):
            return instead
        given = [source for name in step.needs for source in run.task.steps[name].outcome.evidence]
        opening = {"agent": step.use, "given": _few(given), CALLS: arguments.get(CALLS, ())}
        await _begin(run, team, step, RunStarted(question=request, language=run.task.language, **opening))
    elif _is_stale(run.state.tasks[path], team):
        await _begin(run, team, step, _afresh(run, step))
    while True:
        started = run.state.tasks[path].started
        member = team.members[started.agent]
        tools = {name: tool for name, tool in member.resources.tools.items() if name in started.tools}
        if REMEMBER in tools:
            tools[REMEMBER] = _held_to(run.task.question, tools[REMEMBER])
        child = replace(run, resources=replace(member.resources, tools=tools), path=path)
        await research(child)
        records = list(child.task.steps.values())
        passing = next((record.outcome for record in records if record.outcome.handoff), None)
        if any(record.status == "waiting" for record in records):
            await say_worded(child, team, member)
            raise Waiting
        if passing is None:
            return await reply(child, team, member, aloud=not is_groundwork(run, team, step))
        await say_worded(child, team, member)
        trail, to = (*started.handed_by, started.agent), passing.handoff
        reads_again = to == started.agent and member.agent.menu and trail.count(to) <= MOST_READINGS
        is_declared = to in run.resources.tools and to in (*member.agent.handoffs, REFUSAL)
        if not reads_again and (to in trail or not is_declared):
            if to in trail or not any(record.outcome.reply for record in records):
                return Outcome(found=False, handoff=to, note=f"{started.agent} can't hand this to {to}")
            return (await reply(child, team, member, aloud=True)).model_copy(update={"found": False})
        if instead := await _in_place_of_transfer(run, team, to):
            return instead
        found = [s for r in records if r.step.use != HAND_OFF for s in r.outcome.evidence]
        handed = RunStarted(
            question=started.question,
            agent=to,
            handed_by=trail,
            reason=passing.note or as_text(passing.value),
            given=_few([*started.given, *found]),
            calls=passing.value.get(CALLS, ()) if isinstance(passing.value, dict) else (),
            language=child.task.language,
        )
        await _begin(run, team, step, handed)


async def _in_place_of_transfer(run: Run, team: Team, agent: str) -> Outcome | None:
    """A message is passed to staff once, however many of its tasks lead there, and never in a draft."""
    if agent != HUMAN_TRANSFER:
        return None
    for name, record in run.task.steps.items():
        task = run.state.tasks.get((*run.path, name))
        led_there = (task and task.started.agent == agent) or record.outcome.reply == PERSON_HERE.reply
        if led_there and record.status == "done":
            return record.outcome
    if not is_draft(run, team):
        return None
    await say_fixed(run, team, PERSON_HERE.reply, Draft.after(run.state.said))
    return PERSON_HERE


def _is_stale(task: TaskState, team: Team) -> bool:
    """Whether its agent's tools have changed while it waited, so that its next step can't run."""
    member = team.members[task.started.agent]
    step = next((each.step for each in task.steps.values() if not each.ended), None)
    try:
        if step and member.agent.menu:
            check_plan(Plan((step,)), member.resources.tools, task.steps.keys() - {step.id})
    except PlanError:
        return True
    return False


def _afresh(run: Run, step: Step) -> RunStarted:
    """Its request is read again, with all that the user has replied since."""
    started, address = run.state.tasks[(*run.path, step.id)].started, f"{run.address(step.id)}."
    decided = (pair for pair in run.state.decisions.values() if (pair[0].step or "").startswith(address))
    replies = [each.text for request, each in decided if request.kind == "question"]
    return started.model_copy(update={"question": "\n".join([started.question, *replies]), CALLS: ()})


async def _begin(run: Run, team: Team, step: Step, opening: RunStarted) -> None:
    member, root = team.members[opening.agent], run.task.started
    retrieved = await retrieved_for(run, step, member, opening.question)
    completed = {
        "strategy": "rewoo" if member.agent.plan or member.agent.menu else root.strategy,
        "tools": tuple(member.resources.tools),
        "conversation": root.conversation,
        "history": root.history,
        "amends": root.amends,
        "viewing": root.viewing,
        "retrieved": retrieved,
    }
    events: list[Event] = [opening.model_copy(update=completed)]
    # Its model may answer at once, or search only its own knowledge, and must still see what it was given.
    reads = not member.agent.plan and (member.retrieve or member.writes_replies)
    if (opening.given and reads) or (member.agent.menu and (opening.given or retrieved)):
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


def retrieve_ahead(run: Run) -> None:
    members = run.resources.team.members if run.resources.team else {}
    for record in run.task.steps.values() if members else ():
        member, query = members.get(record.step.use), _query(record.step)
        if member and member.retrieve and query and record.status == "pending":
            _search(run, member, query)


async def retrieved_for(run: Run, step: Step, member: Member, request: str) -> tuple[Evidence, ...]:
    """A request whose references have been filled since is searched again, and comes before the first try."""
    if not member.retrieve:
        return ()
    ahead = [_query(step)] if (member.agent.name, _query(step)) in run.searches else []
    found: dict[str | None, Evidence] = {}
    for query in dict.fromkeys([request, *ahead]):
        async with run.within_time():
            evidence, seconds = await asyncio.shield(_search(run, member, query))
        documents = tuple(dict.fromkeys(source.document for source in evidence))
        await run.record(
            Retrieved(
                step=step.id, agent=member.agent.name, query=query, documents=documents, seconds=seconds
            )
        )
        found = found or {source.passage_id: source for source in evidence}
    return tuple(found.values())


def _query(step: Step) -> str:
    request = step.arguments[REQUEST]
    if isinstance(request, Template):
        return " ".join(" ".join(part for part in request.parts if isinstance(part, str)).split())
    return request if isinstance(request, str) else ""


def _search(run: Run, member: Member, query: str) -> "asyncio.Task[tuple[tuple[Evidence, ...], float]]":
    async def search() -> tuple[tuple[Evidence, ...], float]:
        meter = Meter()
        try:
            return await member.retrieve(query) if member.retrieve else (), meter.seconds
        except PlanhopError:
            return (), meter.seconds  # the agent's own step meets the same trouble, and reports it

    key = (member.agent.name, query)
    if key not in run.searches:
        run.searches[key] = asyncio.create_task(search())
    return run.searches[key]
