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
from planhop.shop.settings.orders import OrderSettings
from tests.shop.order_kit import CANCEL, REDIRECT, SECRET, WHERE, customers_of

pytestmark = pytest.mark.both_stores

WRONG = "ada@example.com 11111"
WITH_FACTS = "where is order 1003? ada@example.com", 'order_status(order="1003")'


async def asked_where(chat, message, *replies):
    answer = await chat.say(message, WHERE[1])
    for reply in replies:
        answer = await chat.reply(reply)
    return answer


async def test_a_token_made_as_the_manual_says_signs_in(open_chat):
    chat, expiry = await open_chat(None), int(time.time()) + 60
    signature = hmac.new(SECRET.encode(), f"v1\ndefault\n{expiry}\nada".encode(), "sha256").hexdigest()
    await chat.customers.sign_in(Scope(), "c", f"v1.{expiry}.{signature}.ada")
    assert (await chat.customers.known(Scope(), "c")).id == "ada"
    for scope, conversation in (
        (Scope(), "d"),
        (Scope(user="eve"), "c"),
        (Scope(brand="b"), "c"),
        (Scope(), None),
    ):
        assert await chat.customers.known(scope, conversation) is None


async def test_a_token_is_good_for_one_customer_brand_and_time(open_chat, store):
    customers = (await open_chat(None)).customers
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
async def test_a_missing_or_weak_secret_signs_nothing(open_chat, monkeypatch, secret, cause):
    chat = await open_chat(None)
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", secret)
    with pytest.raises(PlanhopError, match=cause):
        chat.customers.token_for("ada")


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
async def test_an_address_with_an_order_number_or_postcode_shows_a_status(open_chat, messages):
    answer = await asked_where(await open_chat(None), *messages)
    assert [citation.document for citation in answer.citations] == ["order 1003"]


@pytest.mark.parametrize(
    "reading",
    [
        'ask_orders(question="which address is it going to?", order="1003")',
        'item_options(items=["boots"])',
        'return_items(items=["boots"])',
        CANCEL[1],
        REDIRECT[1],
    ],
)
async def test_two_facts_show_no_more_and_change_nothing(open_chat, reading):
    chat = await open_chat(None)
    shown = await chat.say("show me my orders, ada@example.com 97205", "order_status()")
    refused = await chat.say("and now this", reading)
    assert ("Please sign in, or ask for a person" in refused.answer, refused.requests) == (True, ())
    journal = [e.model_dump_json() for each in (shown, refused) for e in await chat.app.events(each.run_id)]
    assert "is delayed" in shown.answer
    assert not re.findall(r"Larch|Visa|SW77|\$\d|(?i:raincoat|scarf)", "".join(journal))
    assert await chat.customers.known(Scope(), "c") is None


async def test_two_facts_add_nothing_to_the_name_that_the_shopper_gives_an_item(open_chat):
    chat = await open_chat(None)
    both = f'{WHERE[1]}\nproduct_expert(request="boots for #E1")'
    answer = await chat.say("ada@example.com 97205: my raincoat, and boots for it", both)
    assert [request for _, request, _ in chat.heard] == ["boots for raincoat"]
    assert not re.search("(?i)green|harbour", answer.model_dump_json())


async def test_a_status_is_told_though_the_same_message_asks_for_more(open_chat):
    answer = await (await open_chat(None)).say(WITH_FACTS[0], f"{WITH_FACTS[1]}\n{CANCEL[1]}")
    assert ("is delayed" in answer.answer, "Please sign in" in answer.answer) == (True, True)


async def test_a_stranger_learns_nothing_from_the_answer(open_chat):
    tries = [
        "nobody@example.com 1003",
        "ada@example.com 2002",
        "ada@example.com 9999",
        "ada@example.com ls1 4ab",
    ]
    answers = {
        (await asked_where(await open_chat(None, conversation=t), "where is it", t)).answer for t in tries
    }
    assert len(answers) == 1
    assert "don't match" in answers.pop()


async def test_the_check_can_be_called_off(open_chat):
    chat = await open_chat(None)
    await chat.say(*WHERE)
    answer = await chat.say("never mind", stance="refused")
    assert (answer.answer, answer.requests) == ("All right, I have changed nothing.", ())


async def test_each_try_counts_once_though_the_tool_is_called_afresh(open_chat):
    chat = await open_chat(None)
    assert "delayed" in (await asked_where(chat, "where is it", WRONG, WRONG, "ada@example.com 97205")).answer


async def test_tries_run_out_for_the_conversation_but_a_token_still_works(open_chat):
    chat = await open_chat(None)
    assert "too many tries" in (await asked_where(chat, "where is it", WRONG, WRONG, WRONG)).answer
    assert "too many tries" in (await chat.say(*WITH_FACTS)).answer
    assert "delayed" in (await (await open_chat("ada")).say(*WHERE)).answer


async def test_tries_at_one_address_count_across_conversations_and_outlive_erasure(open_chat, store):
    customers = (await open_chat(None, tries_per_email=2, tries=1)).customers

    async def attempt(name, text):
        return await customers.claimed(ToolContext(Scope(user=name), name, question=text, conversation=name))

    await asyncio.gather(attempt("a", WRONG), attempt("b", WRONG), return_exceptions=True)
    await erase_stored(store, Scope(user="a"))
    with pytest.raises(NotAllowedError, match="too many"):
        await attempt("c", "ada@example.com 97205")
    assert (await attempt("d", "ben@example.com ls14ab")).id == "ben"


async def test_a_message_is_no_list_of_guesses(open_chat):
    guesses = " ".join(map(str, range(97200, 97210)))
    assert "don't match" in (await asked_where(await open_chat(None), f"ada@example.com {guesses}")).answer


async def test_a_conversation_never_passes_to_another_customer(open_chat):
    chat = await open_chat("ada")
    with pytest.raises(InputError, match="another customer"):
        await chat.customers.sign_in(Scope(), "c", chat.customers.token_for("ben"))
    as_ben = await chat.say("I am ben@example.com. Where is order 2002?", 'order_status(order="2002")')
    assert "can't find that order" in as_ben.answer
    lapsed = await open_chat(None, signed_in_hours=1e-9)
    assert "another customer" in (await asked_where(lapsed, "where is it", "ben@example.com 2002")).answer


async def test_a_run_without_a_conversation_binds_only_itself(open_chat):
    chat = await open_chat(None, conversation=None)
    first, second = await chat.say(*WITH_FACTS), await chat.say(*WHERE)
    assert (first.status, second.status) == ("answered", "waiting")


async def test_the_check_can_be_switched_off_and_a_binding_erased(open_chat):
    chat = await open_chat("ada", tries=0)
    await chat.app.erase()
    assert "sign in" in (await chat.say(*WITH_FACTS)).answer
