"""The sources that a brand's settings name, and how each kind is refreshed."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from planhop.app.components import Components
from planhop.app.sources.records import Changes, Entry, Names, Outcome
from planhop.app.teams import Teams
from planhop.core.scope import Scope
from planhop.http.secrets import masked
from planhop.knowledge.digests import digest_of
from planhop.knowledge.indexing import watching
from planhop.knowledge.indexing.adding import IS_LIMITED
from planhop.knowledge.indexing.files import Listing, stamp
from planhop.knowledge.report import Skipped
from planhop.shop.settings.platforms import SyncedPlatform

if TYPE_CHECKING:
    from planhop.shop.commerce import Product

Kind = Literal["documents", "export", "platform"]

_FAULTS_TOLD = 3
_SOONEST_SYNC_MINUTES = 1


@dataclass(frozen=True)
class Source:
    entry: Entry
    kind: Kind
    name: str
    places: tuple[str, ...]
    """Paths and URLs, with any secret that they carry."""
    collection: str
    refresh: Callable[[bool], Awaitable[Outcome]]
    """It is told whether a person asked for it."""


def sources_of(brand: str, components: Components, teams: Teams) -> Iterator[Source]:
    settings, scope = components.settings.of_brand(brand), components.access.operator(brand)

    def entry(id: str, minutes: float, places: Sequence[str | Path], *more: object) -> Entry:
        names = [masked(each) if isinstance(each, str) else each.name for each in places]  # alike everywhere
        return Entry(brand, id, digest_of(minutes, names, *more).hex(), 60 * minutes)

    usual = settings.refresh_minutes
    places: tuple[str, ...]
    for name, each in settings.sources.items():
        minutes, places = usual if each.minutes is None else each.minutes, (str(each.path),)
        own = entry(f"sources/{name}", minutes, [each.path], each.collection, each.metadata)
        refresh = partial(_documents, components, scope, places, each.collection, each.metadata)
        yield Source(own, "documents", name, places, each.collection, refresh)
    for collection, paths in settings.team.documents.items():
        places = (*map(str, paths),)
        refresh = partial(_documents, components, scope, places, collection, None)
        if paths:
            own = entry(f"team/{collection}", usual, paths)
            yield Source(own, "documents", collection, places, collection, refresh)
    if settings.shop is None:
        return
    if isinstance(platform := settings.shop.platform, SyncedPlatform):
        own = entry("platform", usual and max(platform.check_minutes, _SOONEST_SYNC_MINUTES), [platform.url])
        yield Source(own, "platform", platform.kind, (platform.url,), "", partial(_platform, teams, brand))
    seen: Counter[str] = Counter()
    for file in () if platform else settings.shop.catalogue.products:
        seen[file.name] += 1
        own = entry(f"export/{file.name}/{seen[file.name]}", usual, [file])
        yield Source(own, "export", file.name, (str(file),), "", partial(_export, teams, brand, file))


async def _documents(
    components: Components,
    scope: Scope,
    paths: Sequence[str],
    collection: str,
    metadata: Mapping[str, object] | None,
    _: bool,
) -> Outcome:
    listing, is_unfinished = await watching.settled(paths)
    report = await components.knowledge.add(
        [listing], scope, collection=collection, metadata=metadata, workers=components.indexers, wait=False
    )
    await _remove_open_copies(components, scope, collection, paths, listing)

    def names(files: Sequence[str]) -> Names:
        return Names.of(map(masked, files))

    changes = Changes(
        added=names(report.added),
        updated=names(report.updated),
        moved=names([move.new for move in report.moved]),
        removed=names(report.removed),
    )
    # Those who see a failure may not know the names of a limited collection's files.
    faults = [each for each in report.skipped if each.failed and not each.reason.startswith(IS_LIMITED)]
    succeeded = not faults or bool(report.unchanged) or changes != Changes()
    return Outcome(changes, _in_words(faults), succeeded, is_unfinished)


async def _remove_open_copies(
    components: Components, scope: Scope, collection: str, paths: Sequence[str], listing: Listing
) -> None:
    """Whoever gives a source a limited collection means its files to leave the one that it had."""
    if collection not in components.access.limited(scope.brand):
        return
    roots, copies = {*paths, *map(str, listing.folders), *listing.remotes}, defaultdict(list)
    for each in await components.knowledge.sources(scope):
        is_ours = each.key in listing.found or each.root in roots
        if is_ours and components.access.widens(scope.brand, collection, each.collection):
            copies[each.collection].append(each.name)
    for wider, names in copies.items():
        await components.knowledge.remove(names, scope, wider)


def _in_words(faults: Sequence[Skipped]) -> str:
    lines = [f.reason if f.name.partition("?")[0] in f.reason else f"{f.name}: {f.reason}" for f in faults]
    more = [f"{len(lines) - _FAULTS_TOLD:,} more could not be read"] * (len(lines) > _FAULTS_TOLD)
    return "\n".join([*lines[:_FAULTS_TOLD], *more])


async def _export(teams: Teams, brand: str, file: Path, _: bool) -> Outcome:
    shop, first_seen = teams.shop(brand), stamp(str(file))
    await asyncio.sleep(watching.POLL_SECONDS)
    if stamp(str(file)) != first_seen:
        return Outcome(failure=f"{file} is still being written, so it was not used yet", succeeded=False)
    before = await shop.commerce.products()
    await shop.importer.keep_up(file)
    after = await shop.commerce.products()
    await shop.catalogue.refresh()
    return Outcome(await asyncio.to_thread(_between, before, after))


async def _platform(teams: Teams, brand: str, requested: bool) -> Outcome:
    """Deletions show only in a whole reading, and whoever asks expects to see them."""
    from planhop.shop.connectors.platforms.mirror import Mirror
    from planhop.shop.connectors.platforms.platform import Platform

    shop = teams.shop(brand)
    mirror = shop.commerce.product_source if isinstance(shop.commerce, Platform) else None
    assert isinstance(mirror, Mirror)
    before, after = await mirror.refresh(whole=requested)
    await shop.catalogue.refresh()
    return Outcome(await asyncio.to_thread(_between, before, after))


def _between(before: Sequence["Product"], after: Sequence["Product"]) -> Changes:
    old, new = ({product.id: product for product in each} for each in (before, after))
    return Changes(
        added=Names.of(each.title for each in after if each.id not in old),
        updated=Names.of(each.title for each in after if old.get(each.id, each) != each),
        removed=Names.of(each.title for each in before if each.id not in new),
    )
