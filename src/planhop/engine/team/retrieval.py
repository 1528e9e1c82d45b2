"""Retrieval for all planned agents starts at once, before the first of them runs."""

import asyncio

from planhop.core.errors import PlanhopError
from planhop.core.events import Retrieved
from planhop.core.evidence import Evidence
from planhop.core.plan import Step, Template
from planhop.core.usage import Meter
from planhop.engine.run import Run
from planhop.engine.team.members import Member
from planhop.roles.team.agent import REQUEST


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
