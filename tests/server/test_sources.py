"""Sources that the server refreshes."""

import asyncio
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from planhop.app.api import Internals
from planhop.app.sources import records, refresher
from planhop.app.sources.kinds import sources_of
from planhop.core.scope import Scope
from planhop.knowledge.indexing import watching
from planhop.knowledge.within import EVERYTHING
from tests.loopback import Reply
from tests.release.full_store import served
from tests.remote import bucket  # noqa: F401
from tests.server.kit import bearer, key_of, keys, serving
from tests.server.test_embedding import LONG, hold_back, until
from tests.shop import order_kit
from tests.shop.connectors.platforms.fake_woocommerce import FakeWooCommerce

# ruff: noqa: F811
HEADER = "Handle,Title,Variant Price,Body (HTML)\n"
ROWS = [
    f"{name.lower()},{name},{n}0,Warm\n" for n, name in enumerate(["Scarf", "Hat", "Coat", "Sock", "Vest"], 1)
]
SHOP = {"agents": ["product_search"], "catalogue": {"products": ["products.csv"]}}


@pytest.fixture(autouse=True)
def quickly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(refresher, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    Path("docs").mkdir()
    Path("docs/a.md").write_text("Alpha.")


@pytest.fixture
def site():
    with ExitStack() as stack:
        yield lambda reply: stack.enter_context(served(reply))


async def standing(client, until=lambda each: each["state"] not in ("waiting", "refreshing"), headers=None):
    async with asyncio.timeout(60):
        while not until(first := (await client.get("/api/sources", headers=headers)).json()[0]):
            await asyncio.sleep(0.02)
    return first


async def refreshed(client):
    asked = await client.post("/api/sources/refresh", json={"id": (await standing(client))["id"]})
    assert asked.status_code == 202
    return await standing(client)


def changes(source):
    return {change: each["names"] for change, each in source["changes"].items() if each["count"]}


async def texts(app):
    return sorted(passage.text for passage in await app.search("anything", k=50))


async def titles(app):
    return sorted(card.title for card in await app.shop.products())


@pytest.mark.both_stores
async def test_a_source_is_refreshed_on_its_schedule(make_app, serve, location):
    source = {"path": "docs", "collection": "notes", "metadata": {"year": 2026}, "minutes": 0.002}
    client, other = await serve(make_app(config={"sources": {"wiki": source}})), make_app()
    assert changes(await standing(client, lambda each: each["changed"])) == {"added": ["docs/a.md"]}
    assert [(each.collection, each.metadata["year"]) for each in await other.documents()] == [
        ("notes", "2026")
    ]
    Path("docs/.draft").write_text("Omega.")
    Path("docs/.draft").replace("docs/a.md")
    await standing(client, lambda each: changes(each) == {"updated": ["docs/a.md"]})
    assert await texts(other) == ["Omega."]


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda: Path("docs").rename("away"), "does not exist"),
        (lambda: Path("docs/a.md").unlink(), "has no documents now"),
        (lambda: Path("docs/a.md").write_text(""), "has no documents now"),
    ],
)
async def test_one_that_is_down_or_empty_removes_nothing(make_app, serve, mishap, words):
    config = {
        "team": {"documents": {"help": ["docs"]}, "agents": {"a": {"purpose": "p", "knowledge": ["help"]}}}
    }
    client = await serve(app := make_app(config=config))
    good = await standing(client)
    mishap()
    failed = await refreshed(client)
    assert (failed["state"], failed["succeeded"]) == ("failed", good["succeeded"])
    assert words in failed["failure"]
    assert [round(each["due"] - each["tried"]) for each in (good, failed, await refreshed(client))] == [
        900,
        30,
        60,
    ]
    assert [check.state for check in await app.check() if check.area == "sources"] == ["note"]
    await refreshed(client)
    (check,) = (check for check in await app.check() if check.area == "sources")
    assert (check.state, "help failed 3 times in a row" in check.text) == ("problem", True)

    await Internals.of(make_app(config=config)).teams.resources(Scope(), EVERYTHING)  # as a new worker would
    assert await texts(app) == ["Alpha."]
    Path("docs").mkdir(exist_ok=True)
    Path("docs/a.md").write_text("Back.")
    mended = await refreshed(client)
    assert (mended["state"], mended["failure"], mended["failures"]) == ("current", "", 0)


@pytest.mark.parametrize("old_stays", [True, False])
async def test_a_link_that_is_turned_to_a_new_release_leaves_nothing_of_the_old(make_app, serve, old_stays):
    def release(name, **files):
        Path(name).mkdir()
        for stem, text in files.items():
            Path(name, f"{stem}.md").write_text(text)
        Path("next").symlink_to(name)
        Path("next").replace("live")

    release("1", a="Alpha.", b="Beta.", c="Gamma.")
    client = await serve(app := make_app(config={"sources": {"wiki": {"path": "live"}}}))
    await standing(client)
    release("2")
    assert ((await refreshed(client))["state"], len(await texts(app))) == ("failed", 3)
    release("3", a="Alpha.", b="Omega.")
    if not old_stays:
        shutil.rmtree("1")
    assert (await refreshed(client))["state"] == "current"
    assert await texts(app) == ["Alpha.", "Omega."]
    assert sorted(each.name for each in await app.documents()) == ["live/a.md", "live/b.md"]


async def test_a_refresh_leaves_its_vectors_to_the_background(make_app, serve):
    Path("docs/canal.md").write_text(LONG)
    app, go = make_app(config={"sources": {"wiki": {"path": "docs"}}}), asyncio.Event()
    hold_back(app, go.wait)
    client = await serve(app)
    assert (await standing(client))["state"] == "current"
    assert (await client.get("/api/embedding")).json()["waiting"] > 128
    go.set()
    await until(client, lambda status: not status["waiting"])


async def test_one_unreadable_file_is_shown_and_the_rest_is_read(make_app, serve):
    Path("docs/broken.pdf").write_text("%PDF-1.7 no more")
    source = await standing(await serve(make_app(config={"sources": {"wiki": {"path": "docs"}}})))
    assert (source["state"], changes(source)) == ("partial", {"added": ["docs/a.md"]})
    assert source["failure"].startswith("docs/broken.pdf: ")


async def test_no_secret_of_a_url_is_shown_logged_or_kept(make_app, serve, site, location, caplog):
    url = site(lambda request: Reply(f"{request.query['token'][0]} has expired", 403))
    sources = {
        "feed": {"path": f"{url}/a.md?token=hunter2%2Bhunter2"},
        "box": {"path": "memory://u:hunter2@x"},
    }
    client = await serve(make_app(config={"sources": sources, "http": {"private": ["127.0.0.1"]}}))
    assert "HTTP 403" in (await standing(client))["failure"]
    kept = b"".join(file.read_bytes() for file in location.glob("sources.db*")).decode(errors="replace")
    assert "hunter2" not in (await client.get("/api/sources")).text + caplog.text + kept


@pytest.mark.both_stores
async def test_of_several_replicas_one_does_each_refresh(make_app, serve, location, bucket, monkeypatch):
    bucket.write("a.md", "Alpha.")
    looks, settled = [], watching.settled
    monkeypatch.setattr(watching, "settled", lambda paths: looks.append(paths) or settled(paths))
    config = {"sources": {"box": {"path": bucket.url}}}
    clients = await asyncio.gather(*(serve(make_app(config=config)) for _ in range(3)))
    assert {(await standing(client))["state"] for client in clients} == {"current"}
    await refreshed(clients[1])
    assert (len(looks), bucket.downloads) == (2, ["a.md"])


@pytest.mark.both_stores
async def test_a_killed_replica_is_taken_over_and_can_record_nothing(make_app, serve, location):
    config = {"sources": {"wiki": {"path": "docs"}}}
    killed = Internals.of(make_app(config=config))
    (source,) = sources_of("default", killed.components, killed.teams)
    theirs = records.SourceRecords(killed.components.store)
    lease = await theirs.take(source.entry)
    client = await serve(app := make_app(config=config))
    await asyncio.sleep(0.2)
    assert await app.documents() == []
    await theirs.hold(lease, 0.1)  # its last sign of life
    await standing(client, lambda each: each["state"] == "current")
    await theirs.finish(lease, records.Outcome(failure="late"))
    assert (await theirs.hold(lease, 30), (await standing(client))["state"]) == (False, "current")


async def test_a_restart_refreshes_only_a_source_whose_settings_changed(make_app):
    async def tried(until=lambda each: each["tried"], **more):
        async with serving(make_app(config={"sources": {"wiki": {"path": "docs", **more}}})) as client:
            await asyncio.sleep(0.2)
            return (await standing(client, until))["tried"]

    first = await tried()
    assert await tried() == first
    await tried(lambda each: each["tried"] > first, collection="other")
    assert len(await make_app().documents()) == 2


async def test_roles_and_brands_hold(make_app, serve, monkeypatch):
    holders = keys(monkeypatch, ann=("admin", "a"), sam=("staff", "a"), uma=("user", "a"), bob=("admin", "b"))
    brands = {"a": {"sources": {"wiki": {"path": "docs"}}, "refresh_minutes": 0}, "b": {}}
    client = await serve(app := make_app(config={"brands": brands, "server": {"keys": holders}}))
    ann, sam, uma, bob = (bearer(key_of(user)) for user in holders)

    async def refresh(headers, id="sources/wiki"):
        return (await client.post("/api/sources/refresh", json={"id": id}, headers=headers)).status_code

    assert (await client.get("/api/sources", headers=uma)).status_code == 403
    assert (await client.get("/api/sources", headers=bob)).json() == []
    assert [await refresh(each) for each in (sam, uma, bob)] == [403, 403, 404]
    assert [await refresh(ann, id) for id in ("docs", "x" * 1001)] == [404, 422]
    assert (await client.get("/api/sources", headers=sam)).json()[0]["state"] == "waiting"
    assert await refresh(ann) == 202
    assert (await standing(client, headers=sam))["due"] is None
    assert [len(await app.for_user("u", brand=brand).documents()) for brand in "ab"] == [1, 0]


@pytest.mark.both_stores
async def test_another_replica_sells_what_a_changed_export_holds(make_app, serve, location):
    Path("products.csv").write_text(HEADER + "".join(ROWS[:3]))
    client, other = await serve(make_app(config={"shop": SHOP})), make_app(config={"shop": SHOP})
    await standing(client)
    assert await titles(other) == ["Coat", "Hat", "Scarf"]
    Path("products.csv").write_text(HEADER + "scarf,Scarf,99,Warm\n" + "".join(ROWS[2:4]))
    assert changes(await refreshed(client)) == {"added": ["Sock"], "updated": ["Scarf"], "removed": ["Hat"]}
    assert await titles(other) == ["Coat", "Scarf", "Sock"]


async def test_an_export_that_is_empty_or_cut_short_changes_nothing(make_app, serve):
    whole = HEADER + "".join(ROWS)
    Path("products.csv").write_text(whole)
    client = await serve(app := make_app(config={"shop": SHOP}))
    await standing(client)
    before = await app.shop.products()
    for end in (
        0,
        len(HEADER),
        whole.index("Hat"),
        whole.index("sock"),
        whole.index("\nvest"),
        whole.index("0,Warm", -10),
    ):
        Path("products.csv").write_text(whole[:end])
        assert (await refreshed(client))["state"] == "failed", whole[:end]
        assert await app.shop.products() == before
    assert await make_app(config={"shop": SHOP}).shop.products() == before

    Path("products.csv").write_text(whole[: whole.index("sock")])
    assert "shop import --whole" in (await refreshed(client))["failure"]
    await app.shop.import_products("products.csv", whole=True)
    assert ((await refreshed(client))["state"], await titles(app)) == ("current", ["Coat", "Hat", "Scarf"])


@pytest.mark.both_stores
async def test_the_last_product_of_an_export_goes_only_when_a_second_export_lacks_it(
    make_app, serve, location
):
    Path("products.csv").write_text(HEADER + "".join(ROWS))
    client = await serve(app := make_app(config={"shop": SHOP}))
    await standing(client)
    Path("products.csv").write_text(HEADER + "scarf,Shawl,10,Warm\n" + "".join(ROWS[1:4]))
    for each in (app, make_app(config={"shop": SHOP})):
        assert "planhop shop remove vest" in (await refreshed(client))["failure"]
        assert await titles(each) == ["Coat", "Hat", "Shawl", "Sock", "Vest"]
    Path("products.csv").write_text(HEADER + "".join(ROWS[:4]))
    assert changes(await refreshed(client)) == {"updated": ["Scarf"], "removed": ["Vest"]}

    Path("products.csv").write_text(HEADER + "".join(ROWS[:3]))
    assert (await refreshed(client))["state"] == "failed"
    await app.shop.remove_products("sock")
    assert ((await refreshed(client))["state"], await titles(app)) == ("current", ["Coat", "Hat", "Scarf"])


async def test_a_cut_is_seen_behind_a_last_product_that_was_removed(make_app):
    Path("products.csv").write_text(HEADER + "".join(ROWS) + "belt,Belt,5,Warm\n")
    await make_app(config={"shop": SHOP}).shop.remove_products("belt")
    Path("products.csv").write_text(HEADER + "".join(ROWS[:3]))
    assert len(await titles(make_app(config={"shop": SHOP}))) == 5


@pytest.mark.both_stores
async def test_a_platform_is_read_by_one_replica_for_all(make_app, serve, site, location, monkeypatch):
    platform = FakeWooCommerce(order_kit.PRODUCTS[2:4], [])
    for name, value in platform.environment.items():
        monkeypatch.setenv(name, value)
    config = {"shop": {"agents": ["product_search"], "platform": platform.settings(site(platform))}}
    client, other = await serve(make_app(config=config | {"http": {"retries": 0}})), make_app(config=config)
    gone, kept = (each.title for each in order_kit.PRODUCTS[2:4])
    assert sorted(changes(await standing(client))["added"]) == await titles(other) == sorted([gone, kept])
    del platform.products[order_kit.PRODUCTS[2].id]
    assert changes(await refreshed(client)) == {"removed": [gone]}
    platform.products.clear()
    assert "lists no products" in (await refreshed(client))["failure"]
    platform.throttles = 1000
    assert "429" in (await refreshed(client))["failure"]
    assert await titles(other) == [kept]
