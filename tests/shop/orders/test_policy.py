"""A shop's own terms: final sale, fees, windows, store credit, countries, and what staff approve."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from planhop import NotAllowedError
from planhop.shop.commerce import Change, ForStaffError, Standing
from planhop.shop.orders.money import holdings
from planhop.shop.orders.rules import Rules
from planhop.shop.settings.orders import OrderSettings
from tests.shop.order_kit import (
    ADA,
    BLACK_BOOTS,
    CANCEL,
    OAK,
    ORDERS,
    PRODUCTS,
    REDIRECT,
    RETURN_BOOTS,
    TODAY,
)

BOOTS = PRODUCTS[1].model_copy(
    update={"categories": (("Women", "Shoes"),), "attributes": {"tags": ("Sale",)}}
)
SOLD = {each.id: each for each in (*PRODUCTS, BOOTS)}
BOTH = Change(action="return", order="1002", items=("boots-brown-39", "socks-red"))
WHARF = 'street="8 Wharf Road", city="London", postcode="N1 7GR"'
CREDIT = {"refund_to": ["store_credit"]}


def terms(change=BOTH, *, today=TODAY, order=ORDERS[1], sold=SOLD, **rules):
    return Rules(OrderSettings(**rules), today).terms(change, Standing(ADA, order, sold))


def refunds(terms):
    return [(each.method_id, -each.amount) for each in terms.payments]


@pytest.mark.parametrize("which", [{"tags": ["sale"]}, {"categories": ["shoes"]}, {"products": ["boots"]}])
async def test_a_final_sale_item_is_neither_taken_back_nor_said_to_be(open_chat, which):
    chat = await open_chat(return_rules=[which | {"final_sale": True}])
    await chat.shop.put_products([BOOTS])
    for asked in (RETURN_BOOTS, BLACK_BOOTS):
        answer = await chat.say(*asked)
        assert ("is final sale" in answer.answer, answer.requests) == (True, ())
    assert "return" not in (await chat.say("cancel order 1002", 'cancel_order(order="1002")')).answer
    await chat.say("return both socks", 'return_items(items=["socks", "socks"])')
    assert "is requested" in (await chat.say("yes")).answer


async def test_a_withdrawn_product_keeps_its_terms_and_is_not_swapped_for(open_chat):
    chat = await open_chat(return_rules=[{"tags": ["sale"], "final_sale": True}])
    await chat.shop.put_products([BOOTS])
    await chat.shop.put_products((), ["boots", "socks"])
    assert "is final sale" in (await chat.say(*RETURN_BOOTS)).answer
    assert "in stock" in (await chat.say("black socks", 'change_item(item="socks", to=["black"])')).answer


async def test_the_fee_and_the_store_credit_are_shown_and_then_recorded(open_chat):
    chat = await open_chat(
        return_fee=4.95, return_rules=[{"products": ["boots"], "fee_percent": 10} | CREDIT]
    )
    to_visa = await chat.say("return the boots to my Visa", 'return_items(items=["boots"], refund_to="Visa")')
    assert "only to store credit" in to_visa.answer
    details = (await chat.say(*RETURN_BOOTS)).requests[0].details
    assert details["Return fee"].startswith("$14.95")
    assert details["Refund"] == "$85.05 to your store credit, once the items are back with us"
    assert "$85.05 goes back to your store credit" in (await chat.say("yes")).answer
    assert (await chat.shop.customer("ada")).payment_methods[-1].label == "store credit"


def test_each_items_money_goes_its_own_way():
    both = terms(return_rules=[{"tags": ["sale"]} | CREDIT])
    assert refunds(both) == [("store_credit", 100), ("visa", 10)]
    swap = Change(action="exchange", order="1002", items=("boots-brown-39",), new_items=("boots-black-39",))
    cheaper = BOOTS.model_copy(
        update={"variants": [v.model_copy(update={"price": 60}) for v in BOOTS.variants]}
    )
    swapped = terms(swap, sold={"boots": cheaper}, return_rules=[{"tags": ["sale"]} | CREDIT])
    assert refunds(swapped) == [("store_credit", 40)]


@pytest.mark.parametrize(
    ("placed", "item", "last"),
    [
        ("2025-10-31", "socks-red", "2025-11-30"),
        ("2025-11-01", "socks-red", "2026-01-31"),
        ("2026-01-02", "socks-red", "2026-02-01"),
        ("2025-11-01", "boots-brown-39", "2025-11-15"),
    ],
)
def test_the_window_is_that_of_the_product_and_the_season(placed, item, last):
    rules = [{"categories": ["Shoes"], "days": 14}, {"placed": ["11-01", "01-05"], "until": "01-31"}]
    order = ORDERS[1].model_copy(update=dict.fromkeys(["placed", "delivered"], date.fromisoformat(placed)))
    change, day = BOTH.model_copy(update={"items": (item,)}), date.fromisoformat(last)
    assert terms(change, today=day, order=order, return_rules=rules).payments
    with pytest.raises(NotAllowedError, match=f"ended on {day.day} {day:%B}"):
        terms(change, today=date.fromordinal(day.toordinal() + 1), order=order, return_rules=rules)


def test_where_a_rules_fit_cannot_be_told_staff_decide():
    with pytest.raises(ForStaffError):
        terms(sold={}, return_rules=[{"tags": ["sale"], "final_sale": True}])
    with pytest.raises(ForStaffError):
        undated = ORDERS[1].model_copy(update={"placed": None})
        terms(order=undated, return_rules=[{"placed": ["11-20", "11-30"], "final_sale": True}])


RULES = st.fixed_dictionaries(
    {"products": st.sampled_from([[], ["boots"], ["socks"]])},
    optional={
        "fee": st.integers(0, 150),
        "fee_percent": st.integers(0, 100),
        "refund_to": st.sampled_from([["store_credit"], ["gift_card"], ["original"], ["any"]]),
    },
)


@given(st.lists(RULES, max_size=3), st.integers(0, 20), st.integers(0, 120))
def test_the_refund_and_the_fee_add_up_to_what_was_paid_for_the_items(rules, fee, paid):
    payment = ORDERS[1].payments[0].model_copy(update={"amount": Decimal(paid)})
    order = ORDERS[1].model_copy(update={"payments": (payment,)})
    agreed = terms(order=order, return_fee=fee, return_rules=rules)
    assert sum(amount for _, amount in refunds(agreed)) + agreed.fee == min(paid, 110)
    assert all(amount > 0 for _, amount in refunds(agreed))
    assert set(holdings(order.model_copy(update={"payments": (payment, *agreed.payments)}))) <= {"visa"}


@pytest.mark.parametrize(
    ("rules", "reading", "country"),
    [
        ({"staff_above": 49}, CANCEL[1], ""),
        ({"staff_above": 49}, REDIRECT[1], ""),
        ({}, f'change_address({WHARF}, country="UK")', ""),
        ({}, f"change_address({WHARF})", "England"),
        (
            {},
            'change_address(street="4 Sol", city="Madrid", region="MD", postcode="28013", country="España")',
            "",
        ),
        ({}, 'change_address(street="4 Gartenweg", city="Berlin", postcode="10115")', "Germany"),
    ],
)
async def test_a_large_amount_or_another_country_goes_to_staff(open_chat, rules, reading, country):
    chat = await open_chat(**rules)
    answer = await chat.say("please", reading)
    answer = await chat.reply(country) if country else answer
    assert (answer.agents, answer.requests) == (("order_management", "human_transfer"), ())
    assert await chat.shop.order("ada", "1004") == ORDERS[3]
    [handed] = [each for each in await chat.app.events(answer.run_id) if getattr(each, "handed_by", ())]
    assert "1004" in handed.reason


async def test_so_does_a_fee_that_the_platform_cannot_record(open_chat, monkeypatch):
    chat = await open_chat(return_fee=5)
    monkeypatch.setattr(chat.shop, "abilities", chat.shop.abilities - {"refund_terms"})
    assert (await chat.say(*RETURN_BOOTS)).agents[-1] == "human_transfer"


async def test_a_country_that_is_not_served_is_refused(open_chat):
    chat = await open_chat(ships_to=["USA", "Canada"], staff_above=50)
    answer = await chat.say("to London", f'change_address({WHARF}, country="United Kingdom")')
    assert answer.answer == "I'm sorry, we deliver only to: United States and Canada."
    assert (await chat.say("to Denver", f'change_address({OAK}, country="US")')).requests


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"ships_to": ["Atlantis"]}, "no country"),
        ({"return_rules": [{"until": "31-01"}]}, "no day of the year"),
    ],
)
def test_a_mistake_in_the_rules_is_named(rules, cause):
    with pytest.raises(ValidationError, match=cause):
        OrderSettings(**rules)
