"""A shopper and each platform, through `Planhop` and its settings."""

import pytest

from planhop.core.errors import SettingsError
from tests.shop.connectors.platforms.kit import ADA, FAKES
from tests.shop.order_kit import CANCEL, RETURN_BOOTS, SECRET
from tests.shop.talk import Talk

every_platform = pytest.mark.parametrize("kind", FAKES)
REFUNDS = {"shopify", "woocommerce"}


@pytest.fixture
def talk(make_app, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)

    async def start(fake, *, signed_in=False, **config):
        agents = ["general_support", "order_management", "product_search", "human_transfer"]
        shop = {"platform": fake.table, "agents": agents}
        talk = Talk(capable=False)
        talk.answer = "From [S1]: Returns are free for 30 days."
        app = talk.app = make_app(talk.models, config={"shop": shop, **config})
        if signed_in:
            await app.shop.sign_in("c", await app.shop.token(ADA))
        return app, talk.say

    return start


@every_platform
async def test_a_guest_is_told_the_status_and_signs_in_to_cancel(served, talk, kind):
    app, say = await talk(fake := await served(kind))
    assert (
        "e-mail address" in (await say("Where is my order?", 'order_status(order="1003")')).requests[0].text
    )
    assert "don't match" in (await say("ben@example.com 1003")).requests[0].text
    assert (await say("Ada@example.com 1003")).answer.startswith("Order 1003 ")
    assert "Please sign in" in (await say(*CANCEL)).answer
    await app.shop.sign_in("c", await app.shop.token(ADA))
    status = (await say("Where is order 1003?", 'order_status(order="1003")')).answer
    assert "Harbour Raincoat" in status and "SW77" in status
    assert "can't find" in (await say("cancel order 2002", 'cancel_order(order="2002")')).answer

    [shown] = (await say(*CANCEL)).requests
    refund = "$50.00 to your original payment method, within 5 to 7 business days"
    assert (shown.details.get("Refund"), fake.writes) == (refund if kind in REFUNDS else None, [])
    done = await say("yes")
    assert done.answer.startswith("Order 1004 is cancelled")
    assert ("goes back" in done.answer, done.status, len(fake.writes)) == (kind in REFUNDS, "answered", 1)
    assert "was cancelled" in (await say("Did it work?", 'order_status(order="1004")')).answer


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
    await say(*CANCEL)
    fake.hangs_after_write = True
    assert ((await say("yes")).answer[:23], len(fake.writes)) == ("Order 1004 is cancelled", 1)


@every_platform
async def test_its_products_are_found(served, make_app, kind):
    shop = {"platform": (await served(kind)).table, "agents": ["product_search"]}
    app = make_app(lambda _: 'en\nsearch_products(kind="boots")', config={"shop": shop})
    [card] = (await app.ask("any boots?", agent="product_search")).blocks[-1].cards
    assert (card.title, "$100" in card.price) == ("Chelsea Boots", True)


@every_platform
async def test_what_it_cannot_do_goes_to_a_person(served, talk, kind):
    app, say = await talk(fake := await served(kind), signed_in=True)
    await say("Exchange the boots in order 1002 for size 40", 'change_item(item="boots", to=["40"])')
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
    answer = await say(*CANCEL)
    assert (answer.requests, fake.writes, "$50" in answer.answer) == ((), [], False)
    assert len(await app.shop.tickets()) == 1


@every_platform
async def test_a_platform_that_is_down_stops_no_question_of_policy(served, talk, kind, tmp_path):
    (tmp_path / "help.md").write_text("Returns are free for 30 days.")
    config = {"team": {"documents": {"help": [str(tmp_path / "help.md")]}}, "http": {"retries": 0}}
    app, say = await talk(fake := await served(kind), signed_in=True, **config)
    await say("where is 1003?", 'order_status(order="1003")')
    fake.is_down = True
    answer = await say("are returns free?", 'ask_help(question="are returns free?")')
    assert (answer.status, answer.answer) == ("answered", "Returns are free for 30 days [1].")
    down = await say(*CANCEL)
    assert (down.requests, "ask for a person" in down.answer, "repairs" in down.answer) == ((), True, False)
    await say("a person, then", "talk_to_person()")
    assert [ticket.contact for ticket in await app.shop.tickets()] == [ADA]


async def test_a_shopify_return_is_requested_and_its_refund_is_due(served, talk):
    _, say = await talk(await served("shopify"), signed_in=True)
    assert (await say(*RETURN_BOOTS)).requests[0].details["Refund"].startswith("$100.00")
    assert (await say("yes")).answer.startswith("Your return from order 1002 is requested")
    assert (
        "$100.00 for order 1002 will be refunded"
        in (await say("where's my refund?", "order_status()")).answer
    )


TO_DENVER = (
    "send 1004 to 5 Oak St, Denver, CO 80279",
    'change_address(order="1004", street="5 Oak St", city="Denver", region="CO", postcode="80279")',
)


@pytest.mark.parametrize("kind", sorted(REFUNDS))
async def test_an_address_changes_only_for_its_customer_and_after_a_yes(served, talk, kind):
    app, say = await talk(fake := await served(kind))
    assert not [each for each in (await say(*TO_DENVER)).requests if each.kind == "write"]
    await app.shop.sign_in("c", await app.shop.token(ADA))
    assert "5 Oak St, Denver" in (await say(*TO_DENVER)).requests[0].details["New address"]
    assert fake.writes == []
    assert (await say("yes")).answer.startswith("The address of order 1004 is changed")
    assert len(fake.writes) == 1


async def test_an_address_that_woocommerce_would_tax_otherwise_goes_to_a_person(served, talk):
    app, say = await talk(fake := await served("woocommerce"), signed_in=True)
    fake.rates = [{"country": "US", "state": "CO"}]
    assert ((await say(*TO_DENVER)).requests, fake.writes) == ((), [])
    assert len(await app.shop.tickets()) == 1


@pytest.mark.parametrize(
    ("table", "named"),
    [({"kind": "shopfy"}, "shopify"), ({"kind": "magento", "url": "shop.example"}, "https://")],
)
async def test_a_mistake_in_the_settings_is_named(make_app, table, named):
    with pytest.raises(SettingsError, match=named):
        make_app(config={"shop": {"platform": table}})
