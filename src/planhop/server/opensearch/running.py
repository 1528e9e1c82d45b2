"""An agent and its parameters as a run of the `reflect` strategy.

OpenSearch reads the parameters as strings. What we can't honour is refused by name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, ValidationError

from planhop.core.record import Record
from planhop.core.variation import Variation
from planhop.engine.state import RunState
from planhop.integrations.exchanges import new_conversation
from planhop.integrations.variation import has_team
from planhop.memory.conversations import messages_of
from planhop.models.settings import ROLES, Role
from planhop.server.access import Caller
from planhop.server.compatibility import Refusal, role_with, unsupported, with_variation
from planhop.server.opensearch.agents import (
    CONVERSATIONAL,
    PLANNING,
    Agents,
    Parameters,
    Registration,
    reach_of,
)
from planhop.server.problems import Problem
from planhop.server.runs import Runs, Started

Read = TypeVar("Read", bound=Record)

_ISO_8601 = "yyyy-MM-dd'T'HH:mm:ss'Z'"
_PATTERN_LETTERS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "EEEE": "%A",
    "EEE": "%a",
    "HH": "%H",
    "hh": "%I",
    "mm": "%M",
    "ss": "%S",
    "a": "%p",
    "z": "%Z",
    "Z": "%z",
}

_ACTIONS = 20
_READERS: Mapping[str, tuple[Role, ...]] = {
    "system_prompt": ("planner", "reviewer", "solver"),
    "planner_prompt": ("planner", "reviewer"),
    "reflect_prompt": ("reviewer",),
    "executor_system_prompt": ("executor",),
    "inject_datetime": ROLES,
}
"""OpenSearch's planner also reviews, and writes the answer."""


def formatted(moment: datetime, pattern: str) -> str:
    """By the common letters of Java's DateTimeFormatter."""

    def fill(part: re.Match[str]) -> str:
        if part[1] is not None:
            return part[1] or "'"
        if part[0] not in _PATTERN_LETTERS:
            raise ValueError(f"it has {part[0][:10]!r}; use {', '.join(_PATTERN_LETTERS)} or 'quoted text'")
        return moment.strftime(_PATTERN_LETTERS[part[0]])

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", fill, pattern)


def _known_letters(pattern: str) -> str:
    formatted(datetime(2000, 1, 1), pattern)
    return pattern


def _no_placeholder(prompt: str) -> str:
    if "${" in prompt:
        raise ValueError("it has a ${placeholder}, which is not supported; write its text out")
    return prompt


_Prompt = Annotated[str, Field(max_length=8000), AfterValidator(_no_placeholder)]


class Options(Record):
    llm_interface: str = Field("", alias="_llm_interface")
    """Without effect, since a model's settings say how to reach it."""
    system_prompt: _Prompt = ""


class ExecutorOptions(Options):
    max_iteration: PositiveInt | None = None


class PlanningOptions(Options):
    max_steps: PositiveInt = 20
    executor_max_iterations: PositiveInt | None = None
    message_history_limit: NonNegativeInt = Field(10, le=1000)
    executor_message_history_limit: NonNegativeInt = 10
    """Always met: our executor sees its own step, and no other."""
    executor_agent_id: str = Field("", max_length=200)
    executor_system_prompt: _Prompt = ""
    planner_prompt: _Prompt = ""
    reflect_prompt: _Prompt = ""
    inject_datetime: bool = False
    datetime_format: Annotated[str, Field(max_length=200), AfterValidator(_known_letters)] = _ISO_8601


class ExecuteOptions(PlanningOptions):
    question: str = Field("", max_length=20_000)
    memory_id: str = Field("", max_length=200)


def read(kind: type[Read], parameters: Parameters, place: str = "parameters") -> Read:
    try:
        return kind.model_validate(parameters)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, (place, *fault["loc"])))[:200]
        if fault["type"] == "extra_forbidden":
            instead = "system_prompt, planner_prompt or reflect_prompt"
            raise unsupported(field, f"use {instead}" if "template" in field else "leave it out") from None
        problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise Refusal(field, f"{field} is wrong: {problem}") from None


@dataclass(frozen=True)
class _Executor:
    model: Role | None
    options: ExecutorOptions


async def check(agent: Registration, caller: Caller, agents: Agents) -> None:
    """Refuses at registration all that could be known to fail at execution."""
    if has_team(caller.planhop):
        raise Problem(400, "this brand's questions go to its team; use /v1/chat/completions or /api/runs")
    if agent.type not in (PLANNING, CONVERSATIONAL):
        raise unsupported(f"type {agent.type}", f"use {PLANNING}, or {CONVERSATIONAL} for its executor")
    if agent.memory and agent.memory.type != "conversation_index":
        raise unsupported(f"memory.type {agent.memory.type}", "use conversation_index")
    if agent.llm.parameters.get("prompt", "${parameters.question}") != "${parameters.question}":
        raise unsupported("llm.parameters.prompt", "leave it out, or give ${parameters.question}")
    reach_of(agent.tools)
    if agent.type == CONVERSATIONAL:
        _as_executor(agent, caller)
        return
    if not agent.tools:
        raise Refusal("tools", "the agent has nothing to answer from; add a SearchIndexTool to its tools")
    for name in agent.llm.parameters.keys() - {"prompt"}:
        raise unsupported(f"llm.parameters.{name[:100]}")
    await _variation(agent, read(PlanningOptions, agent.parameters), caller, agents)


async def start(
    agent: Registration, options: ExecuteOptions, caller: Caller, agents: Agents, runs: Runs
) -> Started:
    await check(agent, caller, agents)  # the settings may have changed since
    if not caller.brand_settings.tools.opensearch and await caller.components.knowledge.is_empty(
        caller.scope
    ):
        raise Problem(400, "the store is empty; add documents first")
    (allowed, within), memory_id = reach_of(agent.tools), options.memory_id
    latest = await caller.planhop.runs(limit=1, conversation=memory_id) if memory_id else []
    if memory_id and not latest:
        raise Problem(404, f"there is no memory {memory_id!r}; leave memory_id out to start one")
    conversations, limit = caller.components.memory.conversations, options.message_history_limit
    turns = await conversations.recent(caller.scope, memory_id, limit) if memory_id else ()
    caller = with_variation(caller, await _variation(agent, options, caller, agents))
    for run in latest:
        requests = RunState.of(await caller.planhop.events(run.run_id)).requests.values()
        # A memory's id is a conversation's, and a write that waits in it was not shown here.
        for request in (each for each in requests if each.kind == "plan"):
            if decision := await caller.planhop.decision_in(options.question, request):
                return await runs.resume(caller, run.run_id, decision)
    known = await caller.components.tools(caller.scope, within)
    asking = caller.planhop.ask(
        options.question,
        strategy="reflect",
        tools=[name for name, each in known.items() if name in allowed and not each.writes],
        within=within,
        conversation=memory_id or new_conversation(),
        history=[dict(each) for each in messages_of(turns)],
    )
    return await runs.start(caller, asking)


async def _variation(
    agent: Registration, options: PlanningOptions, caller: Caller, agents: Agents
) -> Variation:
    model = role_with(caller, agent.llm.model_id, "llm.model_id")
    executor = _Executor(model, ExecutorOptions())
    if options.executor_agent_id:
        executor = await _executor_of(agent, options.executor_agent_id, caller, agents)
    models: dict[Role, Role] = {role: model or role for role in ROLES}
    models["executor"] = executor.model or "executor"
    now = formatted(datetime.now(UTC), options.datetime_format)
    prompts = {
        "system_prompt": options.system_prompt,
        "planner_prompt": options.planner_prompt,
        "reflect_prompt": options.reflect_prompt,
        "executor_system_prompt": options.executor_system_prompt or executor.options.system_prompt,
        "inject_datetime": f"Current date and time: {now}" if options.inject_datetime else "",
    }
    for name, text in prompts.items():
        if text and not caller.components.models.chat(models[_READERS[name][0]]).capable:
            raise unsupported(
                f"parameters.{name}", "this model is too small to heed it, so name a larger one"
            )
    return Variation(
        models={str(role): lender for role, lender in models.items()},
        index_tools=True,
        instructions={
            role: "\n\n".join(text for name, text in prompts.items() if text and role in _READERS[name])
            for role in ROLES
        },
        most_steps=options.max_steps,
        most_actions=options.executor_max_iterations or executor.options.max_iteration or _ACTIONS,
    )


async def _executor_of(agent: Registration, agent_id: str, caller: Caller, agents: Agents) -> _Executor:
    field, found = "parameters.executor_agent_id", await agents.get(caller.scope.brand, agent_id)
    if found is None or found.agent.type != CONVERSATIONAL:
        raise Refusal(field, f"{field} names no {CONVERSATIONAL} agent; register one first", 404)
    if found.agent.tools and reach_of(found.agent.tools) != reach_of(agent.tools):
        raise Refusal(field, f"{field} names an agent with other tools; give it the planner's, or none")
    return _as_executor(found.agent, caller)


def _as_executor(agent: Registration, caller: Caller) -> _Executor:
    of_llm = {name: value for name, value in agent.llm.parameters.items() if name != "prompt"}
    read(ExecutorOptions, of_llm, "llm.parameters")
    options = read(ExecutorOptions, of_llm | agent.parameters)
    return _Executor(role_with(caller, agent.llm.model_id, "llm.model_id"), options)
