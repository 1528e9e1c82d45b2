"""What a help desk must do, and the private note in which a transfer reaches it."""

import hashlib
import re
from collections.abc import AsyncIterator, Sequence
from itertools import accumulate
from typing import Protocol

from planhop.core.record import Record
from planhop.shop.additions import Connector
from planhop.shop.orders.codes import EMAIL
from planhop.shop.support.inbox import Ticket, Transfer

_TRANSCRIPT_BYTES = 40_000  # Zendesk takes 64 KB in all
# Both desks run a note as a Liquid template and show it as Markdown, and Chatwoot alerts whom it mentions.
_INSIDE_MARKUP = re.compile(r"(?<=\{)(?=[{%])|(?<=\])(?=[(\[:])|(?<=\()(?=mention:)|(?<=<)(?=[\w/!])")


class Note(Record):
    ticket: str
    mark: str
    """In the text, and on a ticket that the note opens, so that both can be found again."""
    email: str
    text: str


class Desk(Connector, Protocol):
    """Its tickets go by its own numbers. One that has been deleted counts as closed, and holds nothing."""

    pages: str
    """With a number after it, the address of that ticket's page for staff."""

    async def open(self, note: Note) -> int: ...

    async def opened_by(self, note: Note) -> int | None: ...

    async def add(self, number: int, note: Note) -> None: ...

    async def holds(self, number: int, note: Note) -> bool: ...

    def closed_among(self, numbers: Sequence[int]) -> AsyncIterator[int]: ...

    async def resolve(self, number: int) -> None: ...


def note_for(ticket: Ticket, transfer: Transfer, key: str) -> Note:
    mark = "planhop-" + hashlib.sha256(repr((ticket.id, ticket.opened, key)).encode()).hexdigest()[:24]
    doubt = " (not verified)" if ticket.contact and not ticket.customer else ""
    heading = (
        f"Ticket {ticket.id} from the assistant ({mark})\nContact: {ticket.contact or 'none given'}{doubt}"
    )
    text = "\n\n".join([heading, transfer.summary, *_transcript(transfer)])
    email = ticket.contact if EMAIL.fullmatch(ticket.contact) else ""
    return Note(ticket=ticket.id, mark=mark, email=email.lower(), text=_INSIDE_MARKUP.sub(" ", text))


def _transcript(transfer: Transfer) -> list[str]:
    """The latest that fits. Each turn is one line, so that nobody's text can pass for another's."""
    lines = [f"{line.speaker.capitalize()}: {' '.join(line.text.split())}" for line in transfer.transcript]
    sizes = accumulate(len(_INSIDE_MARKUP.sub(" ", line).encode()) + 2 for line in reversed(lines))
    left_out = sum(size > _TRANSCRIPT_BYTES for size in sizes)
    heading = f"Transcript, without its first {left_out} messages" if left_out else "Transcript"
    return [heading, *lines[left_out:]]
