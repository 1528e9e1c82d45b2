"""What a team can still do while its chat model is down."""

import pytest

from planhop import ScriptedModel
from planhop.core.errors import ModelError
from tests.engine.team.kit import Store, everywhere, job_of
from tests.engine.team.menus import Counter

POLICY = "What is your refund policy?"


def down(prompt):
    raise ModelError("it is down; start it")


@pytest.fixture
def shop(make_app, tmp_path):
    def make(models):
        (page := tmp_path / "help.md").write_text("Our refund policy: refunds are free for 30 days.")
        team = {"documents": {"help": [str(page)]}, "agents": {"general_support": {"examples": [POLICY]}}}
        return make_app(
            models, config={"shop": {"agents": ["general_support", "human_transfer"]}, "team": team}
        )

    return make


async def test_a_plain_question_goes_to_the_help_pages_unread(shop):
    solver = ScriptedModel(["From [S1]: Refunds are free for 30 days.\nShort answer: 30"], capable=False)
    others = ScriptedModel(down, capable=False)
    answer = await shop(everywhere(others) | {"solver": solver}).ask(POLICY)
    assert (answer.agents, answer.answer) == (("general_support",), "Refunds are free for 30 days [1].")
    assert "read" not in map(job_of, others.prompts)


@pytest.mark.parametrize("capable", [True, False])
async def test_a_person_is_offered_and_can_be_reached(shop, capable):
    app = shop(everywhere(ScriptedModel(down, capable=capable)))
    for message in (POLICY, "Zzz qqq"):
        answer = await app.ask(message, conversation="c")
        assert "down" not in answer.answer
        assert "a person" in answer.answer
    assert (await app.ask("I want to talk to a human", conversation="c")).status == "waiting"
    assert "as ticket T1" in (await app.ask("it is ada@example.com", conversation="c")).answer
    assert [each.contact for each in await app.shop.tickets()] == ["ada@example.com"]


async def test_agents_that_plan_in_code_get_the_routers_best_guess(make_app):
    store = Store()
    app = make_app(everywhere(ScriptedModel(down)), agents=store.agents)
    await app.ask("refund my money", conversation="c")
    answer = await app.ask("the hat only", conversation="c")
    assert answer.requests[0].details["For"] == "refund my money the hat only"
    assert (await app.ask("yes", conversation="c")).answer == "I have refunded $40."


async def test_a_worded_yes_that_cannot_be_read_writes_nothing(make_app):
    counter, model = Counter(), ScriptedModel(['en\nrefund(item="coat")', down, down, down], capable=False)
    app = make_app(everywhere(model), agents=counter.agents)
    await app.ask("Refund the coat", conversation="c")
    answer = await app.ask("go for it", conversation="c")
    assert (answer.answer.startswith("Sorry"), answer.requests, counter.done) == (True, (), [])
