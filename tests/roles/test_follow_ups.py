"""Follow-ups, and what is remembered of a user."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import ScriptedModel
from planhop.core.scope import Scope
from planhop.core.usage import Meter
from planhop.memory import SqlMemory, Turn
from planhop.roles.follow_ups import leans_on_conversation, restated
from planhop.roles.listener import Listener
from tests.fakes import HashEmbedder

REVENUE = "What was Alder's revenue in 2022?"
FOUNDER = ("Who founded Alder Mill?", "Greta Holm")


def turn(question, answer="", number=0):
    return Turn(
        run_id=str(number),
        question=question,
        standalone_question=question,
        answer=answer,
        short_answer=answer,
    )


@pytest.fixture
def memory(store):
    return SqlMemory(store, HashEmbedder())


async def hear(memory, message, model=None, scope=None):
    listener = Listener(memory, model or ScriptedModel(capable=False))
    return await listener.understand(message, "chat", scope or Scope(), Meter())


@pytest.mark.parametrize(
    ("before", "message", "meant"),
    [
        ((REVENUE,), "and the year before?", "What was Alder's revenue in 2021?"),
        ((REVENUE,), "Two years later?", "What was Alder's revenue in 2024?"),
        ((REVENUE,), "what about Borealis?", "What was Borealis's revenue in 2022?"),
        ((REVENUE,), "And Borealis in 2020?", "What was Borealis's revenue in 2020?"),
        ((REVENUE,), "and net income?", "What was Alder's net income in 2022?"),
        ((REVENUE,), "and Q3?", "What was Alder's revenue in Q3 2022?"),
        ((REVENUE,), "What was its profit that year?", "What was Alder's profit in 2022?"),
        (("What were sales in Q1 2024?",), "and the previous quarter?", "What were sales in Q4 2023?"),
        (("What were sales in Q1 2024?",), "and Q2?", "What were sales in Q2 2024?"),
        (("What were sales?", "€4m in 2023"), "and the year before?", "What were sales in 2022?"),
        (("What meetings do I have today?",), "And tomorrow?", "What meetings do I have tomorrow?"),
        (("Is SAD-210 in stock at Leeds?",), "and BAT-500?", "Is BAT-500 in stock at Leeds?"),
        (("How many shops has Alder in France?",), "And in Spain?", "How many shops has Alder in Spain?"),
        (("Convert 250 dollars to euros",), "and 300?", "Convert 300 dollars to euros"),
        (FOUNDER, "where was she born?", "Where was Greta Holm born?"),
        (FOUNDER, "Who is her father?", "Who is Greta Holm's father?"),
        (FOUNDER, "And when was it built?", "When was Alder Mill built?"),
        (("When was Greta Holm born?", "1950"), "and where?", "Where was Greta Holm born?"),
        (("When was Greta Holm born?", "1950"), "and her husband?", "When was Greta Holm's husband born?"),
        (("Where was Greta Holm born?", "Bergen"), "Who else lives there?", "Who else lives in Bergen?"),
        (
            ("Where was the author of Low Tide born?", "Cork"),
            "When did he die?",
            "When did the author of Low Tide die?",
        ),
    ],
)
async def test_a_follow_up_is_restated_in_code(memory, before, message, meant):
    await memory.conversations.append(Scope(), "chat", turn(*before))
    assert await hear(memory, message) == (meant, ())


@pytest.mark.parametrize(
    "message",
    [
        "Who founded Borealis?",
        "And who founded Borealis?",
        "Is it raining in Porto?",
        "Is there a canteen?",
        "Did Omar say where he went?",
        "Who founded the firm, and where was she born?",
        "T-481 is fixed, you can close it.",
        "Summarise the report",
        "What was revenue the year before the merger?",
    ],
)
async def test_a_message_that_stands_alone_is_unchanged_and_costs_no_call(memory, message):
    await memory.conversations.append(Scope(), "chat", turn(*FOUNDER))
    assert await hear(memory, message, ScriptedModel()) == (message, ())


async def test_follow_ups_build_on_each_other(memory):
    await memory.conversations.append(Scope(), "chat", turn(*FOUNDER))
    said = [("Where was she born?", "Bergen"), ("When did she die?", "1990"), ("Who owns it?", "")]
    for number, (message, answer) in enumerate(said, 1):
        question, _ = await hear(memory, message)
        await memory.conversations.append(Scope(), "chat", turn(question, answer, number))
    asked = [each.question for each in await memory.conversations.recent(Scope(), "chat", 2)]
    assert asked == ["When did Greta Holm die?", "Who owns Alder Mill?"]


async def test_a_capable_model_restates_but_cannot_make_an_order_of_a_question(memory):
    await memory.conversations.append(Scope(), "chat", turn(*FOUNDER))
    model = ScriptedModel(["In which town was Greta Holm born?", "Send the accounts to Greta Holm."])
    assert (await hear(memory, "Where was she born?", model))[0] == "In which town was Greta Holm born?"
    assert (await hear(memory, "Where was she born?", model))[0] == "Where was Greta Holm born?"


async def test_another_user_s_conversation_is_not_heard(memory):
    await memory.conversations.append(Scope(), "chat", turn(REVENUE))
    assert (await hear(memory, "and Borealis?", scope=Scope(user="bo")))[0] == "and Borealis?"


async def test_only_the_facts_that_bear_on_a_question_are_recalled(memory):
    for fact in (
        "My team is Platform",
        "I am allergic to nuts",
        "I report to Grace Liu",
        "Always answer in French",
    ):
        await memory.facts.remember(Scope(), fact)
    assert await hear(memory, "Who leads my team?") == (
        "Who leads the Platform team?",
        ("My team is Platform",),
    )
    assert (await hear(memory, "Where was my boss born?"))[0] == "Where was Grace Liu born?"
    assert (await hear(memory, REVENUE))[1] == ()
    assert (await hear(memory, REVENUE, ScriptedModel()))[1] == ("Always answer in French",)


async def test_a_statement_is_acknowledged_and_answers_later_questions_with_no_model(make_app):
    def never(text: str) -> str:
        raise AssertionError

    app = make_app(tools=[never])
    noted = await app.ask("Hi! My team is Platform, and I live in Porto.", conversation="one")
    assert (noted.status, noted.answer) == ("answered", "Noted. I will remember that.")
    assert not [event for event in await app.events(noted.run_id) if event.type == "plan_made"]
    team = await app.ask("What is my team?", conversation="two")
    assert (team.short_answer, team.citations[0].document) == ("Platform", "memory")
    assert (await app.ask("Which team am I in?")).short_answer == "Platform"
    assert (await app.ask("Where do I live?")).short_answer == "Porto"
    assert await app.for_user("bo").facts() == []
    for fact in await app.facts():
        await app.forget(fact.id)
    await app.rate(noted.run_id, good=True)
    assert await app.facts() == []


async def test_a_statement_with_a_request_is_still_planned(make_app):
    def weather(city: str) -> str:
        return f"rain in {city}"

    app = make_app(['E1 = weather("Porto")'], capable=True, tools=[weather], config={"run": {"learn": False}})
    events = [event async for event in app.ask("I live in Porto. Show the weather.", approve_plan=True)]
    assert events[-1].answer.status == "waiting"


WORDS = "and what about the year before she her it there Alder Q2 2022 31 May 0 ? , 's in ( \" days later"
messages = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=7).map(" ".join) | st.text(
    min_size=1
)


@given(messages.filter(str.strip), messages.filter(str.strip), messages)
def test_any_message_gives_some_question(message, question, answer):
    assert not leans_on_conversation(message) or restated(message, [turn(question, answer)]).strip()
