"""The strategies, each a few choices that the one loop consults, and the `[run]` settings."""

from dataclasses import dataclass
from typing import Literal

from planhop.core.errors import InputError, did_you_mean
from planhop.core.record import Record
from planhop.core.usage import Budget


@dataclass(frozen=True)
class Strategy:
    opening: Literal["plan", "action", "search", "outline"]
    """What comes first: a whole plan, one action, one search, or a report's outline."""
    review: Literal["never", "at_end", "every_step"]
    """`at_end` is when nothing more can run."""
    survey: bool = False
    """Search for the whole question before the first call, which may then answer at once."""
    delegate: bool = False
    """Hand each lookup to a `react` run of the executor model."""
    questions: int = 1
    """Its default budget is that of so many questions."""


STRATEGIES = {
    "plan": Strategy("plan", "at_end", survey=True),
    "rewoo": Strategy("plan", "never"),
    "reflect": Strategy("plan", "every_step", delegate=True),
    "react": Strategy("action", "at_end"),
    "oneshot": Strategy("search", "never"),
    "report": Strategy("outline", "never", survey=True, questions=6),
}
TEAM = Strategy("plan", "every_step")
"""A team takes its tasks in turn. The strategy that the user names is then each agent's."""


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"there is no strategy {name!r}; {did_you_mean(name, STRATEGIES)}")
    return STRATEGIES[name]


StrategyName = Literal["plan", "rewoo", "reflect", "react", "oneshot", "report"]


class RunSettings(Record):
    """How a question is worked on. A run is the work on one question."""

    strategy: StrategyName = "plan"
    """`plan` searches first, then answers or plans. `rewoo` plans once. `reflect` reviews after each step.
    `react` calls tools in a loop. `oneshot` answers from one search. `report` writes an outline, and
    researches its sections side by side, on six times the budget.
    """
    budget: Budget = Budget()
    approve_plan: bool = False
    """Waits for a person's approval before a plan, or a change to it, runs."""
    preapproved: tuple[str, ...] = ()
    """The names of the tools that may write without asking."""
    learn: bool = True
    """Keeps the plans that were rated up, as examples for the planner."""
