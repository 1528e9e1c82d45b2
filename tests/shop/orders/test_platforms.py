"""The order agent on platforms that can do less than the embedded shop."""

import pytest

from tests.shop.order_kit import (
    ADA,
    BLACK_BOOTS,
    BLUE_SHIRT,
    CANCEL,
    OAK,
    ORDERS,
    REDIRECT,
    RETURN_BOOTS,
    WHERE,
)

READINGS = {
    "cancel": CANCEL[1],
    "return": RETURN_BOOTS[1],
    "exchange": BLACK_BOOTS[1],
    "change_items": BLUE_SHIRT[1],
    "change_address": REDIRECT[1],
    "change_payment": 'change_payment(order="1004", to="PayPal")',
    "change_home_address": f"change_home_address({OAK})",
}
GUEST = "guest+shop@example.com"


@pytest.mark.parametrize("action", READINGS)
async def test_an_action_that_the_platform_lacks_goes_to_a_person(open_chat, monkeypatch, action):
    chat = await open_chat()
    monkeypatch.setattr(chat.shop, "abilities", chat.shop.abilities - {action})
    answer = await chat.say("please", READINGS[action])
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())


@pytest.mark.parametrize("action", ["cancel", "change_address"])
async def test_so_does_one_that_it_lacks_for_this_order(open_chat, action):
    chat = await open_chat()
    await chat.shop.add([], [ORDERS[3].model_copy(update={"number": "1005", "left_to_staff": (action,)})])
    answer = await chat.say("please", READINGS[action].replace("1004", "1005"))
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())


@pytest.fixture
async def chat(open_chat, monkeypatch):
    """It lists no orders, and knows a customer only as the e-mail address on them."""

    async def none(customer_id):
        return []

    chat = await open_chat(None)
    guest = ADA.model_copy(update={"id": GUEST, "email": GUEST, "address": None, "payment_methods": ()})
    own = [
        each.model_copy(update={"number": f"7{each.number[1:]}", "customer_id": GUEST}) for each in ORDERS[:4]
    ]
    await chat.shop.add([guest], own)
    monkeypatch.setattr(chat.shop, "abilities", chat.shop.abilities - {"list_orders"})
    monkeypatch.setattr(chat.shop, "orders", none)
    return chat


async def sign_in(chat):
    await chat.customers.sign_in(chat.app._scope, "c", chat.customers.token_for(GUEST))


async def test_a_guest_finds_an_order_by_its_number_and_signs_in_to_cancel_it(chat):
    assert "postcode" not in (await chat.say("where is my order?", "order_status()")).answer
    assert (await chat.say(f"{GUEST} 7004")).answer.startswith("Order 7004 has not been sent")
    await sign_in(chat)
    shown = await chat.say("cancel it", "cancel_order()")
    assert shown.requests[0].details["Refund"].startswith("$50.00 to your original payment method")
    assert (await chat.say("yes")).answer.startswith("Order 7004 is cancelled")


async def test_each_order_that_is_new_to_the_conversation_is_asked_for(chat):
    await sign_in(chat)
    assert "the order's number" in (await chat.say("where is my parcel?", "order_status()")).answer
    assert "Chelsea Boots" in (await chat.say("7002", 'order_status(order="7002")')).answer
    assert "the order's number" in (await chat.say(*WHERE)).answer
    assert "the order's number" in (await chat.say("return it", 'return_items(items=["raincoat"])')).answer
    assert (await chat.say("7003", WHERE[1])).answer.startswith("Order 7003, with your Harbour Raincoat")
    assert "can't find that order" in (await chat.say("2002", 'order_status(order="2002")')).answer
    assert "Order 7002" in (await chat.say("and my boots?", 'order_status(item="boots")')).answer


async def test_a_postcode_is_not_taken_for_the_order_number(chat):
    await sign_in(chat)
    asked = await chat.say("send my parcel to 5 Oak St, Denver, CO 80279", f"change_address({OAK})")
    assert "the order's number" in asked.answer
    await chat.say("7004", f'change_address(order="7004", {OAK})')
    assert (await chat.say("yes")).answer.startswith("The address of order 7004 is changed")
