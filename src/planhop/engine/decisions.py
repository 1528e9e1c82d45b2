"""A person in the loop: what a run asks, and how their decision enters it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from pydantic import JsonValue

from planhop.core.answer import Request
from planhop.core.arguments import conform_all
from planhop.core.decision import NOT_CONFIRMED, Approve, Decision, Edit, Reject, Reply
from planhop.core.errors import InputError, NotAllowedError, ToolError, did_you_mean
from planhop.core.events import Asked, Decided, Event, PlanMade
from planhop.core.outline import format_outline
from planhop.core.plan import Step
from planhop.core.progress import Ending, describe_call
from planhop.core.tool import Arguments, Preview, Tool, ToolContext
from planhop.engine.guarding import storable
from planhop.engine.inputs import written_plan
from planhop.engine.repeats import named_apart, near_repeat, same_call
from planhop.engine.run import Run
from planhop.engine.tool_calls import contained
from planhop.guards.guardrails import Blocked


class Waiting(Exception):
    """A step can't go on until a person has decided."""


class Declined(Exception):
    status: Ending = "declined"


def _digest(*parts: object) -> str:
    # 10.0 and 10 are one amount.
    plain = json.loads(json.dumps(parts), parse_float=lambda n: int(f) if (f := float(n)).is_integer() else f)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


def write_key(run: Run, step: Step, tool: Tool, arguments: Arguments) -> str:
    """A write is named by the spelling that it was first sent in, and keeps that name in any other."""
    again = [step.id] if _meant_again(run, step, lambda other: other == arguments) else []
    key = _digest(run.log.run_id, tool.name, arguments, *again)
    if key in run.state.writes or _meant_again(run, step, lambda other: same_call(tool, other, arguments)):
        return key
    sent = (write.started for write in reversed(run.state.writes.values()) if write.started.tool == tool.name)
    return next((each.key for each in sent if same_call(tool, each.arguments, arguments)), key)


def _meant_again(run: Run, step: Step, is_same: Callable[[Arguments], bool]) -> bool:
    """On, off, on: the first plan may repeat a write after another one. A replan never may."""
    first_plan = run.task.first_plan
    if not (run.state.writes and first_plan and step in first_plan.steps):
        return False
    earlier = (run.task.steps.get(other.id) for other in first_plan.steps[: first_plan.steps.index(step)])
    same = [
        record.step.use == step.use and is_same(record.arguments or {})
        for record in earlier
        if record and record.status == "done" and run.writes(record.step)
    ]
    return any(same) and not same[-1]


def _nearly_repeated(run: Run, step: Step, tool: Tool, arguments: Arguments) -> Arguments | None:
    """After a replan, the finished write that this one may be the double of."""
    tasks = (run.state.tasks[run.path[:depth]] for depth in range(len(run.path) + 1))
    if not any(task.replans for task in tasks):
        return None
    planned_with_it = list(_calls_planned_with(run, step))
    for write in run.state.writes.values():
        done = write.started
        if done.tool != tool.name or write.result != "done":
            continue
        foreseen = done.path == run.path and done.arguments in planned_with_it
        if foreseen:
            continue
        asked_for = named_apart(tool, done.arguments, arguments, run.state.root.started.question)
        if near_repeat(tool, done.arguments, arguments) or (_is_an_afterthought(run, step) and not asked_for):
            return done.arguments
    return None


def _is_an_afterthought(run: Run, step: Step) -> bool:
    """Whether a model added it, or the task that it is part of, in a replan that no person has read.

    With no plan, every action but the first is a replan.
    """
    if not run.task.replans and run.task.plan_source in ("person", "fixed"):
        return False
    for depth, name in enumerate((*run.path, step.id)):
        task = run.state.tasks[run.path[:depth]]
        record, first = task.steps.get(name), task.first_plan.steps if task.first_plan else ()
        if task.replans and not task.started.approve_plan and not (record and record.step in first):
            return True
    return False


def _calls_planned_with(run: Run, step: Step) -> Iterator[JsonValue]:
    """The other items of its `for each`; and for a step of the first plan, the calls of that plan."""
    first_plan = run.task.first_plan.steps if run.task.first_plan else ()
    for record in run.task.steps.values():
        together = record.step == step or (step in first_plan and record.step in first_plan)
        if together and record.step.use == step.use and record.arguments is not None:
            items = record.arguments.get("each") if record.step.each else None
            yield from items if isinstance(items, list) else [record.arguments]


def _request_id(run: Run, step: Step, *content: object) -> str:
    """Made from what is asked, so that a decision covers that and nothing else."""
    return f"{run.address(step.id)}-{_digest(*content)[:12]}"


async def _ask(run: Run, request: Request) -> bool:
    """Whether the request is still open."""
    if request.id in run.state.decisions:
        return False
    if request.id not in run.state.requests:
        await run.record(Asked(request=request))
    return True


async def plan_is_cleared(run: Run) -> bool:
    task = run.task
    under_way = not task.replans and any(each.arguments is not None for each in task.steps.values())
    if not task.started.approve_plan or under_way:
        return True
    if task.is_report and task.plan:
        request = Request(id="outline", kind="plan", text=format_outline(task.plan))
    else:
        request = Request(id=f"plan-{task.replans}", kind="plan", text=str(task.plan))
    if await _ask(run, request):
        return False
    if not run.state.decisions[request.id][1].approved:
        raise Blocked("The plan was rejected, so the run has stopped.")
    return True


def _needs_approval(run: Run, step: Step, tool: Tool, arguments: Arguments) -> bool:
    preapproved = tool.name in run.resources.preapproved and not tool.always_asks
    if preapproved and _nearly_repeated(run, step, tool, arguments) is None:
        return False
    return write_key(run, step, tool, arguments) not in run.state.writes


async def request_approval(
    run: Run, step: Step, tool: Tool, arguments: Arguments, context: ToolContext
) -> bool:
    """Whether this write has to wait for a person. Nobody is asked about one that is forbidden."""
    arguments = _as_amended(run, step, tool, arguments)
    name = _request_id(run, step, tool.name, arguments)
    if name in run.state.decisions or not _needs_approval(run, step, tool, arguments):
        return False
    try:
        await run.resources.guardrails.on_tool_call(tool, arguments, run.log.scope)
        preview = await _preview(run, tool, arguments, context)
    except (Blocked, NotAllowedError):
        return False
    details = dict(preview.details)
    if not tool.preview and (done := _nearly_repeated(run, step, tool, arguments)) is not None:
        details["Already done"] = describe_call(tool.name, done)
    request = Request(
        id=name,
        kind="write",
        text=preview.text,
        details=details,
        step=run.address(step.id),
        tool=tool.name,
        arguments=arguments,
    )
    if str(request) in run.state.root.started.withdrawn:
        raise NotAllowedError(NOT_CONFIRMED)
    return await _ask(run, request)


async def _preview(run: Run, tool: Tool, arguments: Arguments, context: ToolContext) -> Preview:
    if tool.preview is None:
        return Preview(describe_call(tool.name, arguments))
    shown, mask = await contained(run, tool, tool.preview(arguments, context)), run.resources.guardrails.mask
    return Preview(mask(shown.text), {label: mask(text) for label, text in shown.details.items()})


def _as_amended(run: Run, step: Step, tool: Tool, arguments: Arguments) -> Arguments:
    """An edit may change the amount, so a write that has a preview is shown again as edited."""
    seen = [arguments]
    while tool.preview and (ruling := run.state.decisions.get(_request_id(run, step, tool.name, seen[-1]))):
        edited = ruling[1].arguments
        if edited is None or edited in seen:
            break
        seen.append(edited)
    return seen[-1]


async def approved_arguments(
    run: Run, step: Step, tool: Tool, proposed: Arguments, context: ToolContext
) -> Arguments:
    proposed = _as_amended(run, step, tool, proposed)
    if ruling := run.state.decisions.get(_request_id(run, step, tool.name, proposed)):
        request, decision = ruling
        if not decision.approved or decision.arguments is None:
            raise Declined(f"it was rejected: {decision.text}" if decision.text else "it was rejected")
        if write_key(run, step, tool, decision.arguments) not in run.state.writes:
            await require_as_shown(run, tool, decision.arguments, context, [request])
        return decision.arguments
    if await request_approval(run, step, tool, proposed, context):
        raise Waiting  # a write that has ended meanwhile made a near repeat of it
    if _needs_approval(run, step, tool, proposed):
        await run.resources.guardrails.on_tool_call(tool, proposed, run.log.scope)  # for its own words
        await _preview(run, tool, proposed, context)
        raise Blocked("a guardrail does not allow it")
    return proposed


def consent_to(run: Run, step: Step) -> str:
    """The words that last confirmed this step's write."""
    decided = (
        pair for pair in reversed(run.state.decisions.values()) if pair[0].step == run.address(step.id)
    )
    return next((each.text for request, each in decided if request.kind == "write" and each.approved), "")


async def require_as_shown(
    run: Run, tool: Tool, arguments: Arguments, context: ToolContext, approved: Sequence[Request]
) -> None:
    if tool.preview and approved:
        now = await _preview(run, tool, arguments, context)
        if all(now != Preview(request.text, request.details) for request in approved):
            raise NotAllowedError(
                "That has changed since you saw it, so I have not done it. Please ask again."
            )


async def ask_user(run: Run, step: Step, question: str, choices: Sequence[str]) -> None:
    text = await run.resources.guardrails.on_output(storable(question), run.log.scope)
    request = Request(
        id=_request_id(run, step, question),
        kind="question",
        text=text,
        step=run.address(step.id),
        choices=tuple(
            [await run.resources.guardrails.on_output(storable(each), run.log.scope) for each in choices]
        ),
    )
    if not await _ask(run, request):
        raise Declined("the question was not answered")


class Replies(Mapping[str, str]):
    """A step's replies, found by digest: a question is stored only as the guardrails let it be shown."""

    def __init__(self, run: Run, step: Step) -> None:
        self._run, self._step = run, step

    def __getitem__(self, question: str) -> str:
        _, decision = self._run.state.decisions[_request_id(self._run, self._step, question)]
        if not decision.approved:
            raise KeyError(question)
        return decision.text

    def __iter__(self) -> Iterator[str]:
        return (request.text for request, _ in self._run.state.decisions.values() if request.text in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


async def events_for(run: Run, decision: Decision) -> list[Event]:
    """Checks a decision whole before any of it is stored, so that after a mistake the run still waits."""
    request = _addressed(run, decision)
    match decision, request.kind:
        case Reject(reason=reason), _:
            reason = run.resources.guardrails.mask(storable(reason))
            return [Decided(request=request.id, approved=False, text=reason)]
        case Reply(text=text), "question":
            if team := run.resources.team:
                here = ToolContext(run.log.scope, run.log.run_id, conversation=run.task.started.conversation)
                text = await team.screened(text, here)
            text = await run.resources.guardrails.on_input(storable(text), run.log.scope)
            return [Decided(request=request.id, approved=True, text=text)]
        case Approve(said=said), "plan" | "write":
            said = run.resources.guardrails.mask(storable(said))
            return [Decided(request=request.id, approved=True, arguments=request.arguments, text=said)]
        case Edit(change=str() as text), "plan":
            plan = written_plan(run.resources.guardrails.mask(text), run.task.strategy, run.resources.tools)
            return [PlanMade(plan=plan, source="person"), Decided(request=request.id, approved=True)]
        case Edit(change=change), "write":
            return [Decided(request=request.id, approved=True, arguments=_edited(run, request, change))]
    wanted = (
        "a reply" if request.kind == "question" else f"its {request.kind} to be approved, edited or rejected"
    )
    raise InputError(f"the run is waiting for {wanted}: {' '.join(request.text.split())[:200]}")


def _addressed(run: Run, decision: Decision) -> Request:
    requests = run.state.requests
    if not requests:
        raise InputError(f"run {run.log.run_id} is not waiting for anything; `planhop show` has its state")
    if decision.request is None and len(requests) > 1:
        raise InputError(f"the run waits for {len(requests)} decisions; name one of {', '.join(requests)}")
    name = decision.request or next(iter(requests))
    if name not in requests:
        raise InputError(f"the run has no open request {name!r}; {did_you_mean(name, requests)}")
    return requests[name]


def _edited(run: Run, request: Request, change: str | Arguments) -> Arguments:
    try:
        changes = json.loads(change) if isinstance(change, str) else change
        text = json.dumps(changes, allow_nan=False, ensure_ascii=False)
        changes = json.loads(run.resources.guardrails.mask(storable(text)))
    except (ValueError, TypeError, RecursionError):
        changes = None
    if not isinstance(changes, dict):
        raise InputError(
            f"edit a write with a JSON object of its arguments, as in {json.dumps(request.arguments)}"
        )
    tools, task = run.resources.tools, run.state.tasks.get(tuple((request.step or "").split(".")[:-1]))
    if run.resources.team and task and task.started.agent in run.resources.team.members:
        tools = run.resources.team.members[task.started.agent].resources.tools
    if request.tool is None or request.tool not in tools:
        raise InputError(f"{request.tool} is no longer among the tools; add it back, or reject the write")
    try:
        return conform_all(tools[request.tool], {**request.arguments, **changes})
    except ToolError as error:
        raise InputError(str(error)) from None
