"""`planhop migrate`, with a store that has rows in every table."""

import asyncio
import json
from urllib.parse import urlsplit

import pytest

from planhop.app import migration
from tests.integrations.kit import BORN
from tests.release import commands, dumps
from tests.release.full_store import app_on
from tests.release.whole import assert_whole
from tests.servers import new_database

pytestmark = pytest.mark.usefixtures("secrets")
UNRELATED = -10
"""The score of a passage that shares no word with the query. Such ties fall in any order."""
REWORKED = {("knowledge", name) for name in ("passages", "vectors", "words", "fields")}
"""The two indexes keep these in their own ways."""


@pytest.fixture
def url():
    with new_database() as url:
        yield url


def migrate(folder, url, *more):
    return commands.run("migrate", "--store", folder, "--to", url, *more)


def refusal(result):
    assert (result.code, result.out) == (1, "")
    [line] = result.err.splitlines()
    return line


async def readings(location):
    async with app_on(location) as app:
        found = []
        for view in (app, app.for_user("ada", brand="shop"), app.for_user("ada", brand="linked")):
            runs = await view.runs()
            found += [runs, [await view.events(run.run_id) for run in runs]]
            found += [await view.documents(), await view.facts(), await view.drafts()]
            for query in (BORN, "bales North", "scarf", "returns"):
                found.append([each for each in await view.search(query) if each.score > UNRELATED])
            if view is not app:
                found += [await view.shop.products(), await view.shop.tickets()]
        return found


def test_every_table_arrives_and_the_folder_stays_as_it_was(full_folder, url):
    before = dumps.contents(full_folder)
    [report] = migrate(full_folder, url, "--json").rows
    arrived = dumps.contents(url)
    assert dumps.contents(full_folder) == before
    assert all(before.values())
    for key in before.keys() - REWORKED:
        assert arrived[key] == before[key], key
    counts = {
        (name, table): count for name, tables in report["rows"].items() for table, count in tables.items()
    }
    assert counts == {
        key: len(before[key]) for key in before if key[1] != "format" and key != ("knowledge", "words")
    }
    assert counts == {key: len(arrived[key]) for key in counts}


def test_the_same_calls_give_the_same_results(full_folder, url, tmp_path):
    awkward = "tab\t back\\slash \\N nul\0 \uffff0 é 🧶"
    (tmp_path / "awkward.jsonl").write_text(json.dumps({"id": "wool", "text": f"A scarf. {awkward}"}))
    with app_on(full_folder) as app:
        app.add(tmp_path / "awkward.jsonl", metadata={"note": awkward}).wait()
        app.ask(f"I live in {awkward}", plan='E1 = calculate("1")', conversation=awkward).wait()
    assert migrate(full_folder, url).code == 0
    assert asyncio.run(readings(url)) == asyncio.run(readings(full_folder))


@pytest.mark.parametrize("release", dumps.RELEASES)
def test_the_work_of_a_released_folder_goes_on_in_postgresql(release, tmp_path, url):
    held = json.loads((dumps.restore(release, tmp_path / "store") / "held.json").read_text())
    assert migrate(tmp_path / "store", url).code == 0
    asyncio.run(assert_whole(url, held))


def test_new_rows_are_numbered_after_those_that_were_copied(full_folder, url, tmp_path):
    assert migrate(full_folder, url).code == 0
    with dumps.connected(url) as db:
        numbered = "SELECT table_schema, table_name, column_name FROM information_schema.columns"
        columns = db.execute(f"{numbered} WHERE is_identity = 'YES'").fetchall()
        for schema, table, column in columns:
            following = f"nextval(pg_get_serial_sequence('{schema}.{table}', '{column}'))"
            assert db.execute(f"SELECT {following} > max({column}) FROM {schema}.{table}").fetchone()[0]
    assert columns
    (tmp_path / "dyes.csv").write_text("dye,vats\nwoad,3\nmadder,4\n")
    with app_on(url) as app:
        app.add(tmp_path / "dyes.csv").wait()
        assert "madder" in app.search("madder", k=1).wait()[0].text


def test_a_target_that_holds_a_store_is_refused_and_left_alone(full_folder, url, tmp_path):
    (tmp_path / "own.md").write_text("The index is the last format to be copied.")
    with app_on(url) as app:
        app.add(tmp_path / "own.md").wait()
    before = dumps.contents(url)
    assert "holds a store already" in refusal(migrate(full_folder, url))
    assert dumps.contents(url) == before


def test_a_target_on_which_a_server_has_only_started_is_taken(full_folder, url):
    assert migrate(full_folder, url).code == 0
    for name, table in dumps.contents(url):
        if name not in ("tokens", "routing") and table != "format":
            dumps.execute(url, name, f"TRUNCATE {table} CASCADE")
    dumps.execute(url, "tokens", "UPDATE tokens SET value = 'another'")
    assert migrate(full_folder, url).code == 0
    assert dumps.contents(url)["tokens", "tokens"] == dumps.contents(full_folder)["tokens", "tokens"]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("knowledge", "DELETE FROM words WHERE rowid = 1", "damaged"),
        ("knowledge", "UPDATE documents SET metadata = '{' WHERE id = 1", "damaged"),
        ("knowledge", "DELETE FROM sources WHERE id = 1", "damaged"),
        ("shop", "UPDATE orders SET data = CAST(x'ff' AS TEXT)", "can't read"),
        ("memory", "PRAGMA user_version = 99", "upgrade planhop"),
        ("later", "CREATE TABLE things (name TEXT)", "no format that this planhop knows"),
    ],
)
def test_a_folder_that_cant_be_copied_whole_leaves_nothing(full_folder, url, name, damage, cause):
    dumps.execute(full_folder, name, damage)
    assert cause in refusal(migrate(full_folder, url))
    assert dumps.contents(url) == {}


def test_after_a_lost_connection_the_copy_starts_again(full_folder, url, monkeypatch):
    copy_index, cuts = migration.copy_index, ["SELECT pg_terminate_backend(pg_backend_pid())"] * 2

    def cut_off(source, target):
        return target.execute(cuts.pop()) if cuts else copy_index(source, target)

    monkeypatch.setattr(migration, "copy_index", cut_off)
    assert "check that PostgreSQL is up" in refusal(migrate(full_folder, url))
    assert dumps.contents(url) == {}
    assert migrate(full_folder, url).code == 0


def test_the_password_is_never_shown(full_folder, url):
    parts = urlsplit(url)
    if not parts.password:
        pytest.skip("the PostgreSQL server's URL has no password")
    as_option = f"{url.replace(f':{parts.password}@', '@')}?password={parts.password}"
    results = [
        migrate(full_folder, url),
        migrate(full_folder, url),
        migrate(full_folder, as_option),
        migrate(full_folder, url.replace(parts.password, f"{parts.password}-mistyped")),
        migrate(full_folder, f"{url}_absent"),
        migrate(full_folder, f"{url}?no_such=option"),
        migrate(full_folder, url.replace("postgresql:", "mysql:")),
        migrate(url, url),
    ]
    assert [each.code for each in results] == [0, *[1] * 7]
    assert parts.path in results[0].err
    assert not any(parts.password in each.out + each.err for each in results)
