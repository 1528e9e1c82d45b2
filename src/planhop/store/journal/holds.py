"""One holder for each run. Sequence numbers alone would let another take over while a write is in the air."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from planhop.core.errors import ConflictError
from planhop.store.database import Connection


@dataclass(frozen=True)
class Claim:
    """What sets one who asks for a hold above the one who has it."""

    job: str = ""
    attempt: int = 0
    """A later attempt at the same job takes the hold at once: the earlier was given up for dead."""
    recall: bool = False
    """Asks the holder to stop, and waits for that."""


NO_CLAIM = Claim()


@dataclass(frozen=True, eq=False)
class Hold:
    name: str
    token: str = ""
    """Empty where only its holder's end frees a hold, so that whoever had it before has surely stopped."""
    recalled: asyncio.Future[None] = field(default_factory=asyncio.Future)
    """Done once the holder is to stop: it was asked to, or another has the hold now."""
    _sending: dict[asyncio.Task[object], bool] = field(default_factory=dict)
    """The tasks that have a write under way, and whether each was cut off."""

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Around a write, from before it is recorded. Raises `ConflictError` if it is cut off."""
        task = asyncio.current_task()
        assert task
        self._sending[task] = False
        try:
            yield
        except asyncio.CancelledError:
            if self._sending[task] and not task.uncancel():
                raise ConflictError(f"run {self.name} may be another's by now; look at it again") from None
            raise
        finally:
            del self._sending[task]

    def cut_off_writes(self) -> None:
        """At once, as a kill would: a write that has not left must not leave once another has the run."""
        for task in [task for task, is_cut_off in self._sending.items() if not is_cut_off]:
            self._sending[task] = task.cancel()


class Holds(Protocol):
    def holding(self, name: str, claim: Claim) -> AbstractAsyncContextManager[Hold]:
        """Waits a moment for one that is taken, and then raises `ConflictError`."""

    def held(self, db: Connection, names: Collection[str]) -> set[str]: ...

    def require(self, db: Connection, hold: Hold) -> None:
        """Raises `ConflictError` if another has it now."""


def taken(name: str) -> ConflictError:
    return ConflictError(f"run {name} is still going elsewhere; wait for it to stop")
