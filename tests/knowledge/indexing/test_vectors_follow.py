"""Text is searchable as soon as it is stored, and its vectors follow."""

import asyncio
import json
import random
from pathlib import Path

import pytest

from planhop.core.errors import ModelError
from planhop.core.scope import Scope
from planhop.knowledge.indexing import adding, embedding
from planhop.knowledge.indexing.files import Supplied
from tests.fakes import HashEmbedder

pytestmark = pytest.mark.both_stores
SCOPE, ROOT = Scope(), Path(__file__).parents[3]


def notes(name, count, *more):
    texts = [*(f"Note {number} of {name} is about a river." for number in range(count)), *more]
    rows = (json.dumps({"id": f"{name}{at}", "text": text}) for at, text in enumerate(texts))
    return [Supplied(f"{name}.jsonl", "\n".join(rows).encode())]


async def test_a_search_embeds_only_what_it_needs_and_nothing_is_embedded_twice(open_knowledge, embedder):
    knowledge = open_knowledge()
    await knowledge.add(notes("a", 200, "An otter swims in the river."), SCOPE, wait=False)
    assert (embedder.embedded, await knowledge.unembedded(SCOPE)) == ([], 201)
    assert (await knowledge.search("otter river", SCOPE))[0].document == "a200"
    needed = len(embedder.embedded)
    assert 0 < needed < 64
    assert "planhop add" in (await knowledge.check(SCOPE))[0].mend

    assert await open_knowledge().finish(SCOPE) == 201 - needed
    assert len(embedder.embedded) == 201
    assert (await knowledge.unembedded(SCOPE), await knowledge.check(SCOPE)) == (0, [])


@pytest.mark.parametrize("passages_before", [0, 100], ids=["at once", "following"])
async def test_a_tables_headings_are_embedded_once_and_its_rows_are_still_found_by_meaning(
    knowledge, embedder, passages_before
):
    report = Supplied("alder.pdf", (ROOT / "examples/filings/alder-annual-report-2022.pdf").read_bytes())
    await knowledge.add([*notes("a", passages_before, "An otter."), report], SCOPE)
    assert sum("Statement of income" in text and "Fiscal 2021" in text for text in embedder.embedded) == 1
    assert "Research and development" in embedder.embedded
    (found,) = await knowledge.candidates("resealed", SCOPE, depth=1)  # the fake reads five letters
    assert "Research and development; Fiscal 2022: (64)" in found.text


async def test_embedded_text_does_not_outvote_text_that_waits(knowledge):
    await knowledge.add(notes("old", 100), SCOPE)
    await knowledge.add(notes("new", 100, "An otter in a river."), SCOPE, wait=False)
    early = await knowledge.candidates("otter river", SCOPE, depth=1)
    await knowledge.finish(SCOPE)
    assert early == await knowledge.candidates("otter river", SCOPE, depth=1)
    assert early[0].document == "new100"


async def test_a_short_document_is_found_by_meaning_at_once(knowledge):
    await knowledge.add(notes("long", 100), SCOPE, wait=False)
    await knowledge.add(notes("short", 0, "Photography is allowed."), SCOPE, wait=False)
    assert await knowledge.unembedded(SCOPE) == 100
    assert (await knowledge.search("photocopies", SCOPE))[0].document == "short0"


async def test_two_processes_share_what_is_left(open_knowledge, embedder, monkeypatch):
    monkeypatch.setattr(embedding, "random", random.Random(1))  # in the same order, they could share nothing
    await open_knowledge().add(notes("a", 640), SCOPE, wait=False)
    await asyncio.gather(open_knowledge().finish(SCOPE), open_knowledge().finish(SCOPE))
    assert len(set(embedder.embedded)) == 640
    assert len(embedder.embedded) < 2 * 640


async def test_text_that_is_removed_meanwhile_is_embedded_no_further_and_leaves_no_vector(
    knowledge, embedder
):
    embed = embedder.embed

    async def remove_first(texts, kind):
        embedder.embed = embed
        await knowledge.remove("a.jsonl", SCOPE)
        return await embed(texts, kind)

    await knowledge.add(notes("a", 128), SCOPE, wait=False)
    embedder.embed = remove_first
    await knowledge.finish(SCOPE)
    await knowledge.add(notes("a", 128), SCOPE, wait=False)
    assert (len(embedder.embedded), await knowledge.unembedded(SCOPE)) == (64, 128)


async def test_a_file_that_changes_as_it_is_read_keeps_its_text_meanwhile(knowledge, write, monkeypatch):
    file, read, seen = write("a.txt", "First."), adding.make_entry, []
    await knowledge.add("a.txt", SCOPE)
    file.write_text("Second.")
    loop = asyncio.get_running_loop()

    def change_it(*call):
        passages = asyncio.run_coroutine_threadsafe(knowledge.passages("a.txt", SCOPE), loop).result()
        seen.extend(each.text for each in passages)
        file.write_text("Third.")
        return read(*call)

    monkeypatch.setattr(adding, "make_entry", change_it)
    await knowledge.add("a.txt", SCOPE)
    assert (seen, (await knowledge.passages("a.txt", SCOPE))[0].text) == (["First.", "First."], "Third.")


async def test_an_embedder_that_never_worked_does_not_become_the_stores(open_knowledge):
    class Misnamed(HashEmbedder):
        async def embed(self, texts, kind):
            raise ModelError("there is no such model")

    with pytest.raises(ModelError):
        await open_knowledge(Misnamed("hsah")).add(notes("a", 100), SCOPE, wait=False)
    assert (await open_knowledge().add(notes("a", 100), SCOPE)).added == ("a.jsonl",)
