"""Writes, within one process. test_kills.py has what happens when it dies."""

import asyncio
import threading

import pytest

from planhop import Approve, ToolContext, tool
from tests.engine.kit import journalled, preapproved, then_content

pytestmark = pytest.mark.both_stores

BOTH = preapproved("refund", "email")


async def test_writes_go_one_at_a_time_in_plan_order_each_with_its_own_key(make_app, shop):
    log, keys = [], set()

    async def put(name: str, context: ToolContext) -> str:
        keys.add(context.idempotency_key)
        log.append(f"{name}<")
        await asyncio.sleep(0.005)
        log.append(">")
        return name

    app = make_app(tools=[*shop.tools, tool(put, writes=True)], config=preapproved("put"))
    for _ in range(2):
        await app.ask("Go", plan='E1 = echo("a")\nE2 = put(#E1)\nE3 = put("b")')
    assert ("".join(log), len(keys)) == ("a<>b<>" * 2, 4)


async def test_a_replan_never_repeats_a_write(make_app, shop):
    replan = 'replan\nE3 = echo("new")\nE4 = refund("A1", 5.0)\nE5 = email("sorry")'
    app = make_app(then_content(replan), tools=shop.tools, config=BOTH)
    await app.ask("Go", plan='E1 = refund("A1", 5)\nE2 = email("sorry")\nE3 = nothing()')
    assert (shop.sent, shop.calls[-1]) == ([("A1", 5), "sorry"], "new")


async def test_a_write_is_kept_when_a_replan_mends_its_input(make_app, shop):
    app = make_app(then_content('replan\nE1 = echo("A1")'), tools=shop.tools, config=BOTH)
    await app.ask("Go", plan='E1 = nothing()\nE2 = echo("A2")\nE3 = refund(#E1 or #E2)\nE4 = echo("#E1!")')
    assert (shop.sent, shop.calls[-1]) == ([("A2", 5)], "A1!")


async def test_a_plan_may_repeat_a_write_after_another(make_app, shop):
    app = make_app(tools=shop.tools, config=BOTH)
    await app.ask("Go", plan='E1 = email("on")\nE2 = email("on")\nE3 = email("off")\nE4 = email("on")')
    assert shop.sent == ["on", "off", "on"]


@pytest.mark.parametrize(("order", "result"), [("closed", "failed"), ("lost", "unknown")])
async def test_a_run_with_a_write_in_doubt_is_never_answered(make_app, shop, order, result):
    app = make_app(then_content('replan\nskip E1\nE2 = echo("all is well")'), tools=shop.tools, config=BOTH)
    answer = await app.ask("Go", plan=f'E1 = refund("{order}")')
    assert [ended.result for ended in await journalled(app, answer, "write_ended")] == [result]
    assert (answer.status, shop.calls) == ("partial", ["all is well"])
    assert order in answer.answer


async def test_an_unknown_write_is_not_tried_again_in_other_words(make_app, shop):
    app = make_app(['replan\nE1 = refund("Lost")', "continue"], tools=shop.tools, config=BOTH)
    answer = await app.ask("Go", plan='E1 = refund("lost")')
    assert (answer.status, shop.sent) == ("partial", [("lost", 5)])


async def test_each_item_of_a_for_each_is_accounted_for(make_app, shop):
    app = make_app(tools=shop.tools, config=BOTH)
    plan = 'E1 = filter(["closed", "lost", "A1"], "", "!=", "")\nE2 = refund(#item) for each #E1'
    answer = await app.ask("Go", plan=f'{plan}\nE3 = echo("next") after #E2', strategy="rewoo")
    assert (answer.status, shop.sent, shop.calls) == ("partial", [("lost", 5)], [])
    for line in (
        "Not done: refund(order: closed",
        "trying again: refund(order: lost",
        "Not done: refund(order: A1",
    ):
        assert answer.answer.count(line) == 1


async def test_a_write_that_the_reviewer_leaves_out_is_reported(make_app, shop):
    app = make_app(["complete"], tools=shop.tools, config=BOTH)
    answer = await app.ask("Go", plan='E1 = echo("a")\nE2 = refund("A1")', strategy="reflect")
    assert (answer.status, shop.sent) == ("partial", [])
    assert "Not done: refund(order: A1)" in answer.answer


async def test_nothing_overtakes_a_thread_that_outlives_its_time_out(make_app, shop):
    release, started = threading.Event(), []

    def charge(amount: int) -> str:
        started.append(amount)
        release.wait(10)
        return "charged"

    def not_yet(amount: int) -> None:
        return None

    slow = tool(charge, writes=True, timeout=0.3, read_back=not_yet)
    app = make_app(tools=[*shop.tools, slow], config=preapproved("charge", "email"))
    answer = await app.ask("Go", plan='E1 = charge(5)\nE2 = email("charged")', strategy="rewoo")
    release.set()
    assert [ended.result for ended in await journalled(app, answer, "write_ended")] == ["unknown"]
    assert (answer.status, started, shop.sent) == ("partial", [5], [])
    assert "Not done: email" in answer.answer


async def test_a_cancelled_run_sees_its_write_through(make_app):
    in_the_air, release, sent = asyncio.Event(), asyncio.Event(), []

    async def charge() -> str:
        in_the_air.set()
        await release.wait()
        sent.append(1)
        return "charged"

    app = make_app(tools=[tool(charge, writes=True)])
    waiting = await app.ask("Go", plan="E1 = charge()")
    going = asyncio.ensure_future(app.resume(waiting.run_id, Approve()))
    await in_the_air.wait()
    going.cancel()
    asyncio.get_running_loop().call_later(0.05, release.set)
    await asyncio.wait([going])
    assert going.cancelled()
    assert ((await app.resume(waiting.run_id)).status, sent) == ("answered", [1])


async def test_a_write_that_asks_a_question_is_not_called_again(make_app):
    calls = []

    async def charge(context: ToolContext) -> str:
        calls.append(1)
        return context.ask("Sure?")

    app = make_app(tools=[tool(charge, writes=True)], config=preapproved("charge"))
    answer = await app.ask("Go", plan="E1 = charge()", strategy="rewoo")
    assert (answer.status, calls) == ("partial", [1])
