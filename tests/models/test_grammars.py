"""The grammars for a small model, held to llama.cpp itself."""

import asyncio
from datetime import date
from typing import Any, Literal

import pytest
from pydantic import BaseModel

from planhop import tool
from planhop.core.plan_check import check_plan
from planhop.core.plan_parse import parse_plan
from planhop.core.tool import Tool
from planhop.models.chat import Message, Prompt
from planhop.models.library import Models
from planhop.models.settings import ChatSettings, ModelSettings
from planhop.roles.answer_stream import AnswerStream
from planhop.roles.grammars import answer_grammar, plan_grammar
from tests.models.tiny import TinyChat
from tests.scripts import MILL, over  # noqa: F401


class Line(BaseModel):
    sku: str
    count: int = 1


class Tree(BaseModel):
    children: list["Tree"] = []


def book(lines: list[Line], day: date, seats: Literal["in", "out"] | None = None, quiet: bool = False): ...
def prune(tree: Tree, options: dict[str, Any] | None = None): ...
def ping(): ...


def taking(schema, name="a", required=True):
    parameters = {"type": "object", "properties": {name: schema}, "required": [name] * required}
    return Tool("act", "Acts.", parameters, None)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    spec = ChatSettings(name=TinyChat(folder / "model").name, window=1024)
    model = Models(ModelSettings(default=spec, cache_dir=folder / "cache", threads=1)).chat("planner")

    async def writing(grammar, most=200):
        return await model.complete(Prompt((Message("user", "Hi"),), most, grammar=grammar))

    yield writing
    asyncio.run(model.close())


def only_call(grammar):
    """One step, with each free text made one letter, since the tiny model never ends one."""
    rules = dict(line.split(" ::= ") for line in grammar.splitlines())
    return "\n".join(f"{k} ::= {v}" for k, v in (rules | {"root": "step1", "text": r'"\"x\""'}).items())


@pytest.mark.parametrize(
    "added",
    [
        taking({"enum": ['say "hi"', "a\\b", "größe 大", "x\ny", "\x08\x0c"]}),
        taking({"enum": ['say "hi"']}),
        taking({"enum": ["#E1"]}),
        taking({"enum": [1, None, True]}),
        taking({"enum": []}, required=False),
        taking({"const": "fixed"}),
        taking({"type": "string"}, name='X-Odd "name"\x0c'),
        taking({"type": "integer"}),
        taking({"type": ["number", "null"]}),
        taking({"anyOf": [True, {"type": "null"}]}),
        taking({"oneOf": [{"type": "boolean"}, {"type": "null"}]}),
        taking({"type": "object"}),
        taking({"type": "object", "properties": {"k e y": {"type": "boolean"}}}),
        taking(True),
        tool(ping),
    ],
    ids=lambda each: str(each.parameters.get("properties")),
)
async def test_a_call_that_the_grammar_allows_can_run(write, added):
    reply = await write(only_call(plan_grammar({added.name: added}, [added], "0.5 or 12 of them")))
    (step,) = check_plan(parse_plan(reply.text), {added.name: added}).steps
    assert not list(step.references())


@pytest.mark.parametrize("files", [MILL | {"sales.csv": "Shop,Sold\nEly,3\n"}, {}])
async def test_the_grammars_of_a_real_run_are_accepted(write, over, files):  # noqa: F811
    replies = "none", "From nothing. No sources: Hello."
    app, model = await over(files, *replies, capable=False, tools=[book, prune, ping, taking(True)])
    await app.ask("Book 2 seats at 1.200,50 each")
    assert len(model.prompts) == 2
    for prompt in model.prompts:
        assert (await write(prompt.grammar, 8)).text.startswith(("E1 = ", "none", "From "))


async def test_a_tools_numbers_are_only_those_that_were_said(write):
    added = taking({"type": "number"})
    reply = await write(only_call(plan_grammar({"act": added}, [added], "Refund 42.75")))
    assert reply.text == "E1 = act(a=42.75)"


@pytest.mark.parametrize("sources", [0, 1, 12])
async def test_an_answer_points_at_sources_that_exist_or_says_that_there_are_none(write, sources):
    stream = AnswerStream()
    list(stream.feed((await write(answer_grammar(sources, needs_sources=bool(sources)), 80)).text))
    assert bool(stream.pointed) != bool(stream.opener)
    assert sources or not stream.pointed
