"""A question that was turned away, with the vector that a report keeps of it."""

from datetime import date, timedelta

from planhop.app.api import Internals
from planhop.conversations.records import Reply
from planhop.core.scope import Scope

QUESTION, AT = "Can you engrave a buckle?", 1_780_000_000.0
DAY = date(2026, 5, 28)


async def _report(app):
    return await app.for_user("sam", brand="shop").shop.report(days=3, last_day=DAY + timedelta(1))


async def fill(app):
    reply = Reply(
        run_id="engrave", at=AT, asked=AT, events=9, status="refused", request=QUESTION, unanswered=True
    )
    scope = Scope(brand="shop", user="visitor:r3p0rt")
    await Internals.of(app).components.conversations.record(scope, "chat", AT, reply, ())
    await _report(app)


async def check(app):
    report = await _report(app)
    assert (report.ended_unanswered.count, [each.question for each in report.unanswered]) == (1, [QUESTION])
