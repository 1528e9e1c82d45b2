"""Times a search, up to but not including reranking, in stores of synthetic passages.

    python benchmarks/search.py /tmp/search-stores --passages 20000 200000

Words follow Zipf's law, without the stopwords that a query drops anyway. A query takes six words from one
passage, so it has common words as often as the text does. Vectors are random, and vary in only a few
directions, as an embedder's do: in 384, all would be equally far apart, and no graph could find the nearest.
A store that is already in the folder is used again. With `--postgres URL`, one store in that empty database
grows through the sizes in turn. Its graph is built in one go after each, as `planhop migrate` builds it, so
give the server a `maintenance_work_mem` of 3 GB for each million.
"""

import argparse
import asyncio
import itertools
import json
import time
import zlib
from pathlib import Path

import numpy as np

from planhop.core.scope import Scope
from planhop.core.text import STOPWORDS
from planhop.knowledge.base import Knowledge
from planhop.knowledge.index import Index
from planhop.knowledge.opening import open_index
from planhop.knowledge.postgres import hnsw
from planhop.knowledge.postgres.schema import SCHEMA
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.terms import query_terms
from planhop.knowledge.within import Within
from planhop.store.database import Database
from planhop.store.location import location_of
from planhop.store.opening import open_store

VOCABULARY = 300_000
WORDS_A_PASSAGE = 70
PASSAGES_A_FILE = 2_000
QUERIES = 200
WIDTH = 384
DIRECTIONS = np.random.default_rng(0).standard_normal((24, WIDTH), dtype=np.float32)


class RandomEncoders:
    name = "random"

    async def embed(self, texts, kind):
        random = np.random.default_rng(zlib.crc32(texts[0].encode()))
        vectors = random.standard_normal((len(texts), len(DIRECTIONS)), dtype=np.float32) @ DIRECTIONS
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    async def score(self, query, texts):
        return [0.0] * len(texts)


def zipf_words(seed: int, passages: int, length: int = WORDS_A_PASSAGE) -> list[list[str]]:
    weights = 1 / (np.arange(VOCABULARY) + len(STOPWORDS) / 2)
    ranks = np.random.default_rng(seed).choice(VOCABULARY, (passages, length), p=weights / weights.sum())
    return [[f"w{rank}" for rank in row] for row in ranks.tolist()]


async def fill(knowledge: Knowledge, folder: Path, passages: int) -> None:
    for number in range(passages // PASSAGES_A_FILE):
        file = folder / f"{number}.jsonl"
        if not file.exists():
            rows = (
                {"id": f"{number}-{row}", "title": " ".join(words[:2]), "text": " ".join(words)}
                for row, words in enumerate(zipf_words(number, PASSAGES_A_FILE))
            )
            file.write_text("\n".join(map(json.dumps, rows)))
        await knowledge.add(file, Scope(), metadata={"part": number % 10}, wait=False)


async def embed_then_build_graph(knowledge: Knowledge, database: Database) -> None:
    """Vector by vector, a graph of a million takes hours. A real embedder is slower still, and hides that."""
    batches = itertools.count()

    async def drop_graph() -> None:
        if next(batches) == 1:  # the first batch makes sure of the graph, and no later one does
            await database.write(lambda db: db.execute(f"DROP INDEX nearest_{WIDTH}"))

    if await knowledge.finish(Scope(), before_batch=drop_graph):
        await database.write(lambda db: hnsw.make_graph(db, WIDTH))
        await database.write(lambda db: db.execute("ANALYZE"))


async def graph_recall(index: Index, database: Database, queries: list[str]) -> None:
    exact = """SELECT public_id FROM passages JOIN (
        SELECT brand, digest FROM vectors ORDER BY vector <=> ?::halfvec LIMIT 30) v USING (brand, digest)"""
    found = 0
    for query in queries:
        (vector,) = await RandomEncoders().embed([query], "query")
        given = [hnsw.as_text(vector)]
        nearest = await database.read(lambda db, given=given: {row[0] for row in db.execute(exact, given)})
        near = await index.by_vector(vector, RandomEncoders.name, Scope(), Within(), 30)
        found += len(nearest & {each.id for each in near})
    print(f"  the graph finds {found / len(queries) / 30:.0%} of the 30 nearest")


async def measure(folder: Path, passages: int, postgres) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    store = open_store(postgres or folder)
    index = open_index(store, KnowledgeSettings())
    knowledge = Knowledge(index, RandomEncoders(), RandomEncoders(), KnowledgeSettings())
    started = time.perf_counter()
    await fill(knowledge, folder, passages)
    print(f"{passages:,} passages: adding the new ones' text, {time.perf_counter() - started:.0f} s")
    await (
        embed_then_build_graph(knowledge, store.database(SCHEMA)) if postgres else knowledge.finish(Scope())
    )
    queries = [" ".join(words[10:16]) for words in zipf_words(0, PASSAGES_A_FILE)[:QUERIES]]

    started = time.perf_counter()
    await knowledge.candidates(queries[0], Scope())
    print(f"  the first search, {time.perf_counter() - started:.2f} s")
    cases = {
        "no filter": (queries, Within()),
        "a tenth of the store": (queries, Within(where={"part": "0"})),
        "the commonest words": ([f"w{n} w{n + 1} w{n + 2}" for n in range(20)], Within()),
    }
    for label, (texts, within) in cases.items():
        milliseconds = []
        for text in texts:
            started = time.perf_counter()
            await knowledge.candidates(text, Scope(), within=within)
            milliseconds.append(1000 * (time.perf_counter() - started))
        median, slow = np.percentile(milliseconds, [50, 95])
        print(f"  {label}: median {median:.1f} ms, 95th percentile {slow:.1f} ms")

    if postgres:
        await graph_recall(index, store.database(SCHEMA), queries[:20])
    found = 0
    for row, query in enumerate(queries):
        best = await index.by_keywords(query_terms(query), Scope(), Within(), 5)
        found += f"0-{row}" in [passage.document for passage in best]
    print(f"  the query's own passage is in the top 5 by keywords: {found} of {len(queries)}")
    await knowledge.close()
    await store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the stores are made")
    parser.add_argument("--passages", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--postgres", metavar="URL", type=location_of)
    arguments = parser.parse_args()
    for size in sorted(arguments.passages):
        folder = arguments.folder / ("postgres" if arguments.postgres else str(size))
        asyncio.run(measure(folder, size, arguments.postgres))
