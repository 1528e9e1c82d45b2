"""Whether a store opens whole after indexing was killed, or ran out of disk.

    python -m benchmarks.store_faults kills STORE             # a new folder, or an empty database's URL
    python -m benchmarks.store_faults full STORE --disk DIR   # DIR is on the store's disk, a small one

Each round rewrites, adds and deletes some of 200 files, and has a new process add their folder. That process
is killed at a random moment of its work, or finds between 0 and 2 MB free. Then the store is opened afresh.
It is whole if the database's own checks pass, no passage lacks its vector, each document is all of one of
its versions, and keywords and vectors both find it. A last, unhindered `add` must match the folder.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager, closing
from pathlib import Path

from planhop import PlanhopError
from planhop.core.scope import Scope
from planhop.knowledge.base import Knowledge
from planhop.knowledge.opening import open_index
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.within import Within
from planhop.store.location import location_of
from planhop.store.opening import open_store
from tests.fakes import HashEmbedder, OverlapReranker

FILES, CHANGED, PARTS = 200, 60, 6
SCOPE, EMBEDDER = Scope(), HashEmbedder()


def change_files(folder, chance, version):
    for number in chance.sample(range(FILES), CHANGED):
        words = [f"w{chance.randrange(5000)}" for _ in range(PARTS * 100)]
        parts = [f"# Part {n}\n\nversion{version} {' '.join(words[n::PARTS])}." for n in range(PARTS)]
        (folder / f"{number}.md").write_text("\n\n".join(parts))
    for file in chance.sample(sorted(folder.iterdir()), 3):
        file.unlink()


@asynccontextmanager
async def opened(location):
    store, settings = open_store(location), KnowledgeSettings()
    index = open_index(store, settings)
    try:
        yield index, Knowledge(index, EMBEDDER, OverlapReranker(), settings)
    finally:
        await index.close()
        await store.close()


def add(location, folder, tell):
    async def work():
        async with opened(location) as (_, knowledge):
            tell.send("begun")
            await knowledge.add(folder, SCOPE)

    try:
        asyncio.run(work())
        tell.send("finished")
    except PlanhopError as error:
        tell.send(f"refused: {str(error).rpartition('; ')[2]}")


def add_elsewhere(location, folder, kill_after=None):
    """How it ended, and after how many seconds."""
    hear, tell = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=add, args=(location, folder, tell))
    process.start()
    hear.recv()
    began = time.monotonic()
    process.join(kill_after)
    process.kill()
    process.join()
    return hear.recv() if hear.poll() else "killed" if kill_after else "crashed", time.monotonic() - began


async def contents(location, chance):
    """Each document's version. It raises unless the store is whole."""
    if isinstance(location, Path) and (location / "knowledge.db").exists():
        with closing(sqlite3.connect(location / "knowledge.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    async with opened(location) as (index, _):
        assert await index.damage() == []
        _, waiting = await index.unembedded(EMBEDDER.name, SCOPE, 0)  # vectors follow their text
        versions = {}
        for document in await index.documents(SCOPE):
            passages = await index.passages(document.name, SCOPE)
            [versions[document.name]] = {passage.text.split()[0] for passage in passages}
            assert len(passages) == PARTS
        assert len(versions) == len(await index.sources(SCOPE))
        for name in chance.sample(sorted(versions), min(5, len(versions))):
            within, [vector] = Within(documents=name), await EMBEDDER.embed([versions[name]], "query")
            assert len(await index.by_keywords([versions[name]], SCOPE, within, 10)) == PARTS
            assert PARTS - waiting <= len(await index.by_vector(vector, EMBEDDER.name, SCOPE, within, 10))
        return versions


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fault", choices=["kills", "full"])
    parser.add_argument("store", type=location_of)
    parser.add_argument("--disk", type=Path)
    parser.add_argument("--times", type=int, default=100)
    options, chance, endings = parser.parse_args(), random.Random(1), Counter()
    if options.fault == "full" and not (options.disk and shutil.disk_usage(options.disk).total < 2**30):
        parser.error("name a --disk of under 1 GB, such as a tmpfs: it will be filled")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        change_files(folder, chance, 0)
        _, seconds = add_elsewhere(options.store, folder)
        while endings.total() - endings["finished"] < options.times:
            change_files(folder, chance, endings.total() + 1)
            if options.fault == "kills":
                ending, _ = add_elsewhere(options.store, folder, chance.uniform(0.001, 2 * seconds))
            else:
                with tempfile.TemporaryFile(dir=options.disk) as filler:
                    size = shutil.disk_usage(options.disk).free - chance.randrange(2_000_000)
                    os.posix_fallocate(filler.fileno(), 0, max(size, 1))
                    ending, _ = add_elsewhere(options.store, folder)
            endings[ending] += 1
            asyncio.run(contents(options.store, chance))
        assert add_elsewhere(options.store, folder)[0] == "finished"
        on_disk = {file.as_posix(): file.read_text().split()[3] for file in folder.iterdir()}
        assert asyncio.run(contents(options.store, chance)) == on_disk
    print(json.dumps({"rounds, after each of which the store was whole": endings}, indent=2))


if __name__ == "__main__":
    main()
