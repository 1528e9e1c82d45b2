"""Scheduling, strategies, replanning and budgets."""

import asyncio
import itertools

import pytest

from planhop import Budget, ScriptedModel, tool
from planhop.core.errors import BadReplyError, ModelError
from planhop.models.chat import estimate_tokens
from planhop.models.library import Models
from tests.engine.kit import statuses, then_content, values
from tests.scripts import TWO_HOPS


def small(*replies, **options):
    return ScriptedModel(replies, capable=False, **options)


async def test_a_step_starts_the_moment_its_own_inputs_are_ready(make_app, shop):
    opened = asyncio.Event()

    async def gate() -> str:
        await opened.wait()
        return "through"

    async def key(text: str) -> str:
        opened.set()
        return text

    app = make_app(tools=[*shop.tools, tool(gate, timeout=5), key])
    answer = await app.ask("Well?", plan='E1 = gate()\nE2 = echo("a")\nE3 = echo(#E2)\nE4 = key(#E3)')
    ended = list((await values(app, answer)).keys())
    assert ended[:2] == ["E2", "E3"]
    assert set(ended[2:]) == {"E1", "E4"}


@pytest.mark.parametrize("trouble", ["broken", "slow", "exits", "cancels", "bad_reply"])
async def test_a_failing_tool_stops_only_its_dependants(make_app, shop, trouble):
    def exits() -> str:
        raise SystemExit(2)

    async def cancels() -> str:
        raise asyncio.CancelledError

    async def bad_reply() -> str:
        raise BadReplyError("not in the form asked for")

    app = make_app(["continue"], tools=[*shop.tools, exits, cancels, bad_reply])
    answer = await app.ask("Well?", plan=f'E1 = {trouble}()\nE2 = echo(#E1)\nE3 = echo("fine")')
    assert await statuses(app, answer) == {"E1": "failed", "E2": "blocked", "E3": "done"}
    assert (answer.status, answer.unknown) == ("partial", (f"{trouble}()",))


async def test_rewoo_never_asks_the_reviewer(make_app, shop):
    answer = await make_app(tools=shop.tools).ask("Well?", plan="E1 = nothing()", strategy="rewoo")
    assert (answer.status, answer.usage.model_calls, answer.citations) == ("not_found", 0, ())


@pytest.mark.parametrize(
    ("replan", "after"),
    [
        ('replan: reword\nE2 = echo("b")', {"E1": "a", "E2": "b", "E3": "a b"}),
        ('replan\nskip E2\nE2 = echo("b")', {"E1": "a", "E2": "b", "E3": "a b"}),
        ('replan\nE4 = echo("c")\nE2 = echo("#E4!")', {"E1": "a", "E4": "c", "E2": "c!", "E3": "a c!"}),
        ('replan: skip E2 since E1 has it\nE4 = echo("#E1!")', {"E1": "a", "E4": "a!"}),
    ],
)
async def test_a_replan_adds_changes_and_skips_and_keeps_finished_work(make_app, shop, replan, after):
    app = make_app(then_content(replan), tools=shop.tools)
    answer = await app.ask("Well?", plan='E1 = echo("a")\nE2 = nothing()\nE3 = echo("#E1 #E2")')
    assert (answer.status, await values(app, answer)) == ("answered", after)
    assert shop.calls.count("a") == 1


@pytest.mark.parametrize(
    "replan", ['replan\nE1 = echo("z")', "replan\nskip E2", "replan\nE2 = echo(#E3)\nE3 = echo(#E2)", "Hm."]
)
async def test_a_replan_cant_undo_work_hide_a_failure_or_loop(make_app, shop, replan):
    app = make_app(lambda _: replan, tools=shop.tools)
    answer = await app.ask("Well?", plan='E1 = echo("a")\nE2 = broken()')
    assert (answer.status, answer.unknown, shop.calls) == ("partial", ("broken()",), ["a", "broken"])


@pytest.mark.parametrize("strategy", ["plan", "reflect"])
async def test_three_replans_at_most(make_app, shop, strategy):
    tries = itertools.count(1)
    app = make_app(lambda _: f'replan\nE1 = nothing("{next(tries)}")', tools=shop.tools)
    answer = await app.ask("Well?", plan='E1 = nothing("0")', strategy=strategy)
    assert shop.calls == [f"nothing {n}" for n in range(4)]
    assert answer.status == "not_found"


@pytest.mark.parametrize("strategy", ["plan", "reflect", "react"])
async def test_replanning_stops_at_the_first_repeat(make_app, shop, strategy):
    app = make_app(
        model := small('replan\nE2 = nothing("x < 1")', 'replan\nE3 = nothing("X  >1?")'), tools=shop.tools
    )
    await app.ask("Well?", plan='E1 = nothing("x > 1")', strategy=strategy)
    model.assert_done()
    assert shop.calls == ["nothing x > 1", "nothing x < 1"]


async def test_the_step_budget(make_app, shop):
    plan = "\n".join(f'E{n} = echo("{n}")' for n in range(1, 5))
    answer = await make_app(tools=shop.tools).ask("Well?", plan=plan, budget=Budget(steps=2))
    assert (answer.status, answer.cut_short, shop.calls) == ("partial", "step", ["1", "2"])
    assert answer.unknown == ("echo(text: 3)", "echo(text: 4)")


@pytest.mark.parametrize("strategy", ["plan", "reflect"])
async def test_a_budget_that_is_just_enough_cuts_nothing_short(make_app, shop, strategy):
    plan = 'E1 = echo("no")\nE2 = echo("a") if #E1\nE3 = echo("b") if not #E1'
    app = make_app(lambda _: "continue", tools=shop.tools)
    answer = await app.ask("Well?", plan=plan, budget=Budget(steps=2), strategy=strategy)
    assert (answer.status, answer.cut_short, shop.calls) == ("answered", None, ["no", "b"])


async def test_the_token_budget(make_app, shop):
    app = make_app(['E1 = echo("a")\nE2 = nothing("b")'], tools=shop.tools)
    answer = await app.ask("Well?", budget=Budget(tokens=10))
    assert (answer.status, answer.cut_short, answer.unknown) == ("partial", "token", ("nothing(text: b)",))
    assert answer.usage.model_calls == 1


async def test_the_time_budget_names_the_step_that_it_stopped(make_app, shop):
    app = make_app(tools=shop.tools)
    await app.ask("Well?", plan='E1 = echo("warm")')
    answer = await app.ask("Well?", plan='E1 = echo("a")\nE2 = hang()', budget=Budget(seconds=0.7))
    assert (answer.status, answer.cut_short, answer.unknown) == ("partial", "time", ("hang()",))


async def test_the_time_budget_stops_a_planner_that_hangs(make_app, shop):
    answer = await make_app(lambda _: shop.hang(), tools=shop.tools).ask("Well?", budget=Budget(seconds=0.05))
    assert (answer.status, answer.cut_short) == ("not_found", "time")


async def test_models_are_loaded_before_the_runs_clock_starts(make_app, notes, monkeypatch):
    app = make_app(then_content(TWO_HOPS))
    await app.add(notes)
    loaded = []

    async def warm(self, *parts):
        loaded.append((parts, await app.runs()))

    monkeypatch.setattr(Models, "warm", warm)
    await app.ask("Where was the founder of Alder Mill born?")
    ((parts, runs_then),) = loaded
    assert {"planner", "embedder", "reader"} <= set(parts)
    assert runs_then == []


async def test_when_the_last_model_call_fails_resume_finishes_the_run(make_app, shop):
    down = make_app([ModelError("it is down")], tools=shop.tools, capable=True)
    failed = await down.ask("Well?", plan='E1 = echo("the sky is blue")')
    assert (failed.status, failed.answer) == ("failed", "it is down")
    answer = await make_app(tools=shop.tools).resume(failed.run_id)
    assert (answer.status, shop.calls) == ("answered", ["the sky is blue"])


@pytest.mark.parametrize(("strategy", "steps"), [("plan", 12), ("react", 3), ("plan", 190)])
async def test_the_reviewer_is_given_no_more_than_its_window(make_app, strategy, steps):
    async def long(n: int) -> str | None:
        return "wörd " * 3000 if n else None

    model = ScriptedModel(
        lambda prompt: "rambling " * (prompt.max_tokens // 3 - 1), capable=False, window=3000
    )
    plan = "\n".join(f"E{n + 1} = long({n if steps < 100 else 0})" for n in range(steps))
    app = make_app(model, tools=[long])
    answer = await app.ask("Well?", plan=plan, strategy=strategy, budget=Budget(steps=200))
    assert answer.status != "failed"
    assert bool(model.prompts) == (steps < 100)
    for prompt in model.prompts:
        assert sum(estimate_tokens(each.text) for each in prompt.messages) + prompt.max_tokens <= 3000
