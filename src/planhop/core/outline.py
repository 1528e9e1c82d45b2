"""A report's outline: a plan of sections, whose text form is a list that anyone can edit."""

import re

from planhop.core.errors import PlanError
from planhop.core.plan import Plan, Step

SECTION = "section"
MOST_SECTIONS = 12
_LONGEST_LINE = 1000
_BULLET = re.compile(r"^\s*(?:[-*•]|#+|\d+[.)])\s+")
_COLON = re.compile(r":\**(?:\s|$)|：")


def parse_outline(text: str) -> Plan:
    """Each line is `Heading: what to find out`, or a heading alone."""
    lines = [_BULLET.sub("", line) for line in text.splitlines() if re.search(r"\w", line)]
    if len(lines) > MOST_SECTIONS or any(len(line) > _LONGEST_LINE for line in lines):
        raise PlanError(
            f"an outline has at most {MOST_SECTIONS} lines of {_LONGEST_LINE:,} characters; split the report"
        )
    steps: list[Step] = []
    for line in lines:
        if parts := [each.strip(" *\t") for each in _COLON.split(line, 1) if re.search(r"\w", each)]:
            steps.append(Step(f"E{len(steps) + 1}", SECTION, {"heading": parts[0], "question": parts[-1]}))
    if not steps:
        raise PlanError("the outline has no sections; write one a line, as in `Costs: What was spent?`")
    return Plan(tuple(steps))


def format_outline(plan: Plan) -> str:
    parts = (dict.fromkeys(map(str, step.arguments.values())) for step in plan.steps)
    return "\n".join(f"- {': '.join(each)}" for each in parts)
