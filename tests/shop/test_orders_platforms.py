"""The order agent on platforms that can do less than the embedded shop."""

import pytest

from tests.shop.order_kit import ADA, ORDERS

OAK = "5 Oak St, Denver, CO 80279"
REQUESTS = {
    "cancel": "cancel order 1004",
    "return": "return the boots",
    "exchange": "exchange the boots for black",
    "change_items": "change the shirt to blue",
    "change_address": f"send order 1004 to {OAK}",
    "change_payment": "pay for order 1004 with PayPal",
    "change_home_address": f"change my default address to {OAK}",
}
GUEST = "guest+shop@example.com"


@pytest.mark.parametrize("action", REQUESTS)
async def test_an_action_that_the_platform_lacks_goes_to_a_person(counter, monkeypatch, action):
    desk = await counter()
    monkeypatch.setattr(desk.shop, "abilities", desk.shop.abilities - {action})
    answer = await desk.say(REQUESTS[action])
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())


@pytest.mark.parametrize("action", ["cancel", "change_address"])
async def test_so_does_one_that_it_lacks_for_this_order(counter, action):
    desk = await counter()
    await desk.shop.add([], [ORDERS[3].model_copy(update={"number": "1005", "left_to_staff": (action,)})])
    answer = await desk.say(REQUESTS[action].replace("1004", "1005"))
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())


@pytest.fixture
async def desk(counter, monkeypatch):
    """It lists no orders, and knows a customer only as the e-mail address on them."""

    async def none(customer_id):
        return []

    desk = await counter(None)
    guest = ADA.model_copy(update={"id": GUEST, "email": GUEST, "address": None, "payment_methods": ()})
    own = [
        each.model_copy(update={"number": f"7{each.number[1:]}", "customer_id": GUEST}) for each in ORDERS[:4]
    ]
    await desk.shop.add([guest], own)
    monkeypatch.setattr(desk.shop, "abilities", desk.shop.abilities - {"list_orders"})
    monkeypatch.setattr(desk.shop, "orders", none)
    return desk


async def sign_in(desk):
    await desk.customers.sign_in(desk.app._scope, "c", desk.customers.token_for(GUEST))


async def test_a_guest_finds_an_order_by_its_number_and_signs_in_to_cancel_it(desk):
    assert "postcode" not in (await desk.say("where is my order?")).answer
    assert (await desk.say(f"{GUEST} 7004")).answer.startswith("Order 7004 has not been sent")
    await sign_in(desk)
    shown = await desk.say("cancel it")
    assert shown.requests[0].details["Refund"].startswith("$50.00 to your original payment method")
    assert (await desk.say("yes")).answer.startswith("Order 7004 is cancelled")


async def test_each_order_that_is_new_to_the_conversation_is_asked_for(desk):
    await sign_in(desk)
    assert (await desk.say("where is my parcel?")).answer == "What is the order number?"
    assert "Chelsea Boots" in (await desk.say("7002")).answer
    assert (await desk.say("where is my raincoat?")).answer == "What is the order number?"
    assert (await desk.say("7003")).answer.startswith("Order 7003, with your Harbour Raincoat")
    assert "can't find that order" in (await desk.say("where is my other order?", "2002")).answer


async def test_a_postcode_is_not_taken_for_the_order_number(desk):
    await sign_in(desk)
    assert (await desk.say(f"send my parcel to {OAK}")).answer == "What is the order number?"
    assert (await desk.say("7004", "yes")).answer.startswith("The address of order 7004 is changed")
