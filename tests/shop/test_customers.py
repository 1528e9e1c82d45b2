"""Binding a conversation to one customer."""

import asyncio
import hmac
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import NotAllowedError, PlanhopError, ToolContext
from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.shop.erasure import erase_stored
from planhop.shop.orders.settings import OrderSettings
from tests.shop.order_kit import SECRET, customers_of

pytestmark = pytest.mark.both_stores

WRONG = "ada@example.com 11111"


async def test_a_token_made_as_the_manual_says_signs_in(counter):
    desk, expiry = await counter(None), int(time.time()) + 60
    signature = hmac.new(SECRET.encode(), f"v1\ndefault\n{expiry}\nada".encode(), "sha256").hexdigest()
    await desk.customers.sign_in(Scope(), "c", f"v1.{expiry}.{signature}.ada")
    assert (await desk.customers.known(Scope(), "c")).id == "ada"
    for scope, conversation in (
        (Scope(), "d"),
        (Scope(user="eve"), "c"),
        (Scope(brand="b"), "c"),
        (Scope(), None),
    ):
        assert await desk.customers.known(scope, conversation) is None


async def test_a_token_is_good_for_one_customer_brand_and_time(counter, store):
    customers = (await counter(None)).customers
    token, other_brand = customers.token_for("ada"), customers_of(None, store, OrderSettings(), "other")
    longer = token.replace(".1", ".9", 1)
    for bad in (
        token.replace(".ada", ".ben"),
        longer,
        other_brand.token_for("ada"),
        customers.token_for("ada", -1),
    ):
        with pytest.raises(InputError, match="sign in again"):
            customers.customer_in(bad)

    @given(st.text(), st.integers(0, len(token)))
    def no_edit_passes(text, place):
        if (edited := token[:place] + text + token[place + 1 :]) != token:
            with pytest.raises(InputError):
                customers.customer_in(edited)

    no_edit_passes()


@pytest.mark.parametrize(("secret", "cause"), [("", "is not set"), ("short", "easy to guess")])
async def test_a_missing_or_weak_secret_signs_nothing(counter, monkeypatch, secret, cause):
    desk = await counter(None)
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", secret)
    with pytest.raises(PlanhopError, match=cause):
        desk.customers.token_for("ada")


@pytest.mark.parametrize(
    "messages",
    [
        ["Where is my raincoat? I'm ADA@example.com, postcode 97205."],
        ["Where is order 1003?", "ada@example.com"],
        ["Where is my order?", "ada@example.com, #1003"],
        ["Where is my raincoat?", "97205-1234", "ada@example.com"],
        ["Where is my raincoat?", "ada@example.com", "1001"],
    ],
)
async def test_an_address_with_an_order_number_or_postcode_shows_a_status(counter, messages):
    answer = await (await counter(None)).say(*messages)
    assert [citation.document for citation in answer.citations] == ["order 1003"]


@pytest.mark.parametrize(
    "message",
    [
        "which address is order 1003 going to?",
        "how much did I pay for order 1003?",
        "what is my gift card balance?",
        "where is my refund?",
        "cancel order 1004",
        "send order 1004 to 5 Oak St, Denver, CO 80279",
    ],
)
async def test_two_facts_show_no_more_and_change_nothing(counter, message):
    desk = await counter(None)
    shown = await desk.say("show me my orders, ada@example.com 97205")
    refused = await desk.say(message)
    assert ("Please sign in, or ask for a person" in refused.answer, refused.requests) == (True, ())
    journal = [e.model_dump_json() for each in (shown, refused) for e in await desk.app.events(each.run_id)]
    assert "is delayed" in shown.answer
    assert not re.findall(r"Larch|Visa|SW77|\$\d|(?i:raincoat|scarf)", "".join(journal))
    assert await desk.customers.known(Scope(), "c") is None
    [status] = await desk.customers.statuses(ToolContext(conversation="c"), "1003")
    assert (status.status, status.delayed) == ("shipped", True)


async def test_a_stranger_learns_nothing_from_the_answer(counter):
    tries = [
        "nobody@example.com 1003",
        "ada@example.com 2002",
        "ada@example.com 9999",
        "ada@example.com ls1 4ab",
    ]
    answers = {(await (await counter(None, conversation=t)).say("where is it", t)).answer for t in tries}
    assert len(answers) == 1
    assert "don't match" in answers.pop()


async def test_the_check_can_be_called_off(counter):
    answer = await (await counter(None)).say("where is my raincoat", "never mind")
    assert (answer.answer, answer.requests) == ("All right, I have changed nothing.", ())


async def test_each_try_counts_once_though_the_tool_is_called_afresh(counter):
    desk = await counter(None)
    assert "delayed" in (await desk.say("where is my raincoat", WRONG, WRONG, "ada@example.com 97205")).answer


async def test_tries_run_out_for_the_conversation_but_a_token_still_works(counter):
    desk = await counter(None)
    assert "too many tries" in (await desk.say("where is my raincoat", WRONG, WRONG, WRONG)).answer
    assert "too many tries" in (await desk.say("where is order 1003? ada@example.com")).answer
    assert "delayed" in (await (await counter("ada")).say("where is my raincoat")).answer


async def test_tries_at_one_address_count_across_conversations_and_outlive_erasure(counter, store):
    customers = (await counter(None, tries_per_email=2, tries=1)).customers

    async def attempt(name, text):
        return await customers.claimed(ToolContext(Scope(user=name), name, question=text, conversation=name))

    await asyncio.gather(attempt("a", WRONG), attempt("b", WRONG), return_exceptions=True)
    await erase_stored(store, Scope(user="a"))
    with pytest.raises(NotAllowedError, match="too many"):
        await attempt("c", "ada@example.com 97205")
    assert (await attempt("d", "ben@example.com ls14ab")).id == "ben"


async def test_a_message_is_no_list_of_guesses(counter):
    guesses = " ".join(map(str, range(97200, 97210)))
    assert "don't match" in (await (await counter(None)).say(f"where is it ada@example.com {guesses}")).answer


async def test_a_conversation_never_passes_to_another_customer(counter):
    desk = await counter("ada")
    with pytest.raises(InputError, match="another customer"):
        await desk.customers.sign_in(Scope(), "c", desk.customers.token_for("ben"))
    assert "your own orders" in (await desk.say("I am ben@example.com. Where is order 2002?")).answer
    lapsed = await counter(None, signed_in_hours=1e-9)
    assert "another customer" in (await lapsed.say("where is it", "ben@example.com 2002")).answer


async def test_a_run_without_a_conversation_binds_only_itself(counter):
    app = (await counter(None)).app
    first = await app.ask("where is order 1003? ada@example.com", agent="order_management")
    second = await app.ask("where is order 1003?", agent="order_management")
    assert (first.status, second.status) == ("answered", "waiting")


async def test_the_check_can_be_switched_off_and_a_binding_erased(counter):
    desk = await counter("ada", tries=0)
    await desk.app.erase()
    assert "sign in" in (await desk.say("where is order 1003? ada@example.com")).answer
