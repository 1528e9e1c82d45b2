"""One driver for each run. Sequence numbers alone would let another take over while a write is in the air."""

import asyncio
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from planhop.core.errors import ConflictError
from planhop.storage.database import Connection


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


class Holds(Protocol):
    def holding(self, name: str, claim: Claim) -> AbstractAsyncContextManager[Hold]:
        """Waits a moment for one that is taken, and then raises `ConflictError`."""

    def held(self, db: Connection, names: Collection[str]) -> set[str]: ...

    def require(self, db: Connection, hold: Hold) -> None:
        """Raises `ConflictError` if another has it now."""

    async def confirm(self, hold: Hold) -> None:
        """As `require`, and true of the moment in which it returns."""


def taken(name: str) -> ConflictError:
    return ConflictError(f"run {name} is still going elsewhere; wait for it to stop")
