import asyncio
import json
import urllib.error
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pytest

from planhop.core.errors import ModelError, SettingsError
from planhop.models.chat import Message, Prompt
from planhop.models.library import Models
from planhop.models.llama import engine
from planhop.models.llama.files import choose_gguf
from planhop.models.settings import ChatSettings, ModelSettings
from tests.models.tiny import TinyChat


def local(folder, name, **spec):
    settings = ModelSettings(default=ChatSettings(name=name, **spec), cache_dir=folder / "cache", threads=1)
    return Models(settings).chat("planner")


def asking(text, system=None, max_tokens=4, **options):
    lead = (Message("system", system),) if system else ()
    return Prompt((*lead, Message("user", text)), max_tokens, stable=len(lead), **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    model = local(folder, TinyChat(folder / "model").name, window=1024)
    yield model
    asyncio.run(model.close())


@pytest.mark.parametrize("kind", ["llama", "granite"])
async def test_a_converted_model_writes_what_plain_numpy_does(tmp_path, kind):
    tiny = TinyChat(tmp_path / "model", kind)
    model, pieces = local(tmp_path, f"{tiny.name}:F16"), []
    reply = await model.complete(asking("Hello there", max_tokens=6), pieces.append)
    await model.close()
    assert reply.text == "".join(pieces) == tiny.reply("Hello there", 6)
    assert (reply.truncated, reply.usage.input_tokens, reply.usage.output_tokens) == (True, 27, 6)
    assert model.window == 2048


async def test_grammar_schema_and_stop_are_honoured(model):
    grammar = 'root ::= "one, two; three"'
    assert (await model.complete(asking("Hi", max_tokens=40, grammar=grammar))).text == "one, two; three"
    stopped = await model.complete(asking("Hi", max_tokens=40, grammar=grammar, stop=(";",)))
    assert (stopped.text, stopped.truncated) == ("one, two", False)
    schema = {"type": "object", "properties": {"a": {"const": 1}}, "required": ["a"]}
    reply = await model.complete(
        asking("Hi", max_tokens=200, schema=schema | {"additionalProperties": False})
    )
    assert json.loads(reply.text) == {"a": 1}


async def test_a_bad_grammar_is_an_error_that_the_model_survives(model):
    with pytest.raises(ModelError, match="refused"):
        await model.complete(asking("Hi", grammar="root ::= ("))
    assert (await model.complete(asking("Hi"))).text


@pytest.mark.parametrize("length", [20, 100, 700], ids=["in memory alone", "all fit", "one fits"])
async def test_prefixes_used_in_turn_stay_cached(model, length):
    systems = [f"{number}{length}".ljust(length, "x") for number in range(4)]
    first = [await model.complete(asking("A", system)) for system in systems]
    second = await asyncio.gather(*(model.complete(asking("B", system)) for system in systems))
    assert all(reply.usage.cached_tokens < 12 for reply in first)
    assert all(length < reply.usage.cached_tokens < reply.usage.input_tokens for reply in second)


async def test_a_new_process_takes_a_prefix_from_disk_unless_it_is_damaged(tmp_path):
    name = TinyChat(tmp_path / "model").name

    async def in_a_new_process():
        model = local(tmp_path, name)
        reply = await model.complete(asking("Hi", "rules " * 30))
        await model.close()
        return reply.text, reply.usage.cached_tokens

    text, cached = await in_a_new_process()
    assert cached == 0
    assert await in_a_new_process() == (text, 193)
    [slot] = tmp_path.rglob("*.slot")
    slot.write_bytes(slot.read_bytes()[:3000])
    assert await in_a_new_process() == (text, 0)


async def test_saved_prefixes_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "DISK_BYTES", 100_000)
    model = local(tmp_path, TinyChat(tmp_path / "model").name)
    for number in range(8):
        await model.complete(asking("Hi", str(number) * 100))
    await model.close()
    assert 0 < sum(file.stat().st_size for file in tmp_path.rglob("*.slot")) <= 100_000


async def test_a_prompt_past_the_window_is_refused_and_a_reply_stops_at_it(model):
    with pytest.raises(ModelError, match="window of 1024"):
        await model.complete(asking("x" * 1100))
    reply = await model.complete(asking("x" * 950, max_tokens=500))
    assert reply.truncated
    assert reply.usage.input_tokens + reply.usage.output_tokens <= 1024


async def test_a_control_token_in_a_document_is_only_text(model):
    empty, quoting = [(await model.complete(asking(text))).usage.input_tokens for text in ("", "<|end|>")]
    assert quoting - empty >= len("<|end|>")


async def test_cancelling_stops_the_writing_and_frees_the_model(model):
    pieces = []
    task = asyncio.create_task(
        model.complete(asking("Hi", max_tokens=900), lambda p: pieces.append(task.cancel()))
    )
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (await model.complete(asking("Hi"))).usage.output_tokens == 4
    assert len(pieces) < 900


async def test_the_server_wants_its_key_and_is_restarted_after_it_dies(model):
    server = (await model.load()).server
    with pytest.raises(urllib.error.HTTPError, match="401") as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{server.url}/props")
    refused.value.close()
    server.stop()
    assert (await model.complete(asking("Hi"))).text


async def test_a_missing_or_damaged_file_is_one_line_and_no_noise(tmp_path, capfd):
    file = tmp_path / "model.gguf"
    with pytest.raises(ModelError, match="no model file"):
        await local(tmp_path, str(file)).complete(asking("Hi"))
    file.write_text("not a model")
    with pytest.raises(ModelError, match=r"^llama.cpp can't load .*check the file$"):
        await local(tmp_path, str(file)).complete(asking("Hi"))
    assert capfd.readouterr() == ("", "")


async def test_a_folders_own_gguf_is_used_and_an_unknown_architecture_is_refused(tmp_path):
    await asyncio.to_thread(local(tmp_path, TinyChat(tmp_path / "model").name).files.fetch)
    other = TinyChat(tmp_path / "other", "mamba").name
    with pytest.raises(ModelError, match="architecture is 'mamba'"):
        await local(tmp_path, other).complete(asking("Hi"))
    next((tmp_path / "cache").rglob("*.gguf")).rename(tmp_path / "other" / "tiny-q4_0.gguf")
    model = local(tmp_path, other)
    assert (await model.complete(asking("Hi"))).text
    await model.close()


def test_choosing_among_a_repositorys_files():
    shards = [f"big/m-Q8_0-0000{number}-of-00002.gguf" for number in (1, 2)]
    files = ["README.md", "m-f16.gguf", "m.Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", *shards]
    assert choose_gguf(files, None) == ["m.Q4_K_M.gguf"]
    assert choose_gguf(files, "Q8_0") == shards
    assert choose_gguf(["model.safetensors"], "Q8_0") == []
    with pytest.raises(SettingsError, match="did you mean 'Q4_K_M'"):
        choose_gguf(files, "Q4_KM")


@pytest.mark.parametrize(
    ("name", "capable"),
    [
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct", False),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", False),
        ("ibm-granite/granite-3.3-2b-instruct", False),
        ("ibm-granite/granite-3.3-8b-instruct:Q8_0", True),
        ("models/mixtral-8x7b.Q4_0.gguf", True),
        ("someone/unsized", False),
        ("ollama:qwen3", True),
    ],
)
def test_capable_follows_size_unless_it_is_set(tmp_path, name, capable):
    assert local(tmp_path, name).capable is capable
    assert local(tmp_path, name, capable=not capable).capable is not capable


async def test_first_use_says_how_large_the_download_is_and_what_else_there_is(tmp_path, monkeypatch, capsys):
    folder = Path(TinyChat(tmp_path / "model").name)

    def download(name, file, dry_run=False, **_):
        return SimpleNamespace(file_size=6_150_000_001, will_download=True) if dry_run else folder / file

    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda name: [f.name for f in folder.iterdir()])
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    await asyncio.to_thread(local(tmp_path, "someone/tiny").files.fetch)
    said = capsys.readouterr().err
    assert all(part in said for part in ("someone/tiny", "6.2 GB", "--model ollama:", "--model openai:"))
    await asyncio.to_thread(local(tmp_path, "someone/tiny").files.fetch)
    assert capsys.readouterr().err == ""
