"""`add`, `remove`, `list` and `search`."""

from typing import Annotated, Any

import typer

from planhop.cli import options
from planhop.cli.session import Session
from planhop.cli.terminal import counted, one_line

_Collection = Annotated[str | None, typer.Option(metavar="NAME", help="Only this collection.")]


def add(
    session: Session,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...", help="Files, folders and URLs. A URL that ends in * is a whole site."
        ),
    ] = None,
    collection: Annotated[str, typer.Option(metavar="NAME", help="The collection to add to.")] = "default",
    meta: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="A field for --where, in place of those that the files had. Repeatable."
        ),
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Embed the store again, after the embedder was changed.")
    ] = False,
    remove_all: Annotated[
        bool, typer.Option("--remove-all", help="Let a folder that is now empty lose all of its documents.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep going, and take in each change, until Ctrl-C.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Index files, folders and URLs, or update the store with what has changed in them.

    It also embeds the passages that `ask --docs` or an interrupted command left, even with no path.
    """
    metadata = dict(options.pairs("--meta", meta)) or None
    from planhop.cli.indexing import add_paths, finish_leftovers, progress, tell_changes

    out, result = session.terminal.out, {}
    if not paths and not rebuild:
        result["embedded"] = finish_leftovers(session)
        if not result["embedded"]:
            raise typer.BadParameter("name a file, a folder or a URL to add")
        if not as_json:
            out.say(f"{counted(result['embedded'], 'passage')} embedded")
    if rebuild and (session.has_store or not paths):
        session.require_store()
        with progress(session) as draw:
            result["rebuilt"] = session.wait(session.app.rebuild(on_progress=draw))
        if not as_json:
            out.say(f"{counted(result['rebuilt'], 'passage')} embedded again")
    if watch and paths:
        from planhop.cli.watching import keep_current

        keep_current(session, paths, collection, metadata, remove_all=remove_all, as_json=as_json)
        return
    report = add_paths(session, paths, collection, metadata, remove_all=remove_all) if paths else None
    if as_json:
        out.json(result | (report.model_dump(mode="json") if report else {}))
    elif report:
        tell_changes(out, report)
    for skipped in report.skipped if report else ():
        if skipped.failed:
            session.fail(f"skipped {skipped.name}: {skipped.reason}")


def remove(
    session: Session,
    documents: Annotated[
        list[str], typer.Argument(metavar="DOCUMENT...", help="Names from `list`, files or folders.")
    ],
    collection: _Collection = None,
) -> None:
    """Take documents out of the store. Their files stay."""
    session.require_store()
    removed = session.wait(session.app.remove(documents, collection=collection))
    session.terminal.out.say(f"{counted(len(removed), 'document')} removed")


def list_documents(session: Session, collection: _Collection = None, as_json: options.Json = False) -> None:
    """List the documents in the store."""
    found = session.wait(session.app.documents(collection=collection)) if session.has_store else []
    if as_json:
        rows = [{"document": each.name, **each.model_dump(exclude={"name"})} for each in found]
        session.terminal.out.json({"documents": rows})
    elif found:
        session.terminal.out.table(
            ("Document", "Collection", "Passages", "Title"),
            ((each.name, each.collection, str(each.passages), (each.title, "dim")) for each in found),
        )
    else:
        place = f"the collection {collection!r}" if collection else session.store
        session.terminal.note(f"There are no documents in {place}; `planhop add PATH` adds some.")


def search(
    session: Session,
    query: Annotated[str | None, typer.Argument(metavar="QUERY", help="What to search for.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many passages.")] = 5,
    collections: options.Collections = None,
    where: options.Where = None,
    batch: options.Batch = None,
    as_json: options.Json = False,
) -> None:
    """Find the passages that best match a query."""
    options.one_or_batch("query", query, batch)
    from planhop.cli.footer import footer
    from planhop.cli.inputs import Rows
    from planhop.core.answer import place_of

    within, out = options.within(collections, where), session.terminal.out
    rows = None if batch is None else Rows.read(batch)
    session.require_store()

    def results(text: str) -> dict[str, Any]:
        found = session.wait(session.app.search(text, k=k, within=within))
        return {"results": [each.model_dump(exclude={"id", "cells", "unit"}) for each in found]}

    if rows:
        rows.each(session, results)
    elif as_json:
        out.json(results(query or ""))
    else:
        with footer(session.terminal, "Searching"):
            passages = session.wait(session.app.search(query or "", k=k, within=within))
        for rank, passage in enumerate(passages, 1):
            place = one_line(place_of(passage.as_evidence()))
            out.say((f"{rank}. ", "cyan"), (place, "bold"), (f"  score {passage.score:.1f}", "dim"))
            out.say(passage.text, indent=3)
        if not passages:
            from planhop.app.api import Internals

            inside = Internals.of(session.app)
            hint = session.wait(inside.components.knowledge.mistyped_field(inside.scope, within))
            session.terminal.note(one_line(f"No passage matches. {hint}").strip())
