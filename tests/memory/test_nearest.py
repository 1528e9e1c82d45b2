import asyncio

import pytest

from planhop.core.errors import ModelError
from planhop.memory.nearest import NearestExamples
from tests.fakes import HashEmbedder

EXAMPLES = [("weather forecast", {"id": 1}), ("weather today", {"id": 1}), ("refund my order", {"id": 2})]


class WatchedEmbedder(HashEmbedder):
    broken = False

    async def embed(self, texts, kind):
        await asyncio.sleep(0)
        if self.broken:
            raise ModelError("down")
        return await super().embed(texts, "passage")


async def test_each_payload_comes_once_with_its_best_text():
    found = await NearestExamples(HashEmbedder(), EXAMPLES).nearest("weather today", 5)
    assert [payload["id"] for payload, _ in found] == [1, 2]
    assert found[0][1] == pytest.approx(1)


async def test_texts_are_embedded_late_and_once():
    embedder = WatchedEmbedder()
    index = NearestExamples(embedder, EXAMPLES)
    assert embedder.embedded == []
    await asyncio.gather(index.nearest("q", 1), index.nearest("q", 1))
    index.add("track a parcel", {"id": 3})
    assert [payload for payload, _ in await index.nearest("parcel", 1)] == [{"id": 3}]
    assert len([text for text in embedder.embedded if " " in text]) == 4


async def test_an_empty_index_needs_no_model():
    assert await NearestExamples(object()).nearest("anything", 3) == []


async def test_a_failed_embedding_is_tried_again():
    embedder = WatchedEmbedder()
    index = NearestExamples(embedder, EXAMPLES)
    embedder.broken = True
    with pytest.raises(ModelError):
        await index.nearest("refund", 1)
    embedder.broken = False
    assert (await index.nearest("refund", 1))[0][0] == {"id": 2}
