"""Gives stored passages their vectors. Each batch is kept at once, so that an interruption loses little."""

import random
from collections.abc import AsyncIterator, Iterable, Mapping

from planhop.core.scope import Scope
from planhop.knowledge.index import Entry, Index
from planhop.knowledge.report import OnProgress, Progress
from planhop.models.encoders import Embedder

BATCH = 64
PAGE = 8192


def texts_of(entries: Iterable[Entry]) -> dict[bytes, str]:
    """What the embedder reads for their passages, by digest."""
    passages = (passage for entry in entries for document in entry.documents for passage in document.passages)
    return {passage.digest: passage.context + passage.chunk.text for passage in passages if passage.digest}


async def embed_and_keep(
    texts: Mapping[bytes, str], index: Index, embedder: Embedder, scope: Scope
) -> AsyncIterator[int]:
    """Yields how many are done, at the start and after each batch.

    A batch's texts are of a like length, to need little padding. Batches come in any order and are looked up
    first, so that processes which embed the same store share the work.
    """
    by_length = sorted(texts, key=lambda digest: len(texts[digest]))
    batches = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    random.shuffle(batches)
    done = 0
    for batch in batches:
        yield done
        missing = await index.missing_vectors(batch, embedder.name, scope)
        await keep(
            {digest: text for digest, text in texts.items() if digest in missing}, index, embedder, scope
        )
        done += len(batch)
    if done:
        yield done


async def keep(texts: Mapping[bytes, str], index: Index, embedder: Embedder, scope: Scope) -> None:
    if texts:
        vectors = await embedder.embed([*texts.values()], "passage")
        await index.keep_vectors([*texts], vectors, embedder.name, scope)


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
