"""Conversations with the order agent, through the engine. The test gives the model's calls."""

import re
from decimal import Decimal

import pytest

from planhop.core.errors import OutcomeUnknownError, ToolError
from planhop.core.plan import single_step
from tests.shop.order_kit import (
    BLACK_BOOTS,
    BLUE_SHIRT,
    CANCEL,
    OAK,
    REDIRECT,
    WHERE,
    product,
)

CANCEL_BOTH = "cancel all my orders", 'cancel_order(order="2003")\ncancel_order(order="2002")'


def proposed(answer):
    [request] = answer.requests
    return request.arguments["changes"]


def cited(answer):
    return [citation.document for citation in answer.citations]


async def test_a_status_is_told_from_the_order_and_cites_it(open_chat):
    answer = await (await open_chat()).say(*WHERE)
    assert answer.answer.startswith("Order 1003, with your Harbour Raincoat (Green, M), is delayed [1].")
    assert "SW77" in answer.answer
    assert (answer.status, cited(answer), answer.usage.model_calls) == ("answered", ["order 1003"], 1)


@pytest.mark.parametrize(
    ("reading", "orders"),
    [
        ("order_status()", ["order 1004", "order 1003"]),
        ('order_status(order="#1001")', ["order 1001"]),
        ('order_status(item="scarf")', ["order 1004"]),
        ('order_status(item="grey scarf")', ["order 1001"]),
    ],
)
async def test_a_status_is_of_what_is_named_or_else_of_what_is_under_way(open_chat, reading, orders):
    assert cited(await (await open_chat()).say("any news?", reading)) == orders


@pytest.mark.parametrize(
    ("who", "asked"),
    [
        ("ada", ["boots for green harbour raincoat"]),
        ("ben", ["Find me something similar to the green harbour raincoat", "boots for product_expert"]),
    ],
)
async def test_later_tasks_build_on_the_item_or_on_its_stand_in(open_chat, who, asked):
    chat = await open_chat(who)
    await chat.say("Two things", 'order_status(item="raincoat")\nproduct_expert(request="boots for #E1")')
    assert [request for _, request, _ in chat.heard] == asked


async def test_any_other_question_is_answered_from_the_records(open_chat):
    chat = await open_chat()
    chat.answer = "It is going to 14 Larch Street [S1]."
    answer = await chat.say("where is 1003 going?", 'ask_orders(question="its address", order="1003")')
    assert (answer.answer, cited(answer)) == ("It is going to 14 Larch Street [1].", ["order 1003"])


async def test_a_cancellation_is_shown_confirmed_and_then_tracked(open_chat):
    chat = await open_chat()
    shown = await chat.say("scrap my last order, it was a mistake", 'cancel_order(reason="a mistake")')
    assert shown.requests[0].details == {
        "Items": "Everyday T-Shirt (White, M) and Wool Scarf (Cream)",
        "Refund": "$50.00 to your Visa ending 4242, within 5 to 7 business days",
        "Reason": "a mistake",
    }
    assert (await chat.shop.order("ada", "1004")).status == "pending"
    done = await chat.say("yep go for it, thanks", stance="agreed")
    assert done.answer.startswith("Order 1004 is cancelled [1]. $50.00 goes back to your Visa")
    refund = await chat.say("where's my refund?", 'order_status(order="1004")')
    assert "$50.00 for order 1004 was refunded" in refund.answer


@pytest.mark.parametrize(("reply", "stance"), [("no", "agreed"), ("I changed my mind", "refused")])
async def test_declining_changes_nothing(open_chat, reply, stance):
    chat = await open_chat()
    await chat.say(*CANCEL)
    assert (await chat.say(reply, stance=stance)).answer == "All right, I have changed nothing."
    assert (await chat.shop.order("ada", "1004")).status == "pending"


@pytest.mark.parametrize(
    ("doubt", "stance"), [("let me ask my partner", "other"), ("yes?", "agreed"), ("yes, 1003", "agreed")]
)
async def test_a_doubt_withdraws_the_proposal_until_it_is_asked_for_again(open_chat, doubt, stance):
    chat = await open_chat()
    await chat.say(*CANCEL)
    assert not (await chat.say(doubt, CANCEL[1], stance=stance)).requests
    for message in ("ok thanks", "yes"):
        assert not (await chat.say(message, 'say(text="All right.")', stance="agreed")).requests
    assert (await chat.shop.order("ada", "1004")).status == "pending"
    await chat.say(*CANCEL)
    assert "is cancelled" in (await chat.say("yes")).answer


async def test_a_correction_is_proposed_in_place_of_the_first_wish(open_chat):
    chat = await open_chat()
    await chat.say(*BLUE_SHIRT)
    await chat.say("no, red and extra large", 'change_item(item="shirt", to=["red", "XL"])')
    await chat.say("yes")
    assert (await chat.shop.order("ada", "1004")).lines[0].variant_id == "shirt-red-XL"


async def test_two_changes_that_clash_are_not_told_as_if_one_were_made(open_chat):
    answer = await (await open_chat()).say("two things", f'return_items(items=["socks"])\n{BLACK_BOOTS[1]}')
    assert answer.answer.startswith("I can't do all of that to order 1002 together")
    assert [change["action"] for change in proposed(answer)] == ["return"]


@pytest.mark.parametrize("first", ['order_status(order="9999")', 'cancel_order(order="1003")'])
async def test_a_request_that_is_refused_does_not_cost_the_other(open_chat, first):
    chat = await open_chat()
    answer = await chat.say("two things", f"{first}\n{CANCEL[1]}")
    assert "can't" in answer.answer.splitlines()[0]
    assert proposed(answer) == [{"action": "cancel", "order": "1004"}]
    assert (await chat.say("yes")).status == "answered"


RETURN, EXCHANGE = {"action": "return", "order": "1002"}, {"action": "exchange", "order": "1002"}
SHIRT = {"action": "change_items", "order": "1004", "items": ["shirt-white-M"]}
BOOTS = {"items": ["boots-brown-39"]}
DENVER = {"line1": "5 Oak St", "city": "Denver", "region": "CO", "postcode": "80279", "country": "USA"}


@pytest.mark.parametrize(
    ("reading", "change"),
    [
        ('return_items(items=["boots-brown-39"])', RETURN | BOOTS),
        ('return_items(items=["boots"], refund_to="gift card")', RETURN | BOOTS | {"payment_method": "gift"}),
        ('return_items(items=["boots"], refund_to="Visa 4242")', RETURN | BOOTS | {"payment_method": "visa"}),
        ('return_items(items=["socks", "socks"])', RETURN | {"items": ["socks-red"] * 2}),
        (
            'return_items(items=["socks"])\nreturn_items(items=["boots"])',
            RETURN | {"items": ["socks-red", "boots-brown-39"]},
        ),
        ('change_item(item="boots", to=["40"])', EXCHANGE | BOOTS | {"new_items": ["boots-brown-40"]}),
        (
            'change_item(item="boots", to=["boots-black-38"], pay_with="paypal")',
            EXCHANGE | BOOTS | {"new_items": ["boots-black-38"], "payment_method": "paypal"},
        ),
        ('change_item(item="T-Shirt", to=["color: blue"])', SHIRT | {"new_items": ["shirt-blue-M"]}),
        ('change_item(item="shirt", to=["Red", "large"])', SHIRT | {"new_items": ["shirt-red-L"]}),
        (f"change_address({OAK})", {"action": "change_address", "order": "1004", "address": DENVER}),
        (f"change_home_address({OAK})", {"action": "change_home_address", "address": DENVER}),
        (
            'change_payment(to="PayPal")',
            {"action": "change_payment", "order": "1004", "payment_method": "paypal"},
        ),
    ],
)
async def test_calls_become_the_exact_change(open_chat, reading, change):
    chat = await open_chat()
    assert proposed(await chat.say("please", reading)) == [change]
    assert (await chat.say("yes")).status == "answered"


@pytest.mark.parametrize("reply", ["Order 2002: Chelsea Boots", "2"])
async def test_an_open_choice_is_asked_for_and_an_exact_one_needs_no_model(open_chat, reply):
    chat = await open_chat("ben")
    [question] = (await chat.say("cancel my order", "cancel_order()")).requests
    assert question.choices == ("Order 2003: Everyday T-Shirt", "Order 2002: Chelsea Boots")
    assert proposed(await chat.say(reply)) == [{"action": "cancel", "order": "2002"}]
    assert len(chat.model.prompts) == 1


@pytest.mark.parametrize("capable", [True, False])
async def test_any_other_reply_is_read_with_the_request(open_chat, capable):
    chat = await open_chat("ben", capable=capable)
    await chat.say("cancel my order", "cancel_order()")
    assert len(proposed(await chat.reply("both of them", CANCEL_BOTH[1]))) == 2
    assert all(text in chat.told()[-1] for text in ("cancel my order", "Which order", "both of them"))


@pytest.mark.parametrize(
    ("reading", "question", "first"),
    [
        ('change_item(item="boots", to=["38"])', "(Brown, 38) is not available", "Black, 38 for $130.00"),
        ('change_item(item="shirt", to=["blue", "velvet"])', "Which would you like", "Blue, M for $25.00"),
        ('return_items(items=["boots"], refund_to="Amex")', "not saved", "Visa ending 4242"),
        ("change_payment()", "Which payment method", "PayPal account"),
        ("return_items()", "Which item", "Chelsea Boots (Brown, 39) from order 1002"),
    ],
)
async def test_nothing_is_put_in_place_of_what_is_not_there(open_chat, reading, question, first):
    chat = await open_chat()
    [asked] = (await chat.say("please", reading)).requests
    assert (question in asked.text, asked.choices[0]) == (True, first)
    assert "changed nothing" in (await chat.say("never mind", stance="refused")).answer


async def test_a_capable_model_may_look_at_the_variants_first(open_chat):
    chat = await open_chat()
    look, swap = 'item_options(items=["shirt"])', 'change_item(item="shirt", to=["shirt-red-M"])'
    assert proposed(await chat.say("the cheapest shirt", look, swap))[0]["new_items"] == ["shirt-red-M"]
    assert "[shirt-red-M] color: Red, size: M, $15.00" in chat.told()[-1]


async def test_several_changes_have_one_confirmation_and_the_locking_one_goes_last(open_chat):
    chat = await open_chat()
    await chat.say("two things", f"{BLUE_SHIRT[1]}\n{REDIRECT[1]}")
    await chat.say("yes")
    order = await chat.shop.order("ada", "1004")
    assert (order.address.line1, order.lines[0].variant_id) == ("5 Oak St", "shirt-blue-M")
    assert "changed once already" in (await chat.say(*CANCEL)).answer


@pytest.mark.parametrize(
    ("reading", "why"),
    [
        ('cancel_order(order="1003")', "has been sent, so it can't be cancelled"),
        ('return_items(items=["grey scarf"])', "The 30 days for sending back order 1001 ended"),
        ('return_items(items=["boots"], refund_to="PayPal")', "A refund can go only back the way"),
        ('change_payment(to="gift card")', "has $25.00 on it, which does not cover $50.00"),
        ('return_items(items=["skirt"])', "I can't find “skirt” in your orders"),
    ],
)
async def test_what_a_rule_forbids_is_explained_and_not_offered(open_chat, reading, why):
    answer = await (await open_chat()).say("please", reading)
    assert why in answer.answer
    assert not answer.requests


async def test_the_rules_are_the_shops_to_set(open_chat):
    chat = await open_chat(
        return_days=0, refund_to=["any"], cancel_reasons=["no longer needed", "ordered by mistake"]
    )
    scarf = await chat.say("return it", 'return_items(items=["grey scarf"], refund_to="PayPal")')
    assert proposed(scarf)[0]["payment_method"] == "paypal"
    assert (await chat.say(*CANCEL)).requests[0].text == "Why would you like to cancel?"
    answer = await chat.reply("an accident", 'cancel_order(order="1004", reason="ordered by mistake")')
    assert proposed(answer)[0]["reason"] == "ordered by mistake"


@pytest.mark.parametrize(
    "reading",
    [
        'order_status(order="{}")',
        'ask_orders(question="what is in it?", order="{}")',
        'cancel_order(order="{}")',
        'return_items(items=["boots"], order="#{}")',
        'change_item(item="boots", to=["39"], order="{}")',
        f'change_address(order="{{}}", {OAK})',
        'change_payment(order="{}", to="PayPal")',
    ],
)
async def test_anothers_order_is_as_if_it_were_not_there(open_chat, reading):
    chat = await open_chat()
    theirs, nobodys = [await chat.say("please", reading.format(number)) for number in (2002, 2999)]
    assert theirs.answer == nobodys.answer == "I can't find that order among yours. Please check the number."
    assert not any(source.text for source in theirs.evidence)


async def test_a_confirmation_is_translated_but_for_lines_whose_figures_or_names_are_lost(open_chat):
    def badly(lines):
        for english, german in [
            ("Shall I cancel order 1004?", "Soll ich Bestellung 1004 stornieren?"),
            ("Refund", "Erstattung"),
            ("Wool Scarf", "Wollmütze"),
            ("$50.00", "500,00 $"),
            ("is cancelled", "ist storniert"),
        ]:
            lines = lines.replace(english, german)
        return lines

    chat = await open_chat()
    chat.language, chat.translate = "de", badly
    [shown] = (await chat.say("Bitte Bestellung 1004 stornieren", CANCEL[1])).requests
    assert shown.text.endswith("Soll ich Bestellung 1004 stornieren?")
    assert shown.details == {
        "Items": "Everyday T-Shirt (White, M) and Wool Scarf (Cream)",
        "Erstattung": "$50.00 to your Visa ending 4242, within 5 to 7 business days",
    }
    done = await chat.say("ja, bitte", stance="agreed")
    assert done.answer.startswith("Order 1004 ist storniert [1]. $50.00 goes back")


async def test_a_small_model_can_name_only_an_order_whose_number_was_said(open_chat):
    chat = await open_chat(capable=False)
    await chat.say("where is 7777?", 'order_status(order="7777")')
    numbers = set(re.findall(r"\b\d{4}\b", chat.model.prompts[0].grammar))
    assert numbers == {"7777"}


@pytest.mark.parametrize(("who", "why"), [("ada", "can't find that order"), (None, "Please sign in")])
async def test_no_plan_reaches_anothers_order(open_chat, who, why):
    async def plan(task):
        return single_step("make_changes", changes=[{"action": "cancel", "order": "2002"}])

    chat = await open_chat(who, plan=plan)
    assert why in (await chat.say("go", agent="order_management")).answer
    assert (await chat.shop.order("ben", "2002")).status == "pending"


async def test_a_price_that_moves_as_the_write_is_sent_stops_it(open_chat, monkeypatch):
    chat = await open_chat()
    apply = chat.shop.apply

    async def raise_the_price_first(*arguments):
        await chat.shop.put_products([product("shirt", "Everyday T-Shirt", {"Blue": 99}, ["M"])])
        await apply(*arguments)

    monkeypatch.setattr(chat.shop, "apply", raise_the_price_first)
    await chat.say(*BLUE_SHIRT)
    assert "changed since you saw it" in (await chat.say("yes")).answer
    assert not (await chat.shop.order("ada", "1004")).items_changed


async def test_a_write_whose_answer_is_lost_is_read_back_and_not_sent_again(open_chat, monkeypatch):
    chat = await open_chat()
    apply = chat.shop.apply

    async def hang_up(*arguments):
        await apply(*arguments)
        raise ConnectionError

    monkeypatch.setattr(chat.shop, "apply", hang_up)
    await chat.say(*CANCEL)
    assert "Order 1004 is cancelled" in (await chat.say("yes")).answer
    assert [each.amount for each in (await chat.shop.order("ada", "1004")).payments] == [
        Decimal(50),
        Decimal(-50),
    ]


@pytest.mark.parametrize(("price", "paid"), [(25, [50, 5]), (95, [50])])
async def test_a_write_that_a_crash_held_up_keeps_to_the_price_that_was_shown(
    open_chat, monkeypatch, price, paid
):
    class Died(BaseException):
        pass

    async def die(*_):
        raise Died

    chat = await open_chat()
    shown = await chat.say(*BLUE_SHIRT)
    with monkeypatch.context() as patch, pytest.raises((Died, BaseExceptionGroup)):
        patch.setattr(chat.shop, "apply", die)
        await chat.say("yes")
    await chat.shop.put_products([product("shirt", "Everyday T-Shirt", {"White": 20, "Blue": price}, ["M"])])
    answer = await chat.app.resume(shown.run_id)
    assert ("changed since you saw it" in answer.answer) == (price == 95)
    assert [each.amount for each in (await chat.shop.order("ada", "1004")).payments] == paid


async def test_when_one_of_two_changes_fails_both_fates_are_told(open_chat, monkeypatch):
    chat = await open_chat("ben")
    apply = chat.shop.apply

    async def fail_the_second(customer, change, *rest):
        if change.order == "2002":
            raise ToolError("internal detail")
        await apply(customer, change, *rest)

    monkeypatch.setattr(chat.shop, "apply", fail_the_second)
    await chat.say(*CANCEL_BOTH)
    answer = await chat.say("yes")
    assert answer.answer.startswith("Order 2003 is cancelled")
    assert answer.answer.endswith("The rest was not done.")


async def test_a_change_that_may_yet_show_is_not_said_to_have_failed(open_chat, monkeypatch):
    chat = await open_chat("ben")
    apply = chat.shop.apply

    async def lose_the_second(customer, change, *rest):
        if change.order == "2002":
            raise OutcomeUnknownError("the change was sent, but the order does not show it")
        await apply(customer, change, *rest)

    monkeypatch.setattr(chat.shop, "apply", lose_the_second)
    await chat.say(*CANCEL_BOTH)
    answer = await chat.say("yes")
    assert answer.answer.startswith("Order 2003 is cancelled")
    assert "can't tell whether the rest was done" in answer.answer


@pytest.mark.parametrize(
    ("who", "order", "given"), [("ada", "1002", ["order 1002"]), ("ada", "2002", []), (None, "1002", [])]
)
async def test_a_problem_goes_to_a_person_with_the_order_if_it_is_theirs(open_chat, who, order, given):
    chat = await open_chat(who)
    await chat.say("it arrived torn", f'report_problem(order="{order}")')
    [(to, message, documents)] = chat.heard
    assert (to, message) == ("human_transfer", "it arrived torn")
    assert [each for each in documents if each.startswith("order ")] == given


async def test_what_is_sent_to_it_by_name_and_is_not_its_job_is_handed_on(open_chat):
    chat = await open_chat()
    await chat.say("is it wool?", 'product_expert(request="is it wool?")', agent="order_management")
    assert [to for to, *_ in chat.heard] == ["product_expert"]
    assert (await chat.say("write me a poem", "decline()", agent="order_management")).status == "refused"


async def test_a_remark_made_after_looking_at_the_options_is_said_with_the_proposal(open_chat):
    chat = await open_chat()
    swap = 'say(text="It comes in three colours.")\nchange_item(item="shirt-white-M", to=["Blue"])'
    answer = await chat.say("which colours? I'd take blue", 'item_options(items=["shirt-white-M"])', swap)
    assert answer.answer.startswith("It comes in three colours.")
    assert [request.kind for request in answer.requests] == ["write"]
