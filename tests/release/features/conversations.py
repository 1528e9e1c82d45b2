"""A conversation that staff have taken over and written in."""

from planhop.app.api import Internals
from planhop.app.desk import Desk
from planhop.conversations.listing import Filters
from planhop.core.scope import Scope

STAFF = Scope(brand="shop", user="sam")


async def fill(app):
    shopper, internals = app.for_user("visitor:f1x7ur", brand="shop"), Internals.of(app)
    answer = await shopper.ask(
        "A person please, at kit@example.com", agent="human_transfer", conversation="chat"
    )
    store = internals.components.conversations
    thread = await store.thread("shop", (await store.of_run("shop", answer.run_id)).id)
    await Desk(internals, STAFF).write(thread, "Your umbrella is on its way.", "first")


async def check(app):
    store = Internals.of(app).components.conversations
    (found,) = (await store.matching("shop", Filters("umbrella", outcome="handed_over"))).conversations
    assert (found.taken, found.assignee, found.contact) == (True, "sam", "kit@example.com")
    thread = await store.thread("shop", found.id)
    assert (len(thread.replies), thread.entries[-1].text) == (1, "Your umbrella is on its way.")
    assert await store.version("shop") >= found.version > 0
