"""Recall@5 of one search, with the default encoders, on several indexes of the same corpus.

    planhop migrate --store STORE --to URL
    python benchmarks/recall.py QUESTIONS --stores STORE URL [--opensearch URL]

With `--opensearch`, the last store is measured again with its keywords there. `keywords` is the recall of the
keyword ranking alone. `vectors` is the share of the first store's 30 nearest passages that another one finds.
"""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from planhop import Planhop
from planhop.app.api import Internals
from planhop.core.scope import Scope
from planhop.evaluation.questions import is_named, parse_questions
from planhop.knowledge.terms import query_terms
from planhop.knowledge.within import EVERYTHING


def recall(question, passages):
    found = [any(is_named(each.document, entry) for each in passages[:5]) for entry in question.support]
    return 100 * statistics.mean(found)


async def measure(config, questions, scores, exact):
    """`scores` spares the reranker the passages that it has read for another store."""
    figures = {"recall@5": [], "keywords": [], "vectors": [], "ms before reranking": []}
    async with Planhop(config=config) as app:
        parts, scope = Internals.of(app).components, Scope()
        knowledge, embedder = parts.knowledge, parts.models.embedder
        await app.add([])  # brings OpenSearch in line with the store
        await knowledge.candidates("warm up", scope)
        for question in questions:
            text, began = question.question, time.perf_counter()
            found = await knowledge.candidates(text, scope)
            figures["ms before reranking"].append(1000 * (time.perf_counter() - began))
            unread = [each for each in found if (text, each.id) not in scores]
            scores |= {(text, each.id): each.score for each in await knowledge.rerank(text, unread)}
            figures["recall@5"].append(recall(question, sorted(found, key=lambda p: -scores[text, p.id])))
            by_keywords = await knowledge._index.by_keywords(query_terms(text), scope, EVERYTHING, 5)
            figures["keywords"].append(recall(question, by_keywords))
            [vector] = await embedder.embed([text], "query")
            nearest = await knowledge._index.by_vector(vector, embedder.name, scope, EVERYTHING, 30)
            ids = {each.id for each in nearest}
            figures["vectors"].append(100 * len(ids & exact.setdefault(text, ids)) / len(ids))
    return {name: round(statistics.mean(values), 1) for name, values in figures.items()}


async def main(options):
    questions = [q for q in parse_questions(options.questions.read_text(), "the file") if q.support]
    configs = {f"store {number}": {"store": each} for number, each in enumerate(options.stores, 1)}
    if options.opensearch:
        with_keywords = {"opensearch": {"url": options.opensearch}}
        configs["with OpenSearch"] = {"store": options.stores[-1], "knowledge": with_keywords}
    scores, exact = {}, {}
    for name, config in configs.items():
        print(name, await measure(config, questions[: options.first], scores, exact), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--stores", nargs="+", required=True)
    parser.add_argument("--opensearch")
    parser.add_argument("--first", type=int)
    asyncio.run(main(parser.parse_args()))
