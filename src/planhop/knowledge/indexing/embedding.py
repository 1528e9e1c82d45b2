"""Gives stored passages their vectors. Each batch is kept at once, so that an interruption loses little."""

import random
from collections.abc import AsyncIterator, Iterable, Mapping

from planhop.core.scope import Scope
from planhop.knowledge.embedded_text import PassageVectors, batch_order, embedded_text
from planhop.knowledge.index import Entry, Index
from planhop.knowledge.report import OnProgress, Progress
from planhop.models.encoders import Embedder

BATCH = 64
PAGE = 8192


def texts_of(entries: Iterable[Entry]) -> dict[bytes, str]:
    """What the embedder reads for their passages, by digest."""
    passages = (passage for entry in entries for document in entry.documents for passage in document.passages)
    return {
        each.digest: embedded_text(each.context, each.chunk.text, each.chunk.cells, each.chunk.place.page)
        for each in passages
        if each.digest
    }


async def embed_and_keep(
    texts: Mapping[bytes, str], index: Index, embedder: Embedder, scope: Scope
) -> AsyncIterator[int]:
    """Yields how many are done, at the start and after each batch.

    Batches come in any order and are looked up first, so that processes which embed the same store share the
    work.
    """
    ordered, vectors = sorted(texts, key=lambda digest: batch_order(texts[digest])), PassageVectors(embedder)
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    random.shuffle(batches)
    done = 0
    for batch in batches:
        yield done
        missing = await index.missing_vectors(batch, embedder.name, scope)
        await keep({digest: texts[digest] for digest in batch if digest in missing}, index, vectors, scope)
        done += len(batch)
    if done:
        yield done


async def keep(texts: Mapping[bytes, str], index: Index, vectors: PassageVectors, scope: Scope) -> None:
    if texts:
        await index.keep_vectors([*texts], await vectors.of([*texts.values()]), vectors.name, scope)


async def embed_lacking(
    index: Index, embedder: Embedder, scope: Scope, collection: str | None = None
) -> AsyncIterator[Progress]:
    """Goes on until no passage lacks a vector, whichever process stored it."""
    embedded = 0
    while True:
        texts, lacking = await index.unembedded(embedder.name, scope, PAGE, collection=collection)
        if not texts:
            return
        async for done in embed_and_keep(texts, index, embedder, scope):
            yield Progress(stage="passages", done=embedded + done, total=embedded + lacking)
        embedded += len(texts)


async def rebuild(index: Index, embedder: Embedder, scope: Scope, on_progress: OnProgress | None) -> int:
    """The new vectors are kept beside the old ones, which serve until one transaction swaps them."""
    embedded = 0
    while not await index.switch_embedder(embedder.name, scope):
        before = embedded
        async for progress in embed_lacking(index, embedder, scope):
            embedded = before + progress.done
            if on_progress:
                on_progress(progress)
    return embedded
