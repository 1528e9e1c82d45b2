"""A person in the loop. Each decision is given to a new `Planhop`, as after a restart."""

import time

import pytest

from planhop import Approve, Budget, Edit, Reject, Reply, ToolContext
from planhop.core.errors import InputError, PlanError
from tests.engine.kit import statuses, then_content, values


@pytest.fixture
def app(make_app, shop):
    return lambda *replies, **options: make_app(then_content(*replies), tools=shop.tools, **options)


@pytest.mark.parametrize(
    ("decision", "status", "calls"),
    [(Approve(), "answered", ["a"]), (Edit('E1 = echo("b")'), "answered", ["b"]), (Reject(), "refused", [])],
)
async def test_plan_approval(app, shop, decision, status, calls):
    waiting = await app('E1 = echo("a")').ask("Well?", approve_plan=True)
    assert (waiting.status, waiting.requests[0].text, shop.calls) == ("waiting", 'E1 = echo(text="a")', [])
    assert (await app().resume(waiting.run_id)).requests == waiting.requests
    assert ((await app().resume(waiting.run_id, decision)).status, shop.calls) == (status, calls)
    with pytest.raises(InputError, match="not waiting"):
        await app().resume(waiting.run_id, Approve())


async def test_a_replan_needs_approval_too(app, shop):
    first = await app("E1 = nothing()").ask("Well?", approve_plan=True)
    second = await app('replan\nE1 = echo("a")').resume(first.run_id, Approve())
    assert (second.status, shop.calls) == ("waiting", ["nothing"])
    assert (await app().resume(first.run_id, Approve())).status == "answered"


async def test_after_a_mistake_the_run_still_waits(app, shop):
    waiting = await app('E1 = refund("A1")').ask("Well?", approve_plan=True)
    with pytest.raises(PlanError, match=r'line 2: .* add a "'):
        await app().resume(waiting.run_id, Edit('E1 = echo("a")\nE2 = echo("b)'))
    assert (await app().resume(waiting.run_id, Approve())).requests[0].kind == "write"
    mistakes = [Reply("yes"), Approve("E9"), Edit("amount=3"), Edit('{"amount": NaN}'), Edit({"amout": 3})]
    for mistake in [*mistakes, Edit({"amount": "lots"}), Edit({"amount": object()})]:
        with pytest.raises(InputError):
            await app().resume(waiting.run_id, mistake)
    assert ([run.status for run in await app().runs()], shop.sent) == (["waiting"], [])


@pytest.mark.parametrize(
    ("decision", "status", "sent"),
    [
        (Approve(), "answered", [("A1", 30)]),
        (Edit({"amount": 10}), "answered", [("A1", 10)]),
        (Edit('{"order": "A2"}'), "answered", [("A2", 30)]),
        (Reject("too much \ud800"), "partial", []),
    ],
)
async def test_write_approval(app, shop, decision, status, sent):
    waiting = await app().ask("Refund it", plan="E1 = orders()\nE2 = refund(#E1[0].id, #E1[0].total)")
    assert (waiting.requests[0].arguments, shop.sent) == ({"order": "A1", "amount": 30}, [])
    assert ((await app().resume(waiting.run_id, decision)).status, shop.sent) == (status, sent)


@pytest.mark.parametrize("strategy", ["plan", "reflect"])
@pytest.mark.parametrize(
    "plan",
    [
        'E1 = refund("A1")\nE2 = refund("A3")',
        "E1 = orders()\nE2 = refund(#item.id) for each #E1 if #item.total < 99",
    ],
)
async def test_each_approval_covers_its_own_call_alone(make_app, shop, plan, strategy):
    app = make_app(lambda _: "continue", tools=shop.tools)
    waiting = await app.ask("Refund them", plan=plan, strategy=strategy)
    first, second = waiting.requests
    with pytest.raises(InputError, match="2 decisions"):
        await app.resume(waiting.run_id, Approve())
    assert (await app.resume(waiting.run_id, Approve(second.id))).requests == (first,)
    assert shop.sent == []
    answer = await app.resume(waiting.run_id, Reject(request=first.id))
    assert (answer.status, shop.sent) == ("partial", [("A3", 5)])
    assert "A1" in answer.answer


async def test_a_request_ends_with_its_step(app, shop):
    waiting = await app().ask("Refund it", plan='E1 = refund("A1")\nE2 = refund("A1")')
    answer = await app().resume(waiting.run_id, Approve(waiting.requests[0].id))
    assert (answer.status, shop.sent) == ("answered", [("A1", 5)])


@pytest.mark.parametrize(("decision", "status"), [(Reply("blue"), "done"), (Reject(), "declined")])
async def test_a_question(app, shop, decision, status):
    waiting = await app().ask("Well?", plan='E1 = ask_user("Colour?")\nE2 = echo("#E1!")\nE3 = echo("other")')
    assert (waiting.answer, shop.calls) == ("Colour?", ["other"])
    with pytest.raises(InputError, match="a reply"):
        await app().resume(waiting.run_id, Approve())
    answer = await app().resume(waiting.run_id, decision)
    assert (await statuses(app(), answer))["E1"] == status
    assert shop.calls == ["other", "blue!"][: 1 + (status == "done")]


async def test_a_tool_may_ask_twice(make_app):
    def outfit(context: ToolContext) -> str:
        return f"{context.ask('Colour?')} {context.ask('Size?')}"

    app = make_app(tools=[outfit])
    answer = await app.ask("Well?", plan="E1 = outfit()")
    for reply in ("blue", "large"):
        answer = await app.resume(answer.run_id, Reply(reply))
    assert await values(app, answer) == {"E1": "blue large"}


@pytest.mark.parametrize(
    ("budget", "other", "name"),
    [(Budget(seconds=0.7), "hang()", "time"), (Budget(steps=1), "orders()", "step")],
)
@pytest.mark.parametrize(
    ("step", "decision", "status"),
    [
        ('refund("A1")', Approve(), "done"),
        ('refund("A1")', Reject(), "declined"),
        ('ask_user("Colour?")', Reply("blue"), "done"),
    ],
)
async def test_a_decision_is_carried_out_though_a_budget_ran_out(
    app, budget, other, name, step, decision, status
):
    waiting = await app().ask("Well?", plan=f"E1 = {step}\nE2 = {other}", budget=budget)
    answer = await app().resume(waiting.run_id, decision)
    assert (answer.status, answer.cut_short, answer.unknown) == ("partial", name, (other,))
    assert await statuses(app(), answer) == {"E1": status}


async def test_time_spent_waiting_is_free(app, monkeypatch):
    waiting = await app().ask("Well?", plan='E1 = ask_user("Colour?")\nE2 = echo(#E1)')
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 86_400)
    answer = await app().resume(waiting.run_id, Reply("blue"))
    assert (answer.status, answer.cut_short) == ("answered", None)
    assert answer.seconds < 600


async def test_a_run_can_be_cancelled_when_its_tools_are_gone(make_app, shop):
    waiting = await make_app(tools=shop.tools).ask("Refund", plan='E1 = refund("A1")')
    assert (await make_app().cancel(waiting.run_id)).status == "cancelled"
