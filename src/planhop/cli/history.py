"""`runs`, `show`, `cancel`, `rate` and `memory`."""

from typing import Annotated, Literal

import typer

from planhop.cli import options
from planhop.cli.saving import Out, require_savable, save_run
from planhop.cli.session import Session
from planhop.cli.terminal import counted, one_line


def runs(
    session: Session,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="The newest N.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List runs, newest first."""
    from planhop.cli.wording import moment, style_of

    found = session.wait(session.app.runs(limit=limit)) if session.has_store else []
    if as_json:
        session.terminal.out.json({"runs": [run.model_dump() for run in found]})
        return
    if found:
        rows = (
            (
                run.run_id,
                (moment(run.started_at), "dim"),
                (run.status, style_of(run.status)),
                one_line(run.question, 200),
            )
            for run in found
        )
        session.terminal.out.table(("Run", "Started", "Status", "Question"), rows)
    if session.settings.of_brand(session.brand).shop:
        report = session.command("shop", "report", with_model=False)
        session.terminal.note(
            f"{'These are your own runs' if found else 'You have no runs of your own'}. For shoppers' "
            f"conversations, see `{report}`, or the Conversations screen of `planhop serve`."
        )
    elif not found:
        session.terminal.note(f"There are no runs in {session.store}; `planhop ask` starts one.")


def show(
    session: Session,
    run: options.RunId,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run's events.")] = False,
) -> None:
    """Show what a run planned beside what it did, or save its answer."""
    from planhop.cli.trace import Trace

    require_savable(out)
    session.require_store()
    if out is not None:
        save_run(session, run, out)
    events = session.wait(session.app.events(run))
    if as_json:
        session.terminal.out.json(
            {"run_id": run, "events": [each.model_dump(mode="json") for each in events]}
        )
    elif out is None:
        Trace(session.terminal.out).tell(events)


def rate(
    session: Session,
    run: options.RunId,
    rating: Annotated[
        Literal["up", "down"], typer.Argument(metavar="up|down", help="Whether the answer was good.")
    ],
) -> None:
    """Rate an answer: up keeps its plan as an example for the planner, and down drops it."""
    session.require_store()
    session.wait(session.app.rate(run, good=rating == "up"))
    session.terminal.out.say(f"Rated {rating}")


def memory(
    session: Session,
    forget: Annotated[str | None, typer.Option(metavar="ID", help="Forget one fact.")] = None,
    erase: Annotated[
        bool,
        typer.Option(
            "--erase",
            help="Delete the user's facts, conversations, learned plans, private documents and runs.",
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List what is remembered of a user, or forget it."""
    if erase and forget is not None:
        raise typer.BadParameter("give --forget or --erase, not both")
    terminal = session.terminal
    if forget is not None:
        session.require_store()
        session.wait(session.app.forget(forget))
        if as_json:
            terminal.out.json({"forgotten": forget})
        else:
            terminal.out.say("Forgotten")
    elif erase:
        _erase(session, as_json)
    else:
        facts = session.wait(session.app.facts()) if session.has_store else []
        if as_json:
            terminal.out.json({"facts": [fact.model_dump() for fact in facts]})
        elif facts:
            terminal.out.table(("Id", "Fact"), ((fact.id, fact.text) for fact in facts))
        else:
            terminal.note("Nothing is remembered of this user.")


def _erase(session: Session, as_json: bool) -> None:
    from planhop.cli.prompts import Person

    terminal = session.terminal
    session.require_store()
    if terminal.is_interactive and not Person(terminal).confirm(
        "Erase this user's memory and runs for good?"
    ):
        session.fail("nothing was erased")
        return
    erased = session.wait(session.app.erase())
    if as_json:
        terminal.out.json({"runs_erased": erased})
    else:
        terminal.out.say(f"Erased this user's memory and {counted(erased, 'run')}")


def cancel(session: Session, run: options.RunId, as_json: options.Json = False) -> None:
    """End a run for good, and report what it has written."""
    session.require_store()
    answer = session.wait(session.app.cancel(run))
    if as_json:
        session.terminal.out.json(answer.model_dump(mode="json"))
    else:
        session.terminal.out.say(
            answer.answer if answer.status == "cancelled" else "It had already finished."
        )
