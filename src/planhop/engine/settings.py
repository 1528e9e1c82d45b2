"""The `[run]` settings."""

from typing import Literal

from planhop.core.record import Record
from planhop.core.usage import Budget

StrategyName = Literal["plan", "rewoo", "reflect", "react", "oneshot"]


class RunSettings(Record):
    strategy: StrategyName = "plan"
    budget: Budget = Budget()
    approve_plan: bool = False
    """Wait for a person before a plan, or a change to it, runs."""
    preapproved: tuple[str, ...] = ()
    """Tools that may write without asking."""
    learn: bool = True
    """Keep the plans that were rated up, as examples for the planner."""
