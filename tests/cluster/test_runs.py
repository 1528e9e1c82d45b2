"""Runs on workers, against real PostgreSQL and Temporal servers."""

import asyncio
import signal
import socket
from contextlib import aclosing
from datetime import timedelta

import pytest

from planhop import Approve, Planhop, PlanhopError
from planhop.app.api import Internals
from planhop.app.runner import MOST_RESTARTS
from planhop.core.events import RunResumed, WriteStarted
from planhop.knowledge.indexing.files import Supplied
from tests.cluster.kit import RUN, paid, tools_in, until_it_says
from tests.engine.kit import Shop, of_type, prompted
from tests.integrations.kit import roles
from tests.server.kit import events_in


async def workers_of(app, answer):
    return [each.worker for each in of_type(await app.events(answer.run_id), "run_resumed") if each.worker]


async def test_a_worker_drives_the_run_and_what_follows_its_approval(make_app, temporal, start_worker):
    here, there = Shop(), Shop()
    app = make_app(config=temporal, tools=here.tools)
    worker = await start_worker(make_app(config=temporal, tools=there.tools, model=lambda _: "Done."))
    plan = 'E1 = echo("A1")\nE2 = refund(#E1)'
    events = [each async for each in app.ask("Refund", plan=plan, strategy="rewoo", conversation="c")]
    assert events == await app.events(events[0].run_id)
    assert (events[-1].answer.status, there.sent) == ("waiting", [])
    answer = await app.resume(events[0].run_id, Approve())
    assert (answer.status, there.sent, here.calls, here.sent) == ("answered", [("A1", 5)], [], [])
    assert await workers_of(app, answer) == [worker, worker]
    assert len(await Internals.of(app).components.memory.conversations.recent(app._scope, "c", 5)) == 1


async def test_a_chat_requests_earlier_messages_reach_the_worker(make_app, temporal, start_worker, serve):
    there, models = Shop(), roles({"Again": 'E1 = echo("plum")'})
    await start_worker(make_app(models, config=temporal, tools=there.tools))
    client = await serve(make_app(config=temporal, tools=Shop().tools))
    said = [("user", "Say plum"), ("assistant", "plum"), ("user", "Again")]
    messages = [{"role": role, "content": text} for role, text in said]
    reply = await client.post("/v1/chat/completions", json={"model": "planhop", "messages": messages})
    assert reply.status_code == 200 and there.calls == ["plum"] and "Say plum" in prompted(models["planner"])


async def test_a_run_waits_for_a_worker_even_if_its_caller_has_gone(make_app, temporal, start_worker):
    app = make_app(config=temporal, tools=Shop().tools)
    async with aclosing(aiter(app.ask("Refund", plan='E1 = refund("A1")'))) as events:
        run_id = (await anext(events)).run_id
    assert [run.status for run in await app.runs()] == ["running"]
    assert "planhop worker" in next(each.mend for each in await app.check() if each.area == "workers")
    await start_worker(app)
    while (await app.runs())[0].status == "running":
        await asyncio.sleep(0.05)
    assert (await app.events(run_id))[-1].answer.status == "waiting"


async def test_temporal_is_told_nothing_of_the_user_or_the_question(make_app, temporal, start_worker):
    app = make_app(config=temporal, tools=Shop().tools).for_user("zanzibar")
    await start_worker(app)
    answer = await app.ask("Zanzibar?", plan='E1 = refund("zanzibar")')
    client, queue = await Internals.of(app).components.queue.connection()
    while not (jobs := [each async for each in client.list_workflows(f"TaskQueue = '{queue}'")]):
        await asyncio.sleep(0.1)
    history = await client.get_workflow_handle(jobs[0].id).fetch_history()
    stored = b"".join(event.SerializeToString() for event in history.events)
    assert answer.run_id.encode() in stored
    assert b"anzibar" not in stored


async def test_a_run_that_a_worker_cant_set_up_fails_and_can_be_resumed(make_app, temporal, start_worker):
    app = make_app(config=temporal, tools=Shop().tools)
    await start_worker(make_app(config=temporal | {"run": {"preapproved": ["refnud"]}}, tools=Shop().tools))
    answer = await app.ask("Refund", plan='E1 = refund("A1")')
    assert answer.status == "failed"
    assert "did you mean 'refund'" in answer.answer
    assert (await make_app(tools=Shop().tools).resume(answer.run_id)).status == "waiting"


async def test_the_caller_is_told_once_that_its_model_goes_unused(location, make_app, temporal, caplog):
    async with Planhop(location, config=temporal, model="other.gguf", tools=Shop().tools) as chosen:
        for app, told in [(make_app(config=temporal, tools=Shop().tools), 0), (chosen, 1), (chosen, 1)]:
            async with aclosing(aiter(app.ask("Well?", plan="E1 = hang()"))) as events:
                await anext(events)
            assert caplog.text.count("give --model to `planhop worker`") == told


async def test_a_temporal_that_never_answers_is_given_up(make_app, monkeypatch):
    pytest.importorskip("temporalio")
    monkeypatch.setattr("planhop.cluster.queue.CALL_LIMIT", timedelta(seconds=0.1))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        app = make_app(config={"temporal": {"url": f"127.0.0.1:{mute.getsockname()[1]}"}}, tools=Shop().tools)
        with pytest.raises(PlanhopError, match="it does not answer"):
            await app.ask("Well?", plan="E1 = hang()")


async def test_an_api_key_is_never_sent_in_the_clear(make_app, monkeypatch):
    pytest.importorskip("temporalio")
    monkeypatch.setattr("planhop.cluster.queue.CALL_LIMIT", timedelta(seconds=2))
    monkeypatch.setenv("TEMPORAL_KEY", "temporal-key")
    openings = []

    async def listen(reader, writer):
        openings.append(await reader.read(2))
        writer.close()

    async with await asyncio.start_server(listen, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        app = make_app(config={"temporal": {"url": url, "api_key_env": "TEMPORAL_KEY"}}, tools=Shop().tools)
        with pytest.raises(PlanhopError, match="can't use Temporal"):
            await app.ask("Well?", plan="E1 = hang()")
    assert set(openings) == {b"\x16\x03"}  # a TLS handshake


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
async def test_a_run_that_keeps_being_cut_off_in_a_write_ends_and_reports_it(
    make_app, temporal, start_worker, tmp_path, ending
):
    app = make_app(config=temporal | RUN, tools=tools_in(tmp_path))
    async with aclosing(aiter(app.ask("go", plan="E1 = pay(1)"))) as events:
        run_id = (await anext(events)).run_id
    async with Internals.of(app).runner(app._scope).holding(run_id) as held:
        await held.log.append(WriteStarted(key="k", tool="pay", arguments={"amount": 1}))
        await held.log.append(*[RunResumed(queued=True, worker="gone")] * (MOST_RESTARTS + 1))
    await (app.cancel(run_id) if ending == "cancelled" else start_worker(app))
    while (await app.runs())[0].status == "running":
        await asyncio.sleep(0.05)
    answer = (await app.events(run_id))[-1].answer
    assert (answer.status, paid(tmp_path)) == (ending, [])
    assert "may or may not have taken effect" in answer.answer


async def test_without_temporal_nothing_is_stored(make_app, serve):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        config = {"temporal": {"url": f"127.0.0.1:{unheard.getsockname()[1]}"}}
        app = make_app(config=config, tools=Shop().tools)
        with pytest.raises(PlanhopError, match=r"can't use Temporal at 127\.0\.0\.1"):
            await app.ask("Well?", plan="E1 = hang()")
        client = await serve(app)
        assert (await client.post("/api/runs", json={"question": "Well?"})).status_code == 503
    assert await app.runs() == []


async def test_any_replica_streams_and_cancels_a_workers_run(make_app, temporal, start_worker, serve):
    first, second, working = (make_app(config=temporal, tools=Shop().tools) for _ in range(3))
    await start_worker(working)
    one, other = await serve(first), await serve(second)
    started = await one.post("/api/runs", json={"question": "go", "plan": "E1 = hang()"})
    run = f"/api/runs/{started.json()['run_id']}"
    async with other.stream("GET", f"{run}/events") as stream:
        lines = stream.aiter_lines()
        while "step_started" not in await anext(lines):
            pass
        assert (await other.post(f"{run}/cancel")).json()["status"] == "cancelled"
        assert '"cancelled"' in "".join([line async for line in lines])
    assert events_in((await one.get(f"{run}/events")).text)[-1]["answer"]["status"] == "cancelled"


async def test_a_killed_workers_runs_go_on_and_no_write_is_sent_twice(
    make_app, temporal, start_worker, processes, tmp_path
):
    app = make_app(config=temporal | RUN, tools=tools_in(tmp_path), model=lambda _: "Done.")
    doomed = await processes.start("worker", config=temporal | RUN)
    asked = []
    for plan in ("E1 = look()\nE2 = pay(1) after #E1", "E1 = pay_by_key(2)"):
        asked.append(asyncio.ensure_future(app.ask("go", plan=plan)))
        await until_it_says(doomed, "looking" if "look" in plan else "paying")
    doomed.kill()
    heir = await start_worker(app)
    for answer in await asyncio.gather(*asked):
        assert (answer.status, await workers_of(app, answer)) == ("answered", [doomed.ready.split()[1], heir])
    assert paid(tmp_path) == ["1", "2"]


async def test_a_worker_that_was_given_up_for_dead_adds_nothing_when_it_wakes(
    make_app, temporal, start_worker, processes, tmp_path
):
    app = make_app(config=temporal | RUN, tools=tools_in(tmp_path), model=lambda _: "Done.")
    frozen = await processes.start("worker", config=temporal | RUN)
    asked = []
    for plan in ("E1 = look()\nE2 = pay(1) after #E1", "E1 = pay(2)"):
        asked.append(asyncio.ensure_future(app.ask("go", plan=plan)))
        await until_it_says(frozen, "looking" if "look" in plan else "paying")
    frozen.send_signal(signal.SIGSTOP)
    await start_worker(app)
    before_its_write, in_its_write = await asyncio.gather(*asked)
    assert before_its_write.status == "answered"
    assert "may or may not have taken effect" in in_its_write.answer
    assert paid(tmp_path) == ["1"]
    journals = [await app.events(answer.run_id) for answer in (before_its_write, in_its_write)]
    (tmp_path / "go").touch()
    frozen.send_signal(signal.SIGCONT)
    frozen.terminate()
    assert await frozen.wait() == 0
    assert paid(tmp_path) == ["1"]
    assert journals == [await app.events(answer.run_id) for answer in (before_its_write, in_its_write)]


async def test_a_worker_gives_a_run_the_groups_that_it_began_with(make_app, temporal, start_worker):
    config = temporal | {"access": {"pay": ["hr"], "board": ["directors"]}}
    for name in ("pay", "board"):
        await make_app(config={"access": config["access"]}).add(
            [Supplied(f"{name}.md", b"Text.")], collection=name
        )
    await start_worker(make_app(config=config, model=lambda _: "Done."))
    app = make_app(config=config)
    waiting = await app.for_user("ann", groups=["hr"]).ask(
        "Which?", plan="E1 = documents()", approve_plan=True
    )
    promoted = app.for_user("ann", groups=["hr", "directors"])
    await promoted.resume(waiting.run_id, Approve())
    assert of_type(await promoted.events(waiting.run_id), "step_ended")[0].outcome.value == ["pay.md"]
