"""Paging and filters, against a plain reading of the same conversations."""

import random

import pytest

from planhop.conversations.listing import Filters
from planhop.conversations.records import Reply
from planhop.conversations.store import ConversationStore
from planhop.core.errors import InputError
from planhop.core.scope import Scope

pytestmark = pytest.mark.both_stores

WORDS, AGENTS = ["boots", "Größe", "1057", "雨衣"], ["orders", "products"]


def reply(run_id, at, **more):
    return Reply(
        **{"run_id": run_id, "at": at, "asked": at, "events": 5, "status": "answered", "request": "hi"} | more
    )


async def every(page_after):
    page = await page_after(None)
    found = [*page.conversations]
    while page.next:
        page = await page_after(page.next)
        found += page.conversations
    return found


async def test_pages_hold_each_match_once_in_order(store):
    chance, conversations, made = random.Random(7), ConversationStore(store), {}
    for number in range(54):
        made[f"c{number}"] = each = reply(
            f"r{number}",
            chance.randrange(1, 9) + 0.1,  # many begin in the same instant
            request=" ".join(chance.sample(WORDS, 2)),
            agents=(chance.choice(AGENTS),),
            rating=chance.choice(["", "good", "bad"]),
        )
        await conversations.record(Scope(), f"c{number}", each.at, each, (), ticket=f"T{number}")
    await conversations.record(Scope(brand="other"), "c0", 1, reply("theirs", 1), (), ticket="T1")

    for _ in range(25):
        words, agent = chance.sample(WORDS, chance.randrange(3)), chance.choice([None, *AGENTS])
        rating, since = chance.choice([None, "good", "none"]), chance.randrange(4)
        filters = Filters(" ".join(words).upper(), None, rating, agent, since, before=7.1)
        found = await every(
            lambda after, filters=filters: conversations.matching("default", filters, after, 4)
        )
        assert sorted(each.name for each in found) == sorted(
            name
            for name, each in made.items()
            if set(words) <= set(each.request.split())
            and agent in (None, *each.agents)
            and rating in (None, each.rating or "none")
            and since <= each.at < 7.1
        )
        assert [each.started for each in found] == sorted((each.started for each in found), reverse=True)

    waiting = await every(lambda after: conversations.queued("default", "open", after=after))
    assert sorted(each.name for each in waiting) == sorted(made)
    assert [each.since for each in waiting] == sorted(each.since for each in waiting)
    with pytest.raises(InputError, match="no place in the list"):
        await conversations.queued("default", "open", after="yesterday")


async def test_an_older_account_of_a_run_does_not_replace_a_newer(store):
    conversations = ConversationStore(store)
    for each in (
        reply("r", 1, events=6, rating="good"),
        reply("r", 1),
        reply("r", 1, events=6, rating="good"),
    ):
        await conversations.record(Scope(), "c", 1, each, ())
        found = await conversations.of_run("default", "r")
        assert (found.outcome, found.replies) == ("resolved", 1)
