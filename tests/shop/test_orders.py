"""Conversations with the order agent, through the engine and with no chat model."""

from decimal import Decimal

import pytest

from planhop import ScriptedModel
from planhop.core.errors import OutcomeUnknownError, ToolError
from planhop.core.plan import single_step
from planhop.shop.commerce import Address
from tests.shop.order_kit import product


def proposed(answer):
    [request] = answer.requests
    return request.arguments["changes"]


def cited(answer):
    return [citation.document for citation in answer.citations]


async def test_a_status_is_told_from_the_order_and_cites_it(counter):
    answer = await (await counter()).say("My green raincaot still hasn't come")
    assert answer.answer.startswith("Order 1003, with your Harbour Raincoat (Green, M), is delayed [1].")
    assert "SW77" in answer.answer
    assert (answer.status, cited(answer), answer.usage.model_calls) == ("answered", ["order 1003"], 0)


@pytest.mark.parametrize(
    ("who", "asked"),
    [
        ("ada", ["boots for green harbour raincoat"]),
        ("ben", ["Find me something similar to the green harbour raincoat", "boots for product_expert"]),
    ],
)
async def test_later_tasks_build_on_the_item_or_on_its_stand_in(counter, who, asked):
    desk = await counter(who)
    plan = 'E1 = order_management("my green raincoat has not come")\nE2 = product_expert("boots for #E1")'
    await desk.app.ask("Two things", plan=plan, conversation="c")
    assert [request for _, request, _ in desk.heard] == asked


async def test_a_cancellation_is_shown_confirmed_and_then_tracked(counter):
    desk = await counter()
    shown = await desk.say("cancle my last order because it was a mistake")
    assert shown.requests[0].details == {
        "Items": "Everyday T-Shirt (White, M) and Wool Scarf (Cream)",
        "Refund": "$50.00 to your Visa ending 4242, within 5 to 7 business days",
        "Reason": "it was a mistake",
    }
    assert (await desk.shop.order("ada", "1004")).status == "pending"
    assert (await desk.say("yes")).answer.startswith(
        "Order 1004 is cancelled [1]. $50.00 goes back to your Visa"
    )
    assert "$50.00 for order 1004 was refunded" in (await desk.say("where's my refund?")).answer


@pytest.mark.parametrize("reply", ["no", "actually I changed my mind", "don't cancel it", "wait, no"])
async def test_declining_changes_nothing(counter, reply):
    desk = await counter()
    assert (await desk.say("cancel order 1004", reply)).answer == "All right, I have changed nothing."
    assert (await desk.shop.order("ada", "1004")).status == "pending"


@pytest.mark.parametrize(
    "doubt",
    ["let me check with my partner", "wait because I may keep it", "ok", "yes?", "how much will I get back?"],
)
async def test_a_doubt_withdraws_the_proposal_until_it_is_asked_for_again(counter, doubt):
    desk = await counter()
    await desk.say("Please cancel order 1004")
    for message in (doubt, "ok thanks", "yes", "yes"):
        assert not (await desk.say(message)).requests
    assert (await desk.shop.order("ada", "1004")).status == "pending"
    assert "is cancelled" in (await desk.say("cancel order 1004", "yes")).answer


async def test_a_number_in_an_amendment_that_is_not_theirs_ends_the_offer(counter):
    answer = await (await counter()).say("cancel order 1004", "no, 2002 instead")
    assert ("can't find that order" in answer.answer, answer.requests) == (True, ())


async def test_it_can_mean_what_was_said_to_another_agent(counter):
    desk = await counter()
    await desk.app.ask("my boots are too small", conversation="c", agent="product_expert")
    assert proposed(await desk.say("swap them"))[0]["new_items"] == ["boots-brown-40"]


async def test_two_changes_that_clash_are_not_told_as_if_one_were_made(counter):
    answer = await (await counter()).say("return both socks and exchange the boots for black")
    assert answer.answer.startswith("I can't do all of that to order 1002 together")
    assert [change["action"] for change in proposed(answer)] == ["return"]


async def test_cancel_that_calls_off_a_return_and_no_order(counter):
    assert "changed nothing" in (await (await counter()).say("return the boots", "cancel that")).answer


async def test_an_order_is_picked_by_its_place_in_a_list(counter):
    assert cited(await (await counter()).say("show me my orders", "the second one")) == ["order 1003"]


RETURN, EXCHANGE = {"action": "return", "order": "1002"}, {"action": "exchange", "order": "1002"}
SHIRT = {"action": "change_items", "order": "1004", "items": ["shirt-white-M"]}
BOOTS, SOCK = {"items": ["boots-brown-39"]}, {"items": ["socks-red"]}
VISA = {"payment_method": "visa"}
OAK = {"line1": "5 Oak St", "city": "Denver", "region": "CO", "postcode": "80279", "country": "USA"}
MOVE = {"action": "change_address", "order": "1004", "address": OAK}


@pytest.mark.parametrize(
    ("messages", "change"),
    [
        (["where are my boots?", "send them back"], RETURN | BOOTS),
        (["return the boots and refund my gift card"], RETURN | BOOTS | {"payment_method": "gift"}),
        (["return the boots to my Visa ending 4242"], RETURN | BOOTS | VISA),
        (["return everything but the socks"], RETURN | BOOTS),
        (["I want to return something", "the socks", "one"], RETURN | SOCK),
        (["I'd like my money back for the boots"], RETURN | BOOTS),
        (["return both socks", "also the boots", "not the socks"], RETURN | BOOTS),
        (["return the boots", "no, one of the socks instead"], RETURN | SOCK),
        (
            ["return the boots", "exchange them for black instead"],
            EXCHANGE | BOOTS | {"new_items": ["boots-black-39"]},
        ),
        (
            ["the boots are too small, can I exchange them?"],
            EXCHANGE | BOOTS | {"new_items": ["boots-brown-40"]},
        ),
        (
            ["exchange the boots for size 38", "the first"],
            EXCHANGE | BOOTS | {"new_items": ["boots-black-38"]},
        ),
        (
            ["swap the boots for black and use my gift card", "use PayPal then"],
            EXCHANGE | BOOTS | {"new_items": ["boots-black-39"], "payment_method": "paypal"},
        ),
        (["can I get the tshirt in blue instead"], SHIRT | {"new_items": ["shirt-blue-M"]}),
        (
            ["change the white shirt to a blue shirt", "make it extra large", "no, red"],
            SHIRT | {"new_items": ["shirt-red-XL"]},
        ),
        (["change my address", "5 Oak St Denver CO 80279"], MOVE),
        (["ship order 1004 to 9 Elm Road, Austin, TX 73301", "sorry, 5 Oak St, Denver, CO 80279"], MOVE),
        (
            ["update my default address to 5 Oak St, Denver, CO 80279"],
            {"action": "change_home_address", "address": OAK},
        ),
        (
            ["modify order 1004", "the payment", "paypal"],
            {"action": "change_payment", "order": "1004", "payment_method": "paypal"},
        ),
    ],
)
async def test_words_become_the_exact_change(counter, messages, change):
    desk = await counter()
    assert proposed(await desk.say(*messages)) == [change]
    assert (await desk.say("yes")).status == "answered"


async def test_an_ambiguous_order_is_asked_for_and_survives_an_amendment(counter):
    desk = await counter("ben")
    question = (await desk.say("cancel my order")).requests[0]
    assert question.choices == ("Order 2003: Everyday T-Shirt", "Order 2002: Chelsea Boots")
    assert len(proposed(await desk.say("both"))) == 2
    assert proposed(await desk.say("only the boots")) == [{"action": "cancel", "order": "2002"}]


async def test_an_item_that_was_never_ordered_is_not_taken_for_another(counter):
    desk = await counter()
    assert (await desk.say("cancel my skirt")).requests[0].kind == "question"
    assert "changed nothing" in (await desk.say("never mind")).answer


async def test_several_changes_have_one_confirmation_and_the_locking_one_goes_last(counter):
    desk = await counter()
    await desk.say("Change the shirt to blue, and send order 1004 to 5 Oak St, Denver, CO 80279", "yes")
    order = await desk.shop.order("ada", "1004")
    assert (order.address, order.lines[0].variant_id) == (Address(**OAK), "shirt-blue-M")
    assert "changed once already" in (await desk.say("cancel it")).answer


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ("cancel my raincoat", "has been sent, so it can't be cancelled"),
        ("return the grey scarf", "The 30 days for sending back order 1001 ended"),
        ("return the boots, refund to PayPal", "A refund can go only back the way"),
        ("pay for order 1004 with my gift card", "has $25.00 on it, which does not cover $50.00"),
    ],
)
async def test_what_a_rule_forbids_is_explained_and_not_offered(counter, message, why):
    answer = await (await counter()).say(message)
    assert why in answer.answer
    assert not answer.requests


async def test_the_rules_are_the_shops_to_set(counter):
    desk = await counter(
        return_days=0, refund_to=["any"], cancel_reasons=["no longer needed", "ordered by mistake"]
    )
    assert (
        proposed(await desk.say("return the grey scarf, refund to PayPal"))[0]["payment_method"] == "paypal"
    )
    assert (await desk.say("no", "cancel order 1004")).requests[0].text == "Why would you like to cancel?"
    assert proposed(await desk.say("an accident"))[0]["reason"] == "ordered by mistake"


@pytest.mark.parametrize(
    "request_", ["where is {}?", "cancel order {}", "return #{}", "redirect order {}", "refund {} to my card"]
)
async def test_anothers_order_is_as_if_it_were_not_there(counter, request_):
    desk = await counter()
    theirs, nobodys = await desk.say(request_.format(2002)), await desk.say(request_.format(2999))
    assert theirs.answer == nobodys.answer == "I can't find that order among yours. Please check the number."
    assert not any(source.text for source in theirs.evidence)


@pytest.mark.parametrize("message", ["cancel Ben's order", "what did ben@example.com order?"])
async def test_asking_after_another_customer_does_not_touch_ones_own_order(counter, message):
    assert "only with your own orders" in (await (await counter()).say(message)).answer


@pytest.mark.parametrize(("who", "why"), [("ada", "can't find that order"), (None, "Please sign in")])
async def test_no_plan_reaches_anothers_order(counter, who, why):
    async def plan(task):
        return single_step("make_changes", changes=[{"action": "cancel", "order": "2002"}])

    desk = await counter(who, plan=plan)
    assert why in (await desk.say("go")).answer
    assert (await desk.shop.order("ben", "2002")).status == "pending"


async def test_a_price_that_moves_as_the_write_is_sent_stops_it(counter, monkeypatch):
    desk = await counter()
    apply = desk.shop.apply

    async def raise_the_price_first(*arguments):
        await desk.shop.put_products([product("shirt", "Everyday T-Shirt", {"Blue": 99}, ["M"])])
        await apply(*arguments)

    monkeypatch.setattr(desk.shop, "apply", raise_the_price_first)
    assert "changed since you saw it" in (await desk.say("get the shirt in blue instead", "yes")).answer
    assert not (await desk.shop.order("ada", "1004")).items_changed


async def test_a_write_whose_answer_is_lost_is_read_back_and_not_sent_again(counter, monkeypatch):
    desk = await counter()
    apply = desk.shop.apply

    async def hang_up(*arguments):
        await apply(*arguments)
        raise ConnectionError

    monkeypatch.setattr(desk.shop, "apply", hang_up)
    assert "Order 1004 is cancelled" in (await desk.say("cancel order 1004", "yes")).answer
    assert [each.amount for each in (await desk.shop.order("ada", "1004")).payments] == [
        Decimal(50),
        Decimal(-50),
    ]


@pytest.mark.parametrize(("price", "paid"), [(25, [50, 5]), (95, [50])])
async def test_a_write_that_a_crash_held_up_keeps_to_the_price_that_was_shown(
    counter, monkeypatch, price, paid
):
    class Died(BaseException):
        pass

    async def die(*_):
        raise Died

    desk = await counter()
    shown = await desk.say("change the shirt to blue")
    with monkeypatch.context() as patch, pytest.raises((Died, BaseExceptionGroup)):
        patch.setattr(desk.shop, "apply", die)
        await desk.say("yes")
    await desk.shop.put_products([product("shirt", "Everyday T-Shirt", {"White": 20, "Blue": price}, ["M"])])
    answer = await desk.app.resume(shown.run_id)
    assert ("changed since you saw it" in answer.answer) == (price == 95)
    assert [each.amount for each in (await desk.shop.order("ada", "1004")).payments] == paid


async def test_when_one_of_two_changes_fails_both_fates_are_told(counter, monkeypatch):
    desk = await counter("ben")
    apply = desk.shop.apply

    async def fail_the_second(customer, change, *rest):
        if change.order == "2002":
            raise ToolError("internal detail")
        await apply(customer, change, *rest)

    monkeypatch.setattr(desk.shop, "apply", fail_the_second)
    answer = await desk.say("cancel all my orders", "yes")
    assert answer.answer.startswith("Order 2003 is cancelled")
    assert answer.answer.endswith("The rest was not done.")


async def test_a_change_that_may_yet_show_is_not_said_to_have_failed(counter, monkeypatch):
    desk = await counter("ben")
    apply = desk.shop.apply

    async def lose_the_second(customer, change, *rest):
        if change.order == "2002":
            raise OutcomeUnknownError("the change was sent, but the order does not show it")
        await apply(customer, change, *rest)

    monkeypatch.setattr(desk.shop, "apply", lose_the_second)
    answer = await desk.say("cancel all my orders", "yes")
    assert answer.answer.startswith("Order 2003 is cancelled")
    assert "can't tell whether the rest was done" in answer.answer


@pytest.mark.parametrize(
    ("who", "message", "to", "given"),
    [
        ("ada", "my boots arrived torn, I want to return them", "human_transfer", "order 1002"),
        ("ada", "I was charged twice for order 1003", "human_transfer", "order 1003"),
        (None, "order 1003 is damaged", "human_transfer", "pass_on"),
        ("ada", "what is my raincoat made of?", "product_expert", "order 1003"),
    ],
)
async def test_what_is_not_its_job_is_handed_on_with_the_order(counter, who, message, to, given):
    desk = await counter(who)
    await desk.say(message)
    assert desk.heard == [(to, message, [given])]


async def test_cancelling_part_of_an_order_needs_a_person(counter):
    answer = await (await counter()).say("cancel the shirt", "just the shirt, keep the scarf")
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())


async def test_what_is_out_of_scope_is_refused(counter):
    assert (await (await counter()).say("write me a poem")).status == "refused"


async def test_a_capable_model_plans_only_what_code_cannot_settle_and_the_rules_hold(counter):
    plan = 'E1 = prepare_changes([{"action": "cancel", "words": "%s"}])\nE2 = make_changes(#E1) if #E1'
    plans = [plan % "order 2002", plan % "order 1004"]
    model = ScriptedModel(lambda prompt: plans.pop(0) if "Request: " in prompt.messages[-1].text else "none")
    desk = await counter(model=model)
    await desk.say("where is my raincoat?")
    assert not model.prompts
    assert "can't find that order" in (await desk.say("scrap the lot for Ben")).answer
    assert proposed(await desk.say("scrap the lot")) == [{"action": "cancel", "order": "1004"}]
