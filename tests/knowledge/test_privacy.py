"""A user's private collection, as its owner and as another user see it."""

import sqlite3
from contextlib import closing

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.within import Within
from tests.engine.kit import on_disk

pytestmark = pytest.mark.both_stores

ALICE, BOB = Scope(user="alice"), Scope(user="bob")
OWN = "private:alice"


@pytest.fixture
async def knowledge(knowledge):
    await knowledge.add([Supplied("shared.csv", b"town,size\nLindau,3\n")], BOB)
    private = [
        Supplied("diary.md", b"# Diary\n\nThe code is tulip."),
        Supplied("pay.csv", b"who,pay\nAl,9\n"),
    ]
    await knowledge.add(private, ALICE, collection=OWN)
    return knowledge


def tables_in(path):
    with closing(sqlite3.connect(path)) as db:
        return sorted(name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'"))


async def test_only_its_owner_reads_it(knowledge):
    best, *_ = await knowledge.search("Diary: the code tulip", ALICE)
    assert best.document == "diary.md"
    assert {each.document for each in await knowledge.search("Diary: the code tulip", BOB)} == {"shared.csv"}
    assert [each.name for each in await knowledge.documents(BOB)] == ["shared.csv"]
    assert [each.name for each in await knowledge.tables(BOB)] == ["shared"]
    assert await knowledge.passages("diary.md", BOB) == await knowledge.documents(BOB, OWN) == []
    assert await knowledge.current([best.id], BOB) == set()
    assert await knowledge.search("tulip", BOB, within=Within(documents="diary.md")) == []
    with pytest.raises(InputError, match="there is no collection"):
        await knowledge.search("tulip", BOB, within=Within(collections=OWN))


@pytest.mark.parametrize("order", [(ALICE, BOB), (BOB, ALICE)], ids=["owner first", "owner last"])
async def test_what_is_cached_for_one_user_is_right_for_the_next(knowledge, order):
    await knowledge.add([Supplied("a.txt", b"Offer.")], ALICE, collection=OWN, metadata={"buyer": "Bolt"})
    seen = {each: (await knowledge.in_reach(each, Within()), await knowledge.fields(each)) for each in order}
    assert (len(seen[ALICE][0]), [each.name for each in seen[BOB][0]], seen[BOB][1]) == (
        4,
        ["shared.csv"],
        {},
    )


async def test_only_its_owner_changes_it(knowledge, tmp_path):
    with pytest.raises(InputError, match="another user's"):
        await knowledge.add([Supplied("diary.md", b"Mine now.")], BOB, collection=OWN)
    with pytest.raises(InputError, match="has no document"):
        await knowledge.remove("diary.md", BOB)
    await knowledge.erase(BOB)
    assert len(await knowledge.documents(ALICE)) == 3
    await knowledge.erase(ALICE)
    assert [each.name for each in await knowledge.documents(ALICE)] == ["shared.csv"]
    assert b"tulip" not in on_disk(tmp_path)


async def test_each_queries_a_copy_of_their_own_tables_and_none_outlives_its_file(knowledge):
    hers, his = await knowledge.table_database(ALICE), await knowledge.table_database(BOB)
    assert (tables_in(hers), tables_in(his)) == (["pay", "shared"], ["shared"])
    await knowledge.remove("pay.csv", ALICE)
    assert (hers.exists(), his.exists()) == (False, True)
    await knowledge.add([Supplied("pay.csv", b"who,pay\nAl,8\n")], ALICE, collection=OWN)
    hers = await knowledge.table_database(ALICE)
    await knowledge.remove("shared.csv", BOB)
    assert (hers.exists(), his.exists()) == (False, False)
