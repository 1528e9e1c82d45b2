"""What a shopper can do and see, and what staff do for them."""

import asyncio
import json

import pytest

from planhop import Blocked, Guardrail
from planhop.core.errors import ModelError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, ToolContext
from tests.engine.team.kit import Store, doing, reading
from tests.server.kit import bearer, events_in, followed
from tests.shop.catalogue.kit import FASHION

ASSIST = {"team": {"assist": True}}
SAID = {
    "refund my money to the card": 'refunds(request="to the card")',
    "wait, where is my parcel": 'orders(request="where is my parcel")',
    "yes": 'say(text="Our staff will see to it.")',
    "cancel order 1057": 'cancel_order(order="1057")',
}


class Shopper:
    """Keeps every event that it is sent."""

    def __init__(self, client, token):
        self.client, self.headers, self.seen = client, bearer(token), []

    @classmethod
    async def of(cls, client, **arrival):
        response = await client.post("/api/shop/sessions", json=arrival)
        assert response.status_code == 201, response.text
        return cls(client, response.json()["token"])

    async def post(self, path, **body):
        return await self.client.post(f"/api/shop/{path}", json=body, headers=self.headers)

    async def follow(self, response):
        events = await followed(self.client, response, "/api/shop", self.headers)
        self.run, self.seen = f"runs/{response.json()['run_id']}", self.seen + events
        return events

    async def say(self, text):
        return await self.follow(await self.post("messages", text=text))

    async def choose(self, kind, **more):
        request = self.seen[-1]["requests"][0]["id"]
        return await self.post(f"{self.run}/decisions", request=request, type=kind, **more)

    async def transcript(self):
        runs = (await self.client.get("/api/shop/conversation", headers=self.headers)).json()
        return [event for run in runs for event in run["events"]]


def said(events):
    return "".join(each["text"] for each in events if each["type"] == "said")


@pytest.fixture
def store():
    return Store()


@pytest.fixture
async def client(make_app, serve, store):
    return await serve(make_app(reading(SAID), agents=store.agents))


async def test_a_team_with_no_try_on_takes_no_photo(client):
    headers = (await Shopper.of(client)).headers
    assert (await client.get("/api/shop/photos/terms", headers=headers)).json() == {"terms": None}
    assert (
        await client.post("/api/shop/photos?consent=true", content=b"x", headers=headers)
    ).status_code == 404
    assert (await client.get("/api/shop/pictures/any", headers=headers)).status_code == 404


async def test_a_reply_streams_with_its_cards_and_the_transcript_tells_the_same(client):
    shopper = await Shopper.of(client)
    events = await shopper.say("find a raincoat")
    assert [each["type"] for each in events] == ["heard", "said", "said", "ended"]
    assert (events[2]["block"]["cards"][0]["title"], events[3]["status"]) == ("blue raincoat", "done")
    assert await shopper.transcript() == events
    again = shopper.headers | {"Last-Event-ID": str(events[1]["sequence"])}
    assert events_in((await client.get(f"/api/shop/{shopper.run}/events", headers=again)).text) == events[2:]
    assert (await shopper.post(f"{shopper.run}/rating", good=True)).status_code == 204
    assert (await shopper.transcript())[-1]["good"] is True


@pytest.mark.parametrize(("kind", "refunded"), [("confirm", ["refund my money"]), ("decline", [])])
async def test_a_write_is_shown_and_decided_once(client, store, kind, refunded):
    shopper = await Shopper.of(client)
    (request,) = (await shopper.say("refund my money"))[-1]["requests"]
    assert request["details"]["Amount"] == "$40"
    assert set(request) == {"id", "kind", "text", "details", "choices"}
    assert (await shopper.choose("reply", text="yes")).status_code == 422
    await shopper.follow(await shopper.choose(kind))
    assert (
        await shopper.post(f"{shopper.run}/decisions", request=request["id"], type="confirm")
    ).status_code == 409
    assert store.refunded == refunded
    assert await shopper.transcript() == shopper.seen


async def test_an_amendment_is_shown_again_and_a_typed_yes_confirms_it(client, store):
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    events = await shopper.follow(await shopper.choose("amend", text="refund my money to the card"))
    assert ("to the card" in events[-1]["requests"][0]["details"]["For"], store.refunded) == (True, [])
    assert "refunded $40" in said(await shopper.say("yes"))
    assert len(store.refunded) == 1
    assert "to the card" in store.refunded[0]


async def test_a_question_has_choices_and_sources_show_no_path_or_call(make_app, serve):
    async def advise(request: str, context: ToolContext) -> Outcome:
        skin = context.ask("Which skin?", ["dry", "oily"])
        page = Evidence(document="/srv/help/skin.md", title="Skin", text="Secret. Use oil.", span=(8, 16))
        record = Evidence(kind="tool", document="crm", title="crm(customer: 7)", text="margin: 40%")
        return Outcome(reply=(Statement(f"For {skin} skin, use oil.", (page, record)),))

    client = await serve(make_app(agents=[doing("advice", "skin care", advise, "skin care")]))
    shopper = await Shopper.of(client)
    assert (await shopper.say("skin care"))[-1]["requests"][0]["choices"] == ["dry", "oily"]
    heard, told, _ = await shopper.follow(await shopper.choose("reply", text="dry"))
    assert (heard["text"], told["text"]) == ("dry", "For dry skin, use oil [1][2].")
    assert [tuple(each.values()) for each in told["citations"]] == [
        (1, "Skin", "Use oil."),
        (2, "Our records", ""),
    ]
    for hidden in ("/srv", "Secret", "crm", "margin", "E1", "advise"):
        assert hidden not in json.dumps(await shopper.transcript())


async def test_a_fault_is_never_shown_but_a_guardrails_line_is(make_app, serve):
    async def crash(request: str) -> Outcome:
        raise RuntimeError("the database at /srv/db is down")

    class NoPolitics(Guardrail):
        async def on_input(self, text, scope):
            if "vote" in text:
                raise Blocked("I can't talk about that.")
            return text

    agents = [doing("orders", "parcels", crash, "my parcel")]
    app = make_app([ModelError("no key for /srv/model")], agents=agents, guardrails=[NoPolitics()])
    shopper = await Shopper.of(await serve(app))
    assert said(await shopper.say("my parcel"))
    assert "/srv" not in json.dumps(await shopper.transcript())
    assert (await shopper.say("how should I vote"))[-1]["text"] == "I can't talk about that."


async def test_a_token_reaches_one_conversation_also_after_a_restart(make_app, serve, client, store):
    ada, eve = await Shopper.of(client), await Shopper.of(client)
    await ada.say("refund my money")
    eve.run, eve.seen = ada.run, ada.seen
    assert (await client.get(f"/api/shop/{ada.run}/events", headers=eve.headers)).status_code == 404
    assert ((await eve.choose("confirm")).status_code, await eve.transcript()) == (404, [])
    ada.client = await serve(make_app(agents=store.agents))
    assert "refunded" in said(await ada.follow(await ada.choose("confirm")))


async def test_a_shopper_has_one_run_at_a_time(make_app, serve):
    async def ponder(request: str) -> Outcome:
        await asyncio.Event().wait()

    client = await serve(make_app(agents=[doing("orders", "parcels", ponder, "my parcel")]))
    ada, bob = await Shopper.of(client), await Shopper.of(client)
    statuses = [(await each.post("messages", text="my parcel")).status_code for each in (ada, ada, bob)]
    assert statuses == [202, 429, 202]


async def test_in_assist_mode_a_shopper_sees_only_what_staff_send_and_staff_decide(make_app, serve, store):
    client = await serve(make_app(agents=store.agents, config=ASSIST))
    shopper = await Shopper.of(client)
    _, ended = await shopper.say("refund my money")
    assert (ended["status"], ended["requests"]) == ("with_staff", [])
    assert (await shopper.post(f"{shopper.run}/decisions", request="any", type="confirm")).status_code == 403
    (draft,) = (await client.get("/api/staff/drafts")).json()
    send = f"/api/staff/drafts/{draft['run_id']}/send"
    assert (await client.post(send, json={"text": "Is $40 right?"})).json()["sent"] == "Is $40 right?"
    assert (await client.post(send, json={})).status_code == 409
    (run,) = (await client.get(f"/api/staff/drafts/{draft['run_id']}/conversation")).json()
    assert run["answer"]["requests"][0]["tool"] == "refund"
    approval = await client.post(f"/api/staff/runs/{draft['run_id']}/decisions", json={"type": "approve"})
    await followed(client, approval, "/api/staff")
    assert (store.refunded, said(await shopper.transcript())) == (["refund my money"], "Is $40 right?")
    await client.post(send, json={})
    assert said(await shopper.transcript()) == "Is $40 right?I have refunded $40."


async def test_a_proposal_that_waits_for_staff_is_withdrawn_by_all_but_a_yes(make_app, serve, store):
    client = await serve(make_app(reading(SAID), agents=store.agents, config=ASSIST))
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    (draft,) = (await client.get("/api/staff/drafts")).json()
    await shopper.say("yes")
    assert draft in (await client.get("/api/staff/drafts")).json()
    await shopper.say("wait, where is my parcel")
    assert draft["run_id"] not in [each["run_id"] for each in (await client.get("/api/staff/drafts")).json()]
    approval = await client.post(f"/api/staff/runs/{draft['run_id']}/decisions", json={"type": "approve"})
    assert (approval.is_client_error, store.refunded) == (True, [])
    endings = [each["status"] for each in await shopper.transcript() if each["type"] == "ended"]
    assert endings[:2] == ["with_staff", "done"]


async def test_a_fresh_token_extends_only_its_own_customers_sign_in(make_app, serve, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    app = make_app(reading(SAID), config={"shop": FASHION | {"agents": ["order_management"]}})
    client, ada, ben = await serve(app), await app.shop.token("ada"), await app.shop.token("ben")
    shopper, visitor = await Shopper.of(client, customer_token=ada), await Shopper.of(client)
    await app.for_user("customer:ada").erase()
    assert "Please sign in" in said(await shopper.say("cancel order 1057"))
    tries = [(shopper, ben), (visitor, ada), (shopper, "stale"), (shopper, ada)]
    renewals = [await who.post("sessions/renewal", customer_token=token) for who, token in tries]
    assert [each.status_code for each in renewals] == [409, 409, 401, 204]
    assert (await shopper.say("cancel order 1057"))[-1]["requests"][0]["kind"] == "write"


async def test_a_draft_stays_hidden_when_the_brand_leaves_assist_mode(make_app, serve, client, store):
    shopper = await Shopper.of(await serve(make_app(agents=store.agents, config=ASSIST)))
    await shopper.say("where is my parcel")
    shopper.client = client
    assert said(await shopper.transcript()) == ""
