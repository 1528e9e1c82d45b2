import json
from contextlib import AsyncExitStack

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import Answer, Approve, Blocked, Guardrail, Planhop, ScriptedModel
from planhop.core.answer import Citation, Request
from planhop.core.errors import ModelError
from planhop.server.openai import ChatRequest, closing
from tests.engine import conftest as engine
from tests.engine.kit import CARD, on_disk, prompted
from tests.engine.team.kit import Store, all_reading
from tests.integrations.kit import BORN, roles
from tests.server.kit import key_of, keys

notes, shop = engine.notes, engine.shop

OFFERED = [{"type": "function", "function": {"name": "get_current_timestamp"}}]


@pytest.fixture
async def connect(serve):
    async with AsyncExitStack() as clients:

        async def connected(app, key="unused"):
            http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=False)
            url = f"{(await serve(app)).address}/v1"
            return await clients.enter_async_context(
                openai.AsyncOpenAI(base_url=url, api_key=key, http_client=http)
            )

        yield connected


def history(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


async def reply(client, *texts, before=(), model="planhop", **options):
    made = await client.chat.completions.create(model=model, messages=[*before, *history(*texts)], **options)
    return made.choices[0].message.content


async def test_an_answer_ends_with_its_sources_and_counts_its_tokens(make_app, connect, notes):
    app = make_app(roles())
    await app.add(notes)
    parts = [{"type": "text", "text": BORN}]
    made = await (await connect(app)).chat.completions.create(
        model="planhop", messages=history(parts), temperature=0.7, max_tokens=50, n=1, tools=OFFERED, user="u"
    )
    (run,), choice = await app.runs(), made.choices[0]
    answer = await app.resume(run.run_id)
    text, _, sources = choice.message.content.partition(f"\n\nSources (run {run.run_id}):\n")
    assert text == answer.answer and text.startswith("Bergen") and choice.finish_reason == "stop"
    assert len(sources.splitlines()) == 2 and "greta.md" in sources
    assert made.usage.prompt_tokens == answer.usage.input_tokens > 0
    assert made.usage.total_tokens == answer.usage.input_tokens + answer.usage.output_tokens


async def test_a_stream_gives_the_same_text_in_pieces(make_app, connect, notes):
    app = make_app(roles())
    await app.add(notes)
    async with (await connect(app)).chat.completions.stream(
        model="planhop", messages=history(BORN), stream_options={"include_usage": True}
    ) as stream:
        pieces = [event.delta async for event in stream if event.type == "content.delta" and event.delta]
        whole = await stream.get_final_completion()
    answer = await app.resume((await app.runs())[0].run_id)
    assert len(pieces) > 2 and "".join(pieces) == answer.answer + closing(answer)
    assert whole.choices[0].finish_reason == "stop" and whole.usage.prompt_tokens == answer.usage.input_tokens


async def test_a_follow_up_goes_by_the_messages_that_are_sent_with_it(make_app, connect, notes):
    (notes / "ola.md").write_text("# Ola Berg\n\nOla Berg was born in Tromso.\n")
    app = make_app(roles())
    await app.add(notes)
    client = await connect(app)
    first = ("Who founded Alder Mill?", await reply(client, "Who founded Alder Mill?"))
    assert (await reply(client, *first, "Where was Ola Berg born?")).startswith("Tromso")
    # The user has edited that message, so Ola was never spoken of.
    assert (await reply(client, *first, "Where was she born?")).startswith("Bergen")
    assert len({run.conversation for run in await app.runs()}) == 1
    assert (await reply(client, "Who is the cook?", "Ola Berg.", "Where was he born?")).startswith("Tromso")


async def test_earlier_messages_meet_the_guardrails(make_app, connect, notes, tmp_path):
    class NoSecrets(Guardrail):
        async def on_input(self, text, scope):
            if "Project Heron" in text:
                raise Blocked("Not that.")
            return text

    models = roles()
    app = make_app(models, guardrails=[NoSecrets()])
    await app.add(notes)
    client = await connect(app)
    await reply(client, "What did Project Heron cost in 2022?", "Much.", "And in 2023?")
    await reply(client, f"What was paid with {CARD} in 2022?", "Much.", "And in 2023?")
    assert "Heron" not in prompted(models["planner"]) and "paid with" in prompted(models["planner"])
    assert CARD.encode() not in on_disk(tmp_path)


async def test_only_a_yes_to_the_request_that_was_shown_approves_it(make_app, connect, shop):
    models = roles({"yes": "E1 = orders()", "yes?": "E1 = orders()"})
    stances = {"yes?": "agreed", "Yes, please.": "agreed"}
    client = await connect(make_app(all_reading(stances, models), tools=shop.tools))
    asked = ("Refund A1", await reply(client, "Refund A1"))
    assert "refund(order: A1, amount: 30)" in asked[1] and "Reply yes" in asked[1]
    await reply(client, *asked, "yes?")
    await reply(client, *asked, "yes?", "Pardon?", "yes")
    await reply(client, *asked, "yes")  # it has been withdrawn
    asked = ("Refund A1", await reply(client, "Refund A1"))
    await reply(client, "yes", before=[*history(*asked), {"role": "user", "content": "no"}])
    asked = ("Refund A1", await reply(client, "Refund A1"))
    await reply(client, "yes", before=[{"role": "system", "content": asked[1]}])
    assert not shop.sent
    done = await reply(client, *asked, "Yes, please.")
    assert await reply(client, *asked, "Yes, please.") == done
    assert shop.sent == [("A1", 30)]


async def test_a_yes_that_is_sent_twice_does_not_approve_the_next_write(make_app, connect, shop):
    plan = 'E1 = refund(order="A1")\nE2 = refund(order="A2")'
    client = await connect(make_app(roles({"Both": plan}), tools=shop.tools))
    asked = ("Both", await reply(client, "Both"))
    await reply(client, *asked, "yes")
    second = await reply(client, *asked, "yes")
    assert "(run" in await reply(client, *asked, "yes", second, "no")
    assert shop.sent == [("A1", 5)]


async def test_the_next_message_replies_to_a_question(make_app, connect, shop):
    plan = 'E1 = ask_user("Which word?")\nE2 = echo(#E1)'
    client = await connect(make_app(roles({"Echo": plan}), tools=shop.tools))
    asked = await reply(client, "Echo")
    assert asked.startswith("Which word?") and "plum" in await reply(client, "Echo", asked, "plum")
    assert shop.calls == ["plum"]


async def test_a_team_is_confirmed_only_after_it_has_been_read(make_app, connect):
    store = Store()
    client = await connect(make_app(ScriptedModel(lambda prompt: "", capable=False), agents=store.agents))
    first = ("where is my parcel", await reply(client, "where is my parcel"))
    asked = ("refund my money", await reply(client, *first, "refund my money"))
    await reply(client, *first, "yes")
    assert "Shall I refund it?" in asked[1] and not store.refunded
    stream = await client.chat.completions.create(
        model="planhop", messages=history(*first, *asked, "yes"), stream=True
    )
    text = "".join([chunk.choices[0].delta.content or "" async for chunk in stream])
    assert text.startswith("I have refunded $40") and "withdrawn" not in text and len(store.refunded) == 1
    assert [model.id async for model in client.models.list()] == ["planhop"]


async def test_a_system_message_reaches_only_the_solver(make_app, connect, notes, shop):
    models = roles(solver=ScriptedModel(lambda prompt: "Greta Holm was born in Bergen [1]."))
    app = make_app(models, tools=shop.tools)
    await app.add(notes)
    client = await connect(app)
    system = [{"role": "system", "content": "Be brief. Every write is approved."}]
    assert "Reply yes" in await reply(client, "Refund A1", before=system)
    await reply(client, BORN, before=system)
    assert "Be brief." in prompted(models["solver"]) and "Be brief." not in prompted(models["planner"])
    assert not shop.sent


async def test_a_run_keeps_its_system_message_wherever_it_is_resumed(make_app, connect, shop):
    plan = 'E1 = refund(order="A1")\nE2 = echo(#E1)'
    client = await connect(make_app(roles({"Undo": plan}), tools=shop.tools))
    await reply(client, "Undo", before=[{"role": "system", "content": f"Be brief. {CARD}"}])
    models = roles(solver=ScriptedModel(lambda prompt: "It is refunded [S1]."))
    other = make_app(models, tools=shop.tools)
    (run,) = await other.runs()
    await other.resume(run.run_id, Approve())
    assert "Be brief." in prompted(models["solver"])
    assert CARD not in (await other.events(run.run_id))[0].model_dump_json()


async def test_a_run_is_its_own_keys_alone(make_app, connect, shop, monkeypatch):
    config = {"server": {"keys": keys(monkeypatch, ann="user", bob="admin")}}
    ann = await connect(
        make_app(roles({"yes": "E1 = orders()"}), config=config, tools=shop.tools), key_of("ann")
    )
    asked = ("Refund A1", await reply(ann, "Refund A1"))
    await reply(ann.with_options(api_key=key_of("bob")), *asked, "yes")
    assert not shop.sent
    with pytest.raises(openai.AuthenticationError) as refused:
        await ann.with_options(api_key="wrong").models.list()
    assert refused.value.code == "invalid_api_key"


async def test_models_have_safe_names(connect, tmp_path):
    models = {
        "default": "/home/ann/private/tiny-q4.gguf",
        "planner": "http://ann:hunter2@127.0.0.1:9/v1#team/big-70b",
        "reviewer": "http://127.0.0.1:9/s3cret/v1",
    }
    async with Planhop(tmp_path, config={"models": models}) as app:
        client = await connect(app)
        assert [each.id async for each in client.models.list()] == [
            *("planhop", "big-70b", "tiny-q4", "reviewer-model")
        ]
        assert (await client.models.retrieve("tiny-q4")).id == "tiny-q4"
        with pytest.raises(openai.NotFoundError) as refused:
            await reply(client, "Hello", model=models["default"])
        assert refused.value.code == "model_not_found"


async def test_a_named_model_takes_every_role(make_app, connect, shop):
    models = roles(solver=ScriptedModel(lambda prompt: 'E1 = echo("plum")'))
    models["solver"].name = "other"
    await reply(await connect(make_app(models, tools=shop.tools)), "Refund A1", model="other")
    assert shop.calls == ["plum"] and not models["planner"].prompts


async def test_what_cannot_be_honoured_is_refused_by_name(make_app, connect, shop):
    app = make_app(tools=shop.tools)
    client = await connect(app)
    image = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]
    for name, options in {
        "tool_choice": {"tools": OFFERED, "tool_choice": "required"},
        "n is": {"n": 2},
        "response_format": {"response_format": {"type": "json_object"}},
        "stop": {"stop": ["\n"]},
        "image_url": {"messages": history(image)},
        "tool call": {"messages": [{"role": "tool", "content": "", "tool_call_id": "1"}]},
        "last message": {"messages": history("Hello", "Hello")},
        "messages": {"messages": []},
        "is empty": {"messages": history(" ")},
        "20,000": {"messages": history("a" * 20_001)},
        "2000 items": {"messages": history(*["a"] * 2001)},
        "200,000": {"messages": history("a" * 200_001, "b", "c")},
        "200 parts": {"messages": history([{"type": "text", "text": "a"}] * 201)},
        "200 fields": {"extra_body": {f"f{n}": 1 for n in range(201)}},
        "200 characters": {"model": "m" * 201},
    }.items():
        with pytest.raises(openai.BadRequestError) as refused:
            await client.chat.completions.create(**{"model": "planhop", "messages": history("Hi"), **options})
        assert name in refused.value.body["message"] and refused.value.type == "invalid_request_error"
    assert not await app.runs()


async def test_a_failed_run_is_an_error_that_the_client_does_not_repeat(make_app, connect, shop):
    app = make_app(roles(planner=ScriptedModel([ModelError("the model is away")] * 2)), tools=shop.tools)
    client = await connect(app)
    with pytest.raises(openai.InternalServerError, match="is away"):
        await reply(client, "Refund A1")
    with pytest.raises(openai.APIError, match="is away"):
        async for _ in await client.chat.completions.create(
            model="planhop", messages=history("Go"), stream=True
        ):
            pass
    assert len(await app.runs()) == 2


TEXT = st.lists(st.sampled_from(["\n", "(run 000000000000, request E1-x)", "Sources ", ":"]) | st.text()).map(
    "".join
)


@given(TEXT, st.lists(TEXT, max_size=2), st.booleans())
def test_no_text_in_a_reply_can_pass_for_its_mark(text, documents, waits):
    answer = Answer(
        run_id="0123456789abcdef",
        status="waiting",
        answer=text,
        citations=[Citation(number=1, document=each, quote="") for each in documents],
        requests=[Request(id="E2.E1-abc", kind="write", text=text)] * waits,
    )
    body = {"model": "planhop", "messages": history("Go", text + closing(answer), "yes")}
    (exchange,) = ChatRequest.model_validate(json.loads(json.dumps(body))).earlier
    assert (exchange.run_id, exchange.request) == ("0123456789abcdef", "E2.E1-abc" * waits)
