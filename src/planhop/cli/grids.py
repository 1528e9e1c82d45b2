"""`grid`."""

from collections import Counter, deque
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planhop.cli import options
from planhop.cli.questions import Docs, prepared
from planhop.cli.session import Session
from planhop.cli.terminal import Part, counted, one_line, styled

if TYPE_CHECKING:
    from planhop.core.grid import Cell, Grid
    from planhop.knowledge.within import Within

_CELLS_SHOWN = 6


def grid(
    session: Session,
    questions: Annotated[
        list[str], typer.Argument(metavar="QUESTION...", help="One for each column, in quotes.")
    ],
    docs: Docs = None,
    collections: options.Collections = None,
    where: options.Where = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save it as .csv or .xlsx, with its sources.")
    ] = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Put the same questions to each document.

    Cells are kept, so the same command goes on where it stopped, and works out only what has changed.
    """
    from planhop.app.grids import require_columns
    from planhop.core.grid import Grid
    from planhop.export.files import savable, save

    require_columns(questions)
    file = None if out is None else savable(out, Grid).resolve()
    within = prepared(session, None, docs, collections, where)["within"]
    if file and file.exists():  # saved among the documents, it would be a row of itself
        stored = session.wait(session.app.documents())
        own = tuple(each.name for each in stored if Path(each.metadata["path"]).resolve() == file)
        within = within.model_copy(update={"without": own})
    filled = _filled(session, questions, within)
    if out is not None:
        save(filled, out)
    if as_json:
        session.terminal.out.json(filled.model_dump(mode="json"))
    else:
        _show(session, filled)
    if out is not None:
        session.terminal.note(f"Saved {out}")
    if not docs and (changed := session.wait(_changed(session, filled))):
        session.terminal.note(f"Outdated, as the file has changed: {changed}; run `planhop add` on it")


async def _changed(session: Session, filled: "Grid") -> str:
    from planhop.app.api import Internals
    from planhop.knowledge.indexing.health import changed_among, some_of

    inside, rows = Internals.of(session.app), {(row.collection, row.document) for row in filled.rows}
    sources = await inside.components.knowledge.sources(inside.scope)
    own = [each for each in sources if (each.collection, each.name) in rows]
    return one_line(some_of(changed_among(own, inside.components.settings.knowledge)))


def _filled(session: Session, questions: list[str], within: "Within") -> "Grid":
    from rich.console import Group

    from planhop.cli.footer import footer
    from planhop.core.errors import ConflictError, ModelError

    session.after_interrupt = again = "run the same command again, and it goes on from here"
    latest: deque[tuple[Part, ...]] = deque(maxlen=_CELLS_SHOWN)
    done = 0
    with footer(session.terminal, "Reading the documents") as shown:

        def on_cell(document: str, question: str, cell: "Cell") -> None:
            nonlocal done
            done += 1
            latest.append(
                ((f"{one_line(document, 40)} · {one_line(question, 40)}  ", "dim"), one_line(str(cell), 60))
            )
            shown.body = Group(*(styled(*line) for line in latest))
            shown.doing = f"Reading the documents: {counted(done, 'cell')} worked out"

        try:
            filled = session.wait(session.app.grid(questions, within=within, on_cell=on_cell))
        except ModelError as error:
            raise ModelError(f"{error}; then {again}") from error
        except ConflictError:
            raise ConflictError("this grid is being filled elsewhere; wait for that to end") from None
    session.after_interrupt = ""
    return filled


def _show(session: Session, filled: "Grid") -> None:
    def part(cell: "Cell") -> Part:
        pages = dict.fromkeys(str(each.page) for each in cell.citations if each.page)
        place = f" (page {', '.join(pages)})" if pages and session.terminal.out.is_tty else ""
        return f"{cell}{place}", {"not_found": "dim", "partial": "yellow", "failed": "red"}.get(
            cell.status, ""
        )

    terminal = session.terminal
    rows = ([(row.document, "cyan"), *map(part, row.cells)] for row in filled.rows)
    terminal.out.table(("Document", *filled.questions), rows)
    statuses = Counter(cell.status for row in filled.rows for cell in row.cells)
    if terminal.is_tty:
        tally = f"{statuses['answered'] + statuses['partial']:,} of {counted(statuses.total(), 'cell')} found"
        terminal.note(
            f"\n{tally} · {counted(filled.usage.model_calls, 'model call')} · --out saves the quotes too"
        )
    if statuses["failed"]:
        terminal.note(f"{counted(statuses['failed'], 'cell')} failed; the same command tries them again")
