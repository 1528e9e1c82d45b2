import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from planhop.core.errors import BadReplyError, ModelError, OutOfBudgetError, SettingsError
from planhop.core.usage import Meter
from planhop.models.asking import ask_json, ask_text, unfence
from planhop.models.chat import Message, Prompt, ToolCall
from planhop.models.hosted.target import find_target
from planhop.models.scripted import ScriptedModel
from planhop.models.settings import ChatSettings
from planhop.models.thinking import ReplyStream

HELLO = Prompt((Message("user", "Hello"),))


class Note(BaseModel):
    text: str


async def test_a_script_gives_texts_errors_and_functions_in_order():
    async def later(prompt):
        return "four"

    model, pieces = ScriptedModel(["one two", ModelError("down"), lambda p: p.messages[0].text, later]), []
    await model.complete(HELLO, pieces.append)
    assert pieces == ["one ", "two"]
    with pytest.raises(AssertionError, match="3 replies were not used"):
        model.assert_done()
    with pytest.raises(ModelError):
        await model.complete(HELLO)
    assert [(await model.complete(HELLO)).text for _ in range(2)] == ["Hello", "four"]
    model.assert_done()
    with pytest.raises(AssertionError, match="no reply for call 5"):
        await model.complete(HELLO)
    with pytest.raises(AssertionError, match="1 calls had none"):
        model.assert_done()


async def test_a_call_is_metered_and_none_is_made_once_the_budget_is_spent():
    model, meter = ScriptedModel(lambda prompt: "Hi"), Meter(limit=1)
    assert (await ask_text(model, HELLO, meter)).usage == meter.usage
    with pytest.raises(OutOfBudgetError):
        await ask_text(model, HELLO, meter)
    assert len(model.prompts) == 1


async def test_the_repair_names_the_fault_and_both_calls_count():
    model, meter = ScriptedModel(['{"text": 1}', '{"text": "a"}']), Meter()
    assert await ask_json(model, HELLO, Note, meter) == Note(text="a")
    assert "text: Input should be a valid string" in model.prompts[1].messages[-1].text
    assert (model.prompts[0].schema, meter.usage.model_calls) == (Note.model_json_schema(), 2)


@pytest.mark.parametrize("reply", ['{"notes": [{"text": "a"}, {"te', "[" * 100_000, "", "<think>endless"])
async def test_a_broken_reply_is_not_mined_for_parts(reply):
    with pytest.raises(BadReplyError):
        await ask_json(ScriptedModel([reply, reply]), HELLO, Note, Meter())


@given(
    st.text(), st.sampled_from(["@", "```json\n@\n```", "See [1]:\n```\n@\n```\nOK?", "<think>{}</think>@"])
)
async def test_any_value_survives_any_wrapping(text, wrapping):
    reply = wrapping.replace("@", json.dumps({"text": f"```{text}</think>"}))
    assert (await ask_json(ScriptedModel([reply]), HELLO, Note, Meter())).text == f"```{text}</think>"


@pytest.mark.parametrize(
    "reply", [" a\nb ", "```\na\nb\n```", "So:\r\n```text\r\na\nb\r\n```\r\nOK", "```x\na\nb"]
)
def test_unfence(reply):
    assert unfence(reply) == "a\nb"


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "think>", " ", "a", "ST", "OP", "S"])))
def test_what_streams_is_the_reply_however_it_is_split(pieces):
    streamed, whole = [], ReplyStream(None, ["STOP"])
    stream = ReplyStream(streamed.append, ["STOP"])
    for piece in pieces:
        stream.add(piece)
    whole.add("".join(pieces))
    assert stream.finish() == whole.finish() == "".join(streamed)
    assert "STOP" not in whole.finish()


@given(st.sampled_from(["", "http://", "https://me:hunter2@", "openai:"]), st.text("ab:/#[]@?.1 "))
def test_any_name_is_read_or_refused_and_its_password_is_never_shown(start, rest):
    with suppress(SettingsError):
        target = find_target(ChatSettings(name=start + rest))
        assert target is None or "hunter2" not in target.label + repr(target)


async def test_a_script_can_call_tools():
    one, two = ToolCall("find", {"name": "Ann"}), ToolCall("today", {})
    model = ScriptedModel([one, (one, two), lambda prompt: two])
    assert [(await model.complete(HELLO)).calls for _ in range(3)] == [(one,), (one, two), (two,)]


async def test_a_lone_surrogate_from_any_model_is_replaced():
    pieces = []
    reply = await ask_text(ScriptedModel(["a \ud800"]), HELLO, Meter(), pieces.append)
    assert reply.text == "".join(pieces) == "a \ufffd"
