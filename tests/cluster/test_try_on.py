"""Try-on pictures that several processes share."""

import asyncio

import pytest

from planhop import ScriptedModel
from planhop.core.scope import Scope
from planhop.shop.try_on import photos
from planhop.shop.try_on.photos import SCHEMA, Place, SharedPhotos
from tests import loopback
from tests.shop.connectors.fake_try_on import PERSON, RESULT, FakeFashn, is_all, selfie, shop_with

PLACE = Place(Scope(), "c", "photo")
own_ports, serve = loopback.own_ports, loopback.serve


@pytest.fixture
async def open_photos(open_store):
    opened = []
    yield lambda seconds=60: opened.append(SharedPhotos(open_store(), "photo", seconds)) or opened[-1]
    for each in opened:
        await each.close()


def value_of(store, sql):
    return store.database(SCHEMA).read(lambda db: db.execute(sql).fetchone()[0])


async def test_a_replica_takes_the_photo_and_a_worker_uses_it(
    make_app, temporal, start_worker, serve, store, tmp_path, monkeypatch
):
    server = await serve(fake := FakeFashn())
    config = shop_with(fake, server.url, tmp_path, monkeypatch) | temporal
    first, second = make_app(config=config), make_app(config=config)
    await start_worker(make_app(ScriptedModel(['en\ntry_on("green Harbour Raincoat")']), config=config))
    await first.shop.give_photo("c", selfie(), consent=True)
    await first.close()
    answer = await second.ask("try on the green Harbour Raincoat", conversation="c", agent="virtual_try_on")
    assert is_all(PERSON, fake.sent[0][0])
    assert is_all(RESULT, await second.shop.picture("c", url := answer.blocks[0].url))
    assert await second.for_user("eve").shop.picture("c", url) is None
    assert await value_of(store, "SELECT string_agg(kind, ' ') FROM pictures") == "result"
    await make_app(config=config).erase()
    assert await value_of(store, "SELECT count(*) FROM pictures") == 0


async def test_one_process_gets_a_photo_and_an_erased_place_stays_empty(open_photos):
    stores = [open_photos() for _ in range(3)]
    await stores[0].put(PLACE, b"photo")
    assert [*filter(None, await asyncio.gather(*(each.take(PLACE) for each in stores)))] == [b"photo"]
    await stores[0].put(PLACE, b"")
    await stores[1].erase(PLACE.scope)
    await stores[0].replace(PLACE, b"result")
    assert await stores[2].get(PLACE) is None


async def test_a_picture_expires_though_its_process_is_gone(open_photos, store):
    await (gone := open_photos(0.2)).put(PLACE, b"photo")
    await gone.close()
    open_photos().open()
    async with asyncio.timeout(30):
        while await value_of(store, "SELECT count(*) FROM pictures"):
            await asyncio.sleep(0.05)


async def test_a_brand_holds_its_newest_in_a_table_that_is_not_logged(open_photos, store, monkeypatch):
    monkeypatch.setattr(photos, "MOST_PICTURES", 2)
    held = open_photos()
    places = [Place(Scope(brand="other"), "c", "photo"), *(PLACE._replace(name=name) for name in "abc")]
    for place in places:
        await held.put(place, b"photo")
    assert [bool(await held.get(place)) for place in places] == [True, False, True, True]
    assert await value_of(store, "SELECT relpersistence FROM pg_class WHERE relname = 'pictures'") == "u"
