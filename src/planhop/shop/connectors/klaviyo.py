"""Leads in Klaviyo: a profile whose properties hold the request and the consent, and a place on a list."""

import json
from typing import Any

from pydantic import AliasPath, BaseModel, Field, JsonValue

from planhop.core.errors import NotAllowedError, OutcomeUnknownError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.http.credentials import Key
from planhop.http.messages import Response
from planhop.http.vendor import Vendor, read_as
from planhop.shop.leads.store import Consent, Lead
from planhop.shop.settings import KlaviyoSettings

_JSON_API = "application/vnd.api+json"
_HEADERS = {"revision": "2026-07-15", "Accept": _JSON_API, "Content-Type": _JSON_API}
_MARKETING = ("attributes", "subscriptions", "email", "marketing")
_MOST_EARLIER = 20
_SIGN_IN = "I can't sign that address up from here. Please sign in with it, or use the form on our website."


class _Profile(BaseModel):
    properties: dict[str, JsonValue] | None = Field(
        None, validation_alias=AliasPath("attributes", "properties")
    )
    consent: str | None = Field(None, validation_alias=AliasPath(*_MARKETING, "consent"))
    suppression: list[JsonValue] | None = Field(None, validation_alias=AliasPath(*_MARKETING, "suppression"))
    list_suppressions: list[JsonValue] | None = Field(
        None, validation_alias=AliasPath(*_MARKETING, "list_suppressions")
    )

    @property
    def has_opted_out(self) -> bool:
        return self.consent == "UNSUBSCRIBED" or bool(self.suppression or self.list_suppressions)

    def requests_before(self, lead: Lead) -> list[JsonValue]:
        """A property has one value, so those that a new request replaces are kept in a list."""
        own = self.properties or {}
        earlier = own.get("planhop_earlier_requests")
        kept = earlier if isinstance(earlier, list) else []
        if own.get("planhop_lead") in (None, lead.id):
            return kept
        return [*kept, f"{own.get('planhop_requested_at')} {own.get('planhop_request')}"][-_MOST_EARLIER:]


class _Profiles(BaseModel):
    data: list[_Profile]


class _List(BaseModel):
    name: str = Field(validation_alias=AliasPath("data", "attributes", "name"))
    opt_in: str | None = Field(None, validation_alias=AliasPath("data", "attributes", "opt_in_process"))


class Klaviyo:
    def __init__(self, settings: KlaviyoSettings, http: HttpClient) -> None:
        self._list = settings.list_id
        self._api = Vendor(http, settings.url, Key(settings.api_key_env, prefix="Klaviyo-API-Key "))

    async def save(self, scope: Scope, lead: Lead) -> None:
        profile = await self._profile(lead)
        first, last = ("", "") if profile else lead.names
        names = {field: name for field, name in (("first_name", first), ("last_name", last)) if name}
        properties: dict[str, JsonValue] = {
            "planhop_lead": lead.id,
            "planhop_request": lead.request,
            "planhop_requested_at": lead.at.isoformat(),
            "planhop_signed_in": bool(lead.customer),
        }
        if earlier := profile and profile.requests_before(lead):
            properties["planhop_earlier_requests"] = earlier
        await self._update(lead, **names, properties=properties)

    async def saved(self, scope: Scope, lead: Lead) -> bool:
        return await self._has(lead, "planhop_lead", lead.id)

    async def subscribe(self, scope: Scope, lead: Lead, consent: Consent) -> None:
        """The words go first, so that nobody is ever on the list without them."""
        # Klaviyo would lift an unsubscribe or a spam report, and anyone can type any address.
        if not lead.customer and (known := await self._profile(lead)) and known.has_opted_out:
            raise NotAllowedError(_SIGN_IN)
        try:
            await self._update(lead, properties={"planhop_consent": str(consent)})
        except OutcomeUnknownError:
            if not await self._has(lead, "planhop_consent", str(consent)):
                raise
        subscriptions = {"email": {"marketing": {"consent": "SUBSCRIBED"}}}
        profile = {"type": "profile", "attributes": {"email": lead.email, "subscriptions": subscriptions}}
        job = {
            "type": "profile-subscription-bulk-create-job",
            "attributes": {"custom_source": "planhop chat", "profiles": {"data": [profile]}},
            "relationships": {"list": {"data": {"type": "list", "id": self._list}}},
        }
        await self._post("profile-subscription-bulk-create-jobs", job)

    async def subscribed(self, scope: Scope, lead: Lead) -> bool:
        profile = await self._profile(lead)
        return profile is not None and profile.consent == "SUBSCRIBED"

    async def probe(self) -> str:
        await self._get("profiles", {"page[size]": 1})
        found = read_as(_List, await self._get(f"lists/{self._list}", {}))
        confirmed = ", with double opt-in" if found.opt_in == "double_opt_in" else ""
        return f"Klaviyo answers, and a yes subscribes to {found.name}{confirmed}"

    async def _has(self, lead: Lead, name: str, value: str) -> bool:
        profile = await self._profile(lead)
        return profile is not None and (profile.properties or {}).get(name) == value

    async def _profile(self, lead: Lead) -> _Profile | None:
        address = json.dumps(lead.email, ensure_ascii=False)
        query = {"filter": f"equals(email,{address})", "additional-fields[profile]": "subscriptions"}
        return next(iter(read_as(_Profiles, await self._get("profiles", query)).data), None)

    async def _update(self, lead: Lead, **attributes: Any) -> None:
        await self._post(
            "profile-import", {"type": "profile", "attributes": {"email": lead.email, **attributes}}
        )

    async def _get(self, path: str, query: dict[str, Any]) -> Response:
        return await self._api.call("GET", f"api/{path}", query=query, headers=_HEADERS)

    async def _post(self, path: str, data: dict[str, Any]) -> None:
        await self._api.call("POST", f"api/{path}", json={"data": data}, headers=_HEADERS)
