"""Saved conversations are played in a copy of the shop, and nothing reaches the real one."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest

from planhop import Approve, ScriptedModel
from planhop.app.api import Internals
from planhop.app.desk import Desk
from planhop.core.errors import ConflictError, InputError, SettingsError
from planhop.knowledge.indexing.files import Supplied
from planhop.shop.checks.replies import Response, differences
from tests.shop.order_kit import CANCEL, SECRET, stocked
from tests.shop.taught_kit import EXPRESS, RETURNS, models, shop_in


@pytest.fixture
async def shop(make_app, tmp_path, store, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)
    config = shop_in(tmp_path, orders={"mail": {"sender": "a@shop.example", "folder": tmp_path / "mail"}})
    app = make_app(models(), config=config)
    app.config, app.orders = config, await stocked(store)
    return app


async def saved(app, *messages, user="visitor"):
    for message in messages:
        answer = await app.for_user(user).ask(message, conversation="c")
    return await app.checks.save(answer.run_id)


def what_differs(trial):
    return {d.kind: (d.before, d.after) for r in trial.results for e in r.exchanges for d in e.differences}


@pytest.mark.both_stores
async def test_other_pages_are_tried_without_going_live_and_a_difference_can_be_accepted(shop, tmp_path):
    await shop._components.knowledge.add(
        [Supplied("uploads (help)/wrap.md", b"# Gifts\n\nGift wrapping costs $4.")],
        shop._scope,
        collection="help",
    )
    await shop.teaching.edit_page("returns.md", "# Returns\n\nReturns are free for 60 days.")
    check = await saved(shop, EXPRESS, RETURNS, "What does gift wrapping cost?")
    assert [re.search(r"\d+", each.reply.text)[0] for each in check.exchanges] == ["12", "60", "4"]
    assert [each.verdict for each in (await shop.checks.run()).results] == ["same"]

    (tmp_path / "new").mkdir()
    (tmp_path / "new/delivery.md").write_text("# Delivery\n\n## Options\n\nExpress delivery costs $14.\n")
    (tmp_path / "new/returns.md").write_text("# Returns\n\nReturns are free for 10 days.\n")
    trial = await shop.checks.run(pages=tmp_path / "new")
    assert what_differs(trial).keys() == {"figures", "source text"}
    assert what_differs(trial)["figures"] == (("$12",), ("$14",))
    assert "$12" in (await shop.ask(EXPRESS)).answer
    assert (await shop.checks.last_run()).results == trial.results

    await shop.checks.accept(check.id)
    assert (await shop.checks.last_run()).results[0].verdict == "same"
    assert what_differs(await shop.checks.run())["figures"] == (("$14",), ("$12",))


async def test_other_settings_models_and_a_draft_are_tried(shop):
    await shop.for_user("visitor").shop.sign_in("c", await shop.shop.token("ada"))
    check = await saved(shop, EXPRESS, CANCEL[0])
    assert (check.customer, check.exchanges[1].reply.writes[0].state) == ("ada", "proposed")
    stricter = shop.config | {"shop": shop.config["shop"] | {"orders": {"staff_above": 10}}}
    before, after = what_differs(await shop.checks.run(against=stricter))["writes"]
    assert before == ("proposed: make changes (action cancel, order 1004)",) and "cancel" not in "".join(
        after
    )

    declining = ScriptedModel(lambda _: "en\ndecline()", capable=False)
    assert what_differs(await shop.checks.run(model=declining))["agents"][1] == ("refusal",)

    trial = await shop.checks.run(prepare=lambda copy: copy.teaching.answer(EXPRESS, "It costs $15."))
    assert what_differs(trial)["sources"] == (("delivery.md · Options",), (f"Our team's answer · {EXPRESS}",))
    assert await shop.teaching.answers() == []


async def test_a_second_transfer_finds_the_ticket_of_the_first_as_it_did(shop):
    check = await saved(shop, "I want a person", "me@example.com", "I want a person", EXPRESS)
    trial = await shop.checks.run()
    assert (trial.results[0].verdict, check.note) == ("same", ""), what_differs(trial)


async def test_a_check_ends_where_staff_took_over(shop):
    visitor, inside = shop.for_user("visitor:a"), Internals.of(shop)
    first, kept = await visitor.ask(EXPRESS, conversation="c"), inside.components.conversations
    thread = await kept.thread("default", (await kept.of_run("default", first.run_id)).id)
    await Desk(inside, inside.scope).write(thread, "Sam here.", "key")
    check = await saved(shop, RETURNS, user="visitor:a")
    assert [each.message for each in check.exchanges] == [EXPRESS] and "staff took over" in check.note
    assert (await shop.checks.run()).results[0].verdict == "same"


def rows_in(folder):
    def dump(file):
        with closing(sqlite3.connect(file)) as db:
            tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            return {name: db.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables}

    return {file.name: dump(file) for file in folder.glob("*.db") if file.name != "checks.db"}


async def test_a_run_changes_no_row_of_the_store_and_sends_no_mail(shop, tmp_path, location, store):
    shopper, mail = shop.for_user("by code"), tmp_path / "mail/ada@example.com.eml"
    for message in (CANCEL[0], "ada@example.com 97205"):
        await shopper.ask(message, conversation="c")
    waiting = await shopper.ask(re.search(r"code is (\d{6})", mail.read_text())[1], conversation="c")
    before = await shop.orders.order("ada", "1004")
    await shopper.resume(waiting.run_id, Approve())
    await shop.checks.save(waiting.run_id)
    await saved(shop, "I want a person", "me@example.com", user="ticket")
    await saved(shop, "sign me up for the newsletter", "me@example.com", "yes", user="lead")
    reset = "UPDATE orders SET data = ? WHERE number = '1004'", [before.model_dump_json()]
    await shop.orders._database.write(lambda db: db.execute(*reset))
    mail.unlink()

    rows = rows_in(location)
    trial = await shop.checks.run()
    assert rows_in(location) == rows and not mail.exists()
    assert [each.verdict for each in trial.results] == ["same"] * 3, what_differs(trial)
    made = {w.tool for r in trial.results for e in r.exchanges for w in e.got.writes if w.state == "made"}
    assert made >= {"make_changes", "open_ticket", "save_lead"}


@pytest.mark.both_stores
async def test_one_run_at_a_time_and_a_failure_is_kept(shop, make_app):
    with pytest.raises(InputError, match="no checks"):
        await shop.checks.run()
    await saved(shop, EXPRESS)
    begun, replica = asyncio.Event(), make_app(models(), config=shop.config)

    async def stall(_):
        begun.set()
        await asyncio.Future()

    running = asyncio.ensure_future(shop.checks.run(prepare=stall))
    await begun.wait()
    with pytest.raises(ConflictError, match="is running the checks"):
        await replica.checks.run()
    running.cancel()
    await asyncio.wait([running])
    assert (await replica.checks.last_run()).state == "stopped"
    with pytest.raises(SettingsError):
        await shop.checks.run(against=shop.config | {"team": {"agents": {"idle": {"purpose": "nothing"}}}})
    assert "nothing to go by" in (await replica.checks.last_run()).error

    await replica.checks.run()
    await shop.prune(days=0)
    assert (len(await shop.checks.saved()), (await shop.checks.last_run()).results) == (1, ())


@pytest.mark.parametrize(
    ("before", "after", "differ"),
    [
        ("It is $5.00.", "That's $5", False),
        ("1,000 points", "1000 points", False),
        ("$1.5", "$15", True),
        ("10%", "$10", True),
        ("a@b.org", "c@b.org", True),
    ],
)
def test_figures_are_compared_by_value(before, after, differ):
    assert bool(differences(Response(text=before), Response(text=after))) == differ
