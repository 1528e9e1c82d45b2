"""Sources that are on no disk, and several processes that add the same things at once."""

import asyncio

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.sql import writes
from planhop.knowledge.within import Within

pytestmark = pytest.mark.both_stores

SCOPE = Scope()
NOTE = Supplied("uploads/note.md", b"The tower is red.")


async def test_a_supplied_file_is_the_same_from_any_folder_and_is_never_gone(
    open_knowledge, write, monkeypatch
):
    assert (await open_knowledge().add([NOTE], SCOPE)).added == (NOTE.name,)
    monkeypatch.chdir(write("elsewhere/twin.md", NOTE.content).parent)
    other = open_knowledge()
    assert (await other.add(".", SCOPE)).added == ("twin.md",)
    assert (await other.add([NOTE], SCOPE)).unchanged == (NOTE.name,)
    assert await other.check(SCOPE) == []
    assert await other.remove("uploads", SCOPE) == [NOTE.name]


async def test_a_supplied_file_does_not_replace_one_of_its_name_on_the_disk(knowledge, write):
    write(NOTE.name, "The bridge is blue.")
    await knowledge.add(NOTE.name, SCOPE)
    await knowledge.add([NOTE], SCOPE)
    assert len({document.name for document in await knowledge.documents(SCOPE)}) == 2


@pytest.mark.parametrize("content", [b"", b"PK\3\4\0\0 cut off"], ids=["empty", "damaged"])
async def test_a_bad_one_leaves_the_good_copy(knowledge, content):
    await knowledge.add([Supplied("rows.jsonl", b'{"id": "a", "text": "Good."}')], SCOPE)
    report = await knowledge.add([Supplied("rows.jsonl", content)], SCOPE)
    assert (report.removed, report.skipped[0].failed) == ((), True)
    assert report.skipped[0].reason.endswith("The earlier copy stays")
    assert [passage.text for passage in await knowledge.passages("a", SCOPE)] == ["Good."]


async def test_two_of_one_name_are_refused(knowledge):
    with pytest.raises(InputError, match=r"two different files are named uploads/note\.md"):
        await knowledge.add([NOTE, Supplied(NOTE.name, b"Another.")], SCOPE)
    assert (await knowledge.add([NOTE, NOTE], SCOPE)).added == (NOTE.name,)


async def test_processes_that_start_at_once_may_add_the_same(open_knowledge, write):
    async def start(knowledge, rows):
        await knowledge.add([rows], SCOPE, collection="catalogue")
        await knowledge.add("policies", SCOPE, collection="policies")

    processes = [open_knowledge() for _ in range(4)]
    for version in range(2):
        write("policies/returns.md", f"Returns take {version} days.")
        lines = (f'{{"id": "p{n}", "text": "Product {n + version}."}}\n' for n in range(100))
        rows = Supplied("catalogue.jsonl", "".join(lines).encode())
        await asyncio.gather(*(start(each, rows) for each in processes))
        assert len(await processes[0].documents(SCOPE)) == 101
        assert await processes[0].check(SCOPE) == []


async def test_a_document_that_is_stored_in_parts_keeps_its_order_and_fields(knowledge, monkeypatch):
    monkeypatch.setattr(writes, "_PASSAGES_AT_ONCE", 2)
    sheet = Supplied("towns.csv", b"town,size\n" + b"".join(b"Town%d,%d\n" % (n, n) for n in range(5)))
    await knowledge.add([sheet], SCOPE, metadata={"team": "ops"})
    rows = [passage.text[-1] for passage in await knowledge.passages(sheet.name, SCOPE) if passage.cells]
    assert rows == [*"01234"]
    assert "Town4" in (await knowledge.search("Town4", SCOPE, within=Within(where={"team": "ops"})))[0].text
