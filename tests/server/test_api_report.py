"""The shop's report, and approving while a message is being read."""

import asyncio
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from planhop import Approve, ScriptedModel
from planhop.app.api import Internals
from planhop.core.errors import ConflictError, InputError
from planhop.core.scope import Scope
from planhop.shop.carts import Carts
from planhop.shop.commerce import Variant
from tests.engine.team.kit import everywhere, job_of, reading
from tests.server.kit import bearer, key_of, keys
from tests.server.test_api_conversations import READ, Staff, open_desk, team  # noqa: F401
from tests.server.test_api_shoppers import Shopper
from tests.shop.catalogue.kit import FASHION

ENGRAVE, ENGRAVED = "Can you engrave initials on a buckle?", "engrave my initials on the buckle"
ZONE = "Etc/GMT+12" if datetime.now(UTC).hour < 10 else "Pacific/Kiritimati"
"""One whose date is not UTC's, and whose midnight is at least two hours off."""
READINGS = {
    ENGRAVE: 'ask_help(question="engraving")',
    ENGRAVED: "decline()",
    "Any kayaks": 'search_products(kind="kayak", max_price=300)',
    "Any shirts": 'search_products(kind="shirt", max_price=300)',
    "hello": "greet()",
    "how are you today?": "decline()",
    "a person": "talk_to_person()",
}
MODEL = everywhere(reading(READINGS, ScriptedModel(lambda _: "Not found"), capable=False))


def shop_in(folder):
    (folder / "help").mkdir()
    (folder / "help/returns.md").write_text("# Returns\n\nReturns are free for 30 days.\n")
    agents = ["product_search", "general_support", "human_transfer"]
    return {
        "shop": FASHION | {"agents": agents, "orders": {"time_zone": ZONE}},
        "team": {"documents": {"help": [folder / "help"]}},
    }


@pytest.mark.both_stores
async def test_the_report_agrees_with_the_conversations_and_forgets_the_erased(
    make_app, serve, monkeypatch, tmp_path
):
    table = keys(monkeypatch, ann="staff", una="user", oz=("admin", "other"))
    others = {"other": {"shop": {"agents": ["human_transfer"]}}}
    app = make_app(MODEL, config=shop_in(tmp_path) | {"server": {"keys": table}, "brands": others})
    said = [ENGRAVE, ENGRAVED, "Any kayaks?", "Any shirts?", "hello", "how are you today?"]
    said.append("a person, at kit@example.com")
    runs = [(await app.for_user(f"u{n}").ask(each)).run_id for n, each in enumerate(said)]
    await app.for_user("u3").rate(runs[3], good=True)
    variant = Variant.model_construct(id="v", price=9)
    for key in "ab":
        await Carts(Internals.of(app).components.store).record(Scope(user="u3"), "c", key, variant, "USD")

    client = await serve(app)
    ann = Staff(client, "ann")
    report = await ann.get("report")
    assert report == (await app.shop.report()).model_dump(mode="json")
    assert (report["last_day"], len(report["days"])) == (str(datetime.now(ZoneInfo(ZONE)).date()), 30)
    assert (report["conversations"], report["carts"], report["days"][-1]["conversations"]) == (7, 1, 7)
    names = {"resolved": "resolved", "handed_over": "handed_over", "ended_unanswered": "unanswered"}
    for key, outcome in (names | {"no_outcome": "left"}).items():
        assert report[key]["count"] == len(await ann.listed(outcome=outcome)) > 0
    assert (report["ratings"], report["assistant_seconds"]["count"]) == (
        {"good": 1, "bad": 0, "share_good": 1},
        7,
    )
    assert [
        {each["text"]: each["run_ids"] for each in group["questions"]} for group in report["unanswered"]
    ] == [
        {ENGRAVE: runs[:1], ENGRAVED: runs[1:2]},
        {"Any kayaks?": runs[2:3]},
    ]
    searches = {each["agent"]: each["text"] for each in report["empty_searches"]}
    assert searches["product_search"] == "kayak, max price: 300"
    assert "engrav" in searches["general_support"]
    assert report["empty_search_count"] == 2

    theirs = await Staff(client, "oz").get("report")
    assert (theirs["conversations"], theirs["unanswered"], theirs["resolved"]["share"]) == (0, [], None)
    assert (await client.get("/api/staff/report", headers=bearer(key_of("una")))).status_code == 403
    refused = await client.get("/api/staff/report?from=2026-03-02&to=2026-03-01", headers=ann.headers)
    assert "after it ends" in refused.json()["error"]
    assert (await ann.get("report", **{"from": "2020-01-01", "to": "2020-01-31"}))["unanswered"] == []

    await app.for_user("u0").erase()
    left = await app.shop.report(days=2)
    assert (left.conversations, ENGRAVE in left.model_dump_json()) == (6, False)
    await app.prune(days=0)
    assert (await app.shop.report()).conversations == len(await ann.listed()) == 1  # its ticket is open


@pytest.mark.parametrize(
    "period",
    [{"days": 0}, {"days": 10**12}, {"days": 3, "first_day": date(2026, 1, 1)}, {"last_day": date.min}],
)
async def test_a_period_that_cannot_be_is_refused(make_app, period):
    with pytest.raises(InputError):
        await make_app(config={"shop": {"agents": ["human_transfer"]}}).shop.report(**period)


@pytest.mark.both_stores
@pytest.mark.parametrize("message", ["no, wait", "please do"])
async def test_no_replica_approves_a_change_while_the_next_message_is_being_read(open_desk, team, message):  # noqa: F811
    begun, door, model = (
        asyncio.Event(),
        asyncio.Event(),
        reading(READ | {"no, wait": "hold()", "please do": "agreed"}),
    )

    async def slowly(prompt):
        if job_of(prompt) == "consent":
            begun.set()
            await asyncio.wait_for(door.wait(), 60)
        return (await model.complete(prompt)).text

    _, client, *_ = await open_desk(assist=True, model=ScriptedModel(slowly, capable=True))
    other, _, ann, _ = await open_desk(assist=True)
    shopper = await Shopper.of(client)
    await shopper.say("refund my money")
    view = await ann.view()
    (approval,) = view["approvals"]
    saying = asyncio.create_task(shopper.say(message))
    await asyncio.wait_for(begun.wait(), 60)
    for kind, more in (("approve", {}), ("edit", {"change": {"request": "half"}})):
        refused = await ann.decide(approval, kind, **more)
        assert (refused.status_code, "has not been read yet" in refused.json()["error"]) == (409, True)
    with pytest.raises(ConflictError, match="not been read"):
        await other.for_user(view["conversation"]["user"]).resume(approval["run_id"], Approve())
    door.set()
    await saying
    assert team.refunded == []
    assert (
        (await ann.decide(approval, "approve")).is_success == (message == "please do") == bool(team.refunded)
    )


async def test_a_message_whose_reading_was_cut_off_holds_the_change_until_the_next_is_read(make_app, team):  # noqa: F811
    begun, model = asyncio.Event(), reading(READ)

    async def stalling(prompt):
        if job_of(prompt) == "consent" and not begun.is_set():
            begun.set()
            await asyncio.Event().wait()
        return (await model.complete(prompt)).text

    app = make_app(
        ScriptedModel(stalling, capable=True), config={"team": {"assist": True}}, agents=team.agents
    )
    waiting = await app.ask("refund my money", conversation="c")
    cut_off = asyncio.ensure_future(app.ask("no, wait", conversation="c"))
    await asyncio.wait_for(begun.wait(), 60)
    cut_off.cancel()
    await asyncio.wait([cut_off])
    with pytest.raises(ConflictError, match="not been read"):
        await app.resume(waiting.run_id, Approve())
    await app.ask("yes", conversation="c")
    await app.resume(waiting.run_id, Approve())
    assert team.refunded == ["refund my money"]


async def test_a_question_that_is_answered_in_part_is_listed(make_app, tmp_path):
    asked = "Are returns free, and do you collect them?"
    answer = ScriptedModel(
        lambda _: "Returns are free for 30 days [S1].\nMissing: whether they are collected"
    )
    model = everywhere(reading({asked: 'ask_help(question="are returns free?")'}, answer))
    app = make_app(model, config=shop_in(tmp_path))
    assert (await app.ask(asked)).status == "partial"
    report = await app.shop.report()
    assert [each.text for group in report.unanswered for each in group.questions] == [asked]
    assert [each.text for each in report.empty_searches] == ["whether they are collected"]
    assert report.ended_unanswered.count == 0


@pytest.mark.both_stores
async def test_a_question_that_has_been_taught_is_listed_only_if_it_fails_again(make_app, tmp_path):
    app = make_app(MODEL, config=shop_in(tmp_path))

    async def listed():
        groups = (await app.shop.report()).unanswered
        return [[each.text for each in group.questions] for group in groups]

    for each in (ENGRAVE, ENGRAVED, "Any kayaks?"):
        await app.ask(each)
    taught = await app.teaching.answer("Do you engrave initials on a buckle?", "Yes, for $5.")
    assert await listed() == [["Any kayaks?"]]
    assert (await app.ask(ENGRAVE)).status == "not_found"  # the model still finds nothing
    assert await listed() == [[ENGRAVE], ["Any kayaks?"]]
    await app.teaching.remove(taught.id)
    assert await listed() == [[ENGRAVE, ENGRAVED], ["Any kayaks?"]]
