"""One contract for the three inboxes, and what the two help desks must bear."""

import asyncio
import re
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import SettingsError, ToolError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.http.settings import HttpSettings
from planhop.shop.connectors.factory import open_inbox
from planhop.shop.erasure import erase_stored
from planhop.shop.services import Closable
from planhop.shop.settings import SupportSettings
from planhop.shop.support.help_desk import note_for
from planhop.shop.support.inbox import Line, Ticket, Transfer
from tests.engine.kit import on_disk
from tests.shop.connectors.fake_desks import FakeChatwoot, FakeZendesk

pytestmark = pytest.mark.both_stores

ADA = Scope(user="ada")
DESKS = [FakeZendesk, FakeChatwoot]
every_inbox = pytest.mark.parametrize("kind", [None, *DESKS])
every_desk = pytest.mark.parametrize("kind", DESKS)
IMPATIENT = 0.75


def transfer(said="help", conversation="c", contact="ada@example.com"):
    lines = (Line(speaker="assistant", text="Hello"), Line(speaker="customer", text=said))
    return Transfer(
        conversation=conversation, contact=contact, summary=f"Asked: {said[:50]}", transcript=lines
    )


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.fixture
def desk(kind, monkeypatch):
    if fake := kind and kind():
        monkeypatch.setenv("DESK_ID", "planhop-client")
        monkeypatch.setenv("DESK_KEY", fake.new_token())
    return fake


@pytest.fixture
async def table(desk, serve):
    return desk.settings((await serve(desk)).url) if desk else {}


@pytest.fixture
async def make_inbox(table, open_store):
    made = []

    def make(timeout=60, brand="default", **settings):
        http = HttpClient(HttpSettings(timeout=timeout, retries=settings.pop("retries", 0)))
        services = SimpleNamespace(brand=brand, store=open_store(), http=http)
        inbox = open_inbox(SupportSettings(**{"patience": 60} | table | settings), services)
        made.extend([inbox, http])
        return inbox

    yield make
    for each in made:
        if isinstance(each, Closable):
            await each.close()


@pytest.fixture
def inbox(make_inbox):
    return make_inbox()


@every_inbox
async def test_a_key_is_filed_once_even_by_two_processes(make_inbox, desk):
    one, other = make_inbox(), make_inbox()
    assert await one.filed(ADA, "key") is None
    both = await asyncio.gather(one.file(ADA, transfer(), "key"), other.file(ADA, transfer(), "key"))
    assert [(ticket.id, ticket.transfers) for ticket in both] == [("T1", 1)] * 2
    assert (await one.filed(ADA, "key")).unsent == 0
    assert await one.filed(Scope(user="bob"), "key") is None
    assert not desk or len(desk.notes) == len(desk.threads) == 1


@every_inbox
async def test_a_conversation_has_one_open_ticket_until_it_is_closed(inbox, desk):
    await inbox.file(ADA, transfer("first"), "1")
    second = await inbox.file(ADA, transfer("second", contact=""), "2")
    assert (second.id, second.transfers, second.contact) == ("T1", 2, "ada@example.com")
    assert await inbox.tickets(ADA) == [second] == [await inbox.open_for(ADA, "c")]
    assert [await inbox.close_ticket(ADA, "t1"), await inbox.close_ticket(ADA, "T1")] == [True, False]
    assert await inbox.open_for(ADA, "c") is None
    assert (await inbox.file(ADA, transfer("third"), "3")).id == "T2"
    if desk:
        assert [(each.closed, len(each.messages)) for each in desk.threads.values()] == [
            (True, 2),
            (False, 1),
        ]


@every_inbox
async def test_tickets_keep_to_their_brand_and_go_with_their_user(make_inbox, location, store):
    ours, theirs = make_inbox(), make_inbox(brand="other")
    await ours.file(ADA, transfer(), "1")
    await ours.file(Scope(user="bob"), transfer(contact="bob@example.com"), "1")
    assert await theirs.tickets(Scope(brand="other")) == []
    assert not await theirs.close_ticket(Scope(brand="other"), "T1")
    await erase_stored(store, ADA)
    assert [ticket.user for ticket in await ours.tickets(ADA)] == ["bob"]
    if isinstance(location, Path):  # what PostgreSQL has deleted is its own to clear
        assert b"ada@example.com" not in on_disk(location, "inbox.*")


@every_desk
@pytest.mark.parametrize("contact", ["ada@example.com", "+44 7700 900123", ""])
async def test_the_transcript_is_a_private_note_and_is_nowhere_else(inbox, desk, contact):
    ticket = await inbox.file(ADA, transfer("my secret", contact=contact), "1")
    await inbox.file(ADA, transfer("my other secret", contact=contact), "2")
    (thread,) = desk.threads.values()
    assert (thread.email, ticket.at_desk[-3:]) == (contact if "@" in contact else "", "/41")
    assert [public for _, public in thread.messages] == [False, False]
    assert "Assistant: Hello\n\nCustomer: my secret" in desk.notes[0]
    assert (f"{contact} (not verified)" if contact else "none given") in desk.notes[0]
    assert "secret" not in str({**thread.fields, "comment": None})


@every_desk
async def test_an_address_that_the_desk_refuses_still_reaches_staff(inbox, desk):
    desk.unwelcome.add("ada@example.com")
    assert (await inbox.file(ADA, transfer(), "1")).unsent == 0
    assert (desk.threads[41].email, "ada@example.com" in desk.notes[0]) == ("", True)


@pytest.mark.parametrize(("kind", "path"), [(kind, path) for kind in DESKS for path in kind.OPENING])
@pytest.mark.parametrize("then_fails", [False, True])
async def test_a_ticket_is_opened_once_though_the_desk_hangs(make_inbox, desk, path, then_fails, monkeypatch):
    monkeypatch.setattr("planhop.shop.support.help_desk._HELD_FOR", 0)
    desk.hangs_after, desk.then_fails = path, then_fails
    inbox = make_inbox(IMPATIENT, retry_seconds=0.02)
    assert (await inbox.file(ADA, transfer(), "1")).unsent or not then_fails
    desk.outage = None
    async with asyncio.timeout(30):
        while (await inbox.tickets(ADA))[0].unsent:
            await asyncio.sleep(0.02)
    assert (desk.hangs_after, len(desk.threads), len(desk.notes)) == ("", 1, 1)


@every_desk
async def test_a_later_note_is_found_again_on_any_page(make_inbox, desk):
    await make_inbox().file(ADA, transfer(), "1")
    desk.threads[41].messages += [("staff talk", False)] * 5
    desk.hangs_after = desk.ADDING
    assert (await make_inbox(IMPATIENT).file(ADA, transfer("more"), "2")).unsent == 0
    assert (desk.hangs_after, len(desk.notes)) == ("", 2)


@every_desk
async def test_a_write_that_may_yet_land_is_not_repeated_at_once(make_inbox, desk):
    desk.hangs_after, desk.then_fails = desk.OPENING[-1], True
    await make_inbox(IMPATIENT).file(ADA, transfer(), "1")
    desk.outage, writes = None, len(desk.writes)
    desk.threads.clear()  # as if it were still on its way
    assert (await make_inbox().tickets(ADA))[0].unsent == 1
    assert len(desk.writes) == writes


@every_desk
async def test_transfers_wait_out_an_outage_and_go_in_order(make_inbox, desk):
    desk.outage, inbox = "refusing", make_inbox(retry_seconds=0.02)
    assert [(await inbox.file(ADA, transfer(said), said)).unsent for said in ("first", "second")] == [1, 2]
    desk.outage = None
    await until(lambda: len(desk.notes) == 2)
    assert [note.split()[-1] for note in desk.notes] == ["first", "second"]
    assert len(desk.threads) == 1


@every_desk
async def test_the_next_process_sends_what_was_left_but_not_what_was_erased_or_closed(
    make_inbox, desk, store
):
    desk.outage, before = "refusing", make_inbox()
    for user in ("ada", "bob", "cleo"):
        await before.file(Scope(user=user), transfer(user), "1")
    await erase_stored(store, ADA)
    await before.close_ticket(ADA, "T2")
    await before.close()
    desk.outage = None
    make_inbox().resume()
    await until(lambda: desk.notes)
    assert [note.split()[-1] for note in desk.notes] == ["cleo"]


@every_desk
async def test_a_silent_desk_does_not_keep_the_customer_waiting(make_inbox, desk):
    desk.outage = "silent"
    assert (await make_inbox(3600, patience=0.05).file(ADA, transfer(), "1")).unsent == 1


@every_desk
@pytest.mark.parametrize("deleted", [False, True])
async def test_what_staff_close_at_the_desk_is_closed_here(inbox, desk, deleted):
    for conversation in "cd":
        await inbox.file(ADA, transfer(conversation=conversation), conversation)
    for thread in desk.threads.values():
        thread.closed = True
    if deleted:
        desk.threads.clear()
    assert (await inbox.file(ADA, transfer("again"), "3")).id == "T3"
    assert [ticket.id for ticket in await inbox.tickets(ADA)] == ["T3"]


@every_desk
async def test_a_note_whose_ticket_was_closed_meanwhile_opens_another(inbox, desk):
    await inbox.file(ADA, transfer(), "1")
    desk.outage, desk.threads[41].closed = "refusing", True
    await inbox.file(ADA, transfer("still there?"), "2")
    desk.outage = None
    assert [ticket.at_desk[-3:] for ticket in await inbox.tickets(ADA)] == ["/42"]
    assert desk.threads[42].messages[0][0].endswith("still there?")


@pytest.mark.parametrize("kind", [FakeZendesk])
async def test_zendesk_solves_a_ticket_under_its_assignee_or_says_what_it_lacks(inbox, desk):
    await inbox.file(ADA, transfer(), "1")
    desk.unwelcome.add(7)  # our user is not in the ticket's group
    with pytest.raises(ToolError, match="give it an assignee"):
        await inbox.close_ticket(ADA, "T1")
    desk.threads[41].fields["assignee_id"] = 9
    assert await inbox.close_ticket(ADA, "T1")
    assert (desk.threads[41].closed, desk.threads[41].fields["assignee_id"]) == (True, 9)


@every_desk
async def test_a_ticket_stays_open_if_the_desk_cannot_close_it(inbox, desk):
    await inbox.file(ADA, transfer(), "1")
    desk.outage = "refusing"
    with pytest.raises(ToolError, match="503"):
        await inbox.close_ticket(ADA, "T1")
    assert len(await inbox.tickets(ADA)) == 1


@every_desk
async def test_another_desks_numbers_are_not_taken_for_this_ones(make_inbox, desk, kind, serve):
    await make_inbox().file(ADA, transfer(), "1")
    (other := kind()).new_token()
    moved = make_inbox(**other.settings((await serve(other)).url))
    await moved.file(Scope(user="bob"), transfer("bob's", contact=""), "1")
    assert (await moved.file(ADA, transfer("ada's"), "2")).id == "T1"
    assert [len(thread.messages) for thread in other.threads.values()] == [1, 1]


@every_desk
async def test_throttling_is_waited_out(make_inbox, desk):
    desk.throttles = 1
    assert (await make_inbox(retries=1).file(ADA, transfer(), "1")).unsent == 0


@every_desk
async def test_an_expired_token_is_renewed_or_named_and_nothing_is_lost(inbox, desk, kind, monkeypatch):
    assert "answers" in await inbox.probe()
    desk.expire_tokens()
    assert (await inbox.file(ADA, transfer(), "1")).unsent == (kind is FakeChatwoot)
    desk.expire_tokens()
    monkeypatch.delenv("DESK_KEY")
    with pytest.raises(SettingsError, match="DESK_KEY"):
        await inbox.probe()
    assert (await inbox.file(ADA, transfer(conversation="d"), "2")).unsent == 1


@every_desk
async def test_a_long_conversation_is_cut_to_its_latest_turns(inbox, desk):
    lines = tuple(Line(speaker="customer", text=f"{'é' * 4000} {number}") for number in range(50))
    await inbox.file(ADA, transfer().model_copy(update={"transcript": lines}), "1")
    assert "without its first 46 messages" in desk.notes[0]
    assert desk.notes[0].endswith("é 49")


@given(
    st.lists(st.sampled_from(["{", "%", "]", "(", "[", "mention:", "<", "b", "\n", "Assistant: "])).map(
        "".join
    )
)
def test_a_shoppers_text_stays_text_in_a_note(said):
    sent = transfer(said).model_copy(update={"summary": "Asked"})
    text = note_for(Ticket(**dict(sent), id="T1", user="ada", opened=datetime.now(UTC)), sent, "key").text
    assert not re.search(r"\{\{|\{%|\]\(|\(mention:|<b", text)
    assert len(re.findall("^Assistant: ", text, re.MULTILINE)) == 1


@every_desk
async def test_a_shopper_is_told_the_truth_about_a_desk_that_is_down(make_app, table, desk):
    shop = {"agents": ["human_transfer"], "support": table | {"replies_within": "a day", "patience": 60}}
    app = make_app(["en\ntalk_to_person()"] * 2, config={"shop": shop, "http": {"retries": 0}})
    desk.outage = "refusing"
    down = await app.ask("I want to talk to a human, ada@example.com", conversation="c")
    assert down.answer.startswith("I have saved this as ticket T1, and will pass it on")
    assert (down.status, "a day" in down.answer) == ("answered", False)
    desk.outage = None
    up = await app.ask("I want to talk to a human, bob@example.com", conversation="d")
    assert up.answer.endswith("at bob@example.com within a day.")
    assert [thread.email for thread in desk.threads.values()] == ["ada@example.com", "bob@example.com"]
    assert any("answers" in check.text and check.state == "ok" for check in await app.check())


def test_there_is_one_desk():
    with pytest.raises(ValueError, match="drop either"):
        SupportSettings(**FakeZendesk().settings("u"), **FakeChatwoot().settings("u"))
