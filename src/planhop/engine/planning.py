"""The loop's thinking: making the plan, and changing it in the light of results."""

from contextlib import suppress

from planhop.core.errors import OutOfBudgetError, PlanhopError, ToolError
from planhop.core.events import PlanMade, Reviewed, StepEnded, StepStarted, Surveyed
from planhop.core.plan import SEARCH, Plan, single_step
from planhop.core.progress import call_signature
from planhop.core.tool import Outcome
from planhop.core.values import NoValueError
from planhop.engine.guarding import storable
from planhop.engine.run import Run
from planhop.engine.scheduler import runnable
from planhop.engine.tool_calls import arguments_for, call_read, context_for
from planhop.roles.reviewer import Verdict, first_action

MAX_REPLANS = 3
_EARLIER_CHARACTERS = 300


async def understand(run: Run) -> None:
    task = run.task
    if task.understood or any(record.status != "pending" for record in task.steps.values()):
        return
    async with run.within_time():
        understood = await run.resources.context.understand(task.started, run.log.scope)
    if understood.facts or understood.history:
        await run.record(understood)


async def open_plan(run: Run) -> None:
    task = run.task
    if task.strategy.opening == "search":
        await run.record(PlanMade(plan=single_step(SEARCH, question=_queries(run)[-1]), source="fixed"))
        return
    if task.strategy.survey and task.survey is None and SEARCH in run.resources.tools:
        await _survey(run)
    meter = run.meter.child()
    async with run.within_time():
        if task.strategy.opening == "action":
            proposal = await first_action(run.resources.reviewer, task.findings(), run.resources.tools, meter)
        elif task.is_report:
            proposal = await run.resources.outliner.outline(task.findings(), meter)
        else:
            proposal = await run.resources.planner.plan(
                task.findings(), run.resources.tools, run.log.scope, meter
            )
    await run.keep(proposal.completion)
    made = PlanMade(
        plan=proposal.plan,
        source=proposal.source,
        note=proposal.note,
        language=proposal.language,
        usage=meter.usage,
        seconds=meter.seconds,
    )
    if not (proposal.completion and task.survey):
        await run.record(made)
        return
    # All that ran was the search, so that is the plan to show.
    await run.log.append(
        made.model_copy(update={"plan": single_step(SEARCH, question=task.question), "source": "fixed"}),
        StepStarted(step="E1", arguments={"question": task.question}),
        StepEnded(step="E1", status="done" if task.survey.found else "not_found", outcome=task.survey),
        Reviewed(verdict="complete", reason="the first search was enough"),
        path=run.path,
    )


def _queries(run: Run) -> list[str]:
    """A follow-up may name its subject or lean on the message before it, so both are tried."""
    earlier = [each.content for each in run.task.findings().history if each.role == "user"][-1:]
    return [run.task.question, *(f"{text[:_EARLIER_CHARACTERS]} {run.task.question}" for text in earlier)]


async def _survey(run: Run) -> None:
    meter, search = run.meter.child(), run.resources.tools[SEARCH]
    try:
        found = [
            await call_read(run, search, {"question": each}, context_for(run, meter))
            for each in _queries(run)
        ]
    except OutOfBudgetError:
        raise
    except PlanhopError:
        return  # a step that meets the same trouble reports it
    evidence = tuple({source.passage_id: source for each in found for source in each.evidence}.values())
    names = dict.fromkeys(source.document for source in evidence)
    outcome = Outcome(value=[*names], found=bool(evidence), evidence=evidence)
    await run.record(Surveyed(outcome=outcome, seconds=meter.seconds))


def wants_review(run: Run) -> bool:
    task = run.task
    if not task.unreviewed or run.state.requests or task.strategy.review == "never":
        return False
    if task.strategy.review == "every_step":
        return True
    findings = task.findings()
    if runnable(run) or findings.exploring:
        return not runnable(run)
    # A plan that is not a model's is taken to be whole, and one that ends in writes has done its job.
    is_settled = findings.written_by_hand or all(run.writes(each.step) for each in findings.ends)
    return task.replans < MAX_REPLANS and (bool(findings.gaps) or not is_settled)


async def review(run: Run) -> None:
    task, meter = run.task, run.meter.child()
    findings = task.findings()
    # With every step spent, the reviewer can still find that they were enough.
    if (budget := run.spent) and budget != "step":
        raise OutOfBudgetError(budget)
    async with run.within_time():
        verdict = await run.resources.reviewer.review(findings, run.resources.tools, meter)
    await run.keep(verdict.completion)
    worn_out = bool(verdict.plan) and not findings.exploring and task.replans >= MAX_REPLANS
    if worn_out:
        reason = f"the plan has already been changed {MAX_REPLANS} times"
        verdict = Verdict("complete" if run.resources.team else "continue", reason)
    elif verdict.plan and _repeats(run, verdict.plan):
        verdict = Verdict("continue", "the new plan asks only what was already asked")
    await run.record(
        Reviewed(
            verdict=verdict.kind,
            reason=run.resources.guardrails.mask(storable(verdict.reason)),
            plan=verdict.plan,
            gave_up=worn_out and bool(run.resources.team),
            usage=meter.usage,
            seconds=meter.seconds,
        )
    )


def _repeats(run: Run, plan: Plan) -> bool:
    task = run.task
    calls = []
    for step in plan.steps:
        if step.id not in task.steps or task.steps[step.id].step != step:
            with suppress(NoValueError, ToolError):
                calls.append(
                    call_signature(step.use, arguments_for(step, run.resources.tools[step.use], task.values))
                )
    return plan == task.plan or (bool(calls) and task.tried.issuperset(calls))
