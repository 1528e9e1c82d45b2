"""What must hold of a plan before any of it runs."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from planhop.core.arguments import conform
from planhop.core.errors import PlanError, ToolError, did_you_mean
from planhop.core.plan import ITEM, Expression, Plan, Step, as_written, references_in
from planhop.core.plan_parse import MAX_CHARACTERS
from planhop.core.tool import Tool

MAX_STEPS = 200


def check_plan(plan: Plan, tools: Mapping[str, Tool], finished: Collection[str] = ()) -> Plan:
    """The plan with every argument named. `finished` are steps outside it that it may refer to."""
    if not plan.steps:
        raise PlanError("the plan has no steps; write one such as E1 = Who wrote it?")
    if len(plan.steps) > MAX_STEPS:
        raise PlanError(f"the plan has more than {MAX_STEPS} steps; use `for each`, or split the job")
    earlier = set(finished)
    checked = []
    for step in plan.steps:
        try:
            _check_references(step, earlier, plan)
            checked.append(replace(step, arguments=_named_arguments(step, tools)))
        except (PlanError, ToolError) as problem:
            raise PlanError(f"line {step.line or len(checked) + 1}: {problem}") from None
        earlier.add(step.id)
    plan = Plan(tuple(checked))
    if len(str(plan)) > MAX_CHARACTERS:  # the journal holds this text, and has to read it back
        raise PlanError(f"the plan is longer than {MAX_CHARACTERS:,} characters; split the job")
    return plan


def _check_references(step: Step, earlier: set[str], plan: Plan) -> None:
    if step.id in earlier:
        raise PlanError(f"there is already a step {step.id}; give this one another number")
    for name in step.needs:
        if name == step.id:
            raise PlanError(
                rf"{name} refers to itself; refer to an earlier step, or write \#{name} for plain text"
            )
        if name in earlier:
            continue
        if any(other.id == name for other in plan.steps):
            raise PlanError(f"{step.id} refers to {name}, which comes later; move {name} above it")
        raise PlanError(f"there is no step {name}; {did_you_mean(name, earlier)}")
    outside_loop = references_in(step.each) if step.each else step.references()
    if any(ref.step == ITEM for ref in outside_loop):
        raise PlanError("#item has no list to come from; end the call with: for each #E1")


def _named_arguments(step: Step, tools: Mapping[str, Tool]) -> dict[str, Expression]:
    if step.use not in tools:
        raise PlanError(f"there is no tool {step.use!r}; {did_you_mean(step.use, tools)}")
    tool = tools[step.use]
    names = tool.parameter_names
    by_place = {str(place): name for place, name in enumerate(names)}
    named: dict[str, Expression] = {}
    for name, value in step.arguments.items():
        name = by_place.get(name, name)
        if name.isdecimal():
            raise PlanError(f"too many arguments; write {tool.name}({', '.join(names)})")
        if name not in names:
            raise PlanError(f"{tool.name} has no argument {name!r}; {did_you_mean(name, names)}")
        if name in named:
            raise PlanError(f"{name} is given twice; remove one")
        if not any(references_in(value)):
            conform(tool, name, as_written(value))
        named[name] = value
    if missing := [name for name in tool.parameters.get("required", ()) if name not in named]:
        raise PlanError(f"{tool.name} needs {missing[0]}; add {missing[0]}=...")
    return named
