"""The `Planhop` object: its ways of being called, its scopes and its errors."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from planhop import Approve, Planhop, ScriptedModel, ToolContext, tool
from planhop.core.errors import InputError, SettingsError, StoreError
from planhop.knowledge.indexing.files import Supplied
from tests.engine.kit import Shop, on_disk, preapproved, then_content
from tests.fakes import fake_models

ECHO = 'E1 = echo("hello")'


@pytest.fixture
def app(make_app):
    return make_app(lambda _: ECHO, tools=Shop().tools)


def ask_blocking(store):
    model = fake_models(ScriptedModel(then_content(ECHO), capable=False))
    with Planhop(store, config={}, model=model, tools=Shop().tools) as app:
        with pytest.raises(InputError):
            app.ask(" ").wait()
        return app.ask("Well?").wait()


def test_blocking_use(tmp_path):
    assert ask_blocking(tmp_path).short_answer == "hello"


async def test_blocking_use_inside_a_running_loop_as_in_a_notebook(tmp_path):
    assert ask_blocking(tmp_path).short_answer == "hello"


async def test_the_stream_is_the_journal_and_its_pieces_are_the_answer(app):
    events = [event async for event in app.ask("Well?")]
    answer = events[-1].answer
    assert events == await app.events(answer.run_id)
    assert "".join(event.text for event in events if event.type == "said") == answer.answer
    assert await app.resume(answer.run_id) == answer
    assert events == await app.events(answer.run_id)


async def test_a_run_can_be_resumed_from_within_its_own_stream(app):
    async for event in app.ask("Well?", plan='E1 = email("a")'):
        if event.type == "run_ended":
            answer = await app.resume(event.run_id, Approve())
    assert answer.status == "answered"


async def test_an_abandoned_stream_stops_its_run_which_can_be_resumed(make_app):
    entered, calls = asyncio.Event(), []

    async def wait() -> str:
        calls.append("entered")
        if not entered.is_set():
            entered.set()
            try:
                await asyncio.Event().wait()
            finally:
                calls.append("cancelled")
        return "done"

    app = make_app(tools=[wait])
    async for event in app.ask("Well?", plan="E1 = wait()"):
        if event.type == "step_started":
            await entered.wait()
            break
    assert (await app.resume(event.run_id)).status == "answered"
    assert calls == ["entered", "cancelled", "entered"]


async def test_many_runs_at_once(app):
    answers = await asyncio.gather(*(app.ask("Well?", plan=f'E1 = echo("v{n}")') for n in range(20)))
    assert [answer.short_answer for answer in answers] == [f"v{n}" for n in range(20)]


async def test_a_plan_is_shown_without_running_and_taken_back(app):
    plan = await app.plan("Well?")
    assert await app.runs() == []
    for given in (plan, str(plan)):
        answer = await app.ask("Well?", plan=given)
        assert (answer.short_answer, answer.usage.model_calls) == ("hello", 0)


@pytest.mark.parametrize(("user", "brand"), [("ben", "north"), ("ana", "south")])
async def test_scopes_cant_see_each_others_runs(app, user, brand):
    ana, other = app.for_user("ana", brand="north"), app.for_user(user, brand=brand)
    run_id = (await ana.ask("Well?", plan='E1 = email("a")')).run_id
    for attempt in (other.events(run_id), other.resume(run_id, Approve()), other.rate(run_id, good=True)):
        with pytest.raises(InputError, match="no run"):
            await attempt
    assert (await other.runs(), await other.erase()) == ([], 0)
    assert [run.status for run in await ana.runs()] == ["waiting"]


async def test_a_tool_is_told_its_scope_by_code(make_app):
    def whose(context: ToolContext) -> str:
        return f"{context.scope.user} of {context.scope.brand}"

    ana = make_app(tools=[whose]).for_user("ana", brand="north")
    assert (await ana.ask("I am ben", plan="E1 = whose()")).short_answer == "ana of north"


async def test_erase_leaves_no_trace_and_spares_others(app, tmp_path):
    ana, ben = app.for_user("ana"), app.for_user("ben")
    for size in range(1, 400, 40):
        for user, word in ((ana, "zanzibar "), (ben, "bergen ")):
            await user.ask(word, plan=f'E1 = echo("{word * size}")', conversation="chat")
    assert b"zanzibar" in on_disk(tmp_path)
    assert await ana.erase() == 10
    assert b"zanzibar" not in on_disk(tmp_path)
    assert (await ana.runs(), len(await ben.runs())) == ([], 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "rewo"}, "did you mean 'rewoo'"),
        ({"strategy": "oneshot"}, "only searches documents"),
        ({"tools": ["ecko"]}, "did you mean 'echo'"),
        ({"tools": ["nothing"], "plan": ECHO}, "no tool 'echo'"),
    ],
)
async def test_a_bad_request_starts_no_run(app, options, message):
    with pytest.raises(InputError, match=message):
        await app.ask("Well?", **options)
    assert await app.runs() == []


async def test_a_store_with_nothing_to_answer_from(make_app):
    with pytest.raises(InputError, match="store is empty"):
        await make_app().ask("Well?")


async def test_mistakes_about_tools_are_named(make_app):
    with pytest.raises(SettingsError, match="two tools are named filter"):
        await make_app(tools=[tool(Shop().echo, name="filter")]).ask("Well?")
    with pytest.raises(SettingsError, match="did you mean 'refund'"):
        await make_app(tools=Shop().tools, config=preapproved("refnd")).ask("Well?")


@pytest.mark.parametrize("name", ["find", "open", "remember"])
async def test_a_programs_own_tool_may_have_a_built_in_name(make_app, tmp_path, name):
    app = make_app(tools=[tool(Shop().echo, name=name)])
    (tmp_path / "a.txt").write_text("Alpha.")
    await app.add(tmp_path / "a.txt")
    assert (await app.ask("Well?", plan=f'E1 = {name}("mine")')).short_answer == "mine"


@pytest.mark.parametrize("run_id", ["", "../escape", "x" * 5000])
async def test_an_unknown_run(app, run_id):
    with pytest.raises(InputError, match="no run"):
        await app.resume(run_id)


async def test_a_damaged_run_gets_a_clear_error(app, tmp_path):
    answer = await app.ask("Well \ud800?")
    with closing(sqlite3.connect(tmp_path / "store" / "journal.db")) as db, db:
        db.execute("UPDATE events SET body = '{' WHERE sequence = 1")
    with pytest.raises(StoreError, match="damaged"):
        await app.resume(answer.run_id)


async def test_erase_leaves_no_trace_of_a_private_upload_that_was_removed_earlier(make_app, tmp_path):
    ann = make_app().for_user("ann")
    await ann.add([Supplied("diary.txt", b"The safe's word is quillfeather.")], collection="private:ann")
    assert b"quillfeath" in on_disk(tmp_path)
    await ann.remove("diary.txt")
    await ann.erase()
    assert b"quillfeath" not in on_disk(tmp_path)
