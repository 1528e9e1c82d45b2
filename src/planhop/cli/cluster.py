"""`worker`, `cancel`, `migrate` and `prune`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from planhop.cli import options
from planhop.cli.screen import counted
from planhop.cli.session import Session
from planhop.core.errors import InputError


def worker(
    session: Session,
    slots: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Runs at once.  [default: temporal.slots]")
    ] = None,
    model: options.Model = None,
) -> None:
    """Drive the runs, and index the files, that Temporal hands out."""
    import asyncio

    from planhop.worker.working import working

    app = session.app

    async def work() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # on Windows
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with working(app, slots) as name:
            session.screen.out.write(f"Worker {name} is ready")
            session.screen.note("Ctrl-C stops it. What it has not finished by then goes to another.")
            await stop.wait()

    session.wait(work())


def cancel(session: Session, run: options.RunId, as_json: options.Json = False) -> None:
    """End a run for good, and report what it has written."""
    session.require_store()
    answer = session.wait(session.app.cancel(run))
    if as_json:
        session.screen.out.json(answer.model_dump(mode="json"))
    else:
        session.screen.out.say(answer.answer if answer.status == "cancelled" else "It had already finished.")


def migrate(
    session: Session,
    to: Annotated[
        str, typer.Option(metavar="URL", help="An empty database, as postgresql://USER@HOST/NAME.")
    ],
    as_json: options.Json = False,
) -> None:
    """Copy the whole store from its folder into PostgreSQL."""
    from planhop.store.location import location_of
    from planhop.store.opening import open_store

    folder, url = session.store, location_of(to)
    if not isinstance(folder, Path):
        raise InputError("the store is in PostgreSQL already; name the folder to copy with --store")
    if isinstance(url, Path):
        raise InputError("--to names no database; write postgresql://USER@HOST/DATABASE")
    target = open_store(url)  # first, as it names the extra if that is missing
    from planhop.app import migration
    from planhop.store.postgres import PostgresStore

    async def copy() -> dict[str, dict[str, int]]:
        assert isinstance(target, PostgresStore)
        try:
            return await migration.migrate(folder, target)
        finally:
            await target.close()

    copied = session.wait(copy())
    if as_json:
        session.screen.out.json({"rows": copied})
        return
    rows = ((name, f"{sum(tables.values()):,}") for name, tables in copied.items())
    session.screen.out.table(("Copied", "Rows"), rows)
    session.screen.note(f'{folder} is as it was. To use the copy, set store = "{url}" and its options.')


def prune(
    session: Session,
    days: Annotated[
        float, typer.Option(metavar="N", min=0, help="Delete the runs that are older than this.")
    ],
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also those that wait for someone, or were interrupted.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Delete a brand's old runs, with their turns and drafts."""
    session.require_store()
    deleted = session.wait(session.app.prune(days=days, unfinished=unfinished))
    if as_json:
        session.screen.out.json({"runs_deleted": deleted})
    else:
        session.screen.out.say(f"Deleted {counted(deleted, 'run')}")
