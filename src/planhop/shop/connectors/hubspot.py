"""Leads in HubSpot: a contact, a note with the request, and a subscription with its legal basis."""

from html import escape
from urllib.parse import quote

from pydantic import BaseModel

from planhop.core.errors import OutcomeUnknownError, SettingsError, ToolError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.http.credentials import Key
from planhop.http.messages import StatusError
from planhop.http.vendor import Vendor, read_as
from planhop.shop.leads.store import Consent, Lead
from planhop.shop.settings import HubSpotSettings

_OBJECTS = "crm/objects/2026-03"
_PREFERENCES = "communication-preferences/2026-03"
_NOTE_TO_CONTACT = {"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 202}
_BATCH = 100


class _Object(BaseModel):
    id: int
    properties: dict[str, str | None] = {}


class _Objects(BaseModel):
    results: list[_Object]


class _Contact(_Object):
    associations: dict[str, _Objects] = {}


class _Status(BaseModel):
    subscriptionId: int
    status: str


class _Error(BaseModel):
    message: str


class _Statuses(BaseModel):
    results: list[_Status]
    errors: list[_Error] = []


class _Subscription(BaseModel):
    id: int
    name: str


class _Subscriptions(BaseModel):
    results: list[_Subscription]


class HubSpot:
    def __init__(self, settings: HubSpotSettings, http: HttpClient) -> None:
        self._subscription = settings.subscription_id
        self._api = Vendor(http, settings.url, Key(settings.token_env))

    async def save(self, scope: Scope, lead: Lead) -> None:
        if contact := await self._contact(lead):
            if not await self._has_note(contact, lead):
                await self._add_note(contact, lead)
            return
        contact = await self._new_contact(lead)
        try:
            await self._add_note(contact, lead)
        except ToolError as error:  # which would say that nothing has changed
            raise OutcomeUnknownError(f"the contact was made, but not its note: {error}") from None

    async def saved(self, scope: Scope, lead: Lead) -> bool:
        contact = await self._contact(lead)
        return contact is not None and await self._has_note(contact, lead)

    async def subscribe(self, scope: Scope, lead: Lead, consent: Consent) -> None:
        status = {
            "subscriptionId": self._subscription,
            "channel": "EMAIL",
            "statusState": "SUBSCRIBED",
            "legalBasis": "CONSENT_WITH_NOTICE",
            "legalBasisExplanation": str(consent),
        }
        reply = await self._api.call("POST", _statuses_of(lead), json=status)
        statuses = read_as(_Statuses, reply, of_write=True)
        if statuses.errors:
            raise ToolError(f"HubSpot did not subscribe the contact: {statuses.errors[0].message}")
        if not self._is_subscribed(statuses):
            raise OutcomeUnknownError("HubSpot took the subscription, and does not show it yet")

    async def subscribed(self, scope: Scope, lead: Lead) -> bool:
        statuses = await self._api.find(_Statuses, _statuses_of(lead), query={"channel": "EMAIL"})
        return statuses is not None and self._is_subscribed(statuses)

    async def probe(self) -> str:
        await self._api.call("GET", f"{_OBJECTS}/contacts", query={"limit": 1})
        known = read_as(_Subscriptions, await self._api.call("GET", f"{_PREFERENCES}/definitions")).results
        if name := next((each.name for each in known if each.id == self._subscription), None):
            return f"HubSpot answers, and a yes subscribes to {name}"
        choices = ", ".join(f"{each.id} ({each.name})" for each in known) or "one that you make there"
        raise SettingsError(
            f"HubSpot has no subscription type {self._subscription}; set subscription_id to {choices}"
        )

    def _is_subscribed(self, statuses: _Statuses) -> bool:
        return _Status(subscriptionId=self._subscription, status="SUBSCRIBED") in statuses.results

    async def _contact(self, lead: Lead) -> _Contact | None:
        path = f"{_OBJECTS}/contacts/{quote(lead.email, safe='')}"
        return await self._api.find(_Contact, path, query={"idProperty": "email", "associations": "notes"})

    async def _new_contact(self, lead: Lead) -> _Contact:
        first, last = lead.names
        known = {"email": lead.email, "firstname": first, "lastname": last}
        body = {"properties": {name: value for name, value in known.items() if value}, "associations": []}
        try:
            reply = await self._api.call("POST", f"{_OBJECTS}/contacts", json=body)
            return read_as(_Contact, reply, of_write=True)
        except (OutcomeUnknownError, StatusError) as error:
            # Either we made it after all, or somebody else just has.
            try:
                contact = await self._contact(lead)
            except ToolError:
                contact = None
            if contact is None:
                raise error from None
            return contact

    async def _has_note(self, contact: _Contact, lead: Lead) -> bool:
        linked = contact.associations.get("notes", _Objects(results=[])).results
        newest = [{"id": str(each)} for each in sorted({note.id for note in linked})[-_BATCH:]]
        if not newest:
            return False
        wanted = {"inputs": newest, "properties": ["hs_note_body"], "propertiesWithHistory": []}
        reply = await self._api.call("POST", f"{_OBJECTS}/notes/batch/read", json=wanted, writes=False)
        notes = read_as(_Objects, reply).results
        return any(lead.id in (note.properties.get("hs_note_body") or "") for note in notes)

    async def _add_note(self, contact: _Contact, lead: Lead) -> None:
        who = f"signed in as customer {lead.customer}" if lead.customer else "address not verified"
        text = escape(f"Asked in chat ({who}; lead {lead.id}): {lead.request}")  # a note is HTML
        note = {
            "properties": {"hs_timestamp": lead.at.isoformat(), "hs_note_body": text},
            "associations": [{"to": {"id": str(contact.id)}, "types": [_NOTE_TO_CONTACT]}],
        }
        await self._api.call("POST", f"{_OBJECTS}/notes", json=note)


def _statuses_of(lead: Lead) -> str:
    return f"{_PREFERENCES}/statuses/{quote(lead.email, safe='')}"
