"""Indexing through Temporal. As a module, this is a worker that stalls after a batch, and dies on a word."""

import asyncio
import json
import os
import signal
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from planhop import Planhop, ScriptedModel
from planhop.app.api import Internals
from planhop.cli import main
from planhop.core.errors import ConflictError, ModelError, SettingsError, StoreError
from planhop.knowledge.indexing.embedding import texts_of
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.indexing.jobs import indexer, job, work_queue
from planhop.knowledge.indexing.jobs.schema import SCHEMA
from tests.cluster.kit import until_it_says
from tests.fakes import fake_models
from tests.server.kit import upload

workflows = pytest.importorskip("planhop.cluster.workflows")
queue = pytest.importorskip("planhop.cluster.queue")


def parts_of(app):
    return Internals.of(app).components


def embedder_of(app):
    return parts_of(app).models.embedder


def rows(count):
    return "\n".join(json.dumps({"id": f"r{n}", "text": f"Secret fact {n}."}) for n in range(count))


async def texts(app):
    found = [await app.search("anything", k=50)] if await app.documents() else []
    return sorted(passage.text for passages in found for passage in passages)


async def count(app, table="contents"):
    database = parts_of(app).store.database(SCHEMA)
    return await database.read(lambda db: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


async def until_none(app, table):
    async def is_empty():
        return not await count(app, table)

    await until(is_empty)


async def hand_over_and_leave(app, paths):
    adding = asyncio.ensure_future(app.add(paths))
    await until(lambda: count(app))
    adding.cancel()


def before_embedding(app, step):
    embedder = embedder_of(app)
    embed = embedder.embed

    async def late(texts, kind):
        await step(texts)
        return await embed(texts, kind)

    embedder.embed = late


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    return lambda name, text: Path("docs", name).write_text(text)


@pytest.fixture
def app(make_app, temporal):
    return make_app(config=temporal)


@pytest.fixture
def worker(make_app, temporal):
    return make_app(config=temporal)


async def test_the_workers_give_the_report_that_one_process_gives(app, worker, start_worker, make_app, write):
    await start_worker(worker)
    alone, told = make_app().for_user("u", brand="alone"), []

    async def add():
        report = await app.add("docs", metadata={"team": "ops"}, on_progress=told.append)
        assert report == await alone.add("docs", metadata={"team": "ops"})
        assert await app.documents() == await alone.documents()
        return report

    for number in range(40):
        write(f"{number}.txt", f"Note {number}.")
    write("broken.pdf", "%PDF-1.7 no more")
    write("rows.jsonl", rows(2) + "\nno row")
    report = await add()
    assert (len(report.added), len(report.skipped), len(report.warnings)) == (41, 1, 1)
    assert {p.stage: (p.done, p.total) for p in told} == {"files": (42, 42), "passages": (42, 42)}
    write("0.txt", "Changed.")
    write("1.txt", "")
    Path("docs/2.txt").rename("docs/moved.txt")
    report = await add()
    assert (len(report.updated), len(report.removed), len(report.moved)) == (1, 1, 1)
    assert (len(embedder_of(app).embedded), len(embedder_of(worker).embedded)) == (0, 43)
    assert (await count(app, "jobs"), await count(app)) == (0, 0)


async def test_unchanged_files_need_neither_a_worker_nor_temporal(make_app, temporal, write, monkeypatch):
    async def refuse(*_):
        raise StoreError("can't use Temporal")

    monkeypatch.setattr(queue.IndexingQueue, "put_job", refuse)
    write("a.txt", "Alpha.")
    await make_app().add("docs")
    app = make_app(config=temporal)
    assert (await app.add("docs")).unchanged == ("docs/a.txt",)
    write("a.txt", "Beta.")
    with pytest.raises(StoreError, match="Temporal"):
        await app.add("docs")
    assert (await count(app, "jobs"), await texts(app)) == (0, ["Alpha."])


async def test_one_large_file_spreads_and_temporal_learns_nothing_of_it(
    app, make_app, temporal, start_worker, write, monkeypatch
):
    monkeypatch.setattr(work_queue, "SHARE_PASSAGES", 10)
    workers, both, jobs = [make_app(config=temporal) for _ in range(2)], asyncio.Barrier(2), []
    put_job = queue.IndexingQueue.put_job
    monkeypatch.setattr(queue.IndexingQueue, "put_job", lambda *a: jobs.append(a[1]) or put_job(*a))
    for each in workers:
        before_embedding(each, lambda _: both.wait())
        await start_worker(each)
    write("corpus.jsonl", rows(40))
    assert (await app.add("docs")).added == ("docs/corpus.jsonl",)
    assert [len(embedder_of(each).embedded) for each in workers] == [20, 20]
    assert len(await app.documents()) == 40

    client, _ = await parts_of(app).queue.connection()
    told, run_id = b"", None
    while run_id != "":
        history = await client.get_workflow_handle(f"index-{jobs[-1]}", run_id=run_id).fetch_history()
        told += b"".join(event.SerializeToString() for event in history.events)
        run_id = history.events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    assert [word in told for word in (b"do_piece", b"Secret", b"corpus")] == [True, False, False]


async def test_a_rebuild_is_the_workers_and_needs_their_embedder_to_be_the_callers(
    app, worker, make_app, start_worker, write, monkeypatch
):
    monkeypatch.setattr(indexer, "PAGE", 20)
    write("rows.jsonl", rows(30))
    await make_app().add("docs")
    await start_worker(worker)
    embedder_of(app).name, told = "other", []
    with pytest.raises(SettingsError, match="a worker has the embedder hash, not other"):
        await app.rebuild()
    embedder_of(worker).name = "other"
    assert await app.rebuild(on_progress=told.append) == 30
    assert ({p.total for p in told}, told[-1].done, embedder_of(app).embedded) == ({30}, 30, [])
    assert (await app.search("fact 17"))[0].document == "r17"


async def test_an_upload_is_told_that_no_worker_is_there_and_is_indexed_when_one_comes(
    app, worker, serve, start_worker, caplog, monkeypatch
):
    async def is_told():
        return "start `planhop worker`" in caplog.text

    monkeypatch.setattr(job, "LONELY_SECONDS", 0)
    uploading = asyncio.create_task(upload(await serve(app), {"a.md": "Alpha."}))
    await until(is_told)
    await start_worker(worker)
    *progress, report = await uploading
    assert any("planhop worker" in each["name"] for each in progress)
    assert report["added"] == ["uploads/a.md"]
    await until(lambda: asyncio.sleep(0, embedder_of(worker).embedded))
    assert embedder_of(app).embedded == []


async def test_a_job_outlives_its_caller_and_its_files(app, worker, start_worker, write, monkeypatch):
    write("a.txt", "Alpha.")
    await hand_over_and_leave(app, "docs")
    Path("docs/a.txt").unlink()
    monkeypatch.setattr(work_queue, "_ABANDONED_AFTER", "0 seconds")
    await start_worker(worker)
    await until_none(app, "jobs")
    assert embedder_of(worker).embedded == ["Alpha."]
    assert (await texts(app), await count(app), await count(app, "files")) == (["Alpha."], 0, 0)


async def test_a_damaged_upload_leaves_the_good_copy(app, worker, start_worker):
    await start_worker(worker)
    await app.add([Supplied("a.txt", b"Good.")])
    report = await app.add([Supplied("a.txt", b""), Supplied("b.txt", b"Other.")])
    assert (report.added, report.removed, len(report.skipped)) == (("b.txt",), (), 1)
    assert (await texts(app), await count(app)) == (["Good.", "Other."], 0)


async def test_a_damaged_file_keeps_its_text_and_an_emptied_one_loses_it(app, worker, start_worker, write):
    await start_worker(worker)
    write("a.jsonl", '{"text": "Good."}')
    write("b.txt", "Withdrawn.")
    await app.add("docs")
    write("a.jsonl", "{broken")
    write("b.txt", "")
    report = await app.add("docs")
    assert (report.removed, len(report.skipped), await texts(app)) == (("docs/b.txt",), 2, ["Good."])


@pytest.mark.parametrize("later", ["changed", "changed back", "by one process", "removed", "deleted"])
@pytest.mark.parametrize("was_stored", [True, False])
async def test_a_slow_worker_never_puts_back_an_old_version(
    app, make_app, temporal, start_worker, write, later, was_stored
):
    reached, go = asyncio.Event(), asyncio.Event()

    async def stalled(entries, *rest):
        if "Old." in texts_of(entries).values():
            reached.set()
            await go.wait()
        await put(entries, *rest)

    if was_stored:
        write("a.txt", "First.")
        await make_app().add("docs")
    worker = make_app(config={"temporal": {**temporal["temporal"], "indexing_slots": 2}})
    put, parts_of(worker).index.put = parts_of(worker).index.put, stalled
    await start_worker(worker)
    write("a.txt", "Old.")
    older = asyncio.ensure_future(app.add("docs"))
    await reached.wait()
    older.cancel()
    expected = {"changed": ["New."], "changed back": ["First."], "by one process": ["New."]}.get(later, [])
    if later == "removed":
        await app.remove("docs/a.txt")
    else:
        write("a.txt", *expected) if expected else Path("docs/a.txt").unlink()
        await (make_app() if later == "by one process" else app).add("docs")
    assert await count(app) == 0
    go.set()
    await until_none(app, "pieces WHERE NOT done")
    assert await texts(app) == expected


async def test_a_large_file_that_is_removed_is_embedded_no_further(
    app, worker, start_worker, write, monkeypatch
):
    monkeypatch.setattr(work_queue, "SHARE_PASSAGES", 10)
    before_embedding(worker, lambda _: app.remove("docs"))
    await start_worker(worker)
    write("corpus.jsonl", rows(40))
    await app.add("docs")
    assert (len(embedder_of(worker).embedded), await texts(app)) == (10, [])


async def test_a_caller_whose_file_is_removed_meanwhile_is_told(app, worker, start_worker, write):
    write("a.txt", "Alpha.")
    write("b.txt", "Beta.")
    adding = asyncio.ensure_future(app.add("docs"))
    await until(lambda: count(app))
    await app.remove("docs/a.txt")
    await start_worker(worker)
    report = await adding
    assert (report.added, "a later add or remove" in report.skipped[0].reason) == (("docs/b.txt",), True)


async def test_a_worker_given_up_for_dead_can_not_store_what_was_stored_and_removed(
    app, worker, start_worker, write
):
    index, put = parts_of(worker).index, []
    store = index.put
    index.put = lambda *call: put.append(call) or store(*call)
    await start_worker(worker)
    write("a.txt", "Alpha.")
    await app.add("docs")
    await app.remove("docs")
    entries, *rest = put[0]
    with pytest.raises(ConflictError):
        await store(entries, *rest)
    assert await texts(app) == []
    await store([replace(entries[0], fence=None)], *rest)
    assert await app.finish_indexing() == 1
    assert await texts(app) == ["Alpha."]


async def test_an_embedder_that_keeps_failing_ends_the_job(app, worker, start_worker, write, monkeypatch):
    async def fail(_):
        raise ModelError("the embedder is down")

    monkeypatch.setattr("planhop.worker.activities.MOST_TRIES", 2)
    before_embedding(worker, fail)
    await start_worker(worker)
    write("a.txt", "Alpha.")
    with pytest.raises(ModelError, match="the embedder is down"):
        await app.add("docs")
    assert await count(app) == 0


async def test_runs_go_on_while_indexing_fills_its_slots(make_app, temporal, start_worker, write):
    reached = asyncio.Event()

    async def stall(texts):
        if "Alpha." in texts:
            reached.set()
            await asyncio.Event().wait()

    def greet() -> str:
        return "hello"

    app, worker = (make_app(config=temporal | {"run": {"strategy": "rewoo"}}, tools=[greet]) for _ in "12")
    before_embedding(worker, stall)
    await start_worker(worker, slots=1)
    write("a.txt", "Alpha.")
    adding = asyncio.ensure_future(app.add("docs"))
    await reached.wait()
    adding.cancel()
    assert "hello" in (await app.ask("Greet me", plan="E1 = greet()")).answer


@pytest.fixture
async def start_process(location, temporal):
    started = []

    async def start():
        started.append(
            await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", __name__, location, json.dumps(temporal)),
                cwd=Path(__file__).parents[2],
                stdout=asyncio.subprocess.PIPE,
            )
        )
        return started[-1]

    yield start
    for process in started:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_a_killed_workers_piece_goes_on_where_it_stopped(
    app, worker, start_process, start_worker, write
):
    write("rows.jsonl", rows(128))
    adding = asyncio.ensure_future(app.add("docs"))
    await until_it_says(process := await start_process(), "stalled")
    process.kill()
    await start_worker(worker)
    assert (await adding).added == ("docs/rows.jsonl",)
    assert (len(embedder_of(worker).embedded), len(await app.documents()), await count(app)) == (64, 128, 0)


async def test_a_file_that_kills_workers_is_skipped_and_its_neighbours_are_not(app, start_process, write):
    async def keep_a_worker():
        while True:
            await (await start_process()).wait()

    for name, text in {"a.txt": "Alpha.", "b.txt": "Deadly.", "c.txt": "Gamma."}.items():
        write(name, text)
    restarting = asyncio.create_task(keep_a_worker())
    report = await app.add("docs")
    restarting.cancel()
    assert report.added == ("docs/a.txt", "docs/c.txt")
    assert [(each.name, "workers died" in each.reason) for each in report.skipped] == [("docs/b.txt", True)]
    assert await count(app) == 0


def build(store, **_):
    async def stall(_):
        if len(embedder_of(built).embedded) >= 64:
            print("stalled", flush=True)
            await asyncio.Event().wait()

    def read_or_die(change, *rest):
        if change.data == b"Deadly.":
            os.kill(os.getpid(), signal.SIGKILL)
        return read(change, *rest)

    read, indexer.make_entry = indexer.make_entry, read_or_die
    built = Planhop(store, config=json.loads(sys.argv[2]), model=fake_models(ScriptedModel()))
    before_embedding(built, stall)
    return built


if __name__ == "__main__":
    workflows.DEAD_AFTER, indexer.MOST_DEATHS = timedelta(seconds=3), 1
    sys.exit(main(["worker", "--store", sys.argv[1]], build=build))
