"""The page that a message is written on, and the additions to a cart."""

from datetime import UTC, date, datetime, timedelta
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest

from planhop.app.api import Internals
from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.shop import carts
from planhop.shop.commerce import Variant
from tests.server.kit import bearer, followed, serving
from tests.server.test_api_conversations import Staff
from tests.shop.talk import Talk

EXPORT = """Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price
mug,Tall Mug,Color,Red,MUG-R,8
mug,,,Blue,MUG-B,9
cap,Wool Cap,,,CAP,5
"""


@pytest.fixture
async def shop(make_app, tmp_path):
    (file := tmp_path / "products.csv").write_text(EXPORT)
    own = {"shop": {"agents": ["product_search"], "catalogue": {"products": [file]}}}
    talk = Talk(capable=False)
    app = make_app(talk.models, config={**own, "brands": {"other": {"shop": {}}}})
    async with serving(app) as client:
        client.app, client.talk, client.store = app, talk, Internals.of(app).components.store
        yield client


async def session(client):
    return bearer((await client.post("/api/shop/sessions", json={})).json()["token"])


async def say(client, who, text="Tall Mug", **more):
    sent = await client.post("/api/shop/messages", json={"text": text, **more}, headers=who)
    await followed(client, sent, "/api/shop", who)
    return sent.json()["run_id"]


async def scope_of(client, run_id):
    return await Internals.of(client.app).components.journal.owner(run_id)


async def counted(client, brand="default"):
    days = await carts.Carts(client.store).by_day(brand, date.today() - timedelta(1), date.today())
    return sum(each.carts for each in days), sum(each.adds for each in days)


async def test_a_page_is_matched_with_the_catalogue_and_its_words_go_no_further(shop):
    who = await session(shop)
    for page, product in [
        ({"product": "MUG-B", "title": "Wool Cap"}, "mug"),
        ({"product": "zebra", "urls": ["https://shop.example/products/cap"]}, ""),
        ({"urls": ["https://shop.example/de/collections/zebra/products/Cap/?variant=1"]}, "cap"),
        ({"urls": ["https://shop.example/collections/cap", "http://[zebra"]}, ""),
        ({"codes": ["zebra", "CAP"], "title": "zebra"}, "cap"),
        ({"title": "tall mug"}, "mug"),
    ]:
        shop.talk.expect('search_products(kind="cap")')
        run_id = await say(shop, who, "what else is there", page=page)
        events = await shop.app.for_user((await scope_of(shop, run_id)).user).events(run_id)
        told = shop.talk.told()[-1]
        assert (events[0].viewing, "is looking at" in told) == (product, bool(product))
        assert "zebra" not in told + "".join(each.model_dump_json() for each in events)
    too_many = {"text": "hi", "page": {"codes": ["a"] * 11}}
    assert (await shop.post("/api/shop/messages", json=too_many, headers=who)).status_code == 422


async def test_a_product_is_given_whole_and_only_for_its_brand(shop):
    found = (await shop.get("/api/shop/product", params={"id": "mug"})).json()
    assert [(each["id"], each["amount"]) for each in found["variants"]] == [
        ("MUG-R", "8.00"),
        ("MUG-B", "9.00"),
    ]
    assert (await shop.get("/api/shop/product", params={"id": "mug", "brand": "other"})).status_code == 404


@pytest.mark.both_stores
async def test_an_addition_counts_once_and_only_for_what_its_conversation_was_shown(shop):
    ann, bob = await session(shop), await session(shop)
    anns, bobs = await say(shop, ann), await say(shop, bob)
    for who, run_id, variant, key, status in [
        (ann, anns, "MUG-B", "1", 204),
        (ann, anns, "MUG-B", "1", 204),
        (ann, anns, "MUG-R", "2", 204),
        (ann, anns, "CAP", "3", 404),
        (bob, anns, "MUG-R", "4", 404),
        (bob, bobs, "MUG-R", "1", 204),
        ({}, bobs, "MUG-R", "5", 401),
    ]:
        body = {"variant": variant, "key": key}
        assert (
            await shop.post(f"/api/shop/runs/{run_id}/additions", json=body, headers=who)
        ).status_code == status
    assert (await counted(shop), await counted(shop, "other")) == ((2, 3), (0, 0))
    await shop.app.for_user((await scope_of(shop, anns)).user).erase()
    await shop.app.prune(days=1)
    await shop.app.for_user("staff", brand="other").prune(days=0)
    assert await counted(shop) == (1, 1)
    await shop.app.prune(days=0)
    assert await counted(shop) == (0, 0)


async def test_an_addition_counts_from_a_draft_once_staff_have_sent_its_card(shop):
    who, staff = await session(shop), Staff(shop, "")
    staff.headers = {}
    await say(shop, who)
    await staff.act("take_over")
    run_id = await say(shop, who, "Wool Cap")

    async def added():
        body = {"variant": "CAP", "key": "1"}
        return (await shop.post(f"/api/shop/runs/{run_id}/additions", json=body, headers=who)).status_code

    assert await added() == 404
    (draft,) = (await staff.view())["drafts"]
    await staff.write(draft["text"], draft)
    assert (await added(), await counted(shop)) == (204, (1, 1))


@pytest.mark.both_stores
async def test_a_cart_counts_on_the_day_of_its_first_addition_in_the_zone_given(store):
    kept, mug = carts.Carts(store), Variant(id="mug", price=8)
    for day in (2, 3):
        with patch.object(carts, "time") as clock:
            clock.time.return_value = datetime(2026, 3, day, 2, tzinfo=UTC).timestamp()
            await kept.record(Scope(), "c", str(day), mug, "USD")
    days = await kept.by_day("default", date(2026, 3, 1), date(2026, 3, 3), ZoneInfo("America/Denver"))
    assert [(each.day.day, each.carts, each.adds) for each in days] == [(1, 1, 1), (2, 0, 1), (3, 0, 0)]
    with pytest.raises(InputError, match="days"):
        await kept.by_day("default", date(2026, 3, 2), date(2026, 3, 1))
