"""Everything that is remembered of a user, and the means to forget it."""

from collections.abc import Collection
from typing import Protocol

from planhop.core.scope import Scope
from planhop.memory.conversations import Conversations
from planhop.memory.facts import Facts
from planhop.memory.lessons import Drafts, LearnedPlans, Lessons


class Memory(Protocol):
    """Every row belongs to one user of one brand, and knows the run that it came from.

    It is read only by a scope that may read all that the one which stored it could.
    """

    @property
    def conversations(self) -> Conversations: ...

    @property
    def facts(self) -> Facts: ...

    @property
    def plans(self) -> LearnedPlans: ...

    @property
    def lessons(self) -> Lessons: ...

    @property
    def drafts(self) -> Drafts: ...

    async def erase(self, scope: Scope) -> None:
        """Removes all of this user's rows, and leaves no copy of them in the store's files."""

    async def forget_runs(self, runs: Collection[tuple[Scope, str]]) -> None:
        """Deletes these runs' turns and drafts. The facts, plans and lessons that came of them stay."""
