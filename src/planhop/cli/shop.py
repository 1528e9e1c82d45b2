"""`drafts`, `reviews` and `shop`."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from planhop.cli import options
from planhop.cli.session import Session
from planhop.cli.shop_report import report
from planhop.cli.terminal import Stream, counted, one_line
from planhop.core.errors import InputError

if TYPE_CHECKING:
    from planhop.shop.importing import ImportReport
    from planhop.shop.support.inbox import Ticket


def drafts(
    session: Session,
    send: Annotated[str | None, typer.Option(metavar="RUN", help="Send this draft.")] = None,
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="What to send in place of the draft's own text."),
    ] = None,
    discard: Annotated[str | None, typer.Option(metavar="RUN", help="Delete this draft.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the replies that wait for staff, or send or discard one."""
    if text is not None and send is None:
        raise typer.BadParameter("name the draft with --send RUN", param_hint="--text")
    if send is not None and discard is not None:
        raise typer.BadParameter("give it or --send, not both", param_hint="--discard")
    out = session.terminal.out
    if discard is not None:
        session.require_store()
        session.wait(session.app.discard(discard))
    if send is not None:
        session.require_store()
        sent = session.wait(session.app.send(send, text))
        if as_json:
            out.json(sent.model_dump(mode="json"))
        else:
            out.say(sent.sent or "")
        return
    waiting = session.wait(session.app.drafts()) if session.has_store else []
    if as_json:
        out.json({"drafts": [draft.model_dump(mode="json") for draft in waiting]})
    elif waiting:
        rows = ((each.run_id, each.user, one_line(each.request, 200), each.text) for each in waiting)
        out.table(("Run", "User", "Message", "Draft"), rows)
    else:
        session.terminal.note("No drafts are waiting.")


def reviews(session: Session, as_json: options.Json = False) -> None:
    """Fetch new reviews once, and draft a reply to each."""
    from planhop.app.reviews import responder_of
    from planhop.cli.footer import footer

    responder = responder_of(session.app, session.brand)
    if responder is None or not responder.public.review_sites:
        raise InputError(
            "there is no review site; add [shop.reviews.trustpilot] or [shop.reviews.feefo] to the settings"
        )
    with footer(session.terminal, "Reading reviews"):
        done = session.wait(responder.look_once())
    out, replies = session.terminal.out, {"drafted": done.drafted, "posted": done.posted}
    if as_json:
        out.json({name: [each.model_dump(mode="json") for each in some] for name, some in replies.items()})
    elif done.drafted or done.posted:
        rows = (
            (each.run_id, name, one_line(each.request, 200), each.text)
            for name, some in replies.items()
            for each in some
        )
        out.table(("Run", "State", "Review", "Reply"), rows)
        if done.drafted:
            sending = session.command("drafts", "--send", "RUN")
            session.terminal.note(f"Send the {counted(len(done.drafted), 'draft')} with `{sending}`.")
    elif not done.problems:
        session.terminal.note("There are no new reviews.")
    for problem in done.problems:
        session.fail(problem)


def init(
    session: Session,
    products: Annotated[str | None, typer.Option(metavar="FILE", help="A product export, as CSV.")] = None,
    pages: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH|URL",
            help="Help pages: a folder, a file, or a site's start page or sitemap. Repeatable.",
        ),
    ] = None,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The shop's name.")] = "",
    site: Annotated[
        str, typer.Option(metavar="URL", help="The shop's address, for links, pictures and the widget.")
    ] = "",
    currency: Annotated[
        str, typer.Option(metavar="CODE", help="The prices' currency.  [default: the export's, or USD]")
    ] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Confirm the proposed columns and rules.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the settings file, if there is one.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="The site of help pages may be on a private network.")
    ] = False,
    model: options.Model = None,
) -> None:
    """Set up a shop from a product export and help pages, and write its settings."""
    if not (products or pages):
        raise typer.BadParameter("give --products FILE, --pages PATH, or both")
    from planhop.cli.shop_init import SetUp, as_source, hosts_in
    from planhop.shop.setup.settings_file import NewShop

    sources = [*map(as_source, pages or ())]
    private = hosts_in(sources) if allow_private else []
    shop = NewShop(session.brand, name, currency.upper(), products, sources, site, model, private)
    SetUp(session, shop, yes=yes).run(session.settings_file, force=force)


def import_products(
    session: Session,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A product export, as CSV.")],
    whole: Annotated[
        bool, typer.Option("--whole", help="It is the whole catalogue: withdraw every other product.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Import products from Shopify, WooCommerce or Magento, or by the settings' columns."""
    from planhop.cli.footer import footer

    with footer(session.terminal, "Importing"):
        report = session.wait(session.app.shop.import_products(file, whole=whole))
    out = session.terminal.out
    if as_json:
        out.json(report.model_dump(mode="json"))
    else:
        tell_import(out, report)


def tell_import(out: Stream, report: "ImportReport", most: int | None = None) -> None:
    """With up to `most` of the rows left out, and of the warnings."""
    amounts = f"{counted(report.products, 'product')} with {counted(report.variants, 'variant')}"
    out.say(f"Imported {amounts} from a {report.platform} export")
    if gone := report.withdrawn:
        out.say(f"Withdrew {counted(len(gone), 'product')}: {one_line(', '.join(gone), 500)}")
    for label, lines in (("Skipped ", report.skipped), ("Warning: ", report.warnings)):
        for line in lines[:most]:
            out.say((label, "yellow"), one_line(line))
        if most and len(lines) > most:
            out.say((f"and {len(lines) - most:,} more, which `planhop shop import` lists", "dim"))


def remove(
    session: Session,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="A product's handle or SKU.")],
    as_json: options.Json = False,
) -> None:
    """Take products off sale."""
    session.wait(session.app.shop.remove_products(*ids))
    if as_json:
        session.terminal.out.json({"withdrawn": ids})
    else:
        session.terminal.out.say(f"Withdrew {counted(len(set(ids)), 'product')}")


def token(
    session: Session, customer: Annotated[str, typer.Argument(metavar="CUSTOMER", help="A customer's id.")]
) -> None:
    """Print a token that signs a customer in, for `--token`."""
    session.terminal.out.verbatim(session.wait(session.app.shop.token(customer)))


def tickets(
    session: Session,
    ticket: Annotated[str | None, typer.Argument(metavar="ID", help="Show this one in full.")] = None,
    close: Annotated[bool, typer.Option("--close", help="Close that ticket.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the conversations that wait for a person."""
    shop, out = session.app.shop, session.terminal.out
    if close:
        if ticket is None:
            raise typer.BadParameter("name the ticket to close", param_hint="--close")
        session.require_store()
        session.wait(shop.close_ticket(ticket))
        if as_json:
            out.json({"closed": ticket})
        else:
            out.say("Closed")
        return
    found = session.wait(shop.tickets()) if session.has_store else []
    if ticket is not None and not (found := [each for each in found if each.id.lower() == ticket.lower()]):
        raise InputError(f"there is no open ticket {ticket!r}; `planhop shop tickets` lists them")
    if as_json:
        out.json({"tickets": [each.model_dump(mode="json") for each in found]})
    elif ticket is not None:
        _show(out, found[0])
    elif found:
        rows = (
            (each.id, (_when(each.opened), "dim"), each.contact, one_line(each.summary.splitlines()[0], 200))
            for each in found
        )
        out.table(("Ticket", "Opened", "Contact", "Summary"), rows)
        if unsent := [each.id for each in found if each.unsent]:
            session.terminal.note(
                f"Not at the help desk yet: {', '.join(unsent)}. `planhop doctor` tries it."
            )
    else:
        session.terminal.note("No tickets are open.")


def _show(out: Stream, ticket: "Ticket") -> None:
    out.say((f"Ticket {ticket.id}", "bold"), (f", opened {_when(ticket.opened)}", "dim"))
    if ticket.at_desk:
        out.say(ticket.at_desk)
    out.say(f"Contact: {ticket.contact or 'none given'}\n{ticket.summary}")
    for line in ticket.transcript:
        out.say((f"\n{line.speaker.capitalize()}", "bold"))
        out.say(line.text, indent=2)


def _when(at: datetime) -> str:
    from planhop.cli.wording import moment

    return moment(at.timestamp())


def leads(
    session: Session,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, safe to open in a spreadsheet.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the contacts that shoppers have left, and their consent to marketing."""
    from planhop.app.api import Internals
    from planhop.shop.leads.store import EmbeddedLeads, leads_csv

    if as_csv and as_json:
        raise typer.BadParameter("choose one of --csv and --json", param_hint="--csv")
    session.app.shop  # noqa: B018 (refuses a brand that has no shop)
    kept = EmbeddedLeads(Internals.of(session.app).components.store)
    found, out = session.wait(kept.of_brand(session.brand)) if session.has_store else [], session.terminal.out
    if as_json:
        out.json({"leads": [each.model_dump(mode="json") for each in found]})
    elif as_csv:
        out.verbatim(leads_csv(found).removesuffix("\n"))
    elif found:
        rows = (
            (
                (_when(each.at), "dim"),
                each.email,
                "yes" if each.consent else "no",
                one_line(each.request, 200),
            )
            for each in found
        )
        out.table(("Left", "E-mail", "Marketing", "Request"), rows)
    else:
        session.terminal.note("No leads are kept here.")


COMMANDS: dict[str, Callable[..., None]] = {
    "init": init,
    "import": import_products,
    "remove": remove,
    "token": token,
    "tickets": tickets,
    "leads": leads,
    "report": report,
}
