"""The embedder and the reranker on a server: a fake for its faults, and llama.cpp's own."""

import asyncio
import json
import math

import numpy as np
import pytest
from openai.types import CreateEmbeddingResponse

from planhop import Planhop
from planhop.core.errors import ModelError, SettingsError
from planhop.knowledge.indexing.files import Supplied
from planhop.models.library import Models
from planhop.models.settings import ModelSettings
from tests.fakes import HashEmbedder, OverlapReranker
from tests.models.fake_api import Fails, FakeApi, Handler

BRIDGE = "The Søndre bridge was designed by Zoë Lindqvist and opened in 1931."
BREAD = "Rye bread keeps for a week in a cool cupboard. "
QUESTION = "Who designed the Søndre bridge?"
FILES = [Supplied("bread.txt", BREAD.encode()), Supplied("bridge.txt", BRIDGE.encode())]
KEY = "key-0123456789"


class Encoders(Handler):
    """Gives its results last first, as only their `index` says which is which."""

    def do_POST(self):
        api, asked = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api.requests.append(asked)
        api.headers.append(self.headers)
        texts = asked.get("input") or asked["documents"]
        reply = api.script.popleft() if api.script else None
        if max(map(len, texts)) > api.longest:
            reply = Fails(400, "the input is too long")
        if isinstance(reply, Fails):
            return self.send(reply.status, "application/json", json.dumps({"error": reply.message}))
        if reply is None and self.path == "/v1/embeddings":
            vectors = 3 * asyncio.run(HashEmbedder().embed(texts, "query"))[:, : api.width]
            data = [
                {"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors.tolist())
            ]
            usage = {"prompt_tokens": 1, "total_tokens": 1}
            reply = {"object": "list", "model": "m", "data": data[::-1], "usage": usage}
            CreateEmbeddingResponse.model_validate(reply)
        elif reply is None and self.path == "/v1/rerank":
            scores = map(api.scale, asyncio.run(OverlapReranker().score(asked["query"], texts)))
            reply = {"results": [{"index": n, "relevance_score": s} for n, s in enumerate(scores)][::-1]}
        return self.send(200, "application/json", json.dumps(reply))


@pytest.fixture
def api():
    with FakeApi() as api:
        api.RequestHandlerClass, api.longest, api.width, api.scale = Encoders, math.inf, 256, float
        yield api


@pytest.fixture
async def open_models():
    opened = []
    yield lambda **settings: opened.append(Models(ModelSettings(**settings))) or opened[-1]
    for models in opened:
        await models.close()


async def test_texts_go_in_batches_with_their_prefix_and_the_key(api, open_models, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    table = {"url": api.url, "name": "e5-base", "api_key_env": "MY_KEY", "batch": 2, "query_prefix": "Q "}
    embedder, texts = open_models(embedder=table).embedder, [BREAD, BRIDGE, "Otter."]
    vectors = await embedder.embed(texts, "passage")
    await embedder.embed([QUESTION], "query")
    sent = [f"passage: {text}" for text in texts]
    assert [each["input"] for each in api.requests] == [sent[:2], sent[2:], [f"Q {QUESTION}"]]
    assert np.allclose(vectors, await HashEmbedder().embed(sent, "passage"), atol=1e-6)
    assert (api.requests[0]["model"], api.headers[0]["Authorization"]) == ("e5-base", f"Bearer {KEY}")


async def test_a_providers_key_goes_to_that_provider_only(api, open_models, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", api.url)
    for name in ("openai:small", f"{api.url}/embeddings#small"):
        await open_models(embedder=name).embedder.embed(["Otter."], "query")
    assert [each["Authorization"] for each in api.headers] == [f"Bearer {KEY}", None]


@pytest.mark.parametrize("scale", [float, lambda logit: 1 / (1 + math.exp(-logit))], ids=["logits", "0 to 1"])
async def test_scores_are_logits_whatever_the_server_gives(api, open_models, scale):
    api.scale, reranker = scale, open_models(reranker=f"{api.url}#m").reranker
    assert await reranker.score("otter heron", ["An otter."]) == pytest.approx([0], abs=0.05)
    assert await reranker.score("otter", [BREAD, "An otter."]) == pytest.approx([-10, 10], abs=0.05)


async def test_a_passing_fault_is_retried_and_only_a_text_that_is_too_long_is_cut(api, open_models):
    api.will(Fails(503))
    api.longest, embedder = 300, open_models(embedder=api.url).embedder
    vectors = await embedder.embed([BRIDGE, BREAD * 20, "Otter."], "passage")
    assert (vectors @ (await embedder.embed([BRIDGE, BREAD, "Otter."], "query")).T).diagonal().min() > 0.95


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Fails(401, f"{KEY[:9]} is wrong"), "refused the key; check PLANHOP_MODEL_KEY"),
        (Fails(404, f"no model for {KEY}"), "no model for .*check that it serves this model"),
        ({"data": []}, "one result for each text"),
        ({"data": [{"index": 0, "embedding": [math.nan]}]}, "one result for each text"),
        ("<html>", "check the URL"),
    ],
)
async def test_a_fault_is_named_without_the_key(api, open_models, monkeypatch, reply, said):
    monkeypatch.setenv("PLANHOP_MODEL_KEY", KEY)
    api.will(reply)
    with pytest.raises(ModelError, match=said) as raised:
        await open_models(embedder=api.url).embedder.embed(["Otter."], "query")
    assert KEY[:9] not in str(raised.value)


def test_settings_that_can_not_work_are_refused():
    for embedder, said in (
        ("anthropic:x", "give its server's URL"),
        ({"name": "a/b", "batch": 2}, "add a url"),
    ):
        with pytest.raises(SettingsError, match=said):
            Models(ModelSettings(embedder=embedder))


@pytest.mark.both_stores
async def test_a_store_knows_its_embedder(api, location):
    def app_with(embedder):
        return Planhop(location, config={"models": {"embedder": embedder, "reranker": api.url}})

    async with app_with(f"{api.url}#one") as app:
        await app.add(FILES)
        assert (await app.search(QUESTION))[0].document == "bridge.txt"
    api.width = 100
    for other in (f"{api.url}#two", {"name": f"{api.url}#one", "passage_prefix": "P "}, f"{api.url}#one"):
        async with app_with(other) as app:
            with pytest.raises(SettingsError, match="planhop add --rebuild"):
                await app.search(QUESTION)
    async with app_with(f"{api.url}#two") as app:
        assert await app.rebuild() == 2
        assert (await app.search(QUESTION))[0].document == "bridge.txt"


def as_gguf(name, to):
    """One of the default encoders, for llama.cpp."""
    import gguf

    from planhop.models.sources import find_source
    from planhop.models.weights import Weights

    folder = find_source(name).fetch(["config.json", "vocab.txt", "model.safetensors"])
    config, weights = json.loads((folder / "config.json").read_text()), Weights(folder)
    writer, layers = gguf.GGUFWriter(to, "bert"), config["num_hidden_layers"]
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    ranks = "classifier.weight" in weights.shapes
    writer.add_pooling_type(gguf.PoolingType.RANK if ranks else gguf.PoolingType.MEAN)
    words = (folder / "vocab.txt").read_text("utf-8").removesuffix("\n").split("\n")
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(2)
    writer.add_token_list([w if w[0] + w[-1] == "[]" else w[2:] if w[:2] == "##" else f"▁{w}" for w in words])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers)
    head = {"pooler.dense": "cls", "classifier": "cls.output"} if ranks else {}
    for tensor in weights.shapes:
        part, _, kind = tensor.removeprefix("bert.").rpartition(".")
        if renamed := head.get(part) or ("pooler" not in part and names.get_name(part)):
            writer.add_tensor(f"{renamed}.{kind}", np.array(weights[tensor], np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return to


@pytest.mark.real_models
async def test_against_real_llama_cpp_servers(tmp_path, open_models, monkeypatch, request):
    from planhop.models.llama.server import Server

    local, tables = open_models(), {}
    for part in ("embedder", "reranker"):
        name = getattr(local, part).name
        options = {"embedding": True, "n_ctx": 512, "n_parallel": 1, "cpuparams.n_threads": 1}
        ranking = {"pooling_type": 4} if part == "reranker" else {}
        server = Server(as_gguf(name, tmp_path / f"{part}.gguf"), options | ranking)
        request.addfinalizer(lambda server=server: server.stop())
        monkeypatch.setenv(f"{part}_KEY", server.key)
        tables[part] = {"url": server.url, "name": name, "api_key_env": f"{part}_KEY"}
    served, texts = open_models(**tables), [BREAD, BRIDGE, BREAD * 30]  # the last is past the servers' batch
    theirs, ours = [await models.embedder.embed(texts, "passage") for models in (served, local)]
    assert (theirs * ours).sum(axis=1).min() > 0.98
    off, on, long = await served.reranker.score(QUESTION, texts)
    assert off < min(0, on - 5)
    assert math.isfinite(long)
    async with Planhop(tmp_path / "store", config={"models": tables}) as app:
        await app.add(FILES)
        assert (await app.search("architect of a river crossing"))[0].document == "bridge.txt"
