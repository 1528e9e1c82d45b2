"""Puts a shop's report together."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from planhop.app.components import Components
from planhop.app.recording import Recorder
from planhop.conversations.gaps import MOST_READ, Gap
from planhop.conversations.likeness import Vectors, distinctive, grouped, small_talk
from planhop.conversations.report import QuestionGroup, ShopReport, period, report_of, wordings
from planhop.memory.vectors import SqlVectors
from planhop.roles.team.examples import read_examples
from planhop.shop.carts import Carts

_USUAL = ("general_support", "product_search")
_EXAMPLES_OWNER = "(report)"
"""In place of a brand, as all have the same."""


@dataclass(frozen=True)
class Reporter:
    recorder: Recorder

    async def report(self, brand: str, days: int | None, first: date | None, last: date | None) -> ShopReport:
        components, zone = self.recorder.components, self.recorder.zone(brand)
        now, store = datetime.now(zone), components.conversations
        first, last = period(now.date(), days, first, last)
        zone_name, place = zone.key if zone else now.astimezone().tzname() or "", components.store.location
        if isinstance(place, Path) and not await asyncio.to_thread(place.exists):  # reading would make it
            nothing = {first + timedelta(each): 0 for each in range((last - first).days + 1)}
            return report_of({}, nothing, (), (), cut=False, time_zone=zone_name)
        await self.recorder.catch_up(brand)
        gaps = await store.unanswered(brand, first, last, components.models.embedder.name)
        carts = await Carts(components.store).by_day(brand, first, last, zone)
        return report_of(
            await store.tallies(brand, first, last),
            {each.day: each.carts for each in carts},
            await store.misses(brand, first, last),
            await _groups(gaps, brand, components) if gaps else (),
            cut=len(gaps) == MOST_READ,
            time_zone=zone_name,
        )


async def _groups(gaps: Sequence[Gap], brand: str, components: Components) -> list[QuestionGroup]:
    """Taught questions are grouped along with them, and each settles those of its group that came before."""
    answers, oldest = (await components.knowledge.taught.of(brand)).answers, min(each.at for each in gaps)
    taught = [each for each in answers if each.question and each.at > oldest][-MOST_READ:]
    known = await _embedded({each.question for each in taught}, components)
    vectors = _matrix([*await _vectors(gaps, components), *(known[each.question] for each in taught)])
    usual, chatter = await example_vectors(components)
    vectors, chatter, usual = distinctive(usual, vectors, chatter, usual)
    asked = np.flatnonzero(~small_talk(vectors, usual, chatter)).tolist()
    still_open, groups = [], []
    for group in grouped(vectors[asked]) if asked else ():
        places = sorted(asked[each] for each in group)
        settled = max((taught[each - len(gaps)].at for each in places if each >= len(gaps)), default=0.0)
        still_open.append([each for each in places if each < len(gaps) and gaps[each].at > settled])
    for places in sorted(filter(None, still_open), key=lambda some: (-len(some), some)):
        typical = places[int((vectors[places] @ vectors[places].sum(axis=0)).argmax())]
        said = wordings([(gaps[each].run_id, gaps[each].text) for each in places])
        question = next(each.text for each in said if gaps[typical].run_id in each.run_ids)
        groups.append(QuestionGroup(question=question, count=len(places), questions=tuple(said)))
    return groups


async def _vectors(gaps: Sequence[Gap], components: Components) -> list[bytes]:
    """Each question is embedded once. Its vector goes when its reply does."""
    known = {each.text: each.vector for each in gaps if each.vector}
    known |= await _embedded({each.text for each in gaps} - known.keys(), components)
    if new := {each.run_id: known[each.text] for each in gaps if not each.vector}:
        await components.conversations.keep_vectors(components.models.embedder.name, new)
    return [known[each.text] for each in gaps]


async def example_vectors(components: Components) -> tuple[Vectors, Vectors]:
    """Of the usual questions to a shop, and of small talk."""
    usual = [line for each in _USUAL for line in read_examples("planhop.shop.examples", each)]
    chatter = read_examples("planhop.roles.team.examples", "small_talk")
    kept, name = SqlVectors(components.store, _EXAMPLES_OWNER), components.models.embedder.name
    known = await kept.load(name)
    if missing := {*usual, *chatter} - known.keys():
        known |= await _embedded(missing, components)
        await kept.replace(name, known)
    return _matrix([known[each] for each in usual]), _matrix([known[each] for each in chatter])


async def _embedded(texts: set[str], components: Components) -> dict[str, bytes]:
    ordered = sorted(texts)
    vectors = await components.models.embedder.embed(ordered, "query") if texts else ()
    return {text: each.astype("<f4").tobytes() for text, each in zip(ordered, vectors, strict=True)}


def _matrix(vectors: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)
