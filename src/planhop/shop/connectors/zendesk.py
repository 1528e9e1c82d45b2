"""Zendesk: a ticket whose comments are all private."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import ClientCredentials
from planhop.http.messages import StatusError
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.settings import ZendeskSettings
from planhop.shop.support.help_desk import Note

_PAGE = 100


class _Ticket(BaseModel):
    id: int
    status: str
    external_id: str | None = None
    assignee_id: int | None = None


class _OneTicket(BaseModel):
    ticket: _Ticket


class _Tickets(BaseModel):
    tickets: list[_Ticket]


class _Me(BaseModel):
    id: int = Field(validation_alias=AliasPath("user", "id"))


class _Comment(BaseModel):
    body: str


class _Comments(BaseModel):
    comments: list[_Comment]
    more: bool = Field(False, validation_alias=AliasPath("meta", "has_more"))
    after: str | None = Field(None, validation_alias=AliasPath("meta", "after_cursor"))


class Zendesk:
    def __init__(self, settings: ZendeskSettings, http: HttpClient) -> None:
        self._url, self._group = settings.url.rstrip("/"), settings.group_id
        self.pages = f"{self._url}/agent/tickets/"
        credentials = ClientCredentials(
            http,
            f"{self._url}/oauth/tokens",
            settings.client_id_env,
            settings.client_secret_env,
            in_form=True,
            fields={"scope": settings.scope},
        )
        self._api = Vendor(http, f"{self._url}/api/v2", credentials)

    async def open(self, note: Note) -> int:
        ticket = {
            "subject": f"Chat with the assistant, ticket {note.ticket}",  # which a trigger may mail out
            "comment": _private(note),
            "external_id": note.mark,
            "tags": ["planhop"],
            **({"group_id": self._group} if self._group else {}),
        }
        if note.email:
            try:
                requester = {"name": note.email, "email": note.email}
                return await self._create(ticket | {"requester": requester}, note.mark)
            except StatusError as error:
                if error.status != 422:  # as for a suspended user; staff still have the address in the note
                    raise
        return await self._create(ticket, f"{note.mark}-unnamed")

    async def opened_by(self, note: Note) -> int | None:
        reply = await self._api.call("GET", "tickets", query={"external_id": note.mark})
        return next(
            (each.id for each in read_as(_Tickets, reply).tickets if each.external_id == note.mark), None
        )

    async def add(self, number: int, note: Note) -> None:
        """It opens a ticket that was waiting for the customer, so that staff see it."""
        await self._update(number, comment=_private(note), status="open")

    async def holds(self, number: int, note: Note) -> bool:
        async def page(cursor: str) -> tuple[list[_Comment], str | None]:
            query = {"page[size]": _PAGE, **({"page[after]": cursor} if cursor else {})}
            found = await self._api.find(_Comments, f"tickets/{number}/comments", query=query)
            return (found.comments, found.after if found.more else None) if found else ([], None)

        return any([note.mark in comment.body async for comment in paged(page, "")])

    async def closed_among(self, numbers: Sequence[int]) -> AsyncIterator[int]:
        for start in range(0, len(numbers), _PAGE):
            asked = numbers[start : start + _PAGE]
            reply = await self._api.call("GET", "tickets/show_many", query={"ids": ",".join(map(str, asked))})
            found = read_as(_Tickets, reply).tickets
            for number in set(asked) - {each.id for each in found if each.status not in ("solved", "closed")}:
                yield number

    async def resolve(self, number: int) -> None:
        """Zendesk solves only an assigned ticket, so one that nobody has taken goes to our own user."""
        found = await self._api.find(_OneTicket, f"tickets/{number}")
        if found is None or found.ticket.status in ("solved", "closed"):
            return
        assignment = {}
        if found.ticket.assignee_id is None:
            assignment["assignee_id"] = read_as(_Me, await self._api.call("GET", "users/me")).id
        try:
            await self._update(number, status="solved", **assignment)
        except StatusError as error:
            if error.status != 422:
                raise
            raise ToolError(
                f"Zendesk would not solve ticket {number}; give it an assignee from its group, "
                f"and fill its required fields, at {self.pages}{number} ({error})"
            ) from None

    async def probe(self) -> str:
        read_as(_Tickets, await self._api.call("GET", "tickets", query={"page[size]": 1}))
        return f"Zendesk answers at {self._url}"

    async def _create(self, ticket: dict[str, Any], key: str) -> int:
        reply = await self._api.call(
            "POST", "tickets", json={"ticket": ticket}, headers={"Idempotency-Key": key}
        )
        return read_as(_OneTicket, reply, of_write=True).ticket.id

    async def _update(self, number: int, **changes: Any) -> None:
        reply = await self._api.call("PUT", f"tickets/{number}", json={"ticket": changes})
        read_as(_OneTicket, reply, of_write=True)


def _private(note: Note) -> dict[str, Any]:
    return {"body": note.text, "public": False}
