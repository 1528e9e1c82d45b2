"""Collections that are limited to groups. tests/server/test_no_leaks.py tries every way around them."""

import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from planhop import Agent, Approve, PlanhopError, ScriptedModel
from planhop.app.api import Internals
from planhop.app.settings import ServerSettings, load_settings
from planhop.core.errors import InputError, SettingsError
from planhop.core.scope import Access
from planhop.knowledge.indexing import watching
from planhop.knowledge.indexing.files import Supplied
from tests.engine.team.kit import Store, doing
from tests.server import conftest as server
from tests.server.kit import bearer, key_of, keys, serving
from tests.server.test_sources import standing

serve = server.serve

ACCESS = {"help": "everyone", "board": ["directors"], "pay": ["hr", "directors"]}
LISTING = "E1 = documents()"


def saying(_):
    return "Done."


async def stocked(app):
    for name in ("help", "board", "pay", "unnamed"):
        await app.add([Supplied(f"{name}.csv", b"item,cost\nrope,3\n")], collection=name)
    return app


async def collections(app):
    return {each.collection for each in await app.documents()}


async def listed_by(app, run_id):
    return [each.outcome.value for each in await app.events(run_id) if each.type == "step_ended"][-1]


@pytest.fixture
async def app(make_app):
    return await stocked(make_app(saying, config={"access": ACCESS}))


async def test_groups_open_their_collections_and_the_rest_is_the_operators(app):
    assert await collections(app) == {"help", "board", "pay", "unnamed"}
    assert await collections(app.for_user("ann", groups=["directors"])) == {"help", "board", "pay"}
    assert await collections(app.for_user("ann", groups="hr")) == {"help", "pay"}
    assert await collections(app.for_user("default", groups=["*", "everyone", "board", "HR"])) == {"help"}
    assert "only you can read unnamed" in [each.text for each in await app.check()]


@pytest.mark.both_stores
async def test_settings_that_have_lost_their_table_open_nothing(app, make_app):
    run_id = (await app.for_user("ann", groups=["hr"]).ask("Which?", plan=LISTING)).run_id
    without = make_app().for_user("ann", groups=["hr"])
    for call in (without.documents(), without.search("rope"), without.ask("Rope?")):
        with pytest.raises(SettingsError, match=r"no \[access\] table"):
            await call
    assert await without.runs() == []
    lifted = make_app(config={"access": "everyone"}).for_user("ann")
    assert (len(await collections(lifted)), [each.run_id for each in await lifted.runs()]) == (4, [run_id])


@pytest.mark.parametrize(
    ("settings", "is_open"),
    [
        ({"brands": {"acme": {"access": {"bord": ["directors"]}}}}, False),
        ({"brands": {"acme": {}, "acem": {"access": {"board": ["directors"]}}}}, False),
        ({"brands": {"acme": {}}, "access": {"board": ["directors"]}}, False),
        ({"brands": {"acme": {"access": {"board": ["everyone"]}}}}, False),
        ({"brands": {"acme": {"access": "everyone"}}, "access": {"board": ["directors"]}}, True),
    ],
)
def test_a_slip_in_the_settings_closes_a_collection(settings, is_open):
    access = Access(load_settings(settings).access_of)
    assert access.allows(access.scope("ann", "acme"), "board") == is_open


@pytest.mark.parametrize("table", [{"board": "directors"}, {"*": "everyone"}, {"private:ann": ["hr"]}, "all"])
def test_a_table_that_is_unclear_is_refused(table):
    with pytest.raises(SettingsError, match=r"access\S* is wrong"):
        load_settings({"access": table})


@pytest.mark.both_stores
async def test_a_waiting_run_gains_no_group_and_is_gone_for_whoever_lost_one(app):
    before, after = app.for_user("ann", groups=["hr"]), app.for_user("ann", groups=["directors"])
    waiting = await before.ask("Which?", plan=LISTING, approve_plan=True)
    with pytest.raises(InputError, match="there is no run"):
        await app.for_user("ann").resume(waiting.run_id, Approve())
    await after.resume(waiting.run_id, Approve())
    assert await listed_by(before, waiting.run_id) == ["help.csv", "pay.csv"]
    assert await app.for_user("ann").erase() == 1


async def test_opening_a_collection_shows_its_runs_again(app, make_app):
    await app.for_user("ann", groups=["hr"]).ask("Which?", plan=LISTING)
    assert len(await make_app(config={"access": ACCESS | {"pay": "everyone"}}).for_user("ann").runs()) == 1
    assert await make_app(config={"access": {"pay": ["board"]}}).for_user("ann", groups=["hr"]).runs() == []


async def test_a_role_opens_nothing_and_nor_does_a_server_without_keys(app, serve, monkeypatch):
    keyed = await serve(app, ServerSettings(keys=keys(monkeypatch, ann="admin")))
    for client in (keyed, await serve(app)):
        listed = await client.get("/api/files", headers=bearer(key_of("ann")))
        assert [each["collection"] for each in listed.json()["files"]] == ["help"]


async def test_no_copy_of_a_table_outlives_its_file_whoever_removes_it(app):
    knowledge, views = (
        Internals.of(app).components.knowledge,
        [app.for_user("a", groups=g) for g in ("hr", "")],
    )
    with_pay, without = [await knowledge.table_database(Internals.of(each).scope) for each in views]
    with closing(sqlite3.connect(without)) as db:
        assert db.execute("SELECT name FROM sqlite_schema").fetchall() == [("help",)]
    assert with_pay.exists()
    await app.remove("pay.csv")
    assert not with_pay.exists()


@pytest.mark.both_stores
async def test_a_teams_drafts_and_lessons_stay_within_the_groups_of_their_run(make_app, tmp_path):
    (file := tmp_path / "pay.md").write_text("The bonus is tulips.")
    model = ScriptedModel(lambda prompt: "The bonus is tulips [S1]." if "tulips" in repr(prompt) else "No.")
    agents = [
        Agent(name="support", purpose="bonus", knowledge=["pay"]),
        doing("people", "a person", Store().ticket),
    ]
    team = {"assist": True, "documents": {"pay": [str(file)]}}
    app = make_app(model, agents=agents, config={"team": team, "access": ACCESS})
    draft = await app.for_user("ann", groups=["hr"]).ask("bonus", agent="support", conversation="c")
    assert "tulips" in draft.answer
    assert await app.for_user("desk").drafts() == []
    with pytest.raises(InputError, match="there is no draft"):
        await app.for_user("desk").send(draft.run_id)
    await app.for_user("desk", groups=["directors"]).send(draft.run_id, "It is tulips again.")
    for groups, is_shown in (((), False), (["hr"], True)):
        model.prompts.clear()
        answer = await app.for_user("bob", groups=groups).ask("bonus", agent="support")
        assert answer.status != "failed"
        assert [each in repr(model.prompts) for each in ("tulips", "tulips again")] == [is_shown] * 2


async def test_a_shops_runs_read_only_what_shoppers_may(make_app):
    app = await stocked(
        make_app(
            saying,
            config={"access": ACCESS, "shop": {}},
            agents=[Agent(name="pay", purpose="pay", knowledge=["pay", "help"])],
        )
    )
    ann = app.for_user("ann", groups=["hr"])
    events = await ann.events((await ann.ask("rope", agent="pay")).run_id)
    assert ("help.csv" in repr(events), "pay.csv" in repr(events)) == (True, False)


async def test_a_source_fills_a_limited_collection_and_is_shown_to_its_readers(
    make_app, serve, monkeypatch, tmp_path
):
    (file := tmp_path / "bonus.md").write_text("The bonus is tulips.")
    held = keys(monkeypatch, ann="admin", bob="admin")
    held["ann"]["groups"] = ["hr"]
    sources = {"bonus": {"path": str(file), "collection": "pay"}}
    client = await serve(make_app(config={"access": ACCESS, "sources": sources, "server": {"keys": held}}))
    ann, bob = bearer(key_of("ann")), bearer(key_of("bob"))
    source = await standing(client, headers=ann)
    assert source["state"] == "current"
    assert (await client.get("/api/sources", headers=bob)).json() == []
    assert (
        await client.post("/api/sources/refresh", json={"id": source["id"]}, headers=bob)
    ).status_code == 404


async def test_a_limited_file_is_not_copied_into_a_more_open_collection(make_app, tmp_path):
    (file := tmp_path / "contract.md").write_text("The fee is 92 euros.")
    table = {"default": "everyone", "legal": ["lawyers"], "board": ["lawyers", "directors"]}
    app = make_app(config={"access": table})
    await app.add(file, collection="legal")
    for wider in ("default", "board"):
        [skipped] = (await app.add(file, collection=wider)).skipped
        assert "limited collection 'legal'" in skipped.reason
    assert not await app.for_user("bob", groups=["directors"]).documents()
    await app.remove(file)
    assert (await app.add(file)).added


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    Path("docs/pay").mkdir(parents=True)
    Path("docs/hours.md").write_text("We open at nine.")
    Path("docs/pay/bonus.md").write_text("The bonus is tulips.")


async def open_to_all(app):
    return sorted(each.name for each in await app.for_user("bob").documents())


async def test_a_source_leaves_out_a_limited_folder_in_it_and_names_none_of_its_files(make_app, serve, docs):
    app = make_app(config={"access": ACCESS, "sources": {"all": {"path": "docs", "collection": "help"}}})
    await app.add("docs/pay", collection="pay")
    Path("docs/pay/later.md").write_text("The next is roses.")
    source = await standing(await serve(app))
    assert await open_to_all(app) == ["docs/hours.md"]
    assert (source["state"], source["failure"]) == ("current", "")
    assert (await app.add("docs/pay/later.md", collection="help")).added


@pytest.mark.both_stores
async def test_a_source_that_is_moved_to_a_limited_collection_leaves_the_open_one(
    make_app, docs, monkeypatch
):
    Path("docs/pay/old.md").write_text("It was daisies.")
    await make_app(config={"access": ACCESS}).add("docs/hours.md", collection="help")
    held = keys(monkeypatch, ann="admin")
    held["ann"]["groups"] = ["hr"]
    for collection in ("help", "pay"):
        sources = {"bonus": {"path": "docs/pay", "collection": collection}}
        app = make_app(config={"access": ACCESS, "sources": sources, "server": {"keys": held}})
        async with serving(app) as client:
            await standing(client, lambda each: each["due"], bearer(key_of("ann")))
        Path("docs/pay/old.md").unlink(missing_ok=True)
    assert await open_to_all(app) == ["docs/hours.md"]


@pytest.mark.parametrize(
    ("limited", "other", "overlaps"),
    [
        ("docs/pay", "docs", True),
        ("docs", "docs/../docs/hours.md", True),
        ("docs/pay", "docs/payments", False),
        ("memory://b/pay/", "memory://b", True),
        ("memory://b/pay", ".", False),
        ("https://wiki.invalid/pay/*", "https://wiki.invalid/*", True),
        ("https://wiki.invalid/pay/*", "https://wiki.invalid/", False),
    ],
)
def test_sources_that_would_share_a_limited_file_are_refused(make_app, docs, limited, other, overlaps):
    def start(collection):
        sources = {"pay": {"path": limited, "collection": "pay"}}
        make_app(config={"access": ACCESS, "sources": sources, "team": {"documents": {collection: [other]}}})

    start("pay")
    with pytest.raises(SettingsError, match="help overlaps sources") if overlaps else nullcontext():
        start("help")


FILES = {"files": {"folder": "docs/pay"}}
READING = 'E1 = read_file("bonus.md")'


@pytest.mark.both_stores
async def test_a_tool_is_for_its_groups_and_so_are_the_runs_that_had_it(make_app, docs):
    with closing(sqlite3.connect("sales.db")) as db:
        db.execute("CREATE TABLE sales (amount INTEGER)")
    config = {
        "tools": FILES | {"sql": {"sales": {"file": "sales.db"}}},
        "access": {"tools": {"files": ["hr"], "sql": {"sales": "everyone"}}},
        "run": {"preapproved": ["write_file"]},
    }
    app = make_app(model := ScriptedModel(saying), config=config)
    for reader in (app, app.for_user("ann", groups=["hr"])):
        assert "tulips" in await listed_by(reader, (await reader.ask("Bonus?", plan=READING)).run_id)
    left = app.for_user("ann")
    assert await left.runs() == []
    with pytest.raises(PlanhopError, match="read_file"):
        await left.ask("Bonus?", plan=READING)
    model.prompts.clear()
    events = await left.events((await left.ask("Bonus?")).run_id)
    assert ("sales" in events[0].tools, "_file" in repr([events, model.prompts])) == (True, False)


async def test_an_agent_lacks_a_tool_for_whoever_may_not_use_it(make_app, docs):
    agents = [Agent(name="clerk", purpose="files", tools=["read_file"])]
    config = {"tools": FILES, "access": {"tools.files": ["hr"]}}
    app = make_app(lambda _: READING, capable=True, agents=agents, config=config)
    for groups, is_read in ((["hr"], True), ([], False)):
        user = app.for_user("ann", groups=groups)
        events = await user.events((await user.ask("Bonus?", agent="clerk")).run_id)
        assert ("tulips" in repr(events)) == is_read


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"access": ACCESS}, "who may use tools.files"),
        ({"access": ACCESS | {"tools.file": ["hr"]}}, "who may use tools.files"),
        ({"brands": {"acme": {"access": ACCESS}}}, "who may use tools.files"),
        ({"access": ACCESS | {"tools.files": "everyone"}}, "tools.files overlaps sources.pay"),
        ({"access": ACCESS | {"tools.files": ["hr", "it"]}}, "tools.files overlaps sources.pay"),
    ],
)
def test_a_tool_that_could_get_around_the_limits_is_refused(make_app, docs, settings, words):
    config = {"tools": FILES, "sources": {"pay": {"path": "docs", "collection": "pay"}}}
    with pytest.raises(SettingsError, match=words):
        make_app(config=config | settings)
    make_app(config=config | {"access": ACCESS | {"tools.files": ["hr"]}})
