"""Staff find, take over and answer shoppers' conversations."""

import asyncio
import itertools
import time
from types import SimpleNamespace

import pytest

from planhop import ScriptedModel
from planhop.app.api import Internals
from planhop.app.recording import Recorder
from planhop.core.errors import SettingsError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, ToolContext
from planhop.server import create_app
from tests.engine.team.kit import Store, doing, job_of, reading
from tests.server.kit import ask, bearer, followed, key_of, keys
from tests.server.test_api_shoppers import SAID, Shopper, said
from tests.shop.catalogue.kit import FASHION
from tests.shop.orders.test_passcodes import smtp  # noqa: F401

READ = SAID | {
    "a person": "talk_to_person()",
    "it broke": 'report_problem(item="chinos")\ntalk_to_person()',
    "get someone, it broke": 'talk_to_person()\nreport_problem(item="chinos")',
    "who won": "decline()",
    "where is my parcel": 'orders(request="where is my parcel")',
    "swap": 'change_item(item="chinos", to=["M"])',
}
SHOP = FASHION | {"agents": ["order_management", "human_transfer"], "name": "Finch"}
KEYS = itertools.count()


class Staff:
    def __init__(self, client, name):
        self.client, self.headers = client, bearer(key_of(name))

    async def get(self, path, **params):
        response = await self.client.get(f"/api/staff/{path}", params=params, headers=self.headers)
        assert response.status_code == 200, response.text
        return response.json()

    async def post(self, path, **body):
        return await self.client.post(f"/api/staff/{path}", json=body, headers=self.headers)

    async def listed(self, path="conversations", **params):
        return (await self.get(path, **params))["conversations"]

    async def view(self):
        """The newest conversation."""
        return await self.get(f"conversations/{(await self.listed())[0]['id']}")

    async def state(self):
        return (await self.listed())[0]["state"]

    async def act(self, kind, **more):
        return await self.post(f"conversations/{(await self.listed())[0]['id']}/actions", type=kind, **more)

    async def write(self, text, draft=None, key=None):
        seen = draft and {name: draft[name] for name in ("run_id", "version")}
        path = f"conversations/{(await self.listed())[0]['id']}/messages"
        return await self.post(path, text=text, draft=seen, key=key or str(next(KEYS)))

    async def decide(self, approval, kind, **more):
        path, request = f"runs/{approval['run_id']}/decisions", approval["request"]["id"]
        response = await self.post(path, type=kind, request=request, **more)
        if response.is_success:
            await followed(self.client, response, "/api/staff", self.headers)
        return response

    async def discard(self, draft):
        return await self.client.delete(f"/api/staff/drafts/{draft['run_id']}", headers=self.headers)


@pytest.fixture
def team():
    return Store()


@pytest.fixture
def open_desk(make_app, serve, monkeypatch, team):
    """Gives the app, its client, and Ann and Bob of its staff."""
    table = keys(monkeypatch, ann="staff", bob="staff", una="user", oz=("admin", "other"))
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")

    async def open_(*, assist=False, shop=None, agents=None, model=None):
        config = {"team": {"assist": assist}, "server": {"keys": table, "origins": {"default": []}}}
        config |= {"brands": {"other": {}}} | ({"shop": shop} if shop else {})
        app = make_app(model or reading(READ), config=config, agents=() if shop else agents or team.agents)
        client = await serve(app)
        return app, client, Staff(client, "ann"), Staff(client, "bob")

    return open_


def deeds(view):
    return [(line["kind"], line["by"]) for line in view["lines"] if line["by"]]


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


@pytest.mark.both_stores
async def test_each_outcome_takes_its_sign_and_only_the_brands_staff_see_it(open_desk):
    app, client, ann, _ = await open_desk()
    left, pleased, sour, refunded, declined = [await Shopper.of(client) for _ in range(5)]
    await left.say("where is my parcel")
    for shopper, good in ((pleased, True), (sour, False)):
        await shopper.say("find a raincoat")
        await shopper.post(f"{shopper.run}/rating", good=good)
    await refunded.say("refund my money")
    await refunded.follow(await refunded.choose("confirm"))
    await declined.say("who won")
    await ask(client, "where is my parcel", headers=bearer(key_of("una")))  # a colleague's, in no shop

    outcomes = [each["outcome"] for each in reversed(await ann.listed())]
    assert outcomes == ["left", "resolved", "left", "resolved", "unanswered"]
    (bad,) = await ann.listed(words="RAINCOATS", rating="bad", agent="products")
    run = sour.run.removeprefix("runs/")
    assert [bad] == await ann.listed(run=run)
    assert (await ann.get(f"runs/{run}"))["answer"]["agents"] == ["products"]
    assert await ann.listed("inbox") == []

    assert await Staff(client, "oz").listed() == await Staff(client, "oz").listed(run=run) == []
    for name, status in (("oz", 404), ("una", 403)):
        path, headers = f"/api/staff/conversations/{bad['id']}", bearer(key_of(name))
        tries = [
            client.get(path, headers=headers),
            client.get(f"/api/staff/runs/{run}", headers=headers),
            client.post(f"{path}/actions", json={"type": "take_over"}, headers=headers),
            client.post(f"{path}/messages", json={"text": "x", "key": "k"}, headers=headers),
            client.post(f"{path}/suggestion", headers=headers),
        ]
        assert {each.status_code for each in await asyncio.gather(*tries)} == {status}
    assert (await ann.post(f"runs/{run}/decisions", type="approve")).status_code == 404

    await app.for_user(bad["user"]).erase()
    assert (len(await ann.listed()), await ann.listed(rating="bad")) == (4, [])


@pytest.mark.both_stores
async def test_a_takeover_on_one_replica_silences_the_assistant_on_another(open_desk, team):
    model = reading(READ)
    app, client, *_ = await open_desk(model=model)
    _, _, ann, bob = await open_desk()
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    async with client.stream("GET", "/api/shop/conversation/events", headers=shopper.headers) as stream:
        assert (await ann.act("take_over")).is_success
        assert "changed" in await anext(stream.aiter_text())
    assert "ann has just taken this over" in (await bob.act("take_over")).json()["error"]
    assert (await shopper.choose("confirm")).is_client_error
    for _ in range(2):
        await ann.write("Which umbrella was it?", key="once")

    events = await shopper.say("where is my parcel")
    assert ([each["type"] for each in events], events[-1]["status"]) == (["heard", "ended"], "with_staff")
    (draft,) = (await ann.view())["drafts"]
    assert [each["id"] for each in await ann.listed("inbox", view="mine")] == [(await ann.listed())[0]["id"]]
    assert await bob.listed("inbox", view="mine") == []
    await ann.write(draft["text"], draft)
    staffs = [each["text"] for each in await shopper.transcript() if each.get("speaker") == "staff"]
    assert staffs == ["Which umbrella was it?", "Your green raincoat is delayed."]

    await ann.act("hand_back")
    await shopper.say("who won")
    assert said(shopper.seen[-4:] + await shopper.say("where is my parcel")).endswith("delayed.")
    read = [each for each in model.prompts if job_of(each) == "read"][-1].messages[-1].text
    assert read.count("Assistant: Which umbrella was it?") == 1
    view = await ann.view()
    assert {kind for kind, by in deeds(view) if by == "ann"} == {
        "taken_over",
        "assigned",
        "message",
        "sent",
        "handed_back",
    }
    assert (view["conversation"]["outcome"], await ann.listed("inbox"), team.refunded) == (
        "handed_over",
        [],
        [],
    )

    await app.prune(days=0)
    user = app.for_user(view["conversation"]["user"])
    assert (
        await ann.listed() == await Internals.of(user).components.memory.conversations.list(user._scope) == []
    )


async def test_a_reply_under_way_is_finished_but_its_proposal_takes_no_yes(open_desk, team):
    begun, door, preview = asyncio.Event(), asyncio.Event(), team.preview

    async def slowly(arguments, context):
        begun.set()
        await door.wait()
        return await preview(arguments, context)

    team.preview = slowly
    _, client, ann, _ = await open_desk()
    shopper = await Shopper.of(client)
    started = await shopper.post("messages", text="refund my money")
    await begun.wait()
    assert (await ann.act("take_over")).json()["working"]
    door.set()
    assert (await shopper.follow(started))[-1]["status"] == "waiting"
    assert (await shopper.choose("confirm")).status_code == 403
    assert (said(await shopper.say("yes")), team.refunded) == ("", [])


@pytest.mark.parametrize("sent", [True, False])
async def test_a_write_waits_whatever_becomes_of_its_draft(open_desk, team, sent):
    _, client, ann, bob = await open_desk(assist=True)
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    (draft,) = (await ann.view())["drafts"]
    assert (await (ann.write("Shall I refund it?", draft) if sent else ann.discard(draft))).is_success
    await shopper.say("yes")
    view = await ann.view()
    (approval,) = view["approvals"]
    assert (view["conversation"]["state"], view["drafts"], approval["agreed"]) == ("approval", [], "yes")
    assert "approve or decline it first" in (await ann.act("close")).json()["error"]

    await ann.decide(approval, "approve")
    assert (await bob.decide(approval, "approve")).json() == {"error": "ann has approved this already"}
    run = await ann.get(f"runs/{approval['run_id']}")
    assert [each["by"] for each in run["events"] if each["type"] == "decided"] == ["ann"]
    assert (team.refunded, deeds(await ann.view())[-1]) == (["refund my money"], ("approved", "ann"))


async def test_a_draft_is_sent_once_and_only_as_it_was_seen(open_desk):
    _, client, ann, bob = await open_desk(assist=True)
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    held = await bob.view()
    await ann.decide(held["approvals"][0], "approve")
    refusal = await bob.write(held["drafts"][0]["text"], held["drafts"][0])
    assert (refusal.status_code, "the draft has changed" in refusal.text) == (409, True)
    (draft,) = (await ann.view())["drafts"]
    assert [(await ann.write(draft["text"], draft)).status_code for _ in range(2)] == [200, 200]
    assert (await bob.write("Hello", draft)).json() == {"error": "ann has sent this draft already"}
    assert (said(await shopper.transcript()), await ann.listed("inbox")) == ("I have refunded $40.", [])


async def test_a_discarded_draft_leaves_the_conversation_open_and_a_closed_one_reopens(open_desk):
    _, client, ann, _ = await open_desk(assist=True)
    shopper = await Shopper.of(client)
    await shopper.say("where is my parcel")
    view = await ann.view()
    await ann.discard(view["drafts"][0])
    assert await ann.state() == "reply"
    await shopper.say("find a raincoat")
    assert "new message" in (await ann.act("close", asked=view["conversation"]["asked"])).text
    for _ in range(2):
        await ann.act("resolve")
    (closed,) = await ann.listed("inbox", view="closed")
    assert (closed["outcome"], await ann.get("drafts"), await ann.listed("inbox")) == ("resolved", [], [])
    assert said(await shopper.transcript()).count("closed this conversation") == 1
    assert (await ann.act("reopen")).json()["conversation"]["outcome"] == "left"
    assert (await ann.act("assign", to="una")).status_code == 422
    assert (await ann.act("assign", to="bob")).json()["conversation"]["assignee"] == "bob"


async def test_a_sent_draft_keeps_its_sources_and_cards_and_its_question_takes_a_reply(open_desk, team):
    async def advise(request: str, context: ToolContext) -> Outcome:
        skin, page = context.ask("Which skin?"), Evidence(document="skin.md", title="Skin", text="Use oil.")
        cards = (await team.find("raincoat")).blocks
        return Outcome(reply=(Statement(f"For {skin} skin, use oil.", (page,)),), blocks=cards)

    _, client, ann, _ = await open_desk(
        assist=True, agents=[doing("advice", "skin care", advise, "skin care")]
    )
    shopper = await Shopper.of(client)
    for message in ("skin care", "dry"):
        assert (await shopper.say(message))[0]["text"] == message
        (draft,) = (await ann.view())["drafts"]
        await ann.write(f"Hello! {draft['text']}", draft)
    told = (await shopper.transcript())[-1]
    assert told["citations"] == [{"number": 1, "title": "Skin", "quote": "Use oil."}]
    assert told["parts"][0]["text"].strip() == "Hello! For dry skin, use oil [1]."
    assert told["parts"][1]["block"]["cards"][0]["title"] == "blue raincoat"


async def test_in_assist_a_colleague_is_answered_and_a_request_for_a_person_is_understood(open_desk):
    _, client, ann, _ = await open_desk(assist=True, shop=SHOP)
    events = await ask(client, "who won", headers=ann.headers, internal=True)
    assert (events[-1]["answer"]["draft"], await ann.listed()) == (False, [])
    await (await Shopper.of(client)).say("a person")
    (draft,) = (await ann.view())["drafts"]
    assert (draft["text"], await ann.get("tickets")) == (
        "You are talking to one of our staff. How can I help?",
        [],
    )


async def test_a_change_is_edited_in_the_shops_words(open_desk):
    app, client, ann, _ = await open_desk(assist=True, shop=SHOP)
    await (await Shopper.of(client, customer_token=await app.shop.token("ben"))).say("swap it")
    view = await ann.view()
    (approval,) = view["approvals"]
    assert view["conversation"]["customer"].startswith("Ben")
    field, *_ = await ann.get(f"runs/{approval['run_id']}/form", request=approval["request"]["id"])
    assert (field["path"], "FCH" in field["label"]) == (["changes", 0, "new_items", 0], False)
    change = approval["request"]["arguments"]
    other = next(e for e in field["options"] if e["value"] not in ("FCH-NAVY-M", "FCH-NAVY-L"))
    change["changes"][0]["new_items"][0] = other["value"]
    await ann.decide(approval, "edit", change=change)
    (again,) = (await ann.view())["approvals"]
    assert again["request"]["details"]["Items"].endswith(other["label"].rpartition(", ")[0])


@pytest.mark.both_stores
async def test_a_ticket_is_answered_in_the_chat_and_by_one_mail_once_they_have_left(open_desk, smtp):  # noqa: F811
    box = await smtp()
    shop = SHOP | {"orders": SHOP["orders"] | {"mail": box.mail}}
    model = reading(READ, ScriptedModel(["Hello, what is the trouble?", "You will get $500."]))
    app, client, ann, _ = await open_desk(shop=shop, model=model)
    shopper = await Shopper.of(client)
    await shopper.say("a person, at kit@example.com")
    assert said(await shopper.say("who won"))  # the assistant goes on until someone takes it
    view = await ann.view()
    assert [line["kind"] for line in view["lines"]] == [
        "customer",
        "ticket",
        "assistant",
        "customer",
        "assistant",
    ]
    assert (await ann.state(), view["conversation"]["contact"]) == ("ticket", "kit@example.com")
    for words in ("what is the trouble", "thank you for waiting"):  # the second has a figure of its own
        assert words in (await ann.post(f"conversations/{view['conversation']['id']}/suggestion")).text
    await ann.write("Read at once.")
    assert "Read at once." in said(await shopper.transcript())
    await ann.write("Read later.")

    async def deliveries():
        return [line["delivery"] for line in (await ann.view())["lines"] if line["delivery"]]

    async def has_come_to(*expected):
        return await deliveries() == [*expected]

    for _ in range(2):
        await open_desk(shop=shop | {"support": {"mail_after_seconds": 0.2}})
    await until(lambda: has_come_to("seen", "mailed"))
    ((recipients, letter),) = box.letters
    assert (recipients, letter["Subject"]) == (["kit@example.com"], "A reply from Finch")
    assert ("Read later." in letter.get_content(), "at once" in letter.get_content()) == (True, False)

    await app.shop.close_ticket("t1")
    assert await ann.state() == "closed"
    box.letters[0][1].set_content("123456")
    box.refuses = True
    await ann.write("Order 123456 is lost.")
    await until(lambda: has_come_to("seen", "mailed", "failed"))
    await until(lambda: ann.listed("inbox"))
    assert len(box.letters) == 2


@pytest.mark.both_stores
async def test_runs_and_tickets_of_an_earlier_planhop_are_taken_in(make_app, monkeypatch):
    app = make_app(reading(READ), config={"shop": SHOP})
    internals = Internals.of(app)
    store, recorder = internals.components.conversations, Recorder(internals.components, internals.teams)
    await recorder.catch_up("default")
    with monkeypatch.context() as earlier:
        earlier.setattr(Recorder, "record", lambda *_: asyncio.sleep(0))
        await app.for_user("cy").ask("a person, at cy@example.com", conversation="pruned")
        await app.prune(days=0)
        runs = [(await app.for_user(user).ask("who won")).run_id for user in "abc"]

    monkeypatch.setattr("planhop.app.recording._BATCH", 1)
    with monkeypatch.context() as dying:
        note_read = store.note_read

        async def die(brand, moment):
            await note_read(brand, moment)
            raise TimeoutError

        dying.setattr(store, "note_read", die)
        with pytest.raises(TimeoutError):
            await recorder.catch_up("default")
    assert [bool(await store.of_run("default", each)) for each in runs] == [True, False, False]
    await recorder.catch_up("default")
    assert [(await store.of_run("default", each)).outcome for each in runs] == ["unanswered"] * 3
    (ticket,) = (await store.queued("default", "open")).conversations
    assert (ticket.state, ticket.contact) == ("ticket", "cy@example.com")


async def test_a_key_for_a_brand_that_has_no_shop_is_refused(make_app, monkeypatch):
    config = {"shop": SHOP, "server": {"keys": keys(monkeypatch, ann=("staff", "acme"))}}
    with pytest.raises(SettingsError, match="the brand 'acme', which has no shop"):
        create_app(make_app(config=config))


async def test_a_run_that_may_quote_a_limited_collection_is_not_listed(make_app, team):
    config = {"team": {"assist": True}, "access": {"margins": ["buyers"]}}
    app = make_app(reading(READ), config=config, agents=team.agents)
    limited, plain = [await app.for_user("cy", groups=groups).ask("who won") for groups in (["buyers"], [])]
    store = Internals.of(app).components.conversations
    assert [bool(await store.of_run("default", each.run_id)) for each in (limited, plain)] == [False, True]


@pytest.mark.both_stores
async def test_whoever_asks_for_a_person_waits_for_staff_without_an_address(open_desk):
    _, client, ann, _ = await open_desk(shop=SHOP)
    shopper = await Shopper.of(client)
    assert (await shopper.say("a person"))[-1]["status"] == "waiting"
    assert [each["state"] for each in await ann.listed("inbox")] == ["reply"]
    await shopper.say("who won")
    assert (await ann.state(), await ann.get("tickets")) == ("reply", [])
    await ann.write("I am here.")
    assert (await ann.state(), (await shopper.transcript())[-1]["speaker"]) == ("taken", "staff")
    await ann.act("close")
    assert await ann.listed("inbox") == []

    other = await Shopper.of(client)
    await other.say("a person")
    assert said(await other.say("I'd rather not say")).endswith("will answer you in this chat.")
    assert [each["state"] for each in await ann.listed("inbox")] == ["ticket"]


@pytest.mark.parametrize("message", ["it broke", "get someone, it broke"])
@pytest.mark.parametrize("signed_in", [False, True])
async def test_one_message_is_handed_over_once(open_desk, message, signed_in):
    app, client, ann, _ = await open_desk(shop=SHOP)
    token = {"customer_token": await app.shop.token("ben")} if signed_in else {}
    shopper = await Shopper.of(client, **token)
    told = said(await shopper.say(message))
    told += "" if signed_in else said(await shopper.say("kit@example.com"))
    assert (told.count("T1"), told.count("get back to you"), "Sorry, I" in told) == (1, 1, False)
    view, (ticket,) = await ann.view(), await app.shop.tickets()
    assert ([line["kind"] for line in view["lines"]].count("ticket"), ticket.transfers) == (1, 1)
    assert "order_management" not in view["summary"]
    assert view["summary"].count("needs a person") <= 1


async def test_a_draft_offers_no_person(open_desk):
    readings = READ | {"do you engrave": 'ask_help(question="engraving")'}
    shop = SHOP | {"agents": [*SHOP["agents"], "general_support"]}
    _, client, ann, _ = await open_desk(
        shop=shop, model=reading(readings, ScriptedModel(lambda _: "Not found"))
    )
    shopper = await Shopper.of(client)
    assert "reaching a person" in said(await shopper.say("who won"))
    await ann.act("take_over")
    drafts = {}
    for message in ("do you engrave", "who won", "a person", "swap it"):
        await shopper.say(message)
        drafts[message] = (await ann.view())["drafts"][-1]["text"]
    assert drafts["do you engrave"] == "Sorry, I couldn't sort that out."
    assert drafts["swap it"].endswith("Please sign in.")
    assert drafts["a person"] == "You are talking to one of our staff. How can I help?"
    assert (any("person" in each for each in drafts.values()), await ann.get("tickets")) == (False, [])


@pytest.mark.both_stores
async def test_a_conversation_that_outlived_its_runs_is_pruned_once_its_ticket_is_closed(open_desk):
    app, client, ann, _ = await open_desk(shop=SHOP)
    await (await Shopper.of(client)).say("a person, at kit@example.com")
    await app.prune(days=0)
    await ann.write("Your parcel is with the neighbour at number 9.")
    closed = (await ann.act("close")).json()["conversation"]
    await app.prune(days=1)
    assert await ann.listed(words="neighbour") == [closed]
    await app.prune(days=0)
    user = Internals.of(app.for_user(closed["user"]))
    assert await ann.listed() == await user.components.memory.conversations.list(user.scope) == []


@pytest.mark.both_stores
async def test_what_staff_have_just_written_is_not_pruned_with_the_old_runs(open_desk, monkeypatch):
    app, client, ann, _ = await open_desk()
    shopper = await Shopper.of(client)
    await shopper.say("where is my parcel")
    between = time.time()
    await ann.write("We have found it.")
    with monkeypatch.context() as later:
        later.setattr("planhop.app.retention.time", SimpleNamespace(time=lambda: between + 24 * 3600))
        assert await app.prune(days=1) == 1
    assert said(await shopper.transcript()).endswith("We have found it.")
    await app.prune(days=0)
    assert await ann.listed() == []


async def test_a_signed_in_customers_mail_goes_to_no_address_that_they_mention(open_desk, smtp):  # noqa: F811
    box = await smtp()
    shop = SHOP | {"orders": SHOP["orders"] | {"mail": box.mail}, "support": {"mail_after_seconds": 0.05}}
    app, client, ann, _ = await open_desk(shop=shop)
    shopper = await Shopper.of(client, customer_token=await app.shop.token("ben"))
    for _ in range(2):
        await shopper.say("a person, as my gift for kit@example.com is late")
    await ann.write("It is on its way to your home.")
    await until(lambda: asyncio.sleep(0, box.letters))
    ben = await Internals.of(app).teams.shop("default").commerce.customer("ben")
    assert [recipients for recipients, _ in box.letters] == [[ben.email]]
