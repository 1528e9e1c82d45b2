"""Chatwoot: a conversation whose messages are all private notes."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

from pydantic import AliasPath, BaseModel, Field, JsonValue

from planhop.http.client import HttpClient
from planhop.http.credentials import Key
from planhop.http.messages import StatusError
from planhop.http.vendor import Vendor, paged, read_as
from planhop.shop.settings import ChatwootSettings
from planhop.shop.support.help_desk import Note

Shape = TypeVar("Shape")

_CONTACTS_A_PAGE = 15


class _Contact(BaseModel):
    id: int
    email: str | None = None
    identifier: str | None = None


class _Contacts(BaseModel):
    payload: list[_Contact]


class _NewContact(BaseModel):
    id: int = Field(validation_alias=AliasPath("payload", "contact", "id"))


class _Conversation(BaseModel):
    id: int
    status: str = "open"
    additional_attributes: dict[str, JsonValue] | None = None


class _Conversations(BaseModel):
    payload: list[_Conversation]


class _Message(BaseModel):
    id: int
    content: str | None = None


class _Messages(BaseModel):
    payload: list[_Message]


class _Inbox(BaseModel):
    name: str


class Chatwoot:
    def __init__(self, settings: ChatwootSettings, http: HttpClient) -> None:
        self._settings = settings
        url, account = settings.url.rstrip("/"), settings.account_id
        self.pages = f"{url}/app/accounts/{account}/conversations/"
        self._api = Vendor(
            http, f"{url}/api/v1/accounts/{account}", Key(settings.token_env, "api_access_token", "")
        )

    async def open(self, note: Note) -> int:
        conversation = {
            "inbox_id": self._settings.inbox_id,
            "contact_id": await self._contact(note) or await self._new_contact(note),
            "source_id": note.mark,
            "status": "open",
            "additional_attributes": {"planhop": note.mark},
            **({"team_id": self._settings.team_id} if self._settings.team_id else {}),
        }
        # The note follows apart: a first message is not documented to take `private`.
        number = (await self._post("conversations", conversation, _Conversation)).id
        await self.add(number, note)
        return number

    async def opened_by(self, note: Note) -> int | None:
        if (contact := await self._contact(note)) is None:
            return None
        latest = read_as(
            _Conversations, await self._api.call("GET", f"contacts/{contact}/conversations")
        ).payload
        ours = (each.id for each in latest if (each.additional_attributes or {}).get("planhop") == note.mark)
        return max(ours, default=None)

    async def add(self, number: int, note: Note) -> None:
        message = {"content": note.text, "message_type": "outgoing", "private": True}
        await self._post(f"conversations/{number}/messages", message, _Message)

    async def holds(self, number: int, note: Note) -> bool:
        async def page(before: int) -> tuple[list[_Message], int | None]:
            query = {"before": before} if before else {}
            found = await self._api.find(_Messages, f"conversations/{number}/messages", query=query)
            messages = found.payload if found else []
            return messages, min((each.id for each in messages), default=None)

        return any([note.mark in (message.content or "") async for message in paged(page, 0)])

    async def closed_among(self, numbers: Sequence[int]) -> AsyncIterator[int]:
        for number in numbers:
            found = await self._api.find(_Conversation, f"conversations/{number}")
            if found is None or found.status == "resolved":
                yield number

    async def resolve(self, number: int) -> None:
        await self._api.call("POST", f"conversations/{number}/toggle_status", json={"status": "resolved"})

    async def probe(self) -> str:
        inbox = read_as(_Inbox, await self._api.call("GET", f"inboxes/{self._settings.inbox_id}"))
        return f"Chatwoot answers, and tickets go to its inbox {inbox.name}"

    async def _contact(self, note: Note) -> int | None:
        """The one that was made for this note alone, or else the one with its address."""
        return await self._search("identifier", note.mark) or await self._search("email", note.email)

    async def _search(self, field: str, value: str) -> int | None:
        """Chatwoot also gives those that merely contain the text."""

        async def page(number: int) -> tuple[list[_Contact], int | None]:
            reply = await self._api.call("GET", "contacts/search", query={"q": value, "page": number})
            found = read_as(_Contacts, reply).payload
            return found, number + 1 if len(found) >= _CONTACTS_A_PAGE else None

        if value:
            async for contact in paged(page, 1):
                if (getattr(contact, field) or "").lower() == value:
                    return contact.id
        return None

    async def _new_contact(self, note: Note) -> int:
        inbox = {"inbox_id": self._settings.inbox_id, "source_id": note.mark}
        if note.email:
            try:
                return (
                    await self._post(
                        "contacts", inbox | {"name": note.email, "email": note.email}, _NewContact
                    )
                ).id
            except StatusError as error:
                if error.status != 422:  # it won't have that address; staff still have it in the note
                    raise
        unnamed = {"name": f"Shopper with ticket {note.ticket}", "identifier": note.mark}
        return (await self._post("contacts", inbox | unnamed, _NewContact)).id

    async def _post(self, path: str, body: dict[str, Any], shape: type[Shape]) -> Shape:
        return read_as(shape, await self._api.call("POST", path, json=body), of_write=True)
