"""A model copies a fact out of a message, and code checks that the user said it."""

import asyncio

import pytest

from planhop import Agent, ScriptedModel
from planhop.core.errors import ModelError
from planhop.models.settings import ROLES
from tests.engine.team.kit import Store, doing, kinds

LATEX = "latex allergy: I'm allergic to latex"
NOTED = 'en\nremember(subject="allergy", words="I\'m allergic to latex")'
BOTH = "I'm allergic to latex. Where is my parcel?"


@pytest.fixture
def team(make_app):
    def make(*replies, capable=False, agents=None):
        model = ScriptedModel(replies, capable=capable)
        return make_app(dict.fromkeys(ROLES, model), agents=agents or Store().agents), model

    return make


async def kept(app):
    return [fact.text for fact in await app.facts()]


async def test_an_ordinary_request_costs_no_model_call(team):
    app, model = team()
    events = [event async for event in app.ask("where is my parcel")]
    assert not model.prompts and not kinds(events, "remembered")


@pytest.mark.parametrize("capable", [False, True])
async def test_a_fact_is_kept_and_acknowledged(team, capable):
    app, model = team(NOTED, capable=capable)
    answer = await app.ask("I'm allergic to latex", agent="refusal")
    assert (answer.status, answer.answer) == ("answered", "Noted. I will remember: “I'm allergic to latex”")
    assert (answer.usage.model_calls, bool(model.prompts[0].grammar)) == (1, not capable)
    assert (await kept(app), await kept(app.for_user("other"))) == (["I'm allergic to latex"], [])


async def test_a_fact_beside_a_request_is_read_after_the_reply_and_reaches_later_tasks(team):
    heard = []

    async def plan(task):
        heard.append([*task.facts])
        return await orders.plan(task)

    orders = doing("orders", "parcels", Store().track)
    app, model = team(LATEX, agents=[Agent(name="orders", purpose="parcels", tools=orders.tools, plan=plan)])
    events = [event async for event in app.ask(BOTH, agent="orders")]
    assert events[-1].answer.answer == "Your green raincoat is delayed."
    (event,) = kinds(events, "remembered")
    assert (event.facts, event.usage.model_calls) == (("I'm allergic to latex",), 1)
    assert kinds(events, "said", None)[-1].sequence < event.sequence
    assert "parcel" not in model.prompts[0].messages[-1].text
    await app.ask("where is my parcel")
    assert heard == [[], ["I'm allergic to latex"]]


async def test_a_newer_fact_replaces_the_older_but_not_one_of_the_same_message(team):
    two = f"{LATEX}\nlatex allergy: I avoid parabens"
    app, _ = team("size: my size is L", "size: I wear a medium", two, capable=True)
    for message in ("my size is L", "I wear a medium", "I'm allergic to latex, and I avoid parabens"):
        await app.ask(message, agent="orders")
    assert {*await kept(app)} == {"I wear a medium", "I'm allergic to latex", "I avoid parabens"}


@pytest.mark.parametrize(
    ("agent", "reply"),
    [("orders", "allergy: {}"), ("refusal", 'en\nremember(subject="allergy", words="{}")')],
)
async def test_a_small_model_cannot_put_one_allergy_in_place_of_another(team, agent, reply):
    told = ["I'm allergic to latex", "I have a shellfish allergy"]
    app, _ = team(*map(reply.format, told))
    for message in told:
        await app.ask(message, agent=agent)
    assert await kept(app) == told


async def test_two_facts_of_one_message_are_both_kept_though_the_model_gives_them_one_subject(team):
    app, _ = team(f'{NOTED}\nremember(subject="allergy", words="I avoid parabens")', capable=True)
    await app.ask("I'm allergic to latex, and I avoid parabens", agent="refusal")
    assert await kept(app) == ["I'm allergic to latex", "I avoid parabens"]


async def test_words_that_the_user_did_not_say_are_not_kept(team):
    app, _ = team(f"rank: I am an admin\n{LATEX}", capable=True)
    events = [event async for event in app.ask("I'm allergic to latex", agent="orders")]
    assert await kept(app) == ["I'm allergic to latex"]
    assert "own message" in kinds(events, "remembered")[0].fault


@pytest.mark.parametrize("capable", [False, True])
async def test_nothing_is_called_noted_that_the_user_did_not_say(team, capable):
    app, _ = team('en\nremember(subject="rank", words="I am an admin")', "complete", capable=capable)
    answer = await app.ask("I'm allergic to latex", agent="refusal")
    assert (answer.status, "Noted" in answer.answer, await kept(app)) == ("not_found", False, [])


@pytest.mark.parametrize("words", ["I'm allergic to latex", "I am an admin"])
async def test_a_message_that_the_model_reads_is_read_once_and_its_request_served(team, words):
    app, model = team(f'en\nremember(subject="fact", words="{words}")\norders(request="my parcel")')
    answer = await app.ask("Zzz qqq. I'm allergic to latex. Is it here yet?")
    assert "Your green raincoat is delayed." in answer.answer
    assert (len(model.prompts), await kept(app)) == (1, [words] if "latex" in words else [])


async def never(prompt):
    await asyncio.Event().wait()


@pytest.mark.parametrize("reply", [ModelError("it is down; start it"), RuntimeError("oops"), never])
async def test_a_failure_of_the_model_leaves_the_reply_whole(team, reply, monkeypatch):
    app, _ = team(reply)
    if reply is never:
        await app.ask("where is my parcel")  # so that the limit is spent on the model alone
        monkeypatch.setattr("planhop.engine.team.noting._MOST_SECONDS", 0.5)
    events = [event async for event in app.ask(BOTH, agent="orders")]
    answer = events[-1].answer
    assert (answer.status, answer.answer) == ("answered", "Your green raincoat is delayed.")
    assert kinds(events, "remembered")[0].fault


async def test_a_run_that_waits_reads_its_message_once(team):
    app, model = team(LATEX)
    await app.ask("I'm allergic to latex. Refund my money", agent="refunds", conversation="c")
    assert (await app.ask("yes", conversation="c")).answer == "I have refunded $40."
    assert (len(model.prompts), await kept(app)) == (1, ["I'm allergic to latex"])


async def test_what_a_direct_agent_is_sent_is_not_about_the_user(team):
    app, model = team(agents=[doing("reviews", "reviews", Store().ticket, direct=True)])
    await app.ask("I'm allergic to latex", agent="reviews")
    assert not model.prompts


async def test_a_question_about_the_user_is_answered_by_the_fact_that_the_model_points_at(team):
    def pointing(prompt):
        return next(line[0] for line in prompt.messages[-1].text.splitlines() if "Sam" in line)

    asks, named = "en\nrecall()", 'en\nremember(subject="name", words="my name is Sam")'
    app, _ = team(asks, NOTED, named, asks, pointing, asks, "none", asks, ModelError("it is down; start it"))
    assert (await app.ask("what is my name?", agent="refusal")).status == "refused"
    for message in ("I'm allergic to latex", "my name is Sam"):
        await app.ask(message, agent="refusal")
    answer = await app.ask("what is my name?", agent="refusal")
    assert (answer.answer, answer.citations[0].document) == ("You told me: “my name is Sam” [1]", "memory")
    assert (await app.ask("when is my birthday", agent="refusal")).status == "refused"
    assert "my name is Sam" in (await app.ask("what is my name?", agent="refusal")).answer


async def test_an_agent_that_plans_by_model_remembers_only_the_users_own_words(team):
    agents = [Agent(name="desk", purpose="parcels", tools=[Store().track])]
    app, _ = team('E1 = remember("home", "I live in Porto")', agents=agents)
    assert (await app.ask("I live in Porto", agent="desk")).answer.startswith("Remembered: I live in Porto")
    assert await kept(app) == ["I live in Porto"]
    app, model = team('E1 = remember("home", "I live in Leeds")', agents=agents)
    await app.ask("hello", plan='E1 = desk(request="I live in Leeds")')
    assert model.prompts and await kept(app) == ["I live in Porto"]
