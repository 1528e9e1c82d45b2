"""`doctor`, `migrate` and `prune`."""

from pathlib import Path
from typing import Annotated

import typer

from planhop.cli import options
from planhop.cli.session import Session
from planhop.cli.terminal import counted, one_line
from planhop.core.errors import InputError, SettingsError

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def doctor(session: Session, model: options.Model = None, as_json: options.Json = False) -> None:
    """Check the settings, the store, the workers and the models."""
    from planhop.app.doctor import Check
    from planhop.cli.footer import footer

    try:
        with footer(session.terminal, "Checking"):
            checks = session.wait(session.app.check())
    except SettingsError as error:
        checks = [Check.failed("settings", str(error))]
    out = session.terminal.out
    if as_json:
        out.json({"checks": [check.model_dump() for check in checks]})
    else:
        for check in checks:
            label = (f"{check.state:<9}", _STYLES[check.state])
            out.labelled(label, (f"{check.area}: ", "bold"), one_line(check.text))
            if check.mend:
                out.labelled(("→ ", "dim"), (one_line(check.mend), "cyan"), indent=9)
    if problems := sum(check.state == "problem" for check in checks):
        session.fail(f"found {counted(problems, 'problem')}")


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
        session.terminal.out.json({"rows": copied})
        return
    rows = ((name, f"{sum(tables.values()):,}") for name, tables in copied.items())
    session.terminal.out.table(("Copied", "Rows"), rows)
    session.terminal.note(f'{folder} is as it was. To use the copy, set store = "{url}" and its options.')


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
        session.terminal.out.json({"runs_deleted": deleted})
    else:
        session.terminal.out.say(f"Deleted {counted(deleted, 'run')}")
