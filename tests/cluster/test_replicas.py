"""Several `planhop serve` on one PostgreSQL database, with no Temporal."""

import httpx

from tests.cluster.kit import RUN, paid, tools_in, until_it_says
from tests.engine.kit import Shop
from tests.server.kit import ask, events_in, followed


async def test_a_run_that_waits_on_one_replica_is_decided_on_another(make_app, serve):
    shop = Shop()
    one, other = [await serve(make_app(lambda _: "Done.", tools=shop.tools)) for _ in range(2)]
    waiting = await ask(one, plan='E1 = refund("A1")', strategy="rewoo", conversation="c")
    decisions = f"/api/runs/{waiting[0]['run_id']}/decisions"
    done = await followed(one, await other.post(decisions, json={"type": "approve"}))
    assert (done[-1]["answer"]["status"], shop.sent) == ("answered", [("A1", 5)])
    assert len((await one.get("/api/conversations/c")).json()) == 1


async def test_a_run_is_cancelled_from_another_replica(make_app, serve):
    one, other = [await serve(make_app(tools=Shop().tools)) for _ in range(2)]
    started = await one.post("/api/runs", json={"question": "go", "plan": "E1 = hang()"})
    run = f"/api/runs/{started.json()['run_id']}"
    assert (await other.post(f"{run}/resume")).status_code == 409
    assert (await other.post(f"{run}/cancel")).json()["status"] == "cancelled"
    assert (await followed(one, started))[-1]["answer"]["status"] == "cancelled"


async def test_a_killed_replicas_run_is_taken_up_and_streamed_by_another(
    make_app, serve, processes, tmp_path
):
    survivor = await serve(make_app(lambda _: "Done.", config=RUN, tools=tools_in(tmp_path)))
    doomed = await processes.start("serve", "--port", "0", config=RUN)
    async with httpx.AsyncClient(base_url=doomed.ready.split()[-1], trust_env=False, verify=False) as client:
        plan = "E1 = look()\nE2 = pay(1) after #E1"
        started = await client.post("/api/runs", json={"question": "go", "plan": plan})
    await until_it_says(doomed, "looking")
    doomed.kill()
    events = events_in((await survivor.get(f"/api/runs/{started.json()['run_id']}/events")).text)
    assert [each["sequence"] for each in events] == list(range(len(events)))
    assert (events[-1]["answer"]["status"], paid(tmp_path)) == ("answered", ["1"])
