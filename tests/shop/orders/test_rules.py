"""Whatever is asked, in whatever order: money is conserved, and no order takes a forbidden step."""

import asyncio
import tempfile
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from planhop import NotAllowedError
from planhop.shop.commerce import Change, Payment, Standing
from planhop.shop.orders.money import holdings, paid
from planhop.shop.orders.rules import Rules
from planhop.shop.settings.orders import OrderSettings
from planhop.store.sqlite import SqliteStore
from tests.shop.order_kit import ADA, ELSEWHERE, ORDERS, TODAY, VARIANTS, stocked

STEPS = {("pending", "cancelled"), ("delivered", "return_requested"), ("delivered", "exchange_requested")}
NUMBERS = st.sampled_from(["1004", "1004", "1002", "1002", "1001", "1003", "2002"])
METHODS = st.sampled_from(["", "visa", "paypal", "gift", "master"])


class Shopping(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.runner = tempfile.TemporaryDirectory(), asyncio.Runner()
        self.store = SqliteStore(Path(self.folder.name))
        self.shop = self.runner.run(stocked(self.store))
        self.rules = Rules(OrderSettings(lock_after_item_change=False), TODAY)  # so that changes pile up
        self.orders, self.writes = {each.number: each for each in ORDERS}, 0

    def teardown(self):
        self.runner.run(self.store.close())
        self.runner.close()
        self.folder.cleanup()

    def attempt(self, **fields):
        change, self.writes = Change(**fields), self.writes + 1
        before, refused = self.orders[change.order], False
        try:
            self.runner.run(
                self.shop.apply("ada", change, str(self.writes), partial(self.rules.terms, change))
            )
        except NotAllowedError:
            refused = True
        after = self.orders[change.order] = self.runner.run(self.shop.order(before.customer_id, change.order))
        if refused or before.customer_id != "ada" or change.order == "1001":  # the last is past its 30 days
            assert after == before
        elif after != before:
            assert (before.status, after.status) in {*STEPS, ("pending", "pending")}

    @rule(order=NUMBERS, method=METHODS)
    def cancel(self, order, method):
        self.attempt(action="cancel", order=order, payment_method=method)

    @rule(order=NUMBERS, method=METHODS)
    def pay_otherwise(self, order, method):
        self.attempt(action="change_payment", order=order, payment_method=method)

    @rule(order=NUMBERS)
    def redirect(self, order):
        self.attempt(action="change_address", order=order, address=ELSEWHERE)

    @rule(
        action=st.sampled_from(["return", "exchange", "change_items"]),
        order=NUMBERS,
        method=METHODS,
        data=st.data(),
    )
    def send_back_or_swap(self, action, order, method, data):
        lines = data.draw(st.lists(st.sampled_from(self.orders[order].lines), min_size=1, max_size=2))
        kin = [
            [name for name in VARIANTS if name.startswith(line.product_id)] + ["coat-blue-S"]
            for line in lines
        ]
        new = [] if action == "return" else [data.draw(st.sampled_from(names)) for names in kin]
        items = [line.variant_id for line in lines]
        self.attempt(action=action, order=order, items=items, new_items=new, payment_method=method)

    @invariant()
    def each_order_holds_the_price_of_what_is_kept(self):
        for order in self.orders.values():
            kept = [
                line.exchanged_for or line for line in order.lines if line.exchanged_for or not line.sent_back
            ]
            assert paid(order) == (0 if order.status == "cancelled" else sum(each.price for each in kept))
            for line in order.lines:
                product, variant = VARIANTS[line.exchanged_for.id if line.exchanged_for else line.variant_id]
                assert (product.id, variant.in_stock) == (line.product_id, True)

    @invariant()
    def the_gift_card_has_what_the_orders_say_and_no_card_gains(self):
        payments = [
            each for order in self.orders.values() if order.customer_id == "ada" for each in order.payments
        ]
        spent = sum(each.amount for each in payments if each.method_id == "gift" and not each.awaits_goods)
        assert self.runner.run(self.shop.customer("ada")).payment_methods[2].balance == 25 - spent >= 0
        assert all(each.method_id != "master" for each in payments)
        for order in self.orders.values():
            for card in ("visa", "paypal"):
                assert sum(each.amount for each in order.payments if each.method_id == card) >= 0


TestShopping = Shopping.TestCase
TestShopping.settings = settings(max_examples=25, stateful_step_count=20)


def boots_paid_with(**amounts):
    payments = [Payment(amount=Decimal(amount), method_id=name) for name, amount in amounts.items()]
    return Standing(ADA, ORDERS[1].model_copy(update={"payments": tuple(payments)}))


def test_a_gift_card_is_not_turned_into_cash():
    standing, rules = boots_paid_with(gift=90, visa=30), Rules(OrderSettings(), TODAY)
    change = Change(action="return", order="1002", items=["boots-brown-39"])
    assert {p.method_id: p.amount for p in rules.terms(change, standing).payments} == {
        "gift": -90,
        "visa": -10,
    }
    with pytest.raises(NotAllowedError):
        rules.terms(change.model_copy(update={"payment_method": "visa"}), standing)


def test_no_more_is_refunded_than_was_paid():
    standing, change = (
        boots_paid_with(visa=60),
        Change(action="return", order="1002", items=["boots-brown-39"]),
    )
    [refund] = Rules(OrderSettings(), TODAY).terms(change, standing).payments
    assert -refund.amount == holdings(standing.order)["visa"]
