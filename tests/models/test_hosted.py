import asyncio
import json
import socket
import sys

import pytest
from pydantic import BaseModel

from planhop.core.errors import BadReplyError, ModelError, SettingsError
from planhop.core.usage import Meter, Usage
from planhop.models.asking import ask_json
from planhop.models.chat import Message, Prompt, ToolCall, ToolSpec
from planhop.models.library import Models
from planhop.models.settings import ChatSettings, ModelSettings
from tests.models.fake_api import Fails, FakeApi, Says

HELLO = Prompt((Message("user", "Hello"),))
PROVIDERS = ["mine", "openai:gpt-6.1-sol", "anthropic:claude-sonnet-4-6"]
NAMED = {"type": "object", "properties": {"name": {"type": "string"}}}
TOOLS = (ToolSpec("crm.find", "Finds a person.", NAMED), ToolSpec("crm_find", "Finds a firm.", NAMED))
SECRET = "hunter2-hunter2"


class City(BaseModel):
    name: str


@pytest.fixture
def api():
    with FakeApi() as server:
        yield server


@pytest.fixture
async def hosted():
    made = []

    def make(name="", **spec):
        made.append(Models(ModelSettings(default=ChatSettings(name=name, **spec))))
        return made[-1].chat("planner")

    yield make
    for models in made:
        await models.close()


@pytest.fixture
def model(api, hosted):
    return hosted(f"{api.url}#mine")


@pytest.fixture
def served(api, hosted, monkeypatch):
    monkeypatch.setenv("MINE", SECRET)
    return lambda name, **spec: hosted(name, url=api.url, api_key_env="MINE", **spec)


async def test_a_reply_streams_and_counts_its_cached_tokens(api, model):
    api.will(Says("Hello to you", cached=30))
    pieces = []
    reply = await model.complete(Prompt(HELLO.messages, 99, grammar='root ::= "x"'), pieces.append)
    assert (reply.text, pieces) == ("Hello to you", ["Hel", "lo ", "to ", "you"])
    assert reply.usage == Usage(model_calls=1, input_tokens=50, cached_tokens=30, output_tokens=7)
    [sent] = api.requests
    assert (sent["model"], sent["max_tokens"]) == ("mine", 16_099)
    assert "root ::=" not in json.dumps(sent)


@pytest.mark.parametrize(
    "said",
    [
        Says('Here it is:\n```json\n{"name": "Oslo"}\n```'),
        Says('<think>Not {"name": "Bergen"}.</think>\n{"name": "Oslo"}'),
        Says(reasoning='{"name": "Oslo"}'),
        Says(reasoning='{"name": "Oslo"}', reasoning_field="reasoning"),
    ],
    ids=["fenced", "after think", "in reasoning_content", "in reasoning"],
)
async def test_json_is_found_wherever_the_server_puts_it(api, model, said):
    api.will(said)
    assert await ask_json(model, HELLO, City, Meter()) == City(name="Oslo")
    assert "name" in api.requests[0]["response_format"]["json_schema"]["schema"]["properties"]


async def test_reasoning_is_never_streamed(api, model):
    api.will(Says("<think>Hmm, well.</think>\n\nOslo"), Says("Oslo", reasoning="Hmm, well."))
    for _ in range(2):
        pieces = []
        assert (await model.complete(HELLO, pieces.append)).text == "".join(pieces) == "Oslo"


@pytest.mark.parametrize("name", ["mine", "anthropic:claude-sonnet-4-6"])
async def test_hidden_reasoning_that_uses_up_the_reply_earns_more_room_once(api, served, name):
    model, spent = served(name), Says(hidden=7, finish="length")
    api.will(spent, Says("Oslo"), spent, spent)
    reply = await model.complete(HELLO)
    assert (reply.text, reply.usage.model_calls) == ("Oslo", 2)
    with pytest.raises(ModelError, match="used all its room for reasoning"):
        await model.complete(HELLO)
    first, more, later, _ = (request["max_tokens"] for request in api.requests)
    assert first == later < more < model.window


@pytest.mark.parametrize(
    ("again", "text", "truncated"), [("It is Oslo.", "It is Oslo.", False), ("Oslo it is.", "It is Os", True)]
)
async def test_a_streamed_reply_that_is_cut_goes_on_from_what_was_shown(api, model, again, text, truncated):
    api.will(Says("It is Os", hidden=7, finish="length"), Says(again))
    pieces = []
    reply = await model.complete(HELLO, pieces.append)
    assert (reply.text, "".join(pieces), reply.truncated) == (text, text, truncated)


async def test_reasoning_whose_opening_tag_was_in_the_template_is_taken_out(api, model):
    api.will(*[Says("Hmm, well.\n</think>\n\nOslo")] * 2)
    first, second = [], []
    assert (await model.complete(HELLO, first.append)).text == "Oslo"
    assert "<" not in "".join(first)
    assert (await model.complete(HELLO, second.append)).text == "".join(second) == "Oslo"


@pytest.mark.parametrize(("asked", "said"), [("Quote a</think>b", "a</think>b"), ("Which?", "`</think>`.")])
async def test_a_quoted_closing_tag_stays(api, model, asked, said):
    api.will(Says(said))
    assert (await model.complete(Prompt((Message("user", asked),)))).text == said


async def test_the_limit_fits_the_window(api, served):
    api.will(Says("Oslo", read=3000))
    await served("mine", window=8000).complete(Prompt((Message("user", "word " * 3000),), 16_000))
    assert 2000 < api.requests[0]["max_tokens"] <= 5000


@pytest.mark.parametrize(
    ("status", "refusal", "limits"),
    [
        (400, "max_tokens is too large: 16256. This model supports at most 4096", [4096, 4096]),
        (400, "This model's maximum context length is 8192 tokens. However, you asked", [None, 16_256]),
        (429, "Request too large on tokens per min (TPM): Limit 10000, Requested 16256", [None, 16_256]),
        (422, "invalid request", [None, 16_256]),
    ],
)
async def test_a_limit_that_is_refused_is_lowered_or_left_out(api, model, status, refusal, limits):
    api.will(Fails(status, refusal), Says("Oslo"), Says("Oslo"))
    assert [(await model.complete(HELLO)).text for _ in range(2)] == ["Oslo", "Oslo"]
    assert [request.get("max_tokens") for request in api.requests[1:]] == limits


async def test_a_server_that_wants_max_completion_tokens_gets_it_from_then_on(api, model):
    refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    api.will(Fails(400, refusal), Says("Oslo"), Says("Oslo"))
    for _ in range(2):
        await model.complete(HELLO)
    sent = [(each.get("max_tokens"), each.get("max_completion_tokens")) for each in api.requests]
    assert sent == [(16_256, None), (None, 16_256), (None, 16_256)]


async def test_a_request_that_is_always_refused_ends_with_the_servers_words(api, model):
    api.will(*[Fails(400, "gemma does not support tools")] * 2)
    with pytest.raises(ModelError, match="400: gemma does not support tools"):
        await model.complete(Prompt(HELLO.messages, tools=TOOLS))


@pytest.mark.parametrize("name", [*PROVIDERS, "ollama:qwen3"])
async def test_sampling_and_reasoning_are_the_models_own_unless_set(api, served, name):
    api.will(Says("Hi"))
    await served(name).complete(HELLO)
    assert not {"temperature", "top_p", "thinking", "reasoning_effort"} & set(api.requests[0])
    assert "effort" not in json.dumps(api.requests[0])


@pytest.mark.parametrize("name", ["mine", "ollama:unheard-of"])
async def test_sampling_and_reasoning_that_are_set_reach_any_server(api, served, name):
    api.will(Says("Hi"))
    await served(name, temperature=0, top_p=0.9, reasoning_effort="none").complete(HELLO)
    wanted = {"temperature": 0, "top_p": 0.9, "reasoning_effort": "none", "max_tokens": 256}
    assert wanted.items() <= api.requests[0].items()


@pytest.mark.parametrize("effort", [None, "high"])
@pytest.mark.parametrize("name", PROVIDERS)
async def test_tools_are_called_and_earlier_calls_are_taken_back(api, served, name, effort):
    model, pieces = served(name, reasoning_effort=effort), []
    made = (ToolCall("crm.find", {"name": "Ann"}, "E1"), ToolCall("crm_find", {}, "E2.a b"))
    turn = (Message("assistant", "", made), *(Message("tool", f"got {c.id}", (c,)) for c in made[::-1]))
    unanswered = (Message("assistant", "Next.", made[:1]), Message("user", "Go on"))
    prompt = Prompt((*HELLO.messages, *turn, *turn, *unanswered), tools=TOOLS)
    api.will(Says("Hi"))
    await model.complete(prompt)
    assert json.dumps(api.requests[0]).count("got E1") == 2
    assert ('"high"' in json.dumps(api.requests[0])) == bool(effort)
    dotted, plain = (tool.get("function", tool)["name"] for tool in api.requests[0]["tools"])
    api.will(Says("Looking.", calls=[(dotted, '{"name": "Bø"}'), (plain, '{"name": '), (plain, "[1]")]))
    reply = await model.complete(prompt, pieces.append)
    assert reply.text == "".join(pieces) == "Looking."
    assert [(call.name, call.arguments) for call in reply.calls] == [
        ("crm.find", {"name": "Bø"}),
        ("crm_find", {}),
        ("crm_find", {}),
    ]
    api.will(Says("Done"))
    assert (await model.complete(Prompt(prompt.messages))).text == "Done"


async def test_reasoning_is_not_the_text_of_a_reply_that_only_calls(api, model):
    api.will(Says(reasoning="Hmm", calls=[("crm_find", "{}")], finish="tool_calls"))
    reply = await model.complete(Prompt(HELLO.messages, tools=TOOLS))
    assert (reply.text, reply.calls) == ("", (ToolCall("crm_find", {}, "c0"),))


async def test_a_call_that_was_cut_is_not_made(api, model):
    api.will(Says(calls=[("crm_find", '{"name": "Ann"}'), ("crm_find", '{"na')], finish="length"))
    reply = await model.complete(Prompt(HELLO.messages, tools=TOOLS))
    assert (reply.truncated, [call.arguments for call in reply.calls]) == (True, [{"name": "Ann"}])


async def test_the_reply_cache_keeps_calls_and_tells_settings_apart(api, tmp_path):
    api.will(Says(calls=[("crm_find", '{"name": "Ann"}')]), Says("Warmer"))
    replies = []
    for temperature in (None, None, 1):
        spec = ChatSettings(name="mine", url=api.url, temperature=temperature)
        models = Models(ModelSettings(default=spec, reply_cache=tmp_path))
        replies.append(await models.chat("solver").complete(Prompt(HELLO.messages, tools=TOOLS)))
        await models.close()
    assert replies[0].calls == replies[1].calls == (ToolCall("crm_find", {"name": "Ann"}, "c0"),)
    assert replies[2].text == "Warmer"


@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_lone_surrogate_is_replaced(api, served, name):
    api.will(Says("a\ud800b c\ud83d\ude00", calls=[("crm_find", '{"name": "\\udc00"}')]))
    pieces = []
    reply = await served(name).complete(Prompt(HELLO.messages, tools=TOOLS), pieces.append)
    assert reply.text == "".join(pieces) == "a\ufffdb c😀"
    assert reply.calls[0].arguments == {"name": "\ufffd"}


async def test_anthropic_caches_the_fixed_system_message_apart_from_one_that_changes(api, served):
    api.will(Says("Hi"))
    messages = (Message("system", "Rules"), Message("system", "Today"), *HELLO.messages)
    await served("anthropic:claude-sonnet-4-6").complete(Prompt(messages, stable=1))
    blocks = [(block["text"], "cache_control" in block) for block in api.requests[0]["system"]]
    assert blocks == [("Rules", True), ("Today", False)]


def test_bedrocks_refusal_is_given_in_its_own_words():
    from pydantic_ai.exceptions import ModelHTTPError

    from planhop.models.hosted.failures import explain
    from planhop.models.hosted.target import Target

    body = {"Error": {"Code": "AccessDeniedException", "Message": "No access to the model."}}
    error = explain(ModelHTTPError(403, "nova", body), Target("bedrock", "nova", None, None))
    assert "(403: No access to the model.); check the credentials" in str(error)


@pytest.mark.parametrize(
    "text", ["本公司的收入比去年增长了很多。" * 800, "कंपनी की आय बढ़ी है " * 1200], ids=["zh", "hi"]
)
async def test_a_cut_prompt_is_noticed_in_any_script(api, model, text):
    api.will(Says("Fine", read=2048), Says("Fine", read=6000))
    with pytest.raises(ModelError, match="cut the prompt"):
        await model.complete(Prompt((Message("user", text),)))
    assert (await model.complete(Prompt((Message("user", text),)))).text == "Fine"


async def test_a_server_that_ignores_the_schema_gets_one_repair(api, model):
    api.will(Says("Oslo"), Says('{"name": "Oslo"}'), Says("Oslo"), Says('{"city": "Oslo"}'))
    assert await ask_json(model, HELLO, City, Meter()) == City(name="Oslo")
    with pytest.raises(BadReplyError, match="name: Field required"):
        await ask_json(model, HELLO, City, Meter())


async def test_a_server_that_refuses_the_schema_is_asked_in_words(api, model):
    api.will(Fails(400, "response_format is not supported"), Says('{"name": "Oslo"}'))
    assert await ask_json(model, HELLO, City, Meter()) == City(name="Oslo")
    assert "response_format" not in api.requests[1]
    assert '"properties"' in api.requests[1]["messages"][-1]["content"]


async def test_a_cut_prompt_is_noticed_from_the_usage(api, model):
    long = Prompt((Message("user", "word " * 6000),))
    api.will(Says("Fine", read=4096), Says("Fine", read=6010), Says("Fine", read=None))
    with pytest.raises(ModelError, match="cut the prompt: it read 4096 tokens"):
        await model.complete(long)
    assert (await model.complete(long)).usage.input_tokens == 6010
    assert (await model.complete(long)).usage.input_tokens >= 6000


async def test_a_stop_text_holds_even_if_the_server_ignores_it(api, model):
    api.will(Says("Oslo\nQuestion: more"))
    assert (await model.complete(Prompt(HELLO.messages, stop=("\nQuestion",)))).text == "Oslo"


async def test_passing_failures_are_retried_as_the_server_asks_but_not_for_ever(api, model):
    soon = {"Retry-After": "0"}
    api.will(Fails(429, headers=soon), Fails(503, headers=soon), Says("Oslo"))
    assert (await model.complete(HELLO)).text == "Oslo"
    api.will(*[Fails(500, "on fire", soon)] * 4, Fails(429, headers={"Retry-After": "3600"}))
    with pytest.raises(ModelError, match="500: on fire"):
        await model.complete(HELLO)
    with pytest.raises(ModelError, match="429"):
        await model.complete(HELLO)
    assert len(api.requests) == 8


async def test_a_stream_that_just_ends_is_not_a_whole_reply(api, model):
    api.will(Says("The answer is", finish=None, read=None))
    with pytest.raises(ModelError, match="mine"):
        await model.complete(HELLO, lambda piece: None)


@pytest.mark.parametrize("suffix", ["", "#mine"])
async def test_an_unreachable_server_is_one_line(hosted, suffix):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"^can't reach http://{address}/v1.*is up$"):
            await hosted(f"http://me:{SECRET}@{address}{suffix}").complete(HELLO)


async def test_a_silent_server_times_out(hosted):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ModelError, match="in time"):
        await hosted(f"http://127.0.0.1:{silent.getsockname()[1]}#mine", timeout=0.1).complete(HELLO)


@pytest.mark.parametrize("status", [401, 403, 404])
async def test_the_key_is_sent_but_never_shown(api, hosted, monkeypatch, status):
    monkeypatch.setenv("MINE", SECRET)
    api.will(Fails(status, f"bad key\n{SECRET}"))
    with pytest.raises(ModelError) as raised:
        await hosted("llama3:8b", url=api.url, api_key_env="MINE").complete(HELLO)
    assert (api.headers[0]["Authorization"], api.requests[0]["model"]) == (f"Bearer {SECRET}", "llama3:8b")
    assert SECRET not in str(raised.value)
    assert "\n" not in str(raised.value)
    assert raised.value.__cause__ is None


async def test_a_bare_url_finds_its_one_model_and_never_gets_openais_key(api, hosted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    api.will(Says("Hi"))
    await hosted(api.url).complete(HELLO)
    assert api.requests[0]["model"] == "only"
    assert SECRET not in str(api.headers[0])
    api.models = ["one", "two"]
    with pytest.raises(SettingsError, match="serves one, two"):
        await hosted(api.url).complete(HELLO)


async def test_ollama_gets_the_fields_that_it_reads(api, hosted, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", api.url)
    monkeypatch.delenv("OLLAMA_CONTEXT_LENGTH", raising=False)
    api.will(Says("Hi"))
    model = hosted("ollama:llama3.2:3b")
    await model.complete(HELLO)
    assert (api.requests[0]["model"], api.requests[0]["max_tokens"], model.window) == (
        "llama3.2:3b",
        4094,
        4096,
    )


@pytest.mark.filterwarnings("error::UserWarning", "ignore:.*deprecated by its provider")
@pytest.mark.parametrize("name", ["openai:gpt-4.1", "openai:gpt-6.1-sol", "anthropic:claude-sonnet-4-6"])
async def test_providers_give_json_and_cached_counts(api, hosted, monkeypatch, name):
    monkeypatch.setenv("MINE", SECRET)
    api.will(Says('{"name": "Oslo"}', cached=30))
    turns = [("system", "Rules"), ("user", "Example"), ("assistant", "Shown"), ("user", "Asked")]
    prompt, meter = Prompt(tuple(Message(*turn) for turn in turns), stable=3), Meter()
    assert await ask_json(hosted(name, url=api.url, api_key_env="MINE"), prompt, City, meter) == City(
        name="Oslo"
    )
    assert meter.usage == Usage(model_calls=1, input_tokens=50, cached_tokens=30, output_tokens=7)
    assert "json_schema" in json.dumps(api.requests[0])
    if name.startswith("anthropic"):
        parts = [api.requests[0]["system"], *api.requests[0]["messages"]]
        assert ["cache_control" in json.dumps(part) for part in parts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("anthropic:claude-sonnet-4-6", "ANTHROPIC_API_KEY"),
        ("groq:llama", r"pip install 'pydantic-ai-slim\[groq\]'"),
        ("opnai:gpt-5", "no provider 'opnai'"),
        ("openai:", "name a model"),
        ("http://:80", "should look like"),
        ("", "needs a name or a url"),
    ],
)
async def test_a_name_that_cannot_work_says_what_to_do(hosted, monkeypatch, name, mend):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setitem(sys.modules, "groq", None)
    with pytest.raises(SettingsError, match=mend):
        await hosted(name).load()


def test_one_model_serves_one_loop_after_another(api):
    api.will(Says("One"), Says("Two"))
    model = Models(ModelSettings(default=f"{api.url}#mine")).chat("solver")
    assert [asyncio.run(model.complete(HELLO)).text for _ in range(2)] == ["One", "Two"]
