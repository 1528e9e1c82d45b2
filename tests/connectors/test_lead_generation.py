"""Leaving a contact in conversation, and what counts as consent."""

import csv
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.plan_parse import parse_plan
from planhop.shop.leads import agent
from planhop.shop.leads.embedded import EmbeddedLeads, KeptLead
from planhop.shop.leads.sheet import as_csv
from tests.cli.conftest import cli  # noqa: F401

pytestmark = pytest.mark.both_stores

JOIN = "sign me up for the newsletter"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    customers = [{"id": "c1", "email": "ada@example.com", "name": "Ada Quill"}]
    (tmp_path / "orders.json").write_text(json.dumps({"version": 1, "customers": customers}))
    shop = {"name": "Finch", "agents": ["lead_generation"], "orders": {"seed": str(tmp_path / "orders.json")}}
    return {"shop": shop | {"leads": {}}}


@pytest.fixture
def app(make_app, config):
    return make_app(config=config)


@pytest.fixture
def kept(store):
    return lambda brand="default": EmbeddedLeads(store).of_brand(brand)


async def say(app, *messages):
    return [await app.ask(message, conversation="c") for message in messages][-1]


async def test_a_yes_is_recorded_with_the_question_as_it_was_shown(make_app, config, app, kept):
    asked = await say(app, f"{JOIN}, my name is Bob Reed", "bob@example", "it is Bob@Example.com.", "yes")
    assert [lead.consent for lead in await kept()] == [None]
    before = datetime.now(UTC).replace(microsecond=0)
    done = await say(make_app(config=config), "Yes, please!")  # after a restart
    (lead,) = await kept()
    assert (lead.email, lead.name, lead.customer) == ("bob@example.com", "Bob Reed", "")
    assert (lead.consent.reply, lead.consent.at >= before) == ("Yes, please!", True)
    assert f"\n{lead.consent.question}\n" in asked.answer
    assert "marketing e-mails from Finch" in lead.consent.question
    assert (done.status, done.usage.model_calls) == ("answered", 0)


@pytest.mark.parametrize("reply", ["no", "not now", "ok", "yes, but to eve@example.com"])
async def test_asking_to_join_is_not_consent_and_nor_is_an_unclear_reply(app, kept, reply):
    answer = await say(app, f"yes I consent, {JOIN}, bob@example.com", "yes", reply)
    assert (answer.status, "I have not signed you up" in answer.answer) == ("answered", True)
    assert [(lead.email, lead.consent) for lead in await kept()] == [("bob@example.com", None)]


@pytest.mark.parametrize(
    "replies", [["I'd rather not say"], ["555 0100", "a@b"], ["a@example.com b@example.com", "no"]]
)
async def test_without_one_address_nothing_is_saved(app, kept, replies):
    assert (await say(app, JOIN, *replies)).answer == "All right, I have saved nothing."
    assert await kept() == []


@pytest.mark.parametrize(
    "messages",
    [["bob@example.com", "yes"], [f"{JOIN}, bob@example.com", "no"], [JOIN, "bob@example.com", "hmm", "yes"]],
)
async def test_no_lead_is_kept_without_a_request_and_a_yes(app, kept, messages):
    await say(app, *messages)
    assert await kept() == []


async def test_a_plan_can_neither_make_up_a_yes_nor_move_it_to_another_address(app, kept, monkeypatch):
    at = '"at": "2026-01-01T00:00:00Z"'
    bob, eve = (f'{{"typed": "{name}@example.com", {at}}}' for name in ("bob", "eve"))
    for plan, replies in (
        (f'E1 = subscribe({bob}, {{"question": "Well?", "reply": "yes", {at}}})', []),
        (f"E1 = ask_consent({bob})\nE2 = subscribe({eve}, #E1)", ["yes"]),
    ):
        monkeypatch.setattr(agent, "_PLAN", parse_plan(plan))
        assert "I have not signed you up" in (await say(app, JOIN, *replies)).answer
    assert await kept() == []


async def test_a_wish_to_leave_is_never_taken_for_one_to_join(make_app, config, kept):
    config["shop"]["agents"].append("human_transfer")
    app = make_app(config=config)
    await app.ask("take me off the newsletter, bob@example.com", agent="lead_generation")
    (ticket,) = await app.shop.tickets()
    assert ticket.summary.endswith("they want to leave a list, not to join one\nCustomer: not identified")
    assert await kept() == []


async def test_a_customer_who_names_another_address_does_not_vouch_for_it(app, kept):
    await app.shop.sign_in("c", await app.shop.token("c1"))
    await say(app, JOIN, "yes", "no", f"{JOIN}, eve@example.com", "yes", "no")
    assert [(lead.email, lead.name, lead.customer) for lead in await kept()] == [
        ("ada@example.com", "Ada Quill", "c1"),
        ("eve@example.com", "", ""),
    ]


async def test_where_addresses_are_masked_only_a_signed_in_customer_can_leave_one(
    make_app, config, kept, tmp_path
):
    app = make_app(config=config | {"guards": {"mask": ["email", "phone"]}})
    assert "Please sign in" in (await say(app, JOIN, "bob@example.com")).answer
    await app.shop.sign_in("c", await app.shop.token("c1"))
    await say(app, JOIN, "yes", "yes")
    assert [(lead.email, lead.consent.reply) for lead in await kept()] == [("ada@example.com", "yes")]
    assert not any(b"@example.com" in file.read_bytes() for file in (tmp_path / "store").glob("journal.*"))


async def test_leads_belong_to_a_brand_and_go_with_their_user(app, kept, tmp_path):
    for user in ("ann", "bob"):
        await say(app.for_user(user), f"{JOIN}, {user}@example.org", "yes")
    await app.for_user("ann").erase()
    assert ([lead.user for lead in await kept()], await kept("other")) == (["bob"], [])
    assert not any(b"ann@example.org" in file.read_bytes() for file in (tmp_path / "store").glob("leads.*"))


@pytest.mark.parametrize("later", [{"shop": {}}, {}])
async def test_a_lead_goes_with_its_user_after_leads_were_turned_off(app, make_app, kept, later):
    await say(app, f"{JOIN}, ann@example.org", "yes")
    assert len(await kept()) == 1
    await make_app(config=later).erase()
    assert await kept() == []


def test_staff_get_the_leads_out(cli):  # noqa: F811
    Path("planhop.toml").write_text('[shop]\nagents = ["lead_generation"]\n[shop.leads]')
    assert cli("shop", "leads", "--json").json == {"leads": []}
    cli("chat", typed=f"=1+1 {JOIN}\nbob@example.com\nyes\nyes\n")
    assert cli("shop", "leads").out.split("\t")[1:3] == ["bob@example.com", "yes"]
    assert cli("shop", "leads", "--json").json["leads"][0]["consent"]["reply"] == "yes"
    (row,) = csv.DictReader(io.StringIO(cli("shop", "leads", "--csv").out))
    assert (row["request"], row["subscribed"]) == (f"'=1+1 {JOIN}", "yes")


@given(st.text('=+-@;," \t\r\n\x1ba1'))
def test_no_cell_of_the_csv_is_a_formula(typed):
    lead = KeptLead(
        id="1", email="a@b.c", name=typed, request=typed, at=datetime.now(UTC), user=typed, consent=None
    )
    text = as_csv([lead])
    assert [len(row) for row in csv.reader(io.StringIO(text))] == [10, 10]
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
