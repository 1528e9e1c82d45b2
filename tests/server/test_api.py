"""Runs, plans and conversations over HTTP."""

import asyncio

import pytest

from planhop import ScriptedModel, tool
from planhop.core.errors import ModelError
from planhop.server import streams
from tests.engine.kit import Shop, preapproved
from tests.integrations.kit import roles
from tests.server.kit import ask, events_in, followed, serving

pytestmark = pytest.mark.both_stores

TWO_STEPS = 'E1 = echo("a")\nE2 = echo(#E1)'
REFUND = 'E1 = refund("A1")'


class Door:
    """Tools that stay under way until the test lets them through."""

    def __init__(self):
        self.reached, self.open, self.paid = asyncio.Event(), asyncio.Event(), []
        self.tools = [self.look, tool(self.pay, writes=True)]

    async def look(self) -> str:
        self.reached.set()
        await self.open.wait()
        return "seen"

    async def pay(self, amount: int) -> str:
        await self.look()
        self.paid.append(amount)
        return "paid"


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
async def client(make_app, serve, shop):
    return await serve(make_app(tools=shop.tools))


async def begin(client, plan):
    response = await client.post("/api/runs", json={"question": "go", "plan": plan})
    return f"/api/runs/{response.json()['run_id']}"


async def decide(client, events, **decision):
    return await client.post(f"/api/runs/{events[0]['run_id']}/decisions", json=decision)


async def test_the_stream_and_the_stored_run_tell_the_same_with_the_plan_as_a_graph(client):
    events = await ask(client, plan=TWO_STEPS)
    run = (await client.get(f"/api/runs/{events[0]['run_id']}")).json()
    assert run["events"] == events
    assert (run["status"], run["answer"]["short_answer"]) == ("answered", "a")
    assert events[1]["plan"].startswith("E1 = echo(")
    assert [(s["id"], s["use"], s["needs"]) for s in events[1]["steps"]] == [
        ("E1", "echo", []),
        ("E2", "echo", ["E1"]),
    ]
    assert [each["run_id"] for each in (await client.get("/api/runs")).json()] == [run["run_id"]]


async def test_a_run_outlives_its_client_which_attaches_again_from_its_last_event(make_app, serve):
    door = Door()
    client = await serve(make_app(tools=door.tools))
    run = await begin(client, "E1 = look()")
    async with client.stream("GET", f"{run}/events") as stream:
        async for line in stream.aiter_lines():
            if line == "id: 1":
                break
    door.open.set()
    rest = events_in((await client.get(f"{run}/events?after=0", headers={"Last-Event-ID": "1"})).text)
    assert [each["sequence"] for each in rest] == list(range(2, 2 + len(rest)))
    assert rest[-1]["answer"]["status"] == "answered"
    last = {"Last-Event-ID": str(rest[-1]["sequence"])}
    assert (await client.get(f"{run}/events", headers=last)).status_code == 204


async def test_a_quiet_stream_is_kept_alive(make_app, serve, monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0.01)
    client = await serve(make_app(tools=Door().tools))
    async with client.stream("GET", f"{await begin(client, 'E1 = look()')}/events") as stream:
        assert await anext(line async for line in stream.aiter_lines() if line.startswith(":"))


async def test_one_server_streams_a_run_that_another_drives(make_app, serve):
    door = Door()
    first, other = await serve(make_app(tools=door.tools)), await serve(make_app(tools=door.tools))
    run = await begin(first, "E1 = look()")
    async with other.stream("GET", f"{run}/events") as stream:
        door.open.set()
        seen = events_in((await stream.aread()).decode())
    assert seen == (await first.get(run)).json()["events"]
    assert seen[-1]["answer"]["status"] == "answered"


async def test_a_plan_is_edited_and_a_mistake_leaves_it_waiting(make_app, serve, shop):
    client = await serve(make_app(['E1 = echo("first")'], tools=shop.tools))
    events = await ask(client, "echo first", approve_plan=True)
    assert events[-1]["answer"]["requests"][0]["kind"] == "plan"
    mistake = await decide(client, events, type="edit", change='E1 = ecoh("x")')
    assert (mistake.status_code, "did you mean 'echo'" in mistake.json()["error"]) == (400, True)
    more = await followed(client, await decide(client, events, type="edit", change='E1 = echo("second")'))
    assert (more[0]["type"], more[-1]["answer"]["status"], shop.calls) == (
        "run_resumed",
        "answered",
        ["second"],
    )


@pytest.mark.parametrize(
    ("decision", "sent"),
    [
        ({"type": "approve"}, [("A1", 5)]),
        ({"type": "edit", "change": {"amount": 2}}, [("A1", 2)]),
        ({"type": "reject", "reason": "no"}, []),
    ],
)
async def test_a_write_waits_for_its_decision(client, shop, decision, sent):
    events = await ask(client, plan=REFUND)
    assert (events[-1]["answer"]["status"], shop.sent) == ("waiting", [])
    await followed(client, await decide(client, events, **decision))
    assert shop.sent == sent


async def test_of_two_approvals_at_once_one_counts(client, shop):
    events = await ask(client, plan=REFUND)
    responses = await asyncio.gather(*(decide(client, events, type="approve") for _ in range(2)))
    taken, refused = sorted(responses, key=lambda each: each.status_code)
    await followed(client, taken)
    assert refused.status_code in (400, 409)
    assert shop.sent == [("A1", 5)]


async def test_a_question_is_replied_to_and_the_whole_stream_runs_past_the_wait(client, shop):
    events = await ask(client, plan='E1 = ask_user("Which?")\nE2 = echo(#E1)')
    await decide(client, events, type="reply", text="that one")
    whole = events_in((await client.get(f"/api/runs/{events[0]['run_id']}/events")).text)
    assert [each["answer"]["status"] for each in whole if "answer" in each] == ["waiting", "answered"]
    assert [each["sequence"] for each in whole] == list(range(len(whole)))
    assert shop.calls == ["that one"]


async def test_a_failed_run_is_resumed(make_app, serve, shop):
    planner = ScriptedModel([ModelError("it is down"), 'E1 = echo("a")'])
    client = await serve(make_app(roles(planner=planner), tools=shop.tools))
    events = await ask(client, "echo a")
    assert events[-1]["answer"]["status"] == "failed"
    more = await followed(client, await client.post(f"/api/runs/{events[0]['run_id']}/resume"))
    assert more[-1]["answer"]["status"] == "answered"


async def test_cancelling_ends_a_run_for_good_and_its_followers_are_told(make_app, serve):
    door = Door()
    client = await serve(make_app(tools=door.tools))
    run = await begin(client, "E1 = look()")
    async with client.stream("GET", f"{run}/events") as stream:
        await door.reached.wait()
        assert (await client.post(f"{run}/cancel")).json()["status"] == "cancelled"
        assert events_in((await stream.aread()).decode())[-1]["answer"]["status"] == "cancelled"
    again = await followed(client, await client.post(f"{run}/resume"))
    assert [each["answer"]["status"] for each in again] == ["cancelled"]
    assert 'planhop_runs_total{status="cancelled"} 1.0' in (await client.get("/metrics")).text


async def test_cancelling_lets_a_write_land_reports_it_and_sends_no_more(make_app, serve):
    door = Door()
    client = await serve(make_app(tools=door.tools, config=preapproved("pay")))
    run = await begin(client, "E1 = pay(1)\nE2 = pay(2)")
    await door.reached.wait()
    both = [asyncio.create_task(client.post(f"{run}/cancel")) for _ in range(2)]
    (second,), (first,) = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
    assert second.result().status_code == 409
    door.open.set()
    answer = (await first).json()
    assert (answer["status"], door.paid) == ("cancelled", [1])
    assert "Done: pay(amount: 1)" in answer["answer"]


async def test_a_cancelled_request_can_no_longer_be_approved_and_a_finished_run_stays(client, shop):
    waiting, finished = await ask(client, plan=REFUND), await ask(client, plan=TWO_STEPS)
    answers = [(await client.post(f"/api/runs/{e[0]['run_id']}/cancel")).json() for e in (waiting, finished)]
    assert [each["status"] for each in answers] == ["cancelled", "answered"]
    assert ((await decide(client, waiting, type="approve")).status_code, shop.sent) == (400, [])


async def test_stopping_the_server_ends_its_streams_and_the_next_takes_the_run_up(make_app, serve):
    door = Door()
    async with serving(make_app(tools=door.tools)) as client:
        run = await begin(client, "E1 = look()")
        await door.reached.wait()
    door.open.set()
    client = await serve(make_app(tools=door.tools))
    assert events_in((await client.get(f"{run}/events")).text)[-1]["answer"]["status"] == "answered"


async def test_ratings_conversations_and_plans(make_app, serve, shop):
    client = await serve(make_app([TWO_STEPS], tools=shop.tools))
    planned = (await client.post("/api/plans", json={"question": "echo a twice"})).json()
    assert ([step["needs"] for step in planned["steps"]], shop.calls) == ([[], ["E1"]], [])
    run = f"/api/runs/{(await ask(client, 'twice', plan=planned['plan'], conversation='a/b'))[0]['run_id']}"
    assert (await client.post(f"{run}/rating", json={"good": True})).status_code == 204
    assert (await client.get(run)).json()["events"][-1]["good"] is True
    assert (await client.get("/api/conversations")).json() == [{"id": "a/b", "title": "twice", "turns": 1}]
    assert (await client.get("/api/conversations/a%2Fb")).json()[0]["short_answer"] == "a"
    assert (await client.get("/api/conversations/other")).status_code == 404


async def test_each_app_has_its_own_metrics_and_no_label_holds_an_id(make_app, serve, client):
    run_id = (await ask(client, plan=TWO_STEPS))[0]["run_id"]
    text = (await client.get("/metrics")).text
    assert 'planhop_requests_total{route="/api/runs/{run_id}/events",status="200"} 1.0' in text
    assert 'planhop_runs_total{status="answered"} 1.0' in text
    assert run_id not in text
    assert "answered" not in (await (await serve(make_app())).get("/metrics")).text.replace(
        "Requests answered", ""
    )


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 422, "not valid JSON"),
        (b"{}", 422, "question is missing"),
        (b"[]", 422, "the body is wrong"),
        (b'{"question": " "}', 422, "question is empty"),
        (b'{"question": "a", "startegy": "plan"}', 422, "no field startegy"),
        (b'{"question": "a", "strategy": "best"}', 422, "'rewoo'"),
        (b'{"question": "a", "within": {"where": {"\\ud800": "b"}}}', 422, "Unicode"),
        (b'{"question": "a", "within": {"collections": NaN}}', 422, "finite"),
        (b'{"question": "a", "plan": "E1 = nope()"}', 400, "nope"),
        (b'{"question": "a", "agent": "x"}', 400, "no team"),
        (b"\xff\xfe\xfd", 400, "body"),
        pytest.param(b"[" * 100_000, 400, "body", id="deep"),
    ],
)
async def test_bad_input_gets_one_line_and_starts_nothing(client, body, status, words):
    response = await client.post("/api/runs", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert words in response.json()["error"]
    assert (await client.get("/api/runs")).json() == []
