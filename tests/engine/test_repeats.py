"""A replan that says a finished write again, in the same words or in others."""

import hashlib
import json
from datetime import datetime

import pytest
from pydantic import BaseModel

from planhop import Approve, Reject, ToolContext, tool
from tests.engine.kit import preapproved, then_content

FIRST = 'E1 = pay("INV-7", 40)\nE2 = nothing()'


class Line(BaseModel):
    sku: str
    count: int = 1


@pytest.fixture
def paid():
    return []


@pytest.fixture
def bank(make_app, shop, paid):
    async def pay(
        invoice: str, amount: float, context: ToolContext, currency: str = "EUR", note: str | None = None
    ) -> str:
        paid.append((invoice, amount, context.idempotency_key))
        return "paid"

    def make(replan, config=None):
        tools = [*shop.tools, tool(pay, writes=True)]
        replies = then_content(f'replan\nE2 = echo("found")\n{replan}')
        return make_app(replies, tools=tools, config=preapproved("pay") if config is None else config)

    return make


@pytest.mark.parametrize(
    "again",
    [
        'pay("INV-7", 40, currency="EUR")',
        'pay("INV-7", "40.0", note=null)',
        'pay(amount=40, invoice="INV-7")',
    ],
)
async def test_defaults_and_types_make_no_second_write(bank, paid, again):
    answer = await bank(f"E3 = {again}").ask("Go", plan=FIRST)
    assert (answer.status, len(paid)) == ("answered", 1)


async def test_nobody_is_asked_twice_about_one_write(bank, paid):
    app = bank('E3 = pay("INV-7", 40, currency="EUR")', config={})
    answer = await app.resume((await app.ask("Go", plan=FIRST)).run_id, Approve())
    assert (answer.status, len(paid)) == ("answered", 1)


async def test_defaults_and_types_count_at_any_depth(make_app, shop):
    booked = []

    async def book(lines: list[Line], at: datetime, tags: set[str] | None = None) -> str:
        booked.append(lines)
        return "booked"

    first = 'E1 = book([{"sku": "a"}], "2025-01-01T12:00:00Z", ["x", "y"])\nE2 = nothing()'
    again = 'E3 = book([{"sku": "a", "count": 1}], "2025-01-01T13:00:00+01:00", ["y", "x"])'
    tools = [*shop.tools, tool(book, writes=True)]
    app = make_app(
        then_content(f'replan\nE2 = echo("found")\n{again}'), tools=tools, config=preapproved("book")
    )
    assert ((await app.ask("Go", plan=first)).status, len(booked)) == ("answered", 1)


@pytest.mark.parametrize(("decision", "payments"), [(Approve(), 2), (Reject("paid already"), 1)])
@pytest.mark.parametrize(
    "again",
    ['pay("inv 007", 40)', 'pay("invoice INV-7", 40)', 'pay("INV-7", 45)', 'pay("INV-7", 40, note="retry")'],
)
async def test_a_near_repeat_waits_for_a_person_though_preapproved(bank, paid, again, decision, payments):
    app = bank(f"E3 = {again}")
    answer = await app.ask("Go", plan=FIRST)
    assert (answer.status, len(paid)) == ("waiting", 1)
    assert answer.requests[0].details == {"Already done": "pay(invoice: INV-7, amount: 40)"}
    await app.resume(answer.run_id, decision)
    assert len({key for *_, key in paid}) == len(paid) == payments


@pytest.mark.parametrize(
    ("replan", "payments"),
    [
        ('E3 = pay("INV-8", 40)', 2),
        ('E3 = filter([1, 2], "", ">", 0)\nE4 = pay("INV-8", #item) for each #E3', 3),
    ],
)
async def test_another_write_goes_through_if_the_user_named_it(bank, paid, replan, payments):
    answer = await bank(replan).ask("Pay INV-7 and inv 8", plan=FIRST)
    assert (answer.status, len(paid)) == ("answered", payments)


@pytest.mark.parametrize(
    ("question", "again"),
    [
        ("Pay INV-7", 'pay("the open bill of Acme", 40)'),
        ("Pay INV-7, 40 euros", 'pay("INV-40", 40)'),
        ("Pay Acme", 'pay("Acme", 40)'),
        ("Pay INV-7 to Acme", 'pay("Acme", 40)'),
        ("Pay INV-7 and INV-8", 'pay("INV-8", 40, note="to the new account")'),
    ],
)
async def test_a_write_in_quite_other_words_waits(bank, paid, question, again):
    app = bank(f"E3 = {again}")
    answer = await app.ask(question, plan=FIRST)
    assert (answer.status, len(paid)) == ("waiting", 1)
    assert ((await app.resume(answer.run_id, Approve())).status, len(paid)) == ("answered", 2)


async def test_a_replan_may_make_a_tools_first_writes(bank, paid):
    app = bank('E3 = filter([1, 2], "", ">", 0)\nE4 = pay("INV-8", #item) for each #E3')
    answer = await app.ask("Go", plan='E1 = echo("a")\nE2 = nothing()')
    assert (answer.status, len(paid)) == ("answered", 2)


async def test_the_first_plan_may_pay_in_parts_across_a_replan(bank, paid):
    answer = await bank("").ask("Go", plan=f'{FIRST}\nE3 = pay("INV-7", 5, note=#E2)')
    assert (answer.status, [amount for _, amount, _ in paid]) == ("answered", [40, 5])


async def test_keys_and_requests_keep_the_names_that_stored_runs_know(bank, paid):
    def digest(*parts):
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    app, call = bank("", config={}), {"invoice": "INV-7", "amount": 40}
    waiting = await app.ask("Go", plan=FIRST)
    await app.resume(waiting.run_id, Approve(f"E1-{digest('pay', call)[:12]}"))
    assert paid == [("INV-7", 40, digest(waiting.run_id, "pay", call))]
