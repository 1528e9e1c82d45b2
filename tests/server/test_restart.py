"""`planhop serve` in a process of its own, killed in the middle of its runs."""

import asyncio
import sys
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import httpx

from tests.engine.kit import Shop
from tests.server.kit import events_in, serving

SERVER = """
import asyncio, sys
from pathlib import Path
from planhop import Planhop, ScriptedModel, tool
from planhop.cli import main
from tests.fakes import fake_models

folder, life = Path(sys.argv[1]), sys.argv[2]

async def reach(place):
    print(place, flush=True)
    if life == "first":
        await asyncio.Event().wait()

async def look() -> str:
    await reach("looking")
    return "seen"

async def pay(amount: int) -> str:
    with (folder / "paid").open("a") as ledger:
        ledger.write(f"{amount} ")
    if amount > 1:
        await reach("paying")
    return "paid"

def build(store, **_):
    config, tools = {"run": {"preapproved": ["pay"], "strategy": "rewoo"}}, [look, tool(pay, writes=True)]
    return Planhop(store, config=config, model=fake_models(ScriptedModel(capable=False)), tools=tools)

sys.exit(main(["serve", "--port", "0", "--store", str(folder / "store")], build=build))
"""


@asynccontextmanager
async def server(folder, life):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", SERVER, folder, life),
        cwd=Path(__file__).parents[2],
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        while not (line := await process.stdout.readline()).startswith(b"Serving on"):
            assert line, "the server did not start"
        address = line.decode().split()[-1]
        async with httpx.AsyncClient(base_url=address, trust_env=False, verify=False, timeout=60) as client:
            yield process, client
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_after_a_kill_runs_go_on_and_no_write_is_sent_twice(tmp_path):
    runs = []
    async with server(tmp_path, "first") as (process, client):
        for plan in ("E1 = pay(1)\nE2 = look() after #E1", "E1 = pay(2)"):
            started = await client.post("/api/runs", json={"question": "go", "plan": plan})
            runs.append(f"/api/runs/{started.json()['run_id']}/events")
            await process.stdout.readline()
    async with server(tmp_path, "second") as (process, client):
        between, in_the_air = [
            events_in((await client.get(r, headers={"Last-Event-ID": "1"})).text) for r in runs
        ]
        process.terminate()
        assert await process.wait() == 0
    assert [each["sequence"] for each in between] == list(range(2, 2 + len(between)))
    assert between[-1]["answer"]["status"] == "answered"
    assert "may or may not have taken effect" in in_the_air[-1]["answer"]["answer"]
    assert (tmp_path / "paid").read_text() == "1 2 "


async def test_a_run_that_was_stopped_outside_a_server_stays_stopped(make_app, serve):
    app = make_app(tools=Shop().tools)
    async with aclosing(aiter(app.ask("go", plan="E1 = hang()"))) as events:
        run = f"/api/runs/{(await anext(events)).run_id}"
    client = await serve(app)
    assert "resume it" in events_in((await client.get(f"{run}/events")).text)[-1]["error"]
    assert (await client.get(run)).json()["status"] == "interrupted"
    assert (await client.post(f"{run}/cancel")).json()["status"] == "cancelled"


async def test_a_run_that_is_cut_off_again_and_again_ends_as_failed(make_app, monkeypatch):
    monkeypatch.setattr("planhop.app.runner.MOST_RESTARTS", 1)
    app, statuses = make_app(tools=Shop().tools), []
    async with serving(app) as client:
        started = await client.post("/api/runs", json={"question": "go", "plan": "E1 = hang()"})
    run = f"/api/runs/{started.json()['run_id']}"
    for _ in range(2):
        async with serving(app) as client, client.stream("GET", f"{run}/events") as stream:
            async for line in stream.aiter_lines():
                if "run_resumed" in line and not statuses:
                    break
            statuses.append((await client.get(run)).json()["status"])
    assert statuses == ["running", "failed"]
