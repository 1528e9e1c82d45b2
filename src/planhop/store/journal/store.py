"""What the engine needs of a journal."""

from collections.abc import AsyncGenerator, Collection
from contextlib import AbstractAsyncContextManager
from typing import Literal, Protocol

from planhop.core.answer import Status
from planhop.core.events import Event
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.store.journal.holds import NO_CLAIM, Claim, Hold


class RunSummary(Record):
    run_id: str
    question: str
    status: Status | Literal["running", "interrupted"]
    started_at: float
    conversation: str | None = None


class Journal(Protocol):
    """A run is visible only to the user who started it, and only while they may read all that it could.

    Only our own code asks without a scope.
    """

    async def append(self, scope: Scope, *events: Event, hold: Hold | None = None) -> None:
        """Stores all or none, of one run.

        Raises `ConflictError` unless each `sequence` is the run's next, and `hold` has not been lost.
        """

    async def events(self, scope: Scope, run_id: str, start: int = 0) -> list[Event]:
        """Raises `InputError` if there is no such run."""

    def follow(self, scope: Scope, run_id: str, after: int) -> AsyncGenerator[list[Event]]:
        """The events past number `after`, in batches as they are stored, until one ends with `RunEnded`.

        While nothing happens, an empty batch comes every few seconds.
        """

    async def runs(
        self, scope: Scope, limit: int | None = None, conversation: str | None = None
    ) -> list[RunSummary]:
        """Newest first."""

    async def run(self, scope: Scope, run_id: str) -> RunSummary | None: ...

    async def owner(self, run_id: str) -> Scope | None:
        """The scope that it began with."""

    async def interrupted(self) -> list[tuple[Scope, str]]:
        """The runs that have not ended and that nobody drives or is to drive, oldest first."""

    async def begun_after(
        self, brand: str, moment: float, run_id: str, limit: int
    ) -> list[tuple[Scope, str, float]]:
        """The next of a brand's runs after that one, oldest first, each with when it began."""

    async def idle_before(
        self, brand: str, moment: float, limit: int, *, unfinished: bool
    ) -> list[tuple[Scope, str]]:
        """The oldest of a brand's runs that began before `moment`, and that nobody drives or is to drive.

        Those that wait or were interrupted are among them only with `unfinished`.
        """

    def holding(self, run_id: str, claim: Claim = NO_CLAIM) -> AbstractAsyncContextManager[Hold]:
        """Held while a run is driven, and freed if the process dies. Raises `ConflictError` if taken."""

    async def delete(self, run_ids: Collection[str]) -> None:
        """Leaves any that is going."""

    async def erase(self, scope: Scope) -> int:
        """Deletes all of a user's runs, and says how many there were."""
