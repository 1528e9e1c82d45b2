"""`add --watch`."""

import time
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress

from planhop.app.api import Internals
from planhop.cli.indexing import progress, tell_changes
from planhop.cli.session import Session
from planhop.cli.terminal import one_line
from planhop.core.errors import InputError, PlanhopError, SettingsError
from planhop.knowledge.indexing.files import Listing, is_url, list_sources
from planhop.knowledge.indexing.watching import changes
from planhop.knowledge.report import AddReport


def keep_current(
    session: Session,
    paths: Sequence[str],
    collection: str,
    metadata: Mapping[str, str] | None,
    *,
    remove_all: bool,
    as_json: bool,
) -> None:
    """Once it has begun, a failure is told once, and the watch goes on."""
    if any(map(is_url, paths)):
        raise InputError("--watch takes files and folders; name a web page under [sources] in the settings")
    list_sources(paths)  # a mistyped path is not waited for
    internals, terminal = Internals.of(session.app), session.terminal
    components = internals.components

    async def add(listing: Listing) -> AddReport:
        with progress(session) as draw:
            return await components.knowledge.add(
                [listing],
                internals.scope,
                collection=collection,
                metadata=metadata,
                on_progress=draw,
                workers=components.indexers,
                remove_all=remove_all,
            )

    async def watch() -> None:
        told: list[str] = []
        is_first = True
        async with aclosing(changes(paths, remove_all=remove_all)) as listings:
            async for listing in listings:
                try:
                    report = await add(listing)
                except PlanhopError as error:
                    if is_first or isinstance(error, SettingsError):
                        raise
                    faults = [str(error)]
                else:
                    faults = [f"skipped {each.name}: {each.reason}" for each in report.skipped if each.failed]
                    _tell(session, report, is_first=is_first, as_json=as_json)
                for fault in (each for each in faults if each not in told):
                    terminal.error(fault)
                if is_first:
                    terminal.note("Watching for changes; Ctrl-C stops.")
                told, is_first = faults, False

    with suppress(KeyboardInterrupt):  # it is how a watch is meant to end
        session.wait(watch())


def _tell(session: Session, report: AddReport, *, is_first: bool, as_json: bool) -> None:
    out = session.terminal.out
    moved = [f"{move.old} to {move.new}" for move in report.moved]
    news = {"added": report.added, "updated": report.updated, "moved": moved, "removed": report.removed}
    if as_json:
        if is_first or any(news.values()):
            out.json(report.model_dump(mode="json"))
    elif is_first:
        tell_changes(out, report)
    else:
        for change, names in news.items():
            for name in names:
                out.say((time.strftime("%X "), "dim"), f"{change} {one_line(name)}")
