"""Plans that a person rated up, kept as examples for the planner."""

from collections.abc import Sequence
from typing import Protocol

from planhop.core.record import Record
from planhop.core.scope import Scope


class LearnedPlan(Record):
    question: str
    plan: str
    run_id: str


class LearnedPlans(Protocol):
    """One plan for each question and user."""

    async def save(self, scope: Scope, plan: LearnedPlan) -> None: ...

    async def all(self, scope: Scope) -> Sequence[LearnedPlan]:
        """This user's own plans, oldest first."""

    async def retire(self, scope: Scope, question: str, run_id: str) -> None:
        """Drops the plan of that question, and the one that came from that run."""
