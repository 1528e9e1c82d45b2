"""Adds documents with a progress bar, and says what came of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.progress_bar import ProgressBar
from rich.table import Table

from planhop.cli.footer import footer
from planhop.cli.session import Session
from planhop.cli.terminal import Stream, counted, one_line, styled
from planhop.core.errors import InputError
from planhop.core.scope import Scope, private_collection
from planhop.knowledge.report import AddReport, Progress
from planhop.knowledge.within import Within

_NAMES_SHOWN = 5


@contextmanager
def progress(session: Session) -> Iterator[Callable[[Progress], None]]:
    stages: dict[str, Progress] = {}
    session.after_interrupt = "run the same command again, and it goes on from here"
    with footer(session.terminal, "Indexing") as shown:

        def draw(latest: Progress) -> None:
            stages[latest.stage] = latest
            bars = Table.grid(padding=(0, 1))
            for each in stages.values():
                count = styled((f"{each.done:,} of {each.total:,} {each.stage}", "dim"))
                bars.add_row(ProgressBar(each.total, each.done, width=30, complete_style="cyan"), count)
            shown.body, shown.doing = bars, f"Indexing {one_line(latest.name, 60)}"

        yield draw
    session.after_interrupt = ""


def add_paths(
    session: Session,
    paths: Sequence[str],
    collection: str,
    metadata: Mapping[str, str] | None = None,
    *,
    remove_all: bool = False,
    wait: bool = True,
) -> AddReport:
    with progress(session) as draw:
        return session.wait(
            session.app.add(
                paths,
                collection=collection,
                metadata=metadata,
                on_progress=draw,
                remove_all=remove_all,
                wait=wait,
            )
        )


def finish_leftovers(session: Session) -> int:
    """Embeds what an earlier command left, and says how many passages that was."""
    if not session.has_store:
        return 0
    with progress(session) as draw:
        return session.wait(session.app.finish_indexing(on_progress=draw))


def add_and_confine(session: Session, paths: Sequence[str], within: Within, *, wait: bool = False) -> Within:
    """`--docs`: adds the paths, leaving their vectors to follow, and narrows `within` to their documents.

    What a named user brings is theirs alone, unless they name a collection for it.
    """
    if len(within.collections) > 1:
        raise InputError("--docs adds to one collection; give --collection once, or leave it out")
    scope = Scope(brand=session.brand, user=session.user)
    (collection,) = within.collections or (
        "default" if scope.user == Scope().user else private_collection(scope),
    )
    report = add_paths(session, paths, collection, wait=wait)
    for skipped in report.skipped:
        if skipped.failed:
            session.terminal.err.say(("Skipped ", "yellow"), one_line(f"{skipped.name}: {skipped.reason}"))
    files = {*report.added, *report.updated, *report.unchanged, *(move.new for move in report.moved)}
    stored = session.wait(session.app.documents(collection=collection))
    chosen = {document.name for document in stored if document.metadata["path"] in files}
    others = {document.name for document in stored if document.metadata["path"] not in files}
    if not chosen:
        raise InputError(f"there is nothing to read in {', '.join(paths)}; give --docs other files")
    return Within(
        collections=(collection,),
        documents=tuple(sorted(chosen)) if others else (),
        # Rows of two files may share an id.
        where={"path": tuple(sorted(files)), **within.where} if chosen & others else within.where,
    )


def tell_changes(out: Stream, report: AddReport) -> None:
    changes = {
        "added": report.added,
        "updated": report.updated,
        "moved": report.moved,
        "removed": report.removed,
        "unchanged": report.unchanged,
        "skipped": report.skipped,
    }
    tally = [f"{counted(len(files), 'file')} {change}" for change, files in changes.items() if files]
    out.say(", ".join(tally) or "No files found")
    passed_over = defaultdict(list)
    for skipped in report.skipped:
        if not skipped.failed:
            passed_over[skipped.reason].append(skipped.name)
    for reason, names in passed_over.items():
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        out.say((one_line(f"Skipped {', '.join(names[:_NAMES_SHOWN])}{more}: {reason}"), "dim"))
    for warning in report.warnings:
        out.say(("Warning: ", "yellow"), one_line(warning))
