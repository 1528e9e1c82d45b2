"""`shop check` and `shop checks`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from planhop.cli import options
from planhop.cli.session import Session
from planhop.cli.terminal import Stream, counted, one_line

if TYPE_CHECKING:
    from planhop.shop.checks.store import CheckResult

_COLOURS = {"same": "green", "reworded": "yellow", "different": "red", "failed": "red"}


def check(
    session: Session,
    against: Annotated[
        str | None, typer.Option(metavar="FILE", help="Other settings to try. Their store is not used.")
    ] = None,
    model: options.Model = None,
    pages: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Other help pages to try, in place of the shop's.")
    ] = None,
    ignore_wording: Annotated[
        bool, typer.Option("--ignore-wording", help="Exit with 0 if replies differ only in their words.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run the saved checks in a copy of the shop. Exits with 1 if a reply differs."""
    from planhop.cli.footer import footer

    session.require_store()
    with footer(session.terminal, "Running the checks"):
        trial = session.wait(session.app.checks.run(against=against, model=model, pages=pages))
    out, results = session.terminal.out, trial.results
    passing = {"same", "reworded"} if ignore_wording else {"same"}
    session.exit_code = int(trial.state != "done" or any(each.verdict not in passing for each in results))
    if as_json:
        out.json(trial.model_dump(mode="json"))
        return
    for result in results:
        _show(out, result)
    tally = ((verdict, sum(each.verdict == verdict for each in results)) for verdict in _COLOURS)
    out.say(f"{counted(trial.total, 'check')}: {', '.join(f'{n} {verdict}' for verdict, n in tally if n)}")
    if trial.state != "done":
        session.terminal.note("The run was stopped from elsewhere.")
    elif any(each.verdict in ("different", "reworded") for each in results):
        accepting = session.command("shop", "checks", "--accept", "ID", with_model=False)
        session.terminal.note(f"If the new replies are right, accept them with `{accepting}`.")


def _show(out: Stream, result: "CheckResult") -> None:
    out.say(
        (f"{result.verdict:<10}", _COLOURS[result.verdict]), (f"{result.id}  ", "dim"), one_line(result.name)
    )
    if result.error:
        out.say(result.error, indent=2)
    for each in (each for each in result.exchanges if each.differences or each.reworded):
        out.say(("Shopper: ", "bold"), one_line(each.message or f"({each.button})"), indent=2)
        rows = [(d.kind, "; ".join(d.before) or "-", "; ".join(d.after) or "-") for d in each.differences]
        out.table(("", "Expected", "Now"), [("reply", each.expected.text, each.got.text), *rows])
        out.say("")


def checks(
    session: Session,
    save: Annotated[
        str | None, typer.Option(metavar="RUN", help="Save this run's conversation as a check.")
    ] = None,
    accept: Annotated[
        str | None, typer.Option(metavar="ID", help="Expect the replies that this check got last.")
    ] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Delete this check.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the conversations that are saved as checks, or save, accept or delete one."""
    calls, out = session.app.checks, session.terminal.out
    if save is not None and (note := session.wait(calls.save(save)).note):
        session.terminal.note(note)
    for given, action in ((accept, calls.accept), (remove, calls.remove)):
        if given is not None:
            session.wait(action(given))
    saved = session.wait(calls.saved()) if session.has_store else []
    if as_json:
        out.json({"checks": [each.model_dump(mode="json") for each in saved]})
    elif saved:
        rows = ((each.id, str(len(each.exchanges)), each.customer, one_line(each.name)) for each in saved)
        out.table(("Check", "Messages", "Customer", "Name"), rows)
    else:
        session.terminal.note("No checks are saved.")


COMMANDS: dict[str, Callable[..., None]] = {"check": check, "checks": checks}
