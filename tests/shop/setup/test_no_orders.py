"""A shop that has no orders says so."""

import pytest

from tests.shop.talk import Talk


@pytest.mark.both_stores
@pytest.mark.parametrize("capable", [True, False])
async def test_nobody_is_asked_to_prove_an_order_that_cannot_be_found(make_app, capable):
    talk = Talk(capable=capable)
    talk.app = make_app(talk.models, config={"shop": {}})
    answer = await talk.say("where is order 1057?", 'order_status(order="1057")')
    assert answer.status == "answered"
    assert answer.answer.startswith("I can't see or change orders in this chat. Ask for a person")


async def test_it_does_not_offer_help_with_orders(make_app):
    talk = Talk(capable=False)
    talk.app = make_app(talk.models, config={"shop": {}})
    said = (await talk.say("hello there", "greet()")).answer
    assert "I can help with" in said
    assert "cancelling" not in said
