"""What every implementation of `Memory` must do."""

import asyncio

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.memory.conversations import Conversation, Turn
from planhop.memory.lessons import LearnedPlan
from planhop.memory.sql import SqlMemory
from tests.fakes import HashEmbedder

pytestmark = pytest.mark.both_stores

ANA = Scope(brand="north", user="ana")
OTHERS = [Scope(brand="north", user="ben"), Scope(brand="south", user="ana")]


@pytest.fixture
def open_memory(open_store):
    return lambda embedder=None: SqlMemory(open_store(), embedder or HashEmbedder())


@pytest.fixture
def memory(open_memory):
    return open_memory()


def turn(run_id, answer="Yes."):
    return Turn(run_id=run_id, question=f"and {run_id}?", standalone_question="Is it?", answer=answer)


def plan(run_id, question="Who made it?"):
    return LearnedPlan(question=question, plan=f"the plan of {run_id}", run_id=run_id)


async def fill(memory, scope, run_id):
    await memory.conversations.append(scope, "chat", turn(run_id))
    await memory.facts.remember(scope, f"I once ran {run_id}", run_id)
    await memory.plans.save(scope, plan(run_id, question=run_id))


async def runs_in(memory, scope):
    turns = await memory.conversations.recent(scope, "chat", 10)
    rows = [*turns, *await memory.facts.list(scope), *await memory.plans.all(scope)]
    return sorted(row.run_id for row in rows)


async def test_recent_turns_come_oldest_first(memory):
    for run_id in "abc":
        await memory.conversations.append(ANA, "chat", turn(run_id))
    await memory.conversations.append(ANA, "other", turn("d"))
    assert await memory.conversations.recent(ANA, "chat", 2) == [turn("b"), turn("c")]
    assert await memory.conversations.recent(ANA, "chat", -1) == []


async def test_a_resumed_run_keeps_its_one_turn_in_place(memory):
    for each in (turn("a", "Waiting."), turn("b"), turn("a", "Done.")):
        await memory.conversations.append(ANA, "chat", each)
    assert await memory.conversations.recent(ANA, "chat", 5) == [turn("a", "Done."), turn("b")]


async def test_conversations_are_listed_latest_first(memory):
    for conversation, run_id in (("old", "a"), ("new", "b"), ("old", "c")):
        await memory.conversations.append(ANA, conversation, turn(run_id))
    assert await memory.conversations.list(ANA) == [
        Conversation(id="old", title="and a?", turns=2),
        Conversation(id="new", title="and b?", turns=1),
    ]


async def test_relevant_facts_come_best_first(memory):
    for text in ("I live in Oslo", "My team is Platform", "I prefer metric units"):
        await memory.facts.remember(ANA, text, "r1")
    best, _ = await memory.facts.relevant(ANA, "Who leads my team?", 2)
    assert best.text == "My team is Platform"


async def test_no_facts_means_no_embedder(open_memory):
    memory = open_memory(embedder=object())
    await memory.facts.remember(OTHERS[0], "I live in Oslo", "r1")
    assert await memory.facts.relevant(ANA, "Where do I live?", 3) == []


async def test_a_fact_is_embedded_once_for_each_model(open_memory):
    await open_memory().facts.remember(ANA, "I live in Oslo", "r1")
    embedders = [HashEmbedder(), HashEmbedder(), HashEmbedder("another")]
    for embedder in embedders:
        await open_memory(embedder).facts.relevant(ANA, "Oslo?", 1)
    assert [len(embedder.embedded) for embedder in embedders] == [1, 0, 1]


async def test_a_newer_fact_replaces_the_older(memory):
    said = [("team", "My team is Platform"), ("home", "I live in Oslo"), ("Team", "my team is now Search")]
    for run_id, (subject, text) in enumerate(said):
        await memory.facts.remember(ANA, text, str(run_id), subject=subject)
    assert [(fact.text, fact.run_id) for fact in await memory.facts.list(ANA)] == [
        ("I live in Oslo", "1"),
        ("my team is now Search", "2"),
    ]


async def test_only_its_owner_can_forget_a_fact(memory):
    fact = await memory.facts.remember(ANA, "I live in Oslo", "r1")
    assert [await memory.facts.forget(scope, fact.id) for scope in (*OTHERS, ANA)] == [False, False, True]
    assert await memory.facts.list(ANA) == []


@pytest.mark.parametrize("text", [" \n", "long " * 200])
async def test_an_empty_or_overlong_fact_is_refused(memory, text):
    with pytest.raises(InputError, match="1 to 500 characters"):
        await memory.facts.remember(ANA, text, "r1")


async def test_a_question_keeps_its_latest_plan(memory):
    for each in plan("r1"), plan("r2", "Why?"), plan("r3"):
        await memory.plans.save(ANA, each)
    assert await memory.plans.all(ANA) == [plan("r2", "Why?"), plan("r3")]


@pytest.mark.parametrize(("question", "run_id"), [("Who made it?", "r9"), ("Why?", "r1")])
async def test_a_plan_is_retired_by_its_question_or_its_run_for_its_user_alone(memory, question, run_id):
    for scope in (ANA, OTHERS[0]):
        await memory.plans.save(scope, plan("r1"))
    await memory.plans.retire(ANA, question, run_id)
    assert (await memory.plans.all(ANA), await memory.plans.all(OTHERS[0])) == ([], [plan("r1")])
    await memory.plans.save(ANA, plan("r2"))
    assert await memory.plans.all(ANA) == [plan("r2")]


@pytest.mark.parametrize("other", OTHERS)
async def test_users_and_brands_are_kept_apart(memory, other):
    await fill(memory, ANA, "r1")
    assert await runs_in(memory, other) == []
    assert await memory.conversations.list(other) == []
    await memory.forget_runs([(other, "r1")])
    await fill(memory, other, "r1")
    await memory.erase(other)
    assert await runs_in(memory, other) == []
    assert await runs_in(memory, ANA) == ["r1"] * 3


async def test_forgetting_runs_takes_their_turns_and_leaves_what_was_learned(memory):
    for run_id in ("r1", "r2", "r3"):
        await fill(memory, ANA, run_id)
    await memory.forget_runs([(ANA, run_id) for run_id in ("r1", "r3", "unknown")])
    assert sorted(await runs_in(memory, ANA)) == ["r1"] * 2 + ["r2"] * 3 + ["r3"] * 2


async def test_two_handles_can_write_at_once(open_memory):
    first, second = open_memory(), open_memory()
    await fill(first, ANA, "r0")
    await asyncio.gather(fill(first, ANA, "r1"), fill(second, ANA, "r2"))
    assert len(await runs_in(open_memory(), ANA)) == 9
