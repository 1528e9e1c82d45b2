"""Only a plan that was rated up is learned, and only as an example."""

import pytest

from planhop import Edit, ScriptedModel
from tests.scripts import BORN, MILL, TWO_HOPS, alone, citing, text_of

AGAIN = "Where was the founder of Corra Works born?"


@pytest.fixture(params=[True, False], ids=["capable", "small"])
async def learner(request, over, make_app):
    """Makes an app, and a test of whether its planner is shown the plan for `BORN`."""
    await over(MILL)

    def make(**run):
        planner = ScriptedModel(lambda _: TWO_HOPS, capable=request.param)
        others = alone(ScriptedModel(citing("In Bergen {Bergen}.")))
        app = make_app(others | {"planner": planner}, config={"run": run})

        async def is_shown(question=AGAIN, asker=app):
            calls = len(planner.prompts)
            await asker.plan(question)
            assert len(planner.prompts) == calls + 1
            return "E1 = Who founded Alder Mill?" in text_of(planner.prompts[-1])

        return app, is_shown

    return make


async def test_a_plan_is_an_example_once_it_is_rated_up_and_until_it_is_rated_down(learner):
    app, is_shown = learner()
    answer = await app.ask(BORN)
    assert (answer.status, await is_shown(), await is_shown(BORN)) == ("answered", False, False)
    await app.rate(answer.run_id, good=True)
    assert (await is_shown(), await is_shown(BORN)) == (True, True)
    await app.rate(answer.run_id, good=False)
    assert not await is_shown()


async def test_an_example_is_for_like_questions_of_its_own_user(learner):
    app, is_shown = learner()
    await app.rate((await app.ask(BORN)).run_id, good=True)
    assert not await is_shown("How much does a kettle cost?")
    assert not await is_shown(asker=app.for_user("bo"))


async def test_a_persons_edit_is_learned_only_if_it_is_rated_up(learner):
    app, is_shown = learner()
    waiting = await app.ask(BORN, approve_plan=True)
    answer = await app.resume(waiting.run_id, Edit("E1 = Who founded Alder Mill?\nE2 = Where is #E1 from?"))
    assert not await is_shown()
    await app.rate(answer.run_id, good=True)
    assert await is_shown()


async def test_with_learning_off_nothing_is_kept_or_shown(learner):
    (on, shown_on), (off, shown_off) = learner(), learner(learn=False)
    await off.rate((await off.ask(BORN)).run_id, good=True)
    assert not await shown_on()
    await on.rate((await on.ask(BORN)).run_id, good=True)
    assert (await shown_on(), await shown_off()) == (True, False)
