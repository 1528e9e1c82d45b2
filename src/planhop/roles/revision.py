"""Applies a reviewer's changes to a plan that is under way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from planhop.core.errors import PlanError
from planhop.core.plan import Expression, Plan, Ref, Step, Template
from planhop.core.plan_check import check_plan
from planhop.core.progress import StepRecord
from planhop.core.tool import Tool


def revised(
    records: Sequence[StepRecord], changes: Plan, skipped: Collection[str], tools: Mapping[str, Tool]
) -> Plan:
    """`changes` add steps, or replace those of the same name. Finished work is kept. Raises `PlanError`."""
    if not changes.steps and not skipped:
        raise PlanError("a replan must add, change or skip a step")
    steps = {record.step.id: record.step for record in records}
    finished = {record.step.id for record in records if record.status in ("done", "declined")}
    for step in changes.steps:
        others = (steps.keys() | {other.id for other in changes.steps}) - {step.id}
        (step,) = check_plan(Plan((step,)), tools, others).steps
        if step.id in finished and step != steps[step.id]:
            raise PlanError(f"{step.id} is finished and stays as it is; give the new step a new number")
        steps[step.id] = step
    # A failure may be skipped only when something takes its place: else the answer has to mention it.
    kept = (
        finished if changes.steps else {r.step.id for r in records if r.status not in ("pending", "blocked")}
    )
    dropped = set(skipped) - kept - {step.id for step in changes.steps}
    remaining = []
    for step in _in_order(steps):
        if step.id in dropped or (dropped.intersection(step.needs) and step.id not in finished):
            dropped.add(step.id)
        else:
            remaining.append(step)
    return check_plan(Plan(tuple(remaining)), tools)


def renumbered(plan: Plan, by: int) -> Plan:
    """With every step's number raised, so that it can follow that many others."""
    names = {name: f"E{int(name[1:]) + by}" for step in plan.steps for name in (step.id, *step.needs)}
    return Plan(tuple(renamed(step, names) for step in plan.steps))


def renamed(step: Step, names: Mapping[str, str]) -> Step:
    """The step, with these new names for itself and for those that it refers to."""

    def name(old: str) -> str:
        return names.get(old, old)

    def ref(old: Ref) -> Ref:
        return replace(old, step=name(old.step), otherwise=old.otherwise and ref(old.otherwise))

    def moved(value: Expression) -> Expression:
        match value:
            case Ref():
                return ref(value)
            case Template(parts):
                return Template(tuple(ref(part) if isinstance(part, Ref) else part for part in parts))
            case list():
                return [*map(moved, value)]
            case dict():
                return {key: moved(item) for key, item in value.items()}
        return value

    return replace(
        step,
        id=name(step.id),
        arguments={key: moved(item) for key, item in step.arguments.items()},
        each=step.each and ref(step.each),
        when=step.when and replace(step.when, left=ref(step.when.left), right=moved(step.when.right)),
        after=tuple(map(name, step.after)),
    )


def _in_order(steps: Mapping[str, Step]) -> list[Step]:
    """The order that they have, except that a step's inputs are moved up ahead of it."""
    try:
        TopologicalSorter({name: step.needs for name, step in steps.items()}).prepare()
    except CycleError as error:
        raise PlanError(f"the steps {' and '.join(sorted(set(error.args[1])))} wait for each other") from None
    ordered: dict[str, Step] = {}

    def place(name: str) -> None:
        if name not in ordered:
            for needed in steps[name].needs:
                place(needed)
            ordered[name] = steps[name]

    for name in steps:
        place(name)
    return list(ordered.values())
