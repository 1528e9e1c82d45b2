"""The daily counts, against a recount of the conversations themselves."""

import asyncio
import math
import random
from collections import Counter
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from planhop.conversations.likeness import grouped
from planhop.conversations.listing import Filters
from planhop.conversations.records import Entry, Miss, id_of
from planhop.conversations.report import report_of
from planhop.conversations.store import ConversationStore
from planhop.core.scope import Scope
from tests.conversations.test_listing import reply

ZONE, START, HOUR = ZoneInfo("Pacific/Auckland"), 1_800_000_000, 3600
EVER = (date(2027, 1, 1), date(2027, 12, 31))


def day_of(at):
    return str(datetime.fromtimestamp(at, ZONE).date())


async def recounted(conversations, brand):
    counts = Counter()
    for each in (await conversations.matching(brand, Filters(), limit=200)).conversations:
        if each.channel == "chat":
            counts.update((day_of(each.started), f"{k}:{getattr(each, k)}") for k in ("outcome", "rating"))
            for one in (await conversations.thread(brand, each.id)).replies:
                counts[day_of(one.at), "tokens"] += one.tokens
                counts[day_of(one.at), "misses"] += len(one.misses)
                counts[day_of(one.at), "assistant"] += not one.for_staff and one.status != "running"
    return +counts


@pytest.mark.both_stores
async def test_the_counts_stay_right_whatever_is_done(store):
    chance, conversations, brands = random.Random(17), ConversationStore(store), ("default", "other")
    scopes = [Scope(brand=brand, user=f"visitor:{n}") for brand in brands for n in range(3)]
    runs = {f"r{n}": (chance.choice(scopes), chance.choice("abp"), START + n * 2 * HOUR) for n in range(40)}

    def change():
        run = chance.choice([*runs])
        (scope, name, at), luck = runs[run], chance.random()
        if luck < 0.05:
            return conversations.erase(scope)
        if luck < 0.12:
            return conversations.forget_runs(scope.brand, chance.sample([*runs], 8), at)
        if luck < 0.3:
            kind = chance.choice(["message", "resolved", "taken_over", "reopened", "handed_back"])
            entry = Entry(key=str(luck), at=at + HOUR, kind=kind)
            return conversations.act(scope.brand, id_of(scope, name), lambda _: [entry])
        made = reply(
            run,
            at,
            events=chance.randrange(9),
            status=chance.choice(["running", "answered"]),
            rating=chance.choice(["", "good", "bad"]),
            tokens=chance.randrange(900),
            seconds=chance.expovariate(0.2),
            unanswered=chance.random() < 0.3,
            for_staff=chance.random() < 0.3,
            misses=[Miss(agent="a", query="q")] * chance.randrange(2),
        )
        return conversations.record(
            scope, name, at, made, (), ZONE, channel="public" if name == "p" else "chat"
        )

    for _ in range(12):
        await asyncio.gather(*(change() for _ in range(12)))
        for brand in brands:
            kept = Counter()
            for day, counts in (await conversations.tallies(brand, *EVER)).items():
                for measure, amount in counts.items():
                    kept[day, "assistant" if measure.startswith("assistant") else measure] += amount
            kept = {key: amount for key, amount in kept.items() if not key[1].startswith("staff")}
            assert kept == dict(await recounted(conversations, brand))
    assert kept
    for scope in scopes:
        await conversations.erase(scope)
    assert [await conversations.tallies(brand, *EVER) for brand in brands] == [{}, {}]


async def test_reply_times_are_right_to_a_tenth_and_staffs_run_from_the_first_message_that_waited(store):
    chance, conversations = random.Random(3), ConversationStore(store)
    seconds = sorted(chance.lognormvariate(1, 1) for _ in range(31))
    for n, each in enumerate(seconds):
        await conversations.record(Scope(), f"c{n}", START, reply(f"r{n}", START, seconds=each), ())
    deeds = {0: "ticket", 600: "message", 700: "message", 900: "closed", 5000: "message"}
    entries = [Entry(key=str(after), at=START + after, kind=kind) for after, kind in deeds.items()]
    for after in (100, 800):  # the second is closed with no answer
        waiting = reply(f"w{after}", START + after, for_staff=True, seconds=999)
        await conversations.record(Scope(), "c0", waiting.at, waiting, entries)

    tallies = await conversations.tallies("default", *EVER)
    report = report_of(tallies, {EVER[0]: 0}, (), (), cut=False, time_zone="")
    ours, staffs = report.assistant_seconds, report.staff_seconds
    assert (ours.count, staffs.count) == (31, 1)
    expected = (seconds[15], seconds[math.ceil(0.9 * 31) - 1], 600)
    assert (ours.median, ours.p90, staffs.median) == pytest.approx(expected, rel=0.1)


def test_no_two_groups_are_left_that_are_alike():
    chance = np.random.default_rng(5)
    for size in (1, 2, 40, 40):
        vectors = chance.normal(size=(size, 6)).astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        groups = grouped(vectors, 0.5)
        assert sorted(each for group in groups for each in group) == [*range(size)]
        for one in groups:
            assert (vectors[one] @ vectors[one].T).mean() >= 0.5
            assert all((vectors[one] @ vectors[other].T).mean() < 0.5 for other in groups if other != one)
