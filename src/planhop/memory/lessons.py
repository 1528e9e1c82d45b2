"""What is learned from ratings and from staff: a user's plans, a team's lessons, and drafts for staff."""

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


class Lesson(Record):
    """A request that belongs to an agent and, if staff wrote one, the reply that it should get."""

    run_id: str
    agent: str
    request: str
    reply: str = ""


class Lessons(Protocol):
    """Each belongs to the user whose run it came from, and is erased with them; the brand's team uses all."""

    async def save(self, scope: Scope, lesson: Lesson) -> None:
        """A run has one for each agent. One with a reply is not replaced by one without."""

    async def retire(self, scope: Scope, run_id: str) -> None: ...

    async def of_brand(self, scope: Scope, limit: int) -> Sequence[Lesson]:
        """The latest, oldest first."""


class ReplyDraft(Record):
    """A reply in Agent Assist mode, or a public one. The customer sees nothing until staff send it."""

    run_id: str
    user: str
    conversation: str | None
    agent: str
    request: str
    text: str
    sent: str | None = None
    """The text that staff sent."""


class Drafts(Protocol):
    async def save(self, scope: Scope, draft: ReplyDraft) -> None:
        """A run has one."""

    async def get(self, scope: Scope, run_id: str) -> ReplyDraft | None:
        """Of any user of the brand."""

    async def unsent(self, scope: Scope) -> Sequence[ReplyDraft]:
        """The brand's, oldest first."""

    async def mark_sent(self, scope: Scope, run_id: str, text: str) -> bool:
        """False if it had been sent already."""

    async def discard(self, scope: Scope, run_id: str) -> None:
        """One that has been sent stays."""
