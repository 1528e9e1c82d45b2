"""The run's state machine, under failing tools and interruption."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from planhop import Approve, Budget, Reject
from planhop.core.errors import ConflictError
from planhop.engine.state import RunState
from tests.engine.kit import Crash, Shop, crash_at, journalled, last_source, preapproved, statuses
from tests.scripts import citing


def random_plan(chance):
    lines = []
    for n in range(1, chance.randint(2, 9)):
        use = chance.choice(["echo", "echo", "echo", "nothing", "broken", "email", "refund"])
        a, b = (f"#E{chance.randrange(1, n)}" if n > 1 else "" for _ in "ab")
        forms = [f'("s{n}")', f'("s{n} {a}")', f'("s{n} {a} {b}")', f'("s{n}") if {a}']
        forms += [f'("s{n}") if not {a}', f'("s{n}") after {a}', f'("s{n} #item") for each {a} or {b}']
        lines.append(f"E{n} = {use}{chance.choice(forms) if a else forms[0]}")
    return "\n".join(lines)


def assert_invariants(events):
    assert [event.sequence for event in events] == list(range(len(events)))
    state = RunState()
    for event in events:
        if event.type in ("step_started", "step_ended"):
            steps = state.tasks[event.path].steps
            assert not steps[event.step].ended
            assert all(steps[name].ended for name in steps[event.step].step.needs)
        if event.type == "write_started":
            assert all(write.ended for write in state.writes.values())
            approved = [(r.tool, d.arguments) for r, d in state.decisions.values() if d.approved]
            assert event.tool == "email" or (event.tool, event.arguments) in approved
        assert state.answer is None or event.type == "run_resumed"
        state.apply(event)
    assert state.finished
    assert not state.requests
    assert state.answer.cut_short or all(record.ended for record in state.root.steps.values())
    assert state.steps_taken <= state.root.started.budget.steps + len(state.decisions)
    if state.answer.status == "answered":
        assert all(write.result == "done" for write in state.writes.values())


@pytest.mark.parametrize("seed", range(25))
async def test_random_graphs_with_random_interruptions(make_app, shop, seed):
    chance = random.Random(seed)
    plan, budget = random_plan(chance), Budget(steps=chance.choice([3, 30]))
    run, state = None, RunState()
    while not state.finished:
        app = make_app(tools=shop.tools, config=preapproved("email"))
        crash_at(app, max(state.length, 2) + chance.choice([*range(8), 99]))
        request = chance.choice(list(state.requests)) if state.requests else None
        with suppress(Crash):
            if run:
                await app.resume(
                    run.run_id, request and chance.choice([Approve, Approve, Reject])(request=request)
                )
            else:
                await app.ask("Well?", plan=plan, strategy="rewoo", budget=budget)
        (run,) = await app.runs()
        state = RunState.of(await app.events(run.run_id))
    events = await app.events(run.run_id)
    assert_invariants(events)
    done = sum(write.result == "done" for write in state.writes.values())
    assert done <= len(shop.sent) == len(set(shop.sent)) <= len(state.writes)


@pytest.mark.parametrize("strategy", ["plan", "reflect"])
async def test_resume_after_any_event_repeats_no_finished_step(make_app, strategy):
    def model(prompt):
        request = prompt.messages[-1].text
        if prompt.grammar:
            return last_source(prompt)
        if "-> not found" in request:
            return 'replan\nE2 = echo("b")'
        return (
            "continue" if "E3 = echo(" in request else 'E1 = echo("a")\nE2 = nothing()\nE3 = echo("#E1 #E2")'
        )

    app = make_app(model, tools=Shop().tools)
    whole = await app.ask("Well?", strategy=strategy)
    assert whole.short_answer == "a b"
    for cut in range(1, len(await app.events(whole.run_id))):
        dying, shop = make_app(model, tools=Shop().tools), Shop()
        crash_at(dying, cut)
        with pytest.raises(Crash):
            await dying.ask("Well?", strategy=strategy)
        run = (await app.runs())[0]
        finished = Counter(
            e.outcome.value for e in await journalled(app, run, "step_ended") if e.status == "done"
        )
        answer = await make_app(model, tools=shop.tools).resume(run.run_id)
        assert (run.status, answer.answer, answer.citations) == ("interrupted", whole.answer, whole.citations)
        assert finished + Counter(c for c in shop.calls if c != "nothing") == Counter(["a", "b", "a b"])
        assert_invariants(await app.events(run.run_id))


async def test_a_child_run_is_resumed_where_it_stopped(make_app, notes):
    def model(prompt):
        return (
            citing("From {founded}: Greta Holm did.\nShort answer: Greta Holm")(prompt)
            if prompt.grammar
            else "continue"
        )

    app = make_app(model)
    await app.add(notes)
    for cut in range(2, 10):
        dying = make_app(model)
        crash_at(dying, cut)
        with pytest.raises(Crash):
            await dying.ask("Who?", plan="E1 = Who founded Alder Mill?", strategy="reflect")
        answer = await app.resume((await app.runs())[0].run_id)
        assert (answer.short_answer, await statuses(app, answer)) == ("Greta Holm", {"E1": "done"})
        assert [event.path for event in await journalled(app, answer, "step_ended")] == [("E1",), ()]


async def test_a_run_that_is_going_cant_be_resumed(make_app, shop):
    stream = aiter(make_app(tools=shop.tools).ask("Well?", plan="E1 = hang()"))
    run_id = (await anext(stream)).run_id
    with pytest.raises(ConflictError, match="still going"):
        await make_app(tools=shop.tools).resume(run_id)
    await stream.aclose()


async def test_a_step_whose_tool_is_gone_fails_plainly(make_app, shop):
    waiting = await make_app(tools=shop.tools).ask("Well?", plan='E1 = email("a")', strategy="rewoo")
    app = make_app(tools=[shop.echo])
    answer = await app.resume(waiting.run_id, Approve())
    assert (await statuses(app, answer), shop.sent) == ({"E1": "failed"}, [])
    assert answer.status != "answered"
