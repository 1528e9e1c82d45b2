"""What every `Journal` must do."""

import asyncio

import pytest

from planhop.core.answer import Answer
from planhop.core.errors import ConflictError, InputError
from planhop.core.events import PlanMade, RunEnded, RunResumed, RunStarted, Said, StepEnded
from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.core.tool import Outcome
from planhop.store.journal.sql import SqlJournal

pytestmark = pytest.mark.both_stores

ANA = Scope(user="ana")
OTHERS = [Scope(user="ben"), Scope(user="ana", brand="other")]


@pytest.fixture
def open_journal(open_store):
    return lambda: SqlJournal(open_store())


def started(run_id="r", at=0.0):
    return RunStarted(run_id=run_id, question=f"{run_id}?", at=at)


def said(sequence, text="hello"):
    return Said(run_id="r", sequence=sequence, text=text)


async def test_events_come_back_as_they_went_in(open_journal):
    outcome = Outcome(value={"ü\0": [1, 2.5, None, True, 10**40]})
    events = [
        started(),
        PlanMade(run_id="r", sequence=1, plan=parse_plan('E1 = f(a="\\#E2") if not #E0'), source="person"),
        StepEnded(run_id="r", sequence=2, path=("E1",), step="E1", status="done", outcome=outcome),
    ]
    await open_journal().append(ANA, *events)
    journal = open_journal()
    assert [await journal.events(ANA, "r", start) for start in (0, 2, 9)] == [events, events[2:], []]


@pytest.mark.parametrize("events", [[started()], [said(0)], [said(2)], [said(1), said(3)]])
async def test_an_append_out_of_sequence_stores_nothing(open_journal, events):
    journal = open_journal()
    await journal.append(ANA, started())
    with pytest.raises(ConflictError):
        await journal.append(ANA, *events)
    assert await journal.events(ANA, "r") == [started()]


async def test_of_many_who_append_at_once_one_wins(open_journal):
    await open_journal().append(ANA, started())
    appends = [open_journal().append(ANA, said(1, str(n))) for n in range(5)]
    results = await asyncio.gather(*appends, return_exceptions=True)
    assert sum(isinstance(result, ConflictError) for result in results) == 4
    assert await open_journal().events(ANA, "r", 1) == [said(1, str(results.index(None)))]


@pytest.mark.parametrize("other", OTHERS)
async def test_a_run_is_its_scopes_alone(open_journal, other):
    journal = open_journal()
    await journal.append(ANA, started())
    for event in (started(), said(1)):
        with pytest.raises(ConflictError):
            await journal.append(other, event)
    with pytest.raises(InputError, match="no run"):
        await journal.events(other, "r")
    assert (await journal.runs(other), await journal.erase(other)) == ([], 0)
    assert await journal.events(ANA, "r") == [started()]


async def test_runs_are_listed_newest_first_with_their_status(open_journal):
    journal, watcher = open_journal(), open_journal()

    async def listed(limit=None):
        return [(run.run_id, run.status) for run in await watcher.runs(ANA, limit)]

    await journal.append(ANA, started("old", at=1))
    async with journal.holding("r"):
        await journal.append(ANA, started(at=2))
        assert await listed() == [("r", "running"), ("old", "interrupted")]
    answer = Answer(run_id="r", status="waiting", answer="")
    await journal.append(ANA, RunEnded(run_id="r", sequence=1, answer=answer))
    assert await listed(1) == [("r", "waiting")]
    await journal.append(ANA, RunResumed(run_id="r", sequence=2))
    assert await listed(1) == [("r", "interrupted")]


async def test_a_follower_gets_each_later_event_once_until_the_run_ends(open_journal):
    journal, seen = open_journal(), []
    await journal.append(ANA, started(), said(1))
    ended = RunEnded(run_id="r", sequence=3, answer=Answer(run_id="r", status="answered", answer=""))
    to_come = [said(2), ended]
    async for batch in open_journal().follow(ANA, "r", after=0):
        seen.append([event.sequence for event in batch])
        if to_come:
            await journal.append(ANA, to_come.pop(0))
    assert seen == [[1], [2], [3]]


async def test_a_run_has_one_holder(open_journal):
    async with open_journal().holding("r"), open_journal().holding("another"):
        with pytest.raises(ConflictError):
            async with open_journal().holding("r"):
                pass


async def test_holders_take_turns_while_a_listing_tests_the_lock(open_journal):
    await open_journal().append(ANA, started())
    inside, most = [], []

    async def drive(journal):
        for _ in range(5):
            async with journal.holding("r"):
                inside.append(journal)
                await journal.runs(ANA)
                most.append(len(inside))
                inside.pop()

    await asyncio.gather(*(drive(open_journal()) for _ in range(3)))
    assert most == [1] * 15


async def test_erased_runs_are_gone_and_cant_be_added_to(open_journal):
    journal = open_journal()
    await journal.append(ANA, started(), said(1))
    await journal.append(OTHERS[0], started("kept"))
    assert await journal.erase(ANA) == 1
    with pytest.raises(ConflictError):
        await journal.append(ANA, said(2))
    assert (await journal.runs(ANA), len(await journal.runs(OTHERS[0]))) == ([], 1)
