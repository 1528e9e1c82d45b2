"""Where conversations go that need a person, and what a help desk must do to take them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Protocol

from planhop.core.record import Record
from planhop.core.scope import Scope


class Line(Record):
    speaker: Literal["customer", "assistant"]
    text: str


class Transfer(Record):
    """One passing of a conversation to staff."""

    conversation: str
    customer: str = ""
    """The id of the customer that the conversation is bound to, if any."""
    contact: str = ""
    """An e-mail address or a telephone number. Without `customer`, nothing proves whose it is."""
    summary: str
    transcript: tuple[Line, ...]
    """From the start of the conversation."""


class Ticket(Transfer):
    """A conversation's transfers: all their summaries, and the latest transcript."""

    id: str
    user: str
    opened: datetime
    transfers: int = 1
    at_desk: str = ""
    """The address of its page at the help desk, once it is there."""
    unsent: int = 0
    """How many of its transfers still wait for the help desk to take them."""


class Inbox(Protocol):
    """A conversation has at most one open ticket."""

    async def file(self, scope: Scope, transfer: Transfer, key: str) -> Ticket:
        """Opens the conversation's ticket or adds to it, once for each key."""

    async def filed(self, scope: Scope, key: str) -> Ticket | None:
        """The ticket that this key went to. `None` says that it surely went nowhere."""

    async def open_for(self, scope: Scope, conversation: str) -> Ticket | None: ...

    async def tickets(self, scope: Scope) -> Sequence[Ticket]:
        """The open ones of every user of the brand, oldest first."""

    async def close_ticket(self, scope: Scope, ticket_id: str) -> bool:
        """Of any user of the brand. False if there is no such open ticket."""

    def resume(self) -> None:
        """Goes on, in the background, with what an earlier process left unsent."""
