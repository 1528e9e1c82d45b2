"""Confirming, amending and declining in a conversation; drafts, lessons and brands."""

import asyncio
import re
from dataclasses import replace

import pytest

from planhop import Agent, Approve, Edit, PlanhopError, ScriptedModel, ToolContext
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from tests.engine.team.kit import Store, doing, reading

pytestmark = pytest.mark.both_stores

SAID = {
    "Yes, please.": "agreed",
    "no thanks": "refused",
    "yes": 'say(text="To what?")',
    "where is my parcel": 'orders(request="where is my parcel")',
    **{
        each: f'refunds(request="{each}")'
        for each in ("yes but refund only the hat", "refund ok?", "my parcel")
    },
}


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def say(make_app, store):
    """Each message comes to a new object, as it would to a new process."""
    return lambda message: make_app(reading(SAID), agents=store.agents).ask(message, conversation="c")


async def test_a_write_is_shown_in_words_and_a_yes_confirms_it(say, store):
    waiting = await say("refund my money")
    assert waiting.status == "waiting"
    assert waiting.answer == "Shall I refund it?\n- Amount: $40\n- For: refund my money"
    assert not store.refunded
    done = await say("Yes, please.")
    assert (done.run_id, done.status, done.answer) == (waiting.run_id, "answered", "I have refunded $40.")
    assert store.refunded == ["refund my money"]


async def test_no_declines(say, store):
    await say("refund my money")
    assert (await say("no thanks")).answer == "All right, I have changed nothing."
    assert not store.refunded


@pytest.mark.parametrize("message", ["yes but refund only the hat", "refund ok?"])
async def test_anything_else_amends_and_is_shown_again(say, store, message):
    first, second = await say("refund my money"), await say(message)
    assert second.run_id != first.run_id
    assert second.requests[0].details["For"] == f"refund my money {message}"
    assert not store.refunded
    await say("yes")
    assert store.refunded == [f"refund my money {message}"]


async def test_a_write_that_was_left_behind_can_no_longer_be_confirmed(say, store, make_app):
    first = await say("refund my money")
    assert (await say("where is my parcel")).agents == ("orders",)
    with pytest.raises(PlanhopError, match="not waiting"):
        await make_app(agents=store.agents).resume(first.run_id, Approve())


async def test_a_yes_after_a_side_question_brings_nothing_back(say, store):
    await say("refund my money")
    await say("where is my parcel")
    assert ((await say("yes")).requests, store.refunded) == ((), [])


async def test_the_model_may_find_an_amendment_in_words_that_are_like_another_agents(say):
    await say("refund my money")
    assert (await say("my parcel")).requests[0].details["For"] == "refund my money my parcel"


async def test_an_edit_is_shown_again_before_it_is_sent(make_app, store):
    app = make_app(agents=store.agents)
    first = await app.ask("refund my money")
    second = await app.resume(first.run_id, Edit({"request": "the hat"}))
    assert (second.requests[0].details["For"], store.refunded) == ("the hat", [])
    await app.resume(first.run_id, Approve())
    assert store.refunded == ["the hat"]


async def test_nothing_is_sent_if_the_amount_changed_after_it_was_shown(say, store):
    await say("refund my money")
    store.amount = "$4"
    assert "has changed since you saw it" in (await say("yes")).answer
    assert not store.refunded


async def test_a_rule_that_forbids_a_write_is_told_and_nobody_is_asked(say):
    answer = await say("refund my money for the gift")
    assert (answer.answer, answer.requests) == ("A gift can't be refunded.", ())


async def test_what_was_said_before_a_wait_is_not_said_again(make_app, store):
    app = make_app(["continue"], agents=store.agents)
    plan = 'E1 = orders(request="a")\nE2 = refunds(request="b")'
    waiting = await app.ask("Two things", plan=plan)
    assert waiting.answer.startswith("Your green raincoat is delayed.\n\nShall I refund it?")
    assert (await app.resume(waiting.run_id, Approve())).answer == "I have refunded $40."


async def test_a_question_offers_choices_and_takes_the_next_message(make_app, store):
    async def quiz(request: str, context: ToolContext) -> Outcome:
        return Outcome(value=1, reply=(Statement(f"For {context.ask('Your skin?', ['dry', 'oily'])}."),))

    app = make_app(agents=[doing("quiz", "creams", quiz), *store.agents])
    assert (await app.ask("creams", conversation="c")).requests[0].choices == ("dry", "oily")
    assert (await app.ask("dry", conversation="c")).answer == "For dry."
    await app.ask("creams", conversation="c")
    assert (await app.ask("where is my parcel", conversation="c")).agents == ("orders",)


async def test_the_router_learns_from_ratings_and_forgets_with_the_user(make_app, store):
    app = make_app(agents=store.agents)
    ada, odd = app.for_user("ada"), "wheres me stuff then"
    await ada.rate((await ada.ask(odd, agent="people")).run_id, good=True)
    assert (await app.for_user("bob").plan(odd)).steps[0].use == "people"
    await ada.erase()
    assert not await app._components.memory.lessons.of_brand(app._scope, 10)


async def test_in_assist_mode_replies_are_drafts_and_an_edit_becomes_an_example(make_app, tmp_path):
    (file := tmp_path / "help.md").write_text("Returns are free for 30 days.")
    model = ScriptedModel(['E1 = search(question="returns")', "Returns are free for 30 days."] * 2)
    agents = [
        Agent(name="support", purpose="returns", knowledge=["help"], handoffs=["human_transfer"]),
        doing("human_transfer", "a person", Store().ticket),
    ]
    team = {"assist": True, "voice": "Cheerful.", "documents": {"help": [str(file)]}}
    app = make_app(model, agents=agents, config={"team": team})
    answer = await app.for_user("ada").ask("returns", conversation="c")
    assert answer.draft
    with pytest.raises(PlanhopError, match="no agent 'human_transfer'"):
        await app.ask("x", agent="human_transfer")
    assert [(draft.user, draft.text) for draft in await app.drafts()] == [("ada", answer.answer)]
    await app.send(answer.run_id, "Happy to help, ada@example.com! Free for 30 days.")
    assert await app.drafts() == []
    with pytest.raises(PlanhopError, match="sent already"):
        await app.send(answer.run_id)
    await app.discard((await app.for_user("bob").ask("returns")).run_id)
    assert await app.drafts() == []
    manner = "\n".join(message.text for message in model.prompts[-1].messages)
    assert "Cheerful." in manner
    assert "Happy to help" in manner
    assert "ada@example.com" not in manner


async def test_brands_have_their_own_agents_and_documents(make_app, tmp_path):
    brands = {}
    for brand, days in (("north", 30), ("south", 14)):
        (file := tmp_path / f"{brand}.md").write_text(f"The window for returns is {days} days.")
        agents = {f"{brand}_help": {"purpose": "window for returns", "knowledge": ["help"]}}
        brands[brand] = {"team": {"agents": agents, "documents": {"help": [str(file)]}}}

    def reading(prompt):
        days = re.findall(r"(\d+) days", prompt.messages[-1].text)
        if not days:
            return "E1 = What is the window for returns?"
        return f"From [S1]: It is {days[0]} days.\nShort answer: {'/'.join(days)}"

    small = ScriptedModel(reading, capable=False)
    app = make_app(
        dict.fromkeys(["planner", "executor", "reviewer", "solver"], small), config={"brands": brands}
    )
    for brand, days in (("north", "30"), ("south", "14")):
        answer = await app.for_user("u", brand=brand).ask("What is the window for returns?")
        assert (answer.agents, answer.short_answer) == ((f"{brand}_help",), days)
        assert all(source.document.endswith(f"{brand}.md") for source in answer.evidence)
    with pytest.raises(PlanhopError, match="no brand 'nort'; did you mean 'north'"):
        await app.for_user("u", brand="nort").ask("hello")


async def test_a_draft_that_two_of_staff_send_at_once_is_delivered_once(make_app):
    delivered = []

    async def deliver(delivery):
        delivered.append(delivery.text)
        return delivery.text

    agent = replace(doing("support", "tickets", Store().ticket), deliver=deliver)
    app = make_app(agents=[agent], config={"team": {"assist": True}})
    run_id = (await app.ask("help", agent="support", conversation="c")).run_id
    await asyncio.gather(app.send(run_id, "One"), app.send(run_id, "Two"), return_exceptions=True)
    assert len(delivered) == 1
