import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from planhop import Approve, ScriptedModel
from planhop.cli import main
from planhop.core.errors import ModelError
from planhop.integrations.mcp import mcp_server
from tests.engine.team.kit import Store
from tests.integrations.kit import BORN, roles


async def ask(client, question, **more):
    return (await client.call_tool("ask", {"question": question, **more})).structured_content


async def test_the_command_serves_search_and_ask_and_keeps_its_output_clean(make_app, notes, tmp_path):
    await make_app().add(notes)
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "tests.integrations.stdio_server", "mcp", "--store", str(tmp_path / "store")],
        cwd=Path(__file__).parents[2],
    )
    progress = []

    async def note(done, total, message):
        progress.append((done, message))

    with (tmp_path / "stderr").open("w") as errors:
        async with Client(stdio_client(command, errors)) as client:
            tools = {each.name: each for each in (await client.list_tools()).tools}
            found = await client.call_tool("search", {"query": "Where was Greta Holm born?", "k": 1})
            answer = await client.call_tool("ask", {"question": BORN}, progress_callback=note)
            chatted = await ask(client, "Chat")

    assert set(tools) == {"search", "ask"} and all(each.output_schema for each in tools.values())
    assert tools["search"].annotations.read_only_hint
    (passage,) = found.structured_content["passages"]
    assert passage["document"].endswith("greta.md") and passage["text"] in found.content[0].text
    result = answer.structured_content
    assert (result["status"], result["short_answer"]) == ("answered", "Bergen")
    assert {Path(each["document"]).name for each in result["citations"]} == {"mill.md", "greta.md"}
    assert "greta.md" in answer.content[0].text
    assert [done for done, _ in progress] == [1, 2, 3, 4] and progress[-1][1] == "E2: done"
    assert chatted["status"] == "answered" and "not JSON" in (tmp_path / "stderr").read_text()


async def test_a_follow_up_leans_on_its_conversation(make_app, notes):
    app = make_app(roles())
    await app.add(notes)
    async with Client(mcp_server(app)) as client:
        first = await ask(client, "Who founded Alder Mill?")
        second = await ask(client, "Where was she born?", conversation=first["conversation"])
    assert second["short_answer"] == "Bergen"


async def test_a_write_waits_for_a_person_whatever_the_caller_says(make_app, shop):
    app = make_app(roles(), tools=shop.tools)
    async with Client(mcp_server(app)) as client:
        first = await client.call_tool("ask", {"question": "Refund A1"})
        waiting = first.structured_content
        again = await ask(client, "yes", conversation=waiting["conversation"])
    assert waiting["status"] == again["status"] == "waiting" and not first.is_error
    assert waiting["requests"][0]["arguments"] == {"order": "A1", "amount": 30}
    assert f"planhop resume {waiting['run_id']}" in first.content[0].text and not shop.sent
    await app.resume(waiting["run_id"], Approve())
    assert shop.sent == [("A1", 30)]


async def test_nor_does_a_team_take_the_callers_yes(make_app):
    store = Store()
    async with Client(mcp_server(make_app(agents=store.agents))) as client:
        waiting = await ask(client, "refund my money")
        again = await ask(client, "yes", conversation=waiting["conversation"])
    assert waiting["status"] == again["status"] == "waiting" and not store.refunded


async def test_the_next_message_replies_to_a_question(make_app, shop):
    plan = 'E1 = ask_user("Which word?")\nE2 = echo(#E1)'
    async with Client(mcp_server(make_app(roles({"Echo": plan}), tools=shop.tools))) as client:
        waiting = await ask(client, "Echo")
        done = await ask(client, "plum", conversation=waiting["conversation"])
    assert (done["run_id"], done["status"], shop.calls) == (waiting["run_id"], "answered", ["plum"])


async def test_mistakes_and_failures_are_errors_that_say_why(make_app, notes):
    app = make_app(roles(planner=ScriptedModel([ModelError("the model is away; try later")])))
    async with Client(mcp_server(app)) as client:
        empty = await client.call_tool("search", {"query": "mill"})
        await app.add(notes)
        blank = await client.call_tool("ask", {"question": " "})
        many = await client.call_tool("search", {"query": "mill", "k": 10**6})
        failed = await client.call_tool("ask", {"question": BORN})
        for collections, most in ((["a"] * 1001, "1000 items"), (["a" * 201], "200 characters")):
            wide = await client.call_tool("search", {"query": "mill", "collections": collections})
            assert wide.is_error and most in wide.content[0].text
    for result, words in ((empty, "store is empty"), (blank, "is empty"), (many, "50"), (failed, "is away")):
        assert result.is_error and words in result.content[0].text


def test_without_the_sdk_the_command_names_the_extra(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "planhop.integrations.mcp")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    assert main(["mcp"]) == 1
    printed = capsys.readouterr()
    assert ".[mcp]" in printed.err and not printed.out
