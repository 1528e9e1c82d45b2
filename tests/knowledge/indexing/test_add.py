import asyncio
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from planhop.core.errors import InputError, SettingsError, ToolError
from planhop.core.scope import Scope
from planhop.knowledge.report import Moved
from tests.fakes import HashEmbedder

SCOPE = Scope()


async def stored(knowledge, collection=None):
    """All the text that a search could return, by document."""
    return {
        document.name: " ".join(passage.text for passage in await knowledge.passages(document.name, SCOPE))
        for document in await knowledge.documents(SCOPE, collection)
    }


def rows(count):
    return "\n".join(
        json.dumps({"id": f"r{n}", "title": f"Row {n}", "text": f"Fact {n}."}) for n in range(count)
    )


class Interfering(HashEmbedder):
    """Calls `action` with the number of the batch before it embeds each."""

    def __init__(self, action, name="hash"):
        super().__init__(name)
        self.action, self.batches = action, 0

    async def embed(self, texts, kind):
        if kind == "passage":
            self.batches += 1
            self.action(self.batches)
        return await super().embed(texts, kind)


async def test_adding_a_folder_again_brings_the_store_in_line(knowledge, write, embedder):
    for name in ("same", "edited", "moved", "deleted"):
        write(f"docs/{name}.txt", f"This one is {name}.")
    assert len((await knowledge.add("docs", SCOPE)).added) == 4
    write("docs/edited.txt", "Quite different now.")
    write("docs/sub/new.txt", "Brand new.")
    Path("docs/moved.txt").rename("docs/sub/renamed.txt")
    Path("docs/deleted.txt").unlink()
    embedder.embedded.clear()

    report = await knowledge.add("docs", SCOPE)

    assert report.added == ("docs/sub/new.txt",)
    assert report.updated == ("docs/edited.txt",)
    assert report.moved == (Moved(old="docs/moved.txt", new="docs/sub/renamed.txt"),)
    assert report.removed == ("docs/deleted.txt",)
    assert report.unchanged == ("docs/same.txt",)
    assert sorted(embedder.embedded) == ["Brand new.", "Quite different now."]
    found = await knowledge.search("edited deleted", SCOPE, k=10)
    assert {p.text for p in found} == {"This one is same.", "This one is moved.", *embedder.embedded}


async def test_a_renamed_folder_is_a_move_that_keeps_its_fields(knowledge, write, embedder):
    write("old/a.txt", "Alpha.")
    await knowledge.add("old", SCOPE, metadata={"team": "ops"})
    Path("old").rename("new")
    assert (await knowledge.add("new", SCOPE)).moved == (Moved(old="old/a.txt", new="new/a.txt"),)
    assert [(d.name, d.metadata["team"]) for d in await knowledge.documents(SCOPE)] == [("new/a.txt", "ops")]
    assert embedder.embedded == ["Alpha."]


async def test_only_a_changed_passage_is_embedded_again_and_loses_its_id(knowledge, write, embedder):
    write("a.md", "# Guide\n\n## One\n\nStays.\n\n## Two\n\nGoes.")
    await knowledge.add("a.md", SCOPE)
    stays, goes = (passage.id for passage in await knowledge.passages("a.md", SCOPE))
    write("a.md", "# Guide\n\n## One\n\nStays.\n\n## Two\n\nCame.")
    await knowledge.add("a.md", SCOPE)
    assert sorted(embedder.embedded) == ["Guide > One: Stays.", "Guide > Two: Came.", "Guide > Two: Goes."]
    assert await knowledge.current([stays, goes], SCOPE) == {stays}


async def test_a_file_is_known_by_its_place_and_named_as_given(knowledge, write, tmp_path, monkeypatch):
    write("one/a.txt", "First.")
    other = write("two/a.txt", "Second.")
    monkeypatch.chdir("one")
    await knowledge.add("a.txt", SCOPE)
    monkeypatch.chdir("../two")
    assert (await knowledge.add(["../one/./a.txt", tmp_path / "one"], SCOPE)).unchanged == ("a.txt",)
    await knowledge.add("a.txt", SCOPE)
    assert await stored(knowledge) == {"a.txt": "First.", str(other.resolve()): "Second."}


async def test_a_missing_path_changes_nothing(knowledge, write):
    write("notes.txt", "Here.")
    with pytest.raises(InputError, match=r"note\.txt does not exist; did you mean 'notes\.txt'"):
        await knowledge.add(["notes.txt", "note.txt"], SCOPE)
    assert await knowledge.is_empty(SCOPE)


async def test_a_damaged_file_keeps_its_text_and_a_changed_one_loses_it(open_knowledge, write):
    knowledge = open_knowledge(limits={"file_bytes": 100})
    write("docs/a.jsonl", rows(1))
    await knowledge.add("docs", SCOPE)
    kept = await stored(knowledge)
    changes = {"big.txt": "word " * 100, "emptied.md": "", "blank.txt": " \n", "blank.csv": "\n"}
    for name in changes:
        write(f"docs/{name}", "a,b\n1,2")
    await knowledge.add("docs", SCOPE)
    for name, text in changes.items():
        write(f"docs/{name}", text)
    write("docs/a.jsonl", "{broken")
    write("docs/good.txt", "Fine.")
    report = await knowledge.add("docs", SCOPE)
    reasons = {skip.name: skip.reason for skip in report.skipped if skip.failed}
    assert "not valid JSON" in reasons["docs/a.jsonl"] and "file_bytes" in reasons["docs/big.txt"]
    assert [name for name in reasons if reasons[name].endswith("earlier copy stays")] == ["docs/a.jsonl"]
    assert await stored(knowledge) == {**kept, "docs/good.txt": "Fine."}
    assert "docs/a.jsonl" in [skip.name for skip in (await knowledge.add("docs", SCOPE)).skipped]
    Path("docs/a.jsonl").unlink()
    await knowledge.add("docs", SCOPE)
    assert await stored(knowledge) == {"docs/good.txt": "Fine."}


async def test_what_a_folder_leaves_out(knowledge, write):
    write("docs/.gitignore", "build/\n*.log\n!\n/top.txt\n")
    write("docs/sub/.gitignore", "!keep.log\nlocal.txt\n")
    kept = ["docs/local.txt", "docs/sub/keep.log", "docs/sub/top.txt", "docs/UPPER.TXT"]
    left = [
        "build/a.txt",
        "a.log",
        "top.txt",
        "sub/local.txt",
        "sub/b.log",
        ".secret/a.txt",
        "~$a.txt",
        "a.exe",
    ]
    for name in kept + [f"docs/{name}" for name in left]:
        write(name, f"Text of {name}.")
    write("outside.txt", "Beside the folder.")
    Path("docs/sub/loop").symlink_to("..")
    Path("docs/up").symlink_to("..")
    Path("docs/self.txt").symlink_to("self.txt")
    Path("docs/alias.txt").symlink_to("local.txt")
    os.mkfifo("docs/pipe.txt")
    report = await knowledge.add("docs", SCOPE)
    assert sorted(report.added) == sorted(kept)
    assert not any(skip.failed for skip in report.skipped)
    assert {skip.name: skip.reason for skip in report.skipped}["docs/build"] == "it is listed in .gitignore"


async def test_a_newly_ignored_file_goes_but_one_added_by_name_stays(knowledge, write):
    write("docs/a.txt", "Alpha.")
    write("docs/.b.txt", "Beta.")
    await knowledge.add(["docs", "docs/.b.txt"], SCOPE)
    write("docs/.gitignore", "a.txt")
    assert (await knowledge.add("docs", SCOPE)).removed == ("docs/a.txt",)
    assert await stored(knowledge) == {"docs/.b.txt": "Beta."}


@pytest.mark.parametrize(
    "at", ["docs/b.jsonl", "docs/c.jsonl"], ids=["before its commit", "after its commit"]
)
@pytest.mark.parametrize("becomes", ["Third.", None], ids=["changed", "deleted"])
async def test_a_file_touched_while_indexing_leaves_no_old_text(knowledge, write, at, becomes):
    file = write("docs/a.txt", "First.")
    await knowledge.add("docs", SCOPE)
    write("docs/a.txt", "Second.")
    write("docs/b.jsonl", "\n".join(json.dumps({"id": n, "text": "Same."}) for n in range(300)))
    write("docs/c.jsonl", rows(70))

    def touch(progress):
        if progress.name == at:
            file.write_text(becomes) if becomes else file.unlink()

    await knowledge.add("docs", SCOPE, on_progress=touch)
    assert [p.text for p in await knowledge.passages("docs/a.txt", SCOPE)] == ([becomes] if becomes else [])


async def test_a_file_that_never_settles_is_skipped(knowledge, write):
    file, versions = write("a.txt", "Version 0."), itertools.count(1)
    report = await knowledge.add("a.txt", SCOPE, on_progress=lambda _: file.write_text(f"V{next(versions)}."))
    assert "kept changing" in report.skipped[0].reason
    assert await knowledge.is_empty(SCOPE)


async def test_small_files_share_a_batch_and_progress_is_told(open_knowledge, write):
    for number in range(20):
        write(f"docs/{number}.txt", f"Note {number}.")
    embedder, told = Interfering(lambda _: None), []
    await open_knowledge(embedder).add("docs", SCOPE, on_progress=told.append)
    assert embedder.batches == 1
    assert [(p.stage, p.done, p.total) for p in told[-2:]] == [("passages", 20, 20), ("files", 20, 20)]


KILLED = """
import asyncio, os, pathlib, signal
from planhop.core.scope import Scope
from planhop.knowledge.base import Knowledge
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite.index import SqliteIndex
from planhop.knowledge.sql import writes
from tests.fakes import HashEmbedder

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def on_progress(progress):
    if progress.stage == "passages" and progress.done >= 128:
        die()

if not {while_embedding}:
    writes._changed = lambda *_: die()  # the last statement of the transaction
index = SqliteIndex(pathlib.Path("store/knowledge.db"))
knowledge = Knowledge(index, HashEmbedder(), None, KnowledgeSettings())
asyncio.run(knowledge.add("rows.jsonl", Scope(), on_progress=on_progress))
"""


@pytest.mark.parametrize(("while_embedding", "left"), [(True, 64), (False, 192)])
async def test_a_kill_leaves_the_store_whole_and_keeps_the_vectors(
    knowledge, write, embedder, while_embedding, left
):
    write("rows.jsonl", json.dumps({"id": "old", "text": "Before."}))
    await knowledge.add("rows.jsonl", SCOPE)
    write("rows.jsonl", rows(192))
    process = subprocess.run(
        [sys.executable, "-c", KILLED.format(while_embedding=while_embedding)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[3]), *sys.path])},
    )
    assert process.returncode == -signal.SIGKILL
    assert (await stored(knowledge)).keys() == ({f"r{n}" for n in range(192)} if while_embedding else {"old"})
    embedder.embedded.clear()
    await knowledge.add("rows.jsonl", SCOPE)
    assert len(embedder.embedded) == left
    assert len(await knowledge.documents(SCOPE)) == 192
    assert await knowledge.check(SCOPE) == []


async def test_adding_goes_on_after_a_cancellation(open_knowledge, write):
    write("rows.jsonl", rows(200))
    embedder = Interfering(lambda number: number == 2 and task.cancel())
    knowledge = open_knowledge(embedder)
    task = asyncio.create_task(knowledge.add("rows.jsonl", SCOPE))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (await knowledge.add("rows.jsonl", SCOPE)).unchanged == ("rows.jsonl",)
    assert len(set(embedder.embedded)) == 200 >= len(embedder.embedded) - 64


async def test_another_embedder_is_refused_until_a_rebuild(open_knowledge, write):
    write("rows.jsonl", rows(128))
    old = open_knowledge()
    await old.add("rows.jsonl", SCOPE)
    embedder = Interfering(lambda number: 1 / (number - 2), name="other")
    new = open_knowledge(embedder)
    for refused in (new.search("fact", SCOPE), new.add("rows.jsonl", SCOPE)):
        with pytest.raises(SettingsError, match="planhop add --rebuild"):
            await refused
    assert "--rebuild" in (await new.check(SCOPE))[0].mend

    Path("rows.jsonl").unlink()
    with pytest.raises(ZeroDivisionError):
        await new.rebuild(SCOPE)
    assert (await old.search("fact 7", SCOPE))[0].document == "r7"
    assert await new.rebuild(SCOPE) == 64
    assert (await new.search("fact 7", SCOPE))[0].document == "r7"
    with pytest.raises(SettingsError):
        await old.search("fact", SCOPE)


async def test_changing_metadata_embeds_nothing(open_knowledge, write, embedder):
    write("docs/acme/a.txt", "Alpha.")
    await open_knowledge().add("docs", SCOPE, metadata={"Year": 2021})
    knowledge = open_knowledge(metadata={"acme/**": {"company": "Acme", "year": 1999}})
    assert (await knowledge.add("docs", SCOPE)).updated == ("docs/acme/a.txt",)
    [document] = await knowledge.documents(SCOPE)
    assert document.metadata == {"company": "Acme", "year": "2021", "title": "a", "path": "docs/acme/a.txt"}
    assert embedder.embedded == ["Alpha."]


async def test_web_pages(open_knowledge):
    page, image = "https://example.test/guide?v=1", "https://example.test/film"
    served = {page: (b"# Guide\n\nHello.", "text/markdown; charset=utf-8"), image: (b"...", "video/mp4")}

    async def fetch(url):
        if url not in served:
            raise ToolError("it answered 503")
        return served[url]

    knowledge = open_knowledge(fetch=fetch)
    report = await knowledge.add([page + "#top", image], SCOPE)
    assert report.added == (page,) and "video/mp4" in report.skipped[0].reason
    assert (await knowledge.add(page, SCOPE)).unchanged == (page,)
    served.clear()
    assert (await knowledge.add(page, SCOPE)).skipped[0].reason == "it answered 503"
    assert await stored(knowledge) == {page: "Hello."}
    assert await knowledge.remove(page, SCOPE) == [page]


async def test_remove_by_name_file_or_folder(knowledge, write):
    write("docs/rows.jsonl", rows(3))
    write("docs/sub/a.txt", "Alpha.")
    write("docs/subway.txt", "Beta.")
    await knowledge.add("docs", SCOPE)
    with pytest.raises(InputError, match=r"did you mean 'docs/subway\.txt'"):
        await knowledge.remove(["r0", "docs/subwy.txt"], SCOPE)
    assert await knowledge.remove(["r0", "./docs/sub/"], SCOPE) == ["r0", "docs/sub/a.txt"]
    assert (await knowledge.add("docs/rows.jsonl", SCOPE)).updated == ("docs/rows.jsonl",)
    assert await knowledge.remove(Path("docs/rows.jsonl").absolute(), SCOPE) == ["r0", "r1", "r2"]
    assert await stored(knowledge) == {"docs/subway.txt": "Beta."}


async def test_collections_hold_a_file_apart(knowledge, write):
    write("a.txt", "Alpha.")
    for collection in ("one", "two"):
        await knowledge.add("a.txt", SCOPE, collection=collection)
    assert len(await knowledge.search("alpha", SCOPE)) == 1
    await knowledge.remove("a.txt", SCOPE, "one")
    assert [document.collection for document in await knowledge.documents(SCOPE)] == ["two"]


async def test_check_names_what_is_out_of_date(open_knowledge, write):
    write("docs/a.txt", "Alpha.")
    write("docs/b.txt", "Beta.")
    await open_knowledge().add("docs", SCOPE)
    write("docs/a.txt", "Altered.")
    Path("docs/b.txt").unlink()
    findings = await open_knowledge(chunk_characters=500, metadata={"x/*": {"a": "b"}}).check(SCOPE)
    assert [finding.problem for finding in findings] == [
        "gone since they were indexed: docs/b.txt",
        "changed since they were indexed: docs/a.txt",
        "indexed under other settings: docs/a.txt, docs/b.txt",
        "the metadata rule 'x/*' matches no file",
    ]


async def test_check_reports_a_damaged_store(knowledge, write):
    write("store/knowledge.db", "not a database " * 100)
    [finding] = await knowledge.check(SCOPE)
    assert "backup" in finding.mend
