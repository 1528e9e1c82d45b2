"""Time and peak memory of adding a folder, and of adding one with ten times the files.

    python benchmarks/indexing.py --files 500

Each size runs in a process of its own. The embedder is a stand-in that costs next to nothing, because a real
one takes the same time for each passage and would hide any cost of ours that grows faster.
"""

import argparse
import asyncio
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from search import RandomEncoders, zipf_words

from planhop.core.scope import Scope
from planhop.knowledge.base import Knowledge
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite.index import SqliteIndex

SECTIONS_A_FILE = 4
FILES_A_FOLDER = 100


def write_files(root: Path, files: int) -> None:
    for first in range(0, files, FILES_A_FOLDER):
        folder = root / str(first)
        folder.mkdir(parents=True)
        sections = iter(zipf_words(first, FILES_A_FOLDER * SECTIONS_A_FILE, 120))
        for number in range(first, min(first + FILES_A_FOLDER, files)):
            parts = (f"## Part {part}\n\n{' '.join(next(sections))}.\n" for part in range(SECTIONS_A_FILE))
            (folder / f"{number}.md").write_text(f"# Note {number}\n\n" + "\n".join(parts))


async def add_twice(folder: Path) -> list[float]:
    index = SqliteIndex(folder / "knowledge.db")
    knowledge = Knowledge(index, RandomEncoders(), RandomEncoders(), KnowledgeSettings())
    seconds = []
    for _ in range(2):
        started = time.perf_counter()
        await knowledge.add(folder / "files", Scope())
        seconds.append(time.perf_counter() - started)
    await knowledge.close()
    return seconds


def measure(folder: Path) -> tuple[float, float, float]:
    first, again = asyncio.run(add_twice(folder))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return first, again, peak / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=500)
    smaller = parser.parse_args().files
    times = []
    for count in (smaller, 10 * smaller):
        with (
            tempfile.TemporaryDirectory() as scratch,
            ProcessPoolExecutor(1, get_context("spawn")) as process,
        ):
            write_files(Path(scratch) / "files", count)
            first, again, megabytes = process.submit(measure, Path(scratch)).result()
        times.append(first)
        print(f"{count:,} files: {first:.1f} s, again unchanged {again:.1f} s, peak {megabytes:.0f} MB")
    print(f"ten times the files took {times[1] / times[0]:.1f} times as long")
