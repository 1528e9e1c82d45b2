"""A shopper and each platform, through `Planhop` and its settings."""

import pytest

from planhop import ScriptedModel
from planhop.core.errors import SettingsError
from tests.connectors.platforms.kit import ADA, FAKES
from tests.shop.order_kit import SECRET

every_platform = pytest.mark.parametrize("kind", FAKES)
REFUNDS = {"shopify", "woocommerce"}


@pytest.fixture
def talk(make_app, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)

    async def start(fake, *, signed_in=False, **config):
        agents = ["order_management", "product_search", "human_transfer"]
        shop = {"platform": fake.table, "agents": agents}
        app = make_app(ScriptedModel(capable=False), config={"shop": shop, **config})
        if signed_in:
            await app.shop.sign_in("c", await app.shop.token(ADA))
        return app, lambda text, agent="order_management": app.ask(text, conversation="c", agent=agent)

    return start


@every_platform
async def test_a_guest_is_told_the_status_and_signs_in_to_cancel(served, talk, kind):
    app, say = await talk(fake := await served(kind))
    assert "e-mail address" in (await say("Where is my order?")).requests[0].text
    assert "don't match" in (await say("ben@example.com 1003")).requests[0].text
    assert (await say("Ada@example.com 1003")).answer.startswith("Order 1003 ")
    assert "Please sign in" in (await say("Please cancel order 1004")).answer
    await app.shop.sign_in("c", await app.shop.token(ADA))
    status = (await say("Where is order 1003?")).answer
    assert "Harbour Raincoat" in status and "SW77" in status
    assert "can't find" in (await say("cancel order 2002")).answer

    [shown] = (await say("Please cancel order 1004")).requests
    refund = "$50.00 to your original payment method, within 5 to 7 business days"
    assert (shown.details.get("Refund"), fake.writes) == (refund if kind in REFUNDS else None, [])
    done = await say("yes")
    assert done.answer.startswith("Order 1004 is cancelled")
    assert ("goes back" in done.answer, done.status, len(fake.writes)) == (kind in REFUNDS, "answered", 1)
    assert "was cancelled" in (await say("What is the status of order 1004?")).answer


@every_platform
async def test_doctor_probes_the_platform(served, talk, kind, monkeypatch):
    async def findings():
        app, _ = await talk(fake)
        return [(check.state, check.text) for check in await app.check() if check.area == "shop"]

    fake = await served(kind)
    assert any(state == "ok" and kind in text.lower() for state, text in await findings())
    monkeypatch.delenv(name := next(iter(fake.environment)))
    assert any(state == "problem" and name in text for state, text in await findings())


@every_platform
async def test_a_cancellation_that_hangs_is_read_back(served, talk, kind):
    _, say = await talk(fake := await served(kind), signed_in=True, http={"timeout": 1.5})
    await say("cancel order 1004")
    fake.hangs_after_write = True
    assert ((await say("yes")).answer[:23], len(fake.writes)) == ("Order 1004 is cancelled", 1)


@every_platform
async def test_products_are_found_and_what_it_cannot_do_goes_to_a_person(served, talk, kind):
    app, say = await talk(fake := await served(kind), signed_in=True)
    found = await say("black chelsea boots", "product_search")
    assert [(card.title, card.price) for card in found.blocks[-1].cards] == [("Chelsea Boots", "$130")]
    await say("Exchange the boots in order 1002 for size 40")
    assert (len(await app.shop.tickets()), fake.writes) == (1, [])


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        ("woocommerce", {"payment_method": "bacs"}),
        ("magento", {"state": "processing", "total_paid": 50}),
        ("salesforce", {"paymentStatus": "paid"}),
    ],
)
async def test_a_paid_order_that_would_not_be_refunded_goes_to_a_person(served, talk, kind, facts):
    app, say = await talk(fake := await served(kind), signed_in=True)
    fake.orders["1004"] |= facts
    answer = await say("cancel order 1004")
    assert (answer.requests, fake.writes, "$50" in answer.answer) == ((), [], False)
    assert len(await app.shop.tickets()) == 1


async def test_a_shopify_return_is_requested_and_its_refund_is_due(served, talk):
    _, say = await talk(await served("shopify"), signed_in=True)
    assert (await say("I want to return the boots")).requests[0].details["Refund"].startswith("$100.00")
    assert (await say("yes")).answer.startswith("Your return from order 1002 is requested")
    assert "$100.00 for order 1002 will be refunded" in (await say("where's my refund?")).answer


@pytest.mark.parametrize(
    ("table", "named"),
    [({"kind": "shopfy"}, "shopify"), ({"kind": "magento", "url": "shop.example"}, "https://")],
)
async def test_a_mistake_in_the_settings_is_named(make_app, table, named):
    with pytest.raises(SettingsError, match=named):
        make_app(config={"shop": {"platform": table}})
