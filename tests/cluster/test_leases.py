"""Who may append to a run, when its holder is on another machine."""

import asyncio
import random
from contextlib import AsyncExitStack, suppress

import pytest

from planhop import tool
from planhop.core.errors import ConflictError
from planhop.core.events import RunStarted, Said
from planhop.core.scope import Scope
from planhop.store.journal import leases
from planhop.store.journal.holds import Claim
from planhop.store.journal.sql import SqlJournal
from tests.engine.kit import of_type

ANA = Scope(user="ana")


@pytest.fixture
async def journals(open_store, monkeypatch):
    monkeypatch.setattr(leases, "_WAIT_SECONDS", 0)
    pair = [SqlJournal(open_store()) for _ in range(2)]
    await pair[0].append(ANA, RunStarted(run_id="r", question="?"))
    return pair


def said(sequence):
    return Said(run_id="r", sequence=sequence, text="hello")


async def test_a_later_attempt_shuts_out_the_earlier_before_it_has_appended_anything(journals):
    old, new = journals
    async with old.holding("r", Claim("job", 1)) as lost, new.holding("r", Claim("job", 2)) as held:
        with pytest.raises(ConflictError, match="taken over"):
            await old.append(ANA, said(1), hold=lost)
        await new.append(ANA, said(1), hold=held)
        await lost.recalled
        assert not held.recalled.done()


async def test_a_lapsed_lease_is_good_until_another_takes_it(journals, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", -1)
    old, new = journals
    async with old.holding("r") as lapsed:
        assert await new.interrupted() == [(ANA, "r")]
        await old.append(ANA, said(1), hold=lapsed)
        async with new.holding("r"):
            with pytest.raises(ConflictError):
                await old.append(ANA, said(2), hold=lapsed)


async def test_a_recall_waits_for_the_holder_to_stop(journals):
    holder, other = journals

    async def cancel():
        async with other.holding("r", Claim(recall=True)) as hold:
            await other.append(ANA, said(2), hold=hold)

    async with holder.holding("r") as hold:
        cancelling = asyncio.create_task(cancel())
        await hold.recalled
        await holder.append(ANA, said(1), hold=hold)
    await cancelling
    assert len(await holder.events(ANA, "r")) == 3


async def test_a_write_lands_though_its_run_is_both_recalled_and_stopped(make_app):
    sending, land = asyncio.Event(), asyncio.Event()

    async def pay() -> str:
        sending.set()
        await land.wait()
        return "paid"

    app = make_app(config={"run": {"preapproved": ["pay"]}}, tools=[tool(pay, writes=True)])
    asking = asyncio.ensure_future(app.ask("Pay", plan="E1 = pay()"))
    await sending.wait()
    (hold,) = app._components.journal._holds._ours
    for stop in (lambda: hold.recalled.set_result(None), asking.cancel, land.set):
        stop()
        await asyncio.sleep(0.05)
    await asyncio.wait([asking])
    assert [each.result for each in of_type(await app.events(hold.name), "write_ended")] == ["done"]


@pytest.mark.parametrize("seed", range(3))
async def test_at_any_time_only_the_one_who_should_have_it_can_append(journals, seed):
    chance, asked, length = random.Random(seed), [], 1
    rightful = its_claim = None
    async with AsyncExitStack() as everything:
        for _ in range(60):
            if chance.random() < 0.4 or not asked:
                claim = chance.choice([Claim(), Claim(chance.choice("ab"), chance.randint(1, 4))])
                journal, stack, got = chance.choice(journals), AsyncExitStack(), None
                with suppress(ConflictError):
                    got = await stack.enter_async_context(journal.holding("r", claim))
                later = its_claim and claim.job == its_claim.job and claim.attempt > its_claim.attempt
                assert bool(got) == bool(rightful is None or later)
                if got:
                    asked.append((journal, got, await everything.enter_async_context(stack)))
                    rightful, its_claim = got, claim
                continue
            journal, hold, stack = chance.choice(asked[-3:])
            if chance.random() < 0.3:
                await stack.aclose()
                rightful = None if hold is rightful else rightful
                continue
            [outcome] = await asyncio.gather(
                journal.append(ANA, said(length), hold=hold), return_exceptions=True
            )
            assert (outcome is None) if hold is rightful else isinstance(outcome, ConflictError)
            length += hold is rightful


async def test_a_write_is_cut_off_when_its_hold_is_lost(journals):
    old, new = journals
    async with old.holding("r", Claim("job", 1)) as lost, new.holding("r", Claim("job", 2)):
        with pytest.raises(ConflictError), lost.sending():
            await asyncio.Event().wait()
