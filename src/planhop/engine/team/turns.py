"""In a team's conversation, the next message may be the answer to what the last run waits for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from planhop.core.answer import Request
from planhop.core.decision import Decision, Reject, Reply
from planhop.core.errors import InputError, did_you_mean
from planhop.core.plan import Plan, single_step
from planhop.core.plan_check import check_plan
from planhop.core.scope import Scope
from planhop.core.text import words
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.engine.resources import Resources, Team
from planhop.engine.state import SUPERSEDED, RunState
from planhop.roles.consent import Stance, decision_for
from planhop.roles.team.agent import REFUSAL
from planhop.roles.team.planner import with_groundwork
from planhop.store.journal.store import Journal

_NEW_REQUEST_WORDS = 4
_RUNS_SEARCHED = 100


@dataclass(frozen=True)
class Turning:
    """How a message follows on from its conversation."""

    waiting: str | None = None
    """The run that the message answers, with `decision`. Otherwise the message starts another."""
    decision: Decision | None = None
    calls_off: Mapping[str, Reject] = field(default_factory=dict)
    """By run: those that have waited, and that the message leaves behind."""
    previous_agent: str = ""
    amends: str = ""
    withdrawn: tuple[str, ...] = ()
    """The proposals, as they were shown, that the next run may not put again."""
    unfinished: str = ""
    agrees_to: str = ""
    """The run whose proposal waits for staff, and that the message says yes to."""


async def turn_in(
    conversation: str,
    message: str,
    named: str | None,
    team: Team,
    journal: Journal,
    scope: Scope,
    meter: Meter,
    *,
    for_staff: bool,
) -> Turning:
    """A message whose agent is `named` answers no other agent's request. One that was refused is empty.

    While replies are `for_staff`, no run goes on that would speak to the user itself.
    """
    runs = await journal.runs(scope, _RUNS_SEARCHED, conversation)
    if not runs:
        return Turning()
    latest = runs[0].run_id
    state = RunState.of(await journal.events(scope, latest))
    waiting = {
        run.run_id: state if run.run_id == latest else RunState.of(await journal.events(scope, run.run_id))
        for run in runs
        if run.status == "waiting"
    }
    left = {run_id: each for run_id, each in waiting.items() if _proposals(each)}
    stance: Stance = "other"
    drafts = [run_id for run_id, each in waiting.items() if each.answer and each.answer.draft]
    if staffs := next((run_id for run_id in drafts if run_id in left), None):
        # Staff decide, for as long as the user says nothing but yes.
        proposal = next(each for each in left[staffs].requests.values() if each.kind == "write")
        if message and await team.consent.stance(message, proposal, meter) == "agreed":
            return Turning(agrees_to=staffs)
    elif latest in waiting and state.requests:
        request = next(iter(state.requests.values()))
        if (
            message
            and for_staff == (latest in drafts)
            and (named is None or _asked_of_agent(state)[0] in (named, ""))
        ):
            if choice := _choice_in(message, request):
                return Turning(latest, Reply(choice, request.id))
            stance = await _stance(message, request, state, team, meter)
        if decision := decision_for(stance, message, request):
            return Turning(latest, decision)
        left[latest] = state
    calls_off = {run_id: Reject(SUPERSEDED, next(iter(each.requests))) for run_id, each in left.items()}
    if latest not in left:
        agents = [name for name in state.answer.agents if name != REFUSAL] if state.answer else []
        return Turning(calls_off=calls_off, previous_agent=agents[-1] if agents else "")
    agent, asked = _asked_of_agent(state)
    if not (proposals := _proposals(state)):
        return Turning(calls_off=calls_off, previous_agent=agent, unfinished=asked)
    if message == state.root.started.question:
        return Turning(calls_off=calls_off, previous_agent=agent)
    withdrawn = () if stance == "extended" else proposals
    return Turning(None, None, calls_off, agent, amends=asked, withdrawn=withdrawn)


def within_reach(resources: Resources, agent: str | None = None) -> Mapping[str, Tool]:
    """What a run may be given. A direct agent is in no run but its own, and has no colleague there."""
    if (team := resources.team) is None:
        return resources.tools
    if team.is_direct(agent):
        return {name: tool for name, tool in resources.tools.items() if name in (agent, REFUSAL)}
    return {name: tool for name, tool in resources.tools.items() if not team.is_direct(name)}


def sent_to(agent: str, message: str, resources: Resources, given: Mapping[str, Tool]) -> Plan:
    """The plan of a channel that names its agent."""
    if resources.team is None:
        raise InputError("there is no team; declare agents in the settings, or leave the agent out")
    if agent not in given:
        raise InputError(f"there is no agent {agent!r}; {did_you_mean(agent, given)}")
    agents = {name: member.agent for name, member in resources.team.members.items()}
    return check_plan(with_groundwork(single_step(agent, request=message), agents), given)


async def _stance(message: str, request: Request, state: RunState, team: Team, meter: Meter) -> Stance:
    """To a program's own question even a no may be the answer, so only another request is none."""
    if request.kind == "question":
        agent, _ = _asked_of_agent(state)
        if not (agent and team.members[agent].agent.menu):
            return "other" if await _changes_the_subject(message, request, state, team) else "answered"
        if not any(word.isalpha() for word in message.replace(",", " ").split()):
            return "answered"  # nothing but codes and addresses
    return await team.consent.stance(message, request, meter)


def _choice_in(message: str, request: Request) -> str:
    """Case and punctuation don't count, unless they tell two choices apart, as in A+ and A-."""
    if message in request.choices:
        return message
    alike = [each for each in request.choices if words(each) and words(each) == words(message)]
    return alike[0] if len(alike) == 1 else ""


def _proposals(state: RunState) -> tuple[str, ...]:
    return tuple(str(request) for request in state.requests.values() if request.kind == "write")


def _asked_of_agent(state: RunState) -> tuple[str, str]:
    """The agent that the run waits in, and its request."""
    step = next(iter(state.requests.values())).step or ""
    task = state.tasks.get(tuple(step.split(".")[:1]))
    return (task.started.agent, f"{task.started.amends} {task.question}".strip()) if task else ("", "")


async def _changes_the_subject(message: str, request: Request, state: RunState, team: Team) -> bool:
    offered = any(f" {' '.join(words(each))} " in f" {' '.join(words(message))} " for each in request.choices)
    if offered or len(message.split()) < _NEW_REQUEST_WORDS:
        return False
    agent, _ = _asked_of_agent(state)
    route = await team.router.best(message, team.members, agent)
    return route.sure and route.agent not in (agent, REFUSAL)
