"""An upload's bytes are in the store for just as long as its text is."""

import asyncio
import random

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.base import Knowledge
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.opening import open_index, open_originals
from planhop.knowledge.originals.files import SCHEMA, NoOriginalError
from planhop.knowledge.settings import KnowledgeSettings
from tests.fakes import HashEmbedder, OverlapReranker

pytestmark = pytest.mark.both_stores

ANN, BOB = Scope(user="ann"), Scope(user="bob")


@pytest.fixture
async def replica(open_store):
    opened = []

    def open_it():
        store, settings = open_store(), KnowledgeSettings()
        parts = open_index(store, settings), HashEmbedder(), OverlapReranker(), settings
        opened.append(Knowledge(*parts, originals=open_originals(store)))
        return opened[-1]

    yield open_it
    for each in opened:
        await each.close()


@pytest.fixture
def kept(open_store):
    database = open_store().database(SCHEMA)
    return lambda: database.read(lambda db: sorted(row[0] for row in db.execute("SELECT bytes FROM chunks")))


async def original(knowledge, document, scope=ANN):
    return await knowledge.original((await knowledge.passages(document, scope))[0], scope)


async def test_whatever_is_done_the_store_has_the_bytes_of_what_is_indexed(replica, kept):
    chance, replicas, held = random.Random(3), [replica(), replica()], {}
    for _ in range(30):
        scope, name, knowledge = (chance.choice(each) for each in ((ANN, BOB), ("a.txt", "b.txt"), replicas))
        collection = chance.choice(["default", f"private:{scope.user}"])
        if (dice := chance.random()) < 0.6:
            content = chance.choice([b"One.", b"Two.", b"Three.", b""])
            await knowledge.add([Supplied(name, content)], scope, collection=collection)
            held |= {(collection, name): content} if content else {}
        elif dice < 0.7:
            await knowledge.erase(scope)
            held = {key: content for key, content in held.items() if key[0] != f"private:{scope.user}"}
        elif held.pop((collection, name), None):
            await knowledge.remove(name, scope, collection)
        assert await kept() == sorted(set(held.values()))


async def test_a_large_file_comes_back_whole_on_another_replica(replica, kept):
    content = b"<p>Otters swim.</p><!--" + random.Random(1).randbytes(1_200_000).hex().encode() + b"-->"
    await replica().add([Supplied("a.html", content)], ANN)
    assert await original(replica(), "a.html") == content
    assert len(await kept()) == 3


async def test_an_upload_that_is_refused_or_cut_short_leaves_nothing(replica, kept):
    knowledge = replica()
    with pytest.raises(InputError, match="another user's"):
        await knowledge.add([Supplied("a.txt", b"One.")], ANN, collection="private:bob")

    def cancel(_):
        adding.cancelling() or adding.cancel()

    adding = asyncio.create_task(knowledge.add([Supplied("a.txt", b"One.")], ANN, on_progress=cancel))
    await asyncio.wait([adding])
    assert adding.cancelled() and await kept() == []


async def test_one_under_way_outlasts_another_replicas_change_but_not_its_owners_erasure(
    replica, open_store, kept
):
    async with open_originals(open_store()).following(ANN, [Supplied("a.txt", b"One.")], "private:ann"):
        await (other := replica()).add([Supplied("b.txt", b"Two.")], BOB)
        assert await kept() == [b"One.", b"Two."]
        await other.erase(ANN)
        assert await kept() == [b"Two."]


async def test_a_removed_record_does_not_live_on_in_its_file(replica, kept):
    rows = b'{"id": "a", "text": "One."}\n{"id": "b", "text": "Two."}\n'
    await (knowledge := replica()).add([Supplied("rows.jsonl", rows)], ANN)
    await knowledge.remove("a", ANN)
    with pytest.raises(NoOriginalError, match="records have been removed"):
        await original(knowledge, "b")
    assert await kept() == []


async def test_a_file_in_a_folder_is_read_there_while_it_is_the_same(replica, write, kept):
    file = write("a.txt", "One.")
    await (knowledge := replica()).add("a.txt", ANN)
    assert (await original(knowledge, "a.txt"), await kept()) == (b"One.", [])
    file.write_text("A secret.")
    with pytest.raises(NoOriginalError, match="has changed"):
        await original(knowledge, "a.txt")
    file.unlink()
    with pytest.raises(NoOriginalError, match="no longer be read"):
        await original(knowledge, "a.txt")


async def test_an_upload_from_before_files_were_kept_gains_its_file_when_sent_again(replica, knowledge):
    await knowledge.add([file := Supplied("a.txt", b"One.")], ANN)
    with pytest.raises(NoOriginalError, match="upload it again"):
        await original(later := replica(), "a.txt")
    assert (await later.add([file], ANN)).unchanged
    assert await original(later, "a.txt") == b"One."
