"""Embeds texts a few at a time and keeps each batch at once, so that an interruption loses little."""

from collections.abc import AsyncIterator, Iterable, Mapping

from planhop.core.scope import Scope
from planhop.knowledge.index import Entry, Index
from planhop.knowledge.report import OnProgress, Progress
from planhop.models.encoders import Embedder

_BATCH = 64
REBUILD_PAGE = 8192


def texts_of(entries: Iterable[Entry]) -> dict[bytes, str]:
    """What the embedder reads for their passages, by digest."""
    passages = (passage for entry in entries for document in entry.documents for passage in document.passages)
    return {passage.digest: passage.context + passage.chunk.text for passage in passages if passage.digest}


async def without_vectors(
    texts: Mapping[bytes, str], index: Index, embedder: Embedder, scope: Scope
) -> dict[bytes, str]:
    missing = await index.missing_vectors(texts.keys(), embedder.name, scope)
    return {digest: text for digest, text in texts.items() if digest in missing}


async def embed_and_keep(
    texts: Mapping[bytes, str], index: Index, embedder: Embedder, scope: Scope
) -> AsyncIterator[int]:
    """Yields how many are done, at the start and after each batch."""
    digests = list(texts)
    for start in range(0, len(digests), _BATCH):
        yield start
        batch = digests[start : start + _BATCH]
        vectors = await embedder.embed([texts[digest] for digest in batch], "passage")
        await index.keep_vectors(batch, vectors, embedder.name, scope)
    if digests:
        yield len(digests)


async def rebuild(index: Index, embedder: Embedder, scope: Scope, on_progress: OnProgress | None) -> int:
    """The new vectors are kept beside the old ones, which serve until one transaction swaps them."""
    embedded = 0
    while not await index.switch_embedder(embedder.name, scope):
        texts, lacking = await index.unembedded(embedder.name, scope, REBUILD_PAGE)
        async for done in embed_and_keep(texts, index, embedder, scope):
            if on_progress:
                on_progress(Progress(stage="passages", done=embedded + done, total=embedded + lacking))
        embedded += len(texts)
    return embedded
