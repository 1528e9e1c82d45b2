from typing import Literal

import pytest
from pydantic import BaseModel

from planhop.core.errors import ModelError
from planhop.core.usage import Meter
from planhop.models.asking import ask_json
from planhop.models.chat import Message, Prompt
from planhop.models.library import Models
from planhop.models.settings import ChatSettings, ModelSettings

pytestmark = pytest.mark.real_models

BRIDGE = "The Søndre bridge was designed by Zoë Lindqvist and opened in 1931."
BREAD = "Rye bread keeps for a week in a cool cupboard. "
QUESTION = "Who designed the Søndre bridge?"


class Capital(BaseModel):
    city: Literal["Paris", "Lima"]


async def test_the_default_encoders_find_rank_read_and_judge():
    models = Models()
    vectors = await models.embedder.embed([BREAD, BRIDGE], "passage")
    assert (vectors @ (await models.embedder.embed([QUESTION], "query"))[0]).argmax() == 1
    off, on = await models.reranker.score(QUESTION, [BREAD, BRIDGE])
    assert off < 0 < on
    long = BREAD * 70 + BRIDGE
    [nothing, *_], [found, *_] = await models.reader.read(QUESTION, [BREAD, long])
    assert long[found.start : found.end] == "Zoë Lindqvist"
    assert nothing.margin < 0 < found.margin
    right, wrong = await models.entailer.judge([(BRIDGE, f"It opened in {year}.") for year in (1931, 1975)])
    assert min(right.entailed, wrong.contradicted) > 0.5


async def test_the_hosted_path_against_a_real_llama_cpp_server(monkeypatch):
    local = Models(ModelSettings(default={"name": "HuggingFaceTB/SmolLM2-135M-Instruct:Q8_0", "window": 512}))
    server = (await local.chat("planner").load()).server
    monkeypatch.setenv("LLAMA_KEY", server.key)
    hosted = Models(ModelSettings(default=ChatSettings(url=server.url, api_key_env="LLAMA_KEY")))
    model, pieces = hosted.chat("planner"), []
    prompt = Prompt((Message("user", "What is the capital of France?"),), max_tokens=30)
    try:
        reply = await model.complete(prompt, pieces.append)
        assert "Paris" in reply.text
        assert len(pieces) > 1
        assert "".join(pieces) == reply.text
        assert (await model.complete(prompt)).usage.cached_tokens > 0
        assert await ask_json(model, prompt, Capital, Meter()) == Capital(city="Paris")
        with pytest.raises(ModelError, match="too long"):
            await model.complete(Prompt((Message("user", "word " * 600),)))
    finally:
        await hosted.close()
        await local.close()
