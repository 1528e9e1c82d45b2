"""One contract for the three places that leads go, and the vendors' own schemas.

For the schemas, the folder that PLANHOP_TEST_SCHEMAS names must hold:

- klaviyo/stable.json: openapi/stable.json of klaviyo/openapi, revision 2026-07-15
- hubspot/{contacts,notes,subscriptions}.json, from PublicApiSpecs/ of
  HubSpot/HubSpot-public-api-spec-collection: CRM/{Contacts,Notes}/Rollouts/424/2026-03/
  and Communication Preferences/Subscriptions/Rollouts/176901/2026-03/
"""

import asyncio
import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, SettingsError, ToolError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.http.settings import HttpSettings
from planhop.shop.connectors.hubspot import HubSpot
from planhop.shop.connectors.klaviyo import Klaviyo
from planhop.shop.leads.store import Consent, EmbeddedLeads, Lead
from planhop.shop.settings import HubSpotSettings, LeadSettings
from tests.shop.connectors.fake_leads import FakeHubSpot, FakeKlaviyo

pytestmark = pytest.mark.both_stores

VENDORS = [FakeHubSpot, FakeKlaviyo]
every_store = pytest.mark.parametrize("kind", [None, *VENDORS])
every_vendor = pytest.mark.parametrize("kind", VENDORS)

ADA, NOON = Scope(user="ada"), datetime(2026, 3, 1, 12, tzinfo=UTC)
EMAIL = "ada.o'quill+shop@example.com"
LEAD = Lead(id="lead-one", email=EMAIL, name="Ada O'Quill", request='200 <b>robes</b> & "towels"', at=NOON)
CONSENT = Consent(question="Would you like marketing?", reply="Yes please", at=NOON)


@pytest.fixture
def vendor(kind, monkeypatch):
    if fake := kind and kind():
        monkeypatch.setenv("LEADS_KEY", fake.new_token())
    return fake


@pytest.fixture
def exchanges():
    return []


@pytest.fixture
async def table(vendor, serve, exchanges):
    async def recorded(request):
        exchanges.append((request, reply := await vendor(request)))
        return reply

    return vendor.settings((await serve(recorded)).url) if vendor else {}


@pytest.fixture
async def http():
    yield (client := HttpClient(HttpSettings(retries=1)))
    await client.close()


@pytest.fixture
async def store(table, http, open_store):
    settings, embedded = LeadSettings(**table), EmbeddedLeads(open_store())
    if settings.hubspot:
        yield HubSpot(settings.hubspot, http)
    else:
        yield Klaviyo(settings.klaviyo, http) if settings.klaviyo else embedded


async def seen(store, vendor):
    """The contact's name, its requests, and the record of its consent."""
    if vendor:
        return vendor.seen(EMAIL)
    kept = await store.of_brand("default")
    return kept[0].name, [each.request for each in kept], "".join(str(each.consent or "") for each in kept)


@every_store
async def test_a_lead_is_saved_once_and_saving_does_not_subscribe(store, vendor):
    assert not await store.saved(ADA, LEAD)
    for _ in range(2):
        await store.save(ADA, LEAD)
    name, (request,), consent = await seen(store, vendor)
    assert (name, request.endswith(LEAD.request), consent) == ("Ada O'Quill", True, "")
    assert (await store.saved(ADA, LEAD), await store.subscribed(ADA, LEAD)) == (True, False)
    assert not await store.saved(ADA, LEAD.model_copy(update={"id": "lead-two"}))


@every_store
async def test_a_subscription_carries_the_words_and_time_of_its_consent(store, vendor):
    await store.save(ADA, LEAD)
    await store.subscribe(ADA, LEAD, CONSENT)
    *_, record = await seen(store, vendor)
    assert all(part in record for part in ("Would you like marketing?", "Yes please", "2026-03-01T12:00:00"))
    assert await store.subscribed(ADA, LEAD)


@every_store
async def test_a_later_lead_neither_renames_a_contact_nor_unsubscribes_it(store, vendor):
    await store.save(ADA, LEAD)
    await store.subscribe(ADA, LEAD, CONSENT)
    await store.save(Scope(user="eve"), Lead(id="lead-two", email=EMAIL, name="Eve", request="hats", at=NOON))
    name, requests, consent = await seen(store, vendor)
    assert (name, requests[-1][-4:], consent) == ("Ada O'Quill", "hats", str(CONSENT))


@every_vendor
async def test_throttling_is_waited_out_and_a_dead_key_is_named(store, vendor):
    await store.save(ADA, LEAD)
    vendor.throttles = 1
    await store.subscribe(ADA, LEAD, CONSENT)
    assert (await store.probe()).endswith("a yes subscribes to News")
    vendor.expire_tokens()
    with pytest.raises(ToolError, match="check the credentials"):
        await store.save(ADA, LEAD)


@pytest.mark.parametrize("kind", [FakeHubSpot])
async def test_hubspot_gets_text_and_its_refusals_are_told_truly(store, vendor, table, http):
    vendor.refuses = "/notes"
    with pytest.raises(OutcomeUnknownError, match="the contact was made, but not its note"):
        await store.save(ADA, LEAD)
    vendor.refuses, vendor.blocked = None, {EMAIL}
    await store.save(ADA, LEAD)
    assert "<b>" not in str(vendor.notes)
    with pytest.raises(ToolError, match="opted out of all"):
        await store.subscribe(ADA, LEAD, CONSENT)
    with pytest.raises(SettingsError, match=r"set subscription_id to 7 \(News\)"):
        await HubSpot(HubSpotSettings(**table["hubspot"] | {"subscription_id": 8}), http).probe()


async def talk(make_app, table, reply, timeout=60):
    app = make_app(
        ["en\nleave_contact()"],
        config={"shop": {"agents": ["lead_generation"], "leads": table}, "http": {"timeout": timeout}},
    )
    await app.ask(f"sign me up for the newsletter, {EMAIL}", conversation="c")
    answers = [await app.ask("yes", conversation="c")]
    return [*answers, await app.ask(reply, conversation="c")] if answers[0].status == "waiting" else answers


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        *((FakeHubSpot, path) for path in ("/contacts", "/notes", "example.com")),
        *((FakeKlaviyo, path) for path in ("/profile-import", "-jobs")),
    ],
)
async def test_a_write_that_hangs_is_read_back_and_not_repeated(make_app, table, vendor, path):
    vendor.hangs_after = path
    *_, answer = await talk(make_app, table, "yes", timeout=1)
    assert "I have signed you up." in answer.answer
    assert (vendor.hangs_after, len(vendor.writes)) == ("", 3)


@every_vendor
async def test_without_a_yes_the_vendor_hears_nothing_of_marketing(make_app, table, vendor):
    await talk(make_app, table, "no")
    assert vendor.seen(EMAIL)[2] == ""
    assert not any(b"SUBSCRIBED" in request.body for request in vendor.writes)


@every_vendor
async def test_a_lead_that_was_not_saved_is_not_asked_about_marketing(make_app, table, vendor):
    vendor.expire_tokens()
    (answer,) = await talk(make_app, table, "yes")
    assert answer.answer.startswith("That did not go through")
    assert ("marketing" in answer.answer, answer.usage.model_calls) == (False, 1)


@pytest.mark.parametrize(("kind", "path"), [(FakeHubSpot, "example.com"), (FakeKlaviyo, "-jobs")])
async def test_a_subscription_that_is_refused_is_not_called_done(make_app, table, vendor, path):
    vendor.refuses = path
    *_, answer = await talk(make_app, table, "yes")
    assert answer.answer.startswith("That did not go through")
    assert (answer.status != "answered", "signed you up" in answer.answer, "@" in answer.answer) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize("kind", [FakeKlaviyo])
async def test_only_its_signed_in_owner_lifts_an_addresss_unsubscribe(store, vendor):
    await store.save(ADA, LEAD)
    vendor.unsubscribed = {EMAIL}
    with pytest.raises(NotAllowedError, match="sign in"):
        await store.subscribe(ADA, LEAD, CONSENT)
    assert not vendor.listed
    await store.subscribe(ADA, LEAD.model_copy(update={"customer": "ada"}), CONSENT)
    assert vendor.listed == {EMAIL}


@pytest.mark.parametrize("kind", [FakeKlaviyo])
async def test_a_new_request_does_not_wipe_the_last(store, vendor):
    for name in ("one", "two", "two", "three"):
        await store.save(ADA, LEAD.model_copy(update={"id": name, "request": name}))
    earlier = vendor.profiles[EMAIL]["properties"]["planhop_earlier_requests"]
    assert ([each.split()[-1] for each in earlier], vendor.seen(EMAIL)[1]) == (["one", "two"], ["three"])


def test_there_is_one_vendor():
    with pytest.raises(ValueError, match="drop either"):
        LeadSettings(**FakeHubSpot().settings("u"), **FakeKlaviyo().settings("u"))


@every_vendor
async def test_requests_and_replies_fit_the_vendors_schema(store, vendor, table, exchanges):
    folder = Path(os.environ.get("PLANHOP_TEST_SCHEMAS", "/nowhere"), next(iter(table)))
    if not folder.is_dir():
        pytest.skip("PLANHOP_TEST_SCHEMAS has no folder for this vendor; see the top of this file")
    specs = [json.loads(file.read_text()) for file in sorted(folder.glob("*.json"))]
    await store.probe()
    await store.save(ADA, LEAD)
    await store.subscribe(ADA, LEAD, CONSENT)
    assert await store.saved(ADA, LEAD) and await store.subscribed(ADA, LEAD)
    vendor.blocked = {EMAIL}
    await asyncio.gather(store.subscribe(ADA, LEAD, CONSENT), return_exceptions=True)
    for request, reply in exchanges:
        spec, operation = operation_of(request, specs)
        parameters = [each for each in operation.get("parameters", []) if each["in"] != "path"]
        assert set(request.query) <= {each["name"] for each in parameters}
        assert {each["name"] for each in parameters if each.get("required")} <= {
            *request.query,
            *request.headers,
        }
        if request.body:
            check(request.json, operation["requestBody"]["content"][request.headers["content-type"]], spec)
        responses = operation["responses"]
        response = responses[str(reply.status) if reply.status < 300 else "default"]
        if "$ref" in response:
            response = spec["components"]["responses"][response["$ref"].split("/")[-1]]
        if reply.body:
            check(reply.body, next(iter(response["content"].values())), spec)


def operation_of(request, specs):
    return next(
        (spec, item[request.method.lower()])
        for spec in specs
        for path, item in spec["paths"].items()
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), request.path) and request.method.lower() in item
    )


def check(value, media, spec):
    Draft7Validator(media["schema"] | {"components": spec["components"]}).validate(value)
