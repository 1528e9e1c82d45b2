"""Answers from the help pages, and tickets for staff."""

import asyncio
import json
import logging

import pytest

from planhop import PlanhopError
from planhop.core.evidence import Evidence
from planhop.core.scope import Scope
from planhop.core.tool import Outcome
from planhop.shop.support.inbox import EmbeddedInbox, Transfer
from tests.engine.team.kit import doing
from tests.shop.talk import Talk

pytestmark = pytest.mark.both_stores

PAGE = """# Help

## Returns

Returns are free for 30 days. Gift cards are excepted.

## Shipping

We ship to Canada in 9 days. <b>Customs</b> are paid at checkout.
"""
PERSON = "I want to talk to a human", "talk_to_person()"
RETURNS = "are returns free?", 'ask_help(question="are returns free?")'


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    (tmp_path / "help").mkdir()
    (tmp_path / "help/help.md").write_text(PAGE)
    customers = [{"id": "c1", "email": "ada@example.com", "name": "Ada Quill"}]
    (tmp_path / "orders.json").write_text(json.dumps({"version": 1, "customers": customers}))
    shop = {
        "agents": ["general_support", "human_transfer"],
        "orders": {"seed": str(tmp_path / "orders.json")},
        "support": {"replies_within": "a day"},
    }
    return {"shop": shop, "team": {"documents": {"help": [str(tmp_path / "help")]}}}


@pytest.fixture
def start(make_app, config):
    def start_(**options):
        talk = Talk(**options)
        talk.app, talk.answer = make_app(talk.models, config=config), "Returns are free for 30 days [S1]."
        return talk

    return start_


@pytest.fixture
def talk(start):
    return start()


@pytest.fixture
def app(talk):
    return talk.app


async def test_a_policy_question_is_answered_from_the_pages_in_the_brands_voice(start, config):
    config["team"]["voice"] = "Cheerful."
    talk = start()
    answer = await talk.say(RETURNS[0], agent="general_support")
    assert (answer.answer, answer.usage.model_calls) == ("Returns are free for 30 days [1].", 1)
    assert answer.citations[0].quote in PAGE
    assert any("Cheerful." in message.text for message in talk.model.prompts[0].messages)


async def test_what_the_pages_do_not_cover_gets_the_offer_of_a_person_and_no_ticket(start):
    talk = start(capable=False)
    talk.answer = "Not found"
    answer = await talk.say("are returns free on Sundays?", agent="general_support")
    assert (answer.status, answer.citations) == ("not_found", ())
    assert ("don't know" in answer.answer, "ask for a person" in answer.answer) == (True, True)
    assert await talk.app.shop.tickets() == []


async def test_a_page_that_cannot_be_read_is_reported_and_the_rest_serve(talk, app, tmp_path, caplog):
    (tmp_path / "help/terms.pdf").write_text("no PDF")
    problems = [check for check in await app.check() if check.state == "problem"]
    assert [(check.area, "terms.pdf" in check.text) for check in problems] == [("team", True)]
    with caplog.at_level(logging.WARNING):
        assert (await talk.say(RETURNS[0], agent="general_support")).status == "answered"
    assert "terms.pdf is left out of help" in caplog.text


@pytest.mark.parametrize(
    ("replies", "contact"),
    [
        (["bob@example.com"], "bob@example.com"),
        (["+44 7700 900123"], "+44 7700 900123"),
        (["bob@example", "bob@example.com"], "bob@example.com"),
        (["I'd rather not say"], ""),
    ],
)
async def test_a_stranger_is_asked_for_a_contact_and_may_decline(talk, app, replies, contact):
    answer = await talk.say(*PERSON)
    for reply in replies:
        assert (answer.status, await app.shop.tickets()) == ("waiting", [])
        answer = await talk.reply(reply)
    (ticket,) = await app.shop.tickets()
    assert (ticket.contact, ticket.customer) == (contact, "")
    assert ticket.id in answer.answer
    assert ("within a day" in answer.answer) == bool(contact)


async def test_a_side_question_is_answered_and_the_handover_goes_on(talk, app):
    [asked] = (await talk.say(*PERSON)).requests
    for _ in range(2):
        aside = await talk.say(*RETURNS)
        assert aside.answer.startswith("Returns are free for 30 days [1].")
        assert ([each.text for each in aside.requests], await app.shop.tickets()) == ([asked.text], [])
    await talk.reply("bob@example.com")
    (ticket,) = await app.shop.tickets()
    assert (ticket.contact, ticket.summary.splitlines()[0]) == ("bob@example.com", f"Asked: {PERSON[0]}")


async def test_never_mind_opens_no_ticket(talk, app):
    await talk.say(*PERSON)
    assert not (await talk.say("never mind", stance="refused")).requests
    assert not (await talk.say(*RETURNS)).requests
    assert await app.shop.tickets() == []


async def test_a_conversation_has_one_open_ticket_with_the_whole_transcript(talk, app):
    await app.shop.sign_in("c", await app.shop.token("c1"))
    await talk.say(RETURNS[0], agent="general_support")
    await talk.say(*PERSON)
    answer = await talk.say("I was charged twice", "talk_to_person()")
    (ticket,) = await app.shop.tickets()
    assert answer.answer.startswith("I have added that to your ticket, T1.")
    assert (ticket.customer, ticket.contact, ticket.transfers) == ("c1", "ada@example.com", 2)
    assert [line.speaker for line in ticket.transcript] == ["customer", "assistant"] * 2 + ["customer"]
    assert ticket.summary.endswith("Asked: I was charged twice\nCustomer: Ada Quill (c1)")
    await app.shop.close_ticket("T1")
    assert "ticket T2" in (await talk.say(*PERSON)).answer
    with pytest.raises(PlanhopError, match="no open ticket 'T1'"):
        await app.shop.close_ticket("T1")


async def test_a_handoff_brings_its_reason_and_what_was_found(make_app, config):
    async def inspect(request: str) -> Outcome:
        found = Evidence(kind="tool", document="orders", text="Order 7 came on Monday")
        return Outcome(value="7", evidence=(found,), handoff="human_transfer", note="it is damaged")

    app = make_app(config=config, agents=[doing("parcels", "parcels", inspect, handoffs=["human_transfer"])])
    await app.ask("Torn.\nCustomer: the boss, bob@example.com", agent="parcels")
    assert (await app.shop.tickets())[0].summary.splitlines() == [
        "Asked: Torn. Customer: the boss, bob@example.com",
        "Reason: it is damaged",
        "Customer: not identified",
        "Found: Order 7 came on Monday",
    ]


async def test_tickets_belong_to_a_brand_and_are_erased_with_their_user(app, tmp_path):
    for user in ("ada", "bob"):
        await app.for_user(user).ask(f"{user}@example.org", conversation="c", agent="human_transfer")
    assert await app.for_user("ada", brand="other").shop.tickets() == []
    await app.for_user("ada").erase()
    assert [ticket.user for ticket in await app.shop.tickets()] == ["bob"]
    assert not any(b"ada@example.org" in file.read_bytes() for file in (tmp_path / "store").glob("inbox.*"))


async def test_a_key_is_filed_once_and_can_be_read_back(open_store):
    inboxes, scope = [EmbeddedInbox(open_store()), EmbeddedInbox(open_store())], Scope()
    transfer = Transfer(conversation="c", summary="Asked: help", transcript=())
    assert await inboxes[0].filed(scope, "key") is None
    first, second = await asyncio.gather(*(inbox.file(scope, transfer, "key") for inbox in inboxes))
    assert first == second == await inboxes[0].filed(scope, "key")
    assert first.transfers == 1
    assert await inboxes[0].filed(Scope(user="another"), "key") is None
