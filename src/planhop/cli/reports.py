"""`report`."""

from typing import Annotated

import typer

from planhop.cli import options
from planhop.cli.questions import Docs, prepared
from planhop.cli.saving import Out, require_savable, save_answer
from planhop.cli.session import Session


def report(
    session: Session,
    request: Annotated[
        str, typer.Argument(metavar="REQUEST", help="What the report is to cover, in quotes.")
    ],
    docs: Docs = None,
    collections: options.Collections = None,
    where: options.Where = None,
    outline_file: Annotated[
        str | None,
        typer.Option(
            "--outline", metavar="FILE", help="Use this outline: `Heading: what to find out` on each line."
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Take the model's outline without asking.")
    ] = False,
    out: Out = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Write a report in sections, with sources.

    At a terminal, its outline is shown first, to approve or edit.
    """
    options.one_or_batch("request", request, None)
    from planhop.cli.inputs import read_text
    from planhop.cli.running import Runs
    from planhop.core.outline import parse_outline

    require_savable(out)
    if (outline := None if outline_file is None else read_text(outline_file)) is not None:
        parse_outline(outline)
    asks = session.terminal.is_interactive and not (yes or as_json or outline)
    call = session.app.ask(
        request, plan=outline, approve_plan=asks, **prepared(session, "report", docs, collections, where)
    )
    save_answer(session, Runs(session, as_json=as_json).attend(call), out)
