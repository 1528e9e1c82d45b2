"""What a released planhop has stored, every later one opens.

To change a format, add a migration to its `Schema`, raise planhop's version, and run `remake` and `pin`.
"""

import asyncio
import json
import re
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import TypeAdapter

import planhop
from planhop.app.api import Internals
from planhop.core.errors import StoreError
from planhop.core.events import Event
from planhop.knowledge.indexing.jobs.indexer import Indexer
from planhop.knowledge.opening import open_index
from planhop.shop.commerce import Product
from planhop.shop.try_on.photos import SharedPhotos
from planhop.store.sqlite import SqliteStore
from tests.release import dumps
from tests.release.full_store import BULK, PHOTO_PLACE, app_on
from tests.release.remake import COMMAND
from tests.release.whole import assert_whole
from tests.servers import new_database

pytestmark = [pytest.mark.both_stores, pytest.mark.usefixtures("secrets")]
every_release = pytest.mark.parametrize("release", dumps.RELEASES)
LATEST = max(dumps.RELEASES, key=lambda name: [*map(int, re.findall(r"\d+", name))])
MADE_UP = ("CREATE TABLE made_up (number INTEGER)", "INSERT INTO made_up VALUES (1)")
YEAR = 365 * 24 * 3600


def schemas_of(location):
    return dumps.SCHEMAS[dumps.kind_of(location)]


def with_next(schema, *statements):
    return replace(schema, migrations=(*schema.migrations, statements))


def opening(store, schema):
    return store.database(schema).read(lambda _: None)


def holds(later, earlier):
    """A later version may add fields."""
    if isinstance(earlier, dict):
        return all(name in later and holds(later[name], value) for name, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(holds, later, earlier))
    return later == earlier


@every_release
async def test_a_released_store_opens_whole_and_its_work_goes_on(release, location):
    held = json.loads((dumps.restore(release, location) / "held.json").read_text())
    await assert_whole(location, held)


@every_release
async def test_what_a_released_cluster_had_in_transit_arrives(release):
    with new_database() as url:
        dumps.restore(release, url)
        [(job, *_)] = dumps.contents(url)["indexing", "jobs"]
        async with app_on(url) as app:
            parts = Internals.of(app).components
            index = open_index(parts.store, parts.settings.knowledge)
            indexer = Indexer(parts.store, index, parts.models.embedder)
            for piece in await indexer.ready(job):
                await indexer.do(piece)
            assert [each.name for each in await index.documents(BULK, None)] == ["help/returns.md"]
            assert await SharedPhotos(parts.store, "photo", 1).take(PHOTO_PLACE) == b"a photo"


@pytest.mark.parametrize("years", [-10, 40])
async def test_the_fixture_is_good_in_any_year(years, tmp_path, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + years * YEAR)
    held = json.loads((dumps.restore(LATEST, tmp_path / "store") / "held.json").read_text())
    await assert_whole(tmp_path / "store", held)


@every_release
async def test_every_stored_event_and_copied_product_is_read_as_it_was_written(release, location, store):
    dumps.restore(release, location)
    for schema in schemas_of(location):
        await opening(store, schema)
    rows, event, products = dumps.contents(location), TypeAdapter(Event), TypeAdapter(list[Product])
    stored = [(event, body) for *_, body in rows["journal", "events"]]
    for kind, text in [*stored, (products, rows["platform", "catalogues"][0][-1])]:
        assert holds(json.loads(kind.dump_json(kind.validate_json(text))), json.loads(text))


@every_release
async def test_a_migrated_store_has_the_layout_of_a_new_one(release, location, open_store):
    async def opened_layout():
        store = open_store()
        for schema in schemas_of(location):
            await opening(store, schema)
        await store.close()
        return dumps.layout(location)

    new = await opened_layout()
    for schema in schemas_of(location):
        if isinstance(location, Path):
            (location / f"{schema.name}.db").unlink()
        else:
            dumps.execute(location, schema.name, f"DROP SCHEMA planhop_{schema.name} CASCADE")
    dumps.restore(release, location)
    assert await opened_layout() == new


def test_every_schema_of_the_package_is_a_listed_format():
    root = Path(planhop.__file__).parent
    declaring = re.compile(r"^from planhop\.store\.database import .*\bSchema\(", re.MULTILINE | re.DOTALL)
    files = [file for file in root.rglob("*.py") if declaring.search(file.read_text("utf-8"))]
    modules = [".".join(file.relative_to(root.parent).with_suffix("").parts) for file in files]
    declared = {import_module(name).SCHEMA for name in modules}
    assert declared == {*dumps.SCHEMAS["folder"], *dumps.SCHEMAS["postgres"]}, "list it in formats.py"


def test_every_format_has_a_fixture_of_its_version_with_rows_in_every_table(location):
    dumps.restore(LATEST, location)
    rows, mend = dumps.contents(location), f"use it in full_store.py, and run `{COMMAND}`"
    versions = {name: found[0][0] for (name, table), found in rows.items() if table == "format"}
    assert versions == {schema.name: schema.version for schema in schemas_of(location)}, mend
    assert [key for key, found in rows.items() if not found] == [], mend


async def test_a_newer_store_is_refused_and_left_untouched(location, store):
    dumps.restore(LATEST, location)
    for schema in schemas_of(location):
        dumps.set_version(location, schema.name, schema.version + 1)
    before = dumps.contents(location), dumps.layout(location)
    for schema in schemas_of(location):
        refusal = (
            f"{schema.name}.* has format {schema.version + 1}, .* up to {schema.version}; upgrade planhop"
        )
        with pytest.raises(StoreError, match=refusal):
            await store.database(schema).write(lambda db: db.execute(MADE_UP[0]))
    async with app_on(location) as app:
        shop = app.for_user("ada", brand="shop").shop
        for call in (app.documents, app.runs, app.facts, app.erase, shop.products, lambda: app.ask("Who?")):
            with pytest.raises(StoreError, match="upgrade planhop"):
                await call()
    assert (dumps.contents(location), dumps.layout(location)) == before


async def test_an_event_from_a_later_planhop_is_refused(location):
    dumps.restore(LATEST, location)
    dumps.execute(location, "journal", """UPDATE events SET body = '{"type": "later"}' WHERE sequence = 1""")
    async with app_on(location) as app:
        with pytest.raises(StoreError, match="later planhop; upgrade"):
            await app.events((await app.runs())[0].run_id)


async def test_the_next_version_is_applied_once_however_many_open_the_store(location, open_store):
    dumps.restore(LATEST, location)
    expected, stores = dumps.contents(location), [open_store() for _ in range(3)]
    for schema in schemas_of(location):
        following = with_next(schema, *MADE_UP)
        await asyncio.gather(*(opening(store, following) for store in stores[:2]))
        await opening(stores[2], following)
        expected |= {(schema.name, "format"): [(schema.version + 1,)], (schema.name, "made_up"): [(1,)]}
    assert dumps.contents(location) == expected


async def test_a_migration_that_fails_halfway_changes_nothing(location, store):
    dumps.restore(LATEST, location)
    before = dumps.contents(location)
    for schema in schemas_of(location):
        with pytest.raises(StoreError, match="missing"):
            await opening(store, with_next(with_next(schema, *MADE_UP), "DELETE FROM missing"))
    assert dumps.contents(location) == before


async def test_a_version_that_changes_only_what_rows_hold_still_shuts_out_older_planhops(
    location, open_store
):
    schema = schemas_of(location)[0]
    await opening(open_store(), schema)
    await opening(open_store(), with_next(schema))
    with pytest.raises(StoreError, match="upgrade planhop"):
        await opening(open_store(), schema)


async def test_several_can_open_a_new_folder_at_once(tmp_path):
    schema = dumps.SCHEMAS["folder"][0]
    for number in range(60):
        stores = [SqliteStore(tmp_path / str(number)) for _ in range(3)]
        await asyncio.gather(*(opening(store, schema) for store in stores))
        await asyncio.gather(*(store.close() for store in stores))
        assert dumps.contents(stores[0].location)[schema.name, "format"] == [(schema.version,)]
