"""Lists sources for an `add` that nobody attends. What is down, empty or being written is left as stored."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path

from planhop.core.errors import InputError
from planhop.knowledge.indexing.files import (
    Found,
    Listing,
    is_file,
    is_path,
    is_url,
    list_sources,
    resolved,
    stamp,
)
from planhop.knowledge.indexing.remote import is_remote
from planhop.knowledge.report import Skipped

POLL_SECONDS = 1.0
"""Also how long a file must stay as it is before it is read."""
REMOTE_POLL_SECONDS = 30.0
_IDLE_SHARE = 20
"""A large folder is left alone for this many times as long as it took to list."""
_AGAIN_SECONDS = 300
"""So that a file that could not be read or stored gets another try."""
_EMPTY = "it has no documents now, so nothing was removed; put them back, or use `planhop remove`"

_Marks = dict[str, tuple[object, ...]]
"""For each file, its size and then whatever else changes when it does."""


async def at_hand(paths: Sequence[str]) -> Listing:
    """For a caller that can't wait for files to settle."""
    return (await asyncio.to_thread(_look, paths))[0]


async def settled(paths: Sequence[str]) -> tuple[Listing, bool]:
    """With it comes whether any file was left for later."""
    listing, marks = await asyncio.to_thread(_look, paths)
    if all(is_url(path) or is_remote(path) for path in paths):
        return listing, False
    await asyncio.sleep(POLL_SECONDS)
    listing, later = await asyncio.to_thread(_look, paths)
    return listing, bool(_hold_changing(listing, marks, later))


async def changes(paths: Sequence[str], *, remove_all: bool = False) -> AsyncGenerator[Listing]:
    """A listing at first, then whenever a change has settled, and now and then regardless. It never ends."""
    usual = REMOTE_POLL_SECONDS if any(map(is_remote, paths)) else POLL_SECONDS
    _, before = await asyncio.to_thread(_look, paths)
    stood: _Marks = {}
    given: object = None
    pause, given_at = POLL_SECONDS, 0.0
    while True:
        await asyncio.sleep(pause)
        started = time.monotonic()
        listing, marks = await asyncio.to_thread(_look, paths, remove_all)
        pause = max(usual, min(_IDLE_SHARE * (time.monotonic() - started), _AGAIN_SECONDS))
        held, before = _hold_changing(listing, before, marks), marks
        stood = {key: stood[key] for key in held & stood.keys()} | {k: marks[k] for k in marks.keys() - held}
        state = stood, [each for each in listing.skipped if each.failed]
        if state != given or started > given_at + _AGAIN_SECONDS:
            yield listing
            given, given_at = state, time.monotonic()


def _look(paths: Sequence[str], may_be_empty: bool = False) -> tuple[Listing, _Marks]:
    faults: list[tuple[str, InputError]] = []
    listing = list_sources(paths, faults)
    listing.skipped += [Skipped(name=path, reason=str(error)) for path, error in faults]
    marks = {key: _mark(found) for key, found in listing.found.items() if is_file(key)}
    filled = [Path(key) for key, mark in marks.items() if mark[0] != 0]
    named = [found.key for found in listing.found.values() if found.was_named and found.key in marks]
    for root in [] if may_be_empty else [*map(str, listing.folders), *listing.remotes, *named]:
        if not any(path.is_relative_to(root) for path in filled):
            listing.hold([root, *(key for key in marks if Path(key).is_relative_to(root))])
            listing.skipped.append(Skipped(name=root, reason=_EMPTY))
    for path in (Path(each).expanduser() for each in paths if is_path(each) and not faults):
        real = resolved(path)
        if real != Path(os.path.normpath(path.absolute())) and any(
            each.is_relative_to(real) for each in filled
        ):
            listing.links[path] = real
    return listing, marks


def _mark(found: Found) -> tuple[object, ...]:
    return (found.remote.size, found.remote.version) if found.remote else stamp(found.key) or (None,)


def _hold_changing(listing: Listing, before: _Marks, now: _Marks) -> set[str]:
    """One that has just gone is held too, since an editor may save by removing and renaming."""
    changing = {key for key in before.keys() | now.keys() if before.get(key) != now.get(key)}
    listing.hold(changing)
    return changing
