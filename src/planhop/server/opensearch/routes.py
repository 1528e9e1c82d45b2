"""The routes of ML Commons that a plan-execute-reflect agent needs."""

import secrets
import time
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import JsonValue

from planhop.server.access import Admin, Caller, User
from planhop.server.api.bodies import Body
from planhop.server.compatibility import Refusal, Route, unsupported
from planhop.server.opensearch import running
from planhop.server.opensearch.agents import (
    PLANNING,
    Agents,
    FewParameters,
    NewRegistration,
    Registered,
)
from planhop.server.opensearch.running import ExecuteOptions, read
from planhop.server.opensearch.views import EXECUTOR, Json, RunView, iso
from planhop.server.problems import Problem
from planhop.server.runs import runs_of
from planhop.store.journal.store import RunSummary

router = APIRouter(prefix="/_plugins/_ml", tags=["opensearch"], route_class=Route)


async def _agents(request: Request) -> Agents:
    return Agents(request.app.state.gate.internals.components.store)


async def _page(
    max_results: Annotated[int, Query(ge=1, le=1000)] = 10, next_token: Annotated[int, Query(ge=0)] = 0
) -> slice:
    return slice(next_token, next_token + max_results)


Stored = Annotated[Agents, Depends(_agents)]
Page = Annotated[slice, Depends(_page)]


class Execution(Body):
    parameters: FewParameters = {}
    input: JsonValue = None


@router.post("/agents/_register")
async def register_agent(body: NewRegistration, caller: Admin, agents: Stored) -> Json:
    await running.check(body, caller, agents)
    agent_id = secrets.token_hex(10)
    await agents.save(caller.scope.brand, agent_id, Registered(agent=body, created_at=time.time()))
    return {"agent_id": agent_id}


@router.get("/agents/{agent_id}")
async def get_agent(agent_id: str, caller: User, agents: Stored) -> Json:
    found = await _registered(agent_id, caller, agents)
    times = dict.fromkeys(("created_time", "last_updated_time"), int(found.created_at * 1000))
    return found.agent.model_dump(mode="json", exclude_unset=True) | times


@router.delete("/agents/{agent_id}")
async def delete_agent(agent_id: str, caller: Admin, agents: Stored) -> Json:
    if not await agents.delete(caller.scope.brand, agent_id):
        raise _missing("agent", agent_id)
    return {"_index": ".plugins-ml-agent", "_id": agent_id, "result": "deleted"}


@router.post("/agents/{agent_id}/_execute")
async def execute_agent(
    agent_id: str,
    body: Execution,
    caller: User,
    agents: Stored,
    request: Request,
    at_once: Annotated[bool, Query(alias="async")] = False,
) -> Json:
    agent, runs = (await _registered(agent_id, caller, agents)).agent, runs_of(request)
    if agent.type != PLANNING:
        raise unsupported(f"executing a {agent.type} agent", "name it as another's executor_agent_id")
    if not isinstance(body.input, str | None):
        raise unsupported("input that is not text", "give the question as a string")
    options = read(ExecuteOptions, agent.parameters | {"question": body.input or ""} | body.parameters)
    if not options.question.strip():
        raise Refusal("parameters.question", "parameters.question is missing; add it")
    started = await running.start(agent, options, caller, agents, runs)
    if at_once:
        ids = (await _view(started.run_id, caller, request)).ids
        return {"task_id": started.run_id, "status": "RUNNING", "response": ids}
    if (answer := await runs.answer(caller, started)).status == "failed":
        # Not 502, which clients take for a lost node, and answer by running it all again.
        raise Problem(500, f"task {answer.run_id} failed: {answer.answer}")
    return {"inference_results": (await _view(started.run_id, caller, request)).inference_results}


@router.get("/tasks/{task_id}")
async def get_task(task_id: str, caller: User, request: Request) -> Json:
    status = (await runs_of(request).summary(caller, task_id)).status
    return RunView(await caller.planhop.events(task_id)).task(status)


@router.get("/memory/message/{message_id}")
async def get_message(message_id: str, caller: User, request: Request) -> Json:
    run_id, _, step = message_id.partition("-")
    view = await _view(run_id, caller, request)
    parent, dot, _ = step.rpartition(".")
    for message in view.traces(parent) if dot else (view.message, *view.step_messages):
        if message["message_id"] == message_id:
            return message
    raise _missing("message", message_id)


@router.get("/memory/message/{message_id}/traces")
async def get_traces(message_id: str, caller: User, request: Request, page: Page) -> Json:
    await get_message(message_id, caller, request)
    run_id, _, step = message_id.partition("-")
    traces = (await _view(run_id, caller, request)).traces(step)
    return {"traces": traces[page], **_next(traces, page)}


@router.get("/memory/{memory_id}")
async def get_memory(memory_id: str, caller: User, request: Request) -> Json:
    runs = await _runs_in(memory_id, caller, request)
    return {
        "memory_id": memory_id,
        "create_time": iso(runs[0].started_at),
        "updated_time": (await _view(runs[-1].run_id, caller, request)).message["updated_time"],
        "name": runs[0].question,
        "user": caller.scope.user,
    }


@router.get("/memory/{memory_id}/messages")
async def get_messages(memory_id: str, caller: User, request: Request, page: Page) -> Json:
    runs = await _runs_in(memory_id, caller, request)
    if runs[0].conversation != memory_id:
        steps = (await _view(runs[0].run_id, caller, request)).step_messages
        return {"messages": steps[page], **_next(steps, page)}
    messages = [(await _view(run.run_id, caller, request)).message for run in runs[page]]
    return {"messages": messages, **_next(runs, page)}


async def _registered(agent_id: str, caller: Caller, agents: Agents) -> Registered:
    if found := await agents.get(caller.scope.brand, agent_id):
        return found
    raise _missing("agent", agent_id)


async def _view(run_id: str, caller: Caller, request: Request) -> RunView:
    await runs_of(request).summary(caller, run_id)
    return RunView(await caller.planhop.events(run_id))


async def _runs_in(memory_id: str, caller: Caller, request: Request) -> list[RunSummary]:
    """Oldest first. An executor's memory lies within one run."""
    if runs := await caller.planhop.runs(conversation=memory_id):
        return runs[::-1]
    if memory_id.endswith(f"-{EXECUTOR}"):
        return [await runs_of(request).summary(caller, memory_id.removesuffix(f"-{EXECUTOR}"))]
    raise _missing("memory", memory_id)


def _next(items: Sequence[object], page: slice) -> Json:
    return {"next_token": page.stop} if page.stop < len(items) else {}


def _missing(kind: str, name: str) -> Problem:
    return Problem(404, f"there is no {kind} {name[:100]!r}; check its id")
