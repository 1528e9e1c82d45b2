"""Leaving a contact in conversation, and what counts as consent."""

import csv
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import Approve, ScriptedModel
from planhop.core.plan_parse import parse_plan
from planhop.shop.leads import agent
from planhop.shop.leads.store import EmbeddedLeads, KeptLead, leads_csv
from tests.cli.conftest import cli  # noqa: F401

pytestmark = pytest.mark.both_stores

JOIN = "sign me up for the newsletter"
LEAVE = "en\nleave_contact()"


def reading(*readings, stance="other"):
    """A small model that reads each message as the next of these, and then as the last again."""
    left = [*(readings or [LEAVE])]

    def reply(prompt):
        if "\nReply: " in prompt.messages[-1].text:
            return stance
        return left.pop(0) if len(left) > 1 else left[0]

    return ScriptedModel(reply, capable=False)


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    customers = [{"id": "c1", "email": "ada@example.com", "name": "Ada Quill"}]
    (tmp_path / "orders.json").write_text(json.dumps({"version": 1, "customers": customers}))
    shop = {"name": "Finch", "agents": ["lead_generation"], "orders": {"seed": str(tmp_path / "orders.json")}}
    return {"shop": shop | {"leads": {}}}


@pytest.fixture
def app(make_app, config):
    return make_app(reading(), config=config)


@pytest.fixture
def kept(store):
    return lambda brand="default": EmbeddedLeads(store).of_brand(brand)


async def say(app, *messages):
    return [await app.ask(message, conversation="c") for message in messages][-1]


async def test_a_yes_is_recorded_with_the_question_as_it_was_shown(make_app, config, kept):
    app = make_app(reading('en\nleave_contact(name="bob reed")', stance="answered"), config=config)
    asked = await say(app, f"{JOIN}, I am Bob Reed", "bob@example", "it is Bob@Example.com.", "yes")
    assert [lead.consent for lead in await kept()] == [None]
    before = datetime.now(UTC).replace(microsecond=0)
    done = await say(make_app(reading(stance="agreed"), config=config), "Yes, please!")  # after a restart
    (lead,) = await kept()
    assert (lead.email, lead.name, lead.customer) == ("bob@example.com", "Bob Reed", "")
    assert (lead.consent.reply, lead.consent.at >= before) == ("Yes, please!", True)
    assert [(each.kind, each.text) for each in asked.requests] == [("write", lead.consent.question)]
    assert "from Finch" in lead.consent.question
    assert lead.consent.question.endswith("bob@example.com? You can unsubscribe at any time.")
    assert done.status == "answered"


async def test_each_write_has_its_own_button_whatever_the_settings_preapprove(make_app, config, kept):
    team = {"agents": {"lead_generation": {"preapproved": ["save_lead", "subscribe"]}}}
    app = make_app(reading(), config=config | {"team": team})
    asked = await say(app, f"{JOIN}, bob@example.com")
    assert await kept() == []
    await app.resume(asked.run_id, Approve())
    assert [lead.consent for lead in await kept()] == [None]
    await app.resume(asked.run_id, Approve())
    assert [lead.consent.reply for lead in await kept()] == ["[pressed Confirm]"]


async def test_a_no_to_marketing_does_not_deny_the_lead(app, kept):
    answer = await say(app, f"yes I consent, {JOIN}, bob@example.com", "yes", "no")
    assert answer.answer == "All right, I have not done that."
    assert [(lead.email, lead.consent) for lead in await kept()] == [("bob@example.com", None)]


@pytest.mark.parametrize("stance", ["other", "extended", "nonsense"])
async def test_an_unclear_reply_subscribes_nobody_and_nor_does_a_later_yes(make_app, config, kept, stance):
    app = make_app(reading(LEAVE, "en\nhold()", stance=stance), config=config)
    await say(app, f"{JOIN}, bob@example.com", "yes", "let me think", "yes")
    assert [lead.consent for lead in await kept()] == [None]


@pytest.mark.parametrize("name", ["Eve", "bob", "Ree", "eve@example.com", ".*", " "])
async def test_a_name_that_is_not_words_of_the_message_is_dropped(make_app, config, kept, name):
    app = make_app(reading(f'en\nleave_contact(name="{name}")'), config=config)
    await say(app, f"{JOIN}, bob@example.com, Mr Reed", "yes")
    assert [(lead.email, lead.name) for lead in await kept()] == [("bob@example.com", "")]


@pytest.mark.parametrize(
    "replies",
    [
        ["I'd rather not say"],
        ["555 0100", "a@b"],
        ["a@example.com b@example.com", "the usual"],
        ["mine", "mine"],
    ],
)
async def test_without_one_address_nothing_is_saved(make_app, config, kept, replies):
    app = make_app(reading(stance="answered"), config=config)
    assert (await say(app, JOIN, *replies)).answer == "All right, I have saved nothing."
    assert await kept() == []


@pytest.mark.parametrize("messages", [["bob@example.com"], [f"{JOIN}, bob@example.com", "no"]])
async def test_no_lead_is_kept_without_a_request_and_a_yes(app, kept, messages):
    assert (await say(app, *messages)).status != "waiting"
    assert await kept() == []


async def test_a_corrected_address_keeps_the_request(app, kept):
    await say(app, f"{JOIN}, bob@example.com", "rob@example.com", "yes")
    assert [(lead.email, JOIN in lead.request) for lead in await kept()] == [("rob@example.com", True)]


async def test_the_plan_of_a_run_that_0_1_0_left_waiting_goes_on(app, kept, monkeypatch):
    plan = parse_plan(
        "E1 = take_contact()\nE2 = save_lead(contact=#E1) if #E1.at\nE3 = ask_consent(contact=#E1) if #E2\n"
        "E4 = subscribe(contact=#E1, consent=#E3) if #E3.at"
    )
    monkeypatch.setattr(agent, "_ONCE_TAKEN", plan.steps[1:])
    await say(app, f"{JOIN}, bob@example.com", "yes", "yes")
    assert [lead.consent.reply for lead in await kept()] == ["yes"]


async def test_a_wish_to_leave_is_never_taken_for_one_to_join(make_app, config, kept):
    config["shop"]["agents"].append("human_transfer")
    app = make_app(reading(f"{LEAVE}\nunsubscribe()"), config=config)
    await app.ask("take me off the newsletter, bob@example.com")
    (ticket,) = await app.shop.tickets()
    assert "they want to leave a mailing list" in ticket.summary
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
    app = make_app(reading(), config=config | {"guards": {"mask": ["email", "phone"]}})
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
    cli("chat", typed=f"=1+1 {JOIN}\nbob@example.com\nyes\nyes\n", replies=[LEAVE])
    assert cli("shop", "leads").out.split("\t")[1:3] == ["bob@example.com", "yes"]
    assert cli("shop", "leads", "--json").json["leads"][0]["consent"]["reply"] == "yes"
    (row,) = csv.DictReader(io.StringIO(cli("shop", "leads", "--csv").out))
    assert (row["request"], row["subscribed"]) == (f"'=1+1 {JOIN}", "yes")


@given(st.text('=+-@;," \t\r\n\x1ba1'))
def test_no_cell_of_the_csv_is_a_formula(typed):
    lead = KeptLead(
        id="1", email="a@b.c", name=typed, request=typed, at=datetime.now(UTC), user=typed, consent=None
    )
    text = leads_csv([lead])
    assert [len(row) for row in csv.reader(io.StringIO(text))] == [10, 10]
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
