"""`shop init`: from an export and help pages to a working shop. The settings are written last."""

from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit

from planhop.app.api import Internals
from planhop.app.settings import load_settings
from planhop.cli.footer import footer
from planhop.cli.indexing import add_paths, tell_changes
from planhop.cli.prompts import Person
from planhop.cli.session import Session
from planhop.cli.shop import tell_import
from planhop.cli.terminal import counted, one_line
from planhop.core.errors import InputError, ModelError, UnreadableFileError
from planhop.core.scope import Scope
from planhop.knowledge.indexing.crawling import is_site
from planhop.knowledge.indexing.files import is_url, list_sources, resolved
from planhop.shop.catalogue.sheet import naming
from planhop.shop.importing import ImportedProducts, is_known, read_products
from planhop.shop.importing.mapped import read_any
from planhop.shop.settings import CatalogueSettings
from planhop.shop.setup.columns import faults_in, proposed_columns
from planhop.shop.setup.policy import indexed_pages, stated_terms
from planhop.shop.setup.rules import rules_from
from planhop.shop.setup.settings_file import NewShop
from planhop.shop.support.help_pages import HELP

_SHOWN = 3


def as_source(pages: str) -> str:
    """An address stands for the whole site below it."""
    url = pages.partition("#")[0]
    return pages if not is_url(pages) else url if is_site(url) else f"{url}*"


def hosts_in(sources: list[str]) -> list[str]:
    return sorted({_host(each.removesuffix("*")) for each in sources if is_url(each)})


def _host(url: str) -> str:
    with suppress(ValueError):
        if is_url(url) and (host := urlsplit(url).hostname):
            return host
    raise InputError(f"{url!r} is no web address; write it like https://shop.example")


class SetUp:
    def __init__(self, session: Session, shop: NewShop, *, yes: bool) -> None:
        self._session, self._shop, self._yes = session, shop, yes
        self._terminal, self._out = session.terminal, session.terminal.out
        self._person = Person(session.terminal)

    def run(self, file: Path, *, force: bool) -> None:
        shop = self._shop
        self._check(file, force=force)
        shop.is_sound = not shop.export or self._read_export(Path(shop.export), file)
        shop.currency = shop.currency or "USD"
        self._session.reopen(shop.config())
        if shop.pages:
            self._index()
        if shop.export and shop.is_sound:
            with footer(self._terminal, "Importing and indexing the products"):
                report = self._session.wait(self._session.app.shop.import_products(shop.export, whole=True))
            tell_import(self._out, report, _SHOWN)
        if shop.pages:
            self._propose_rules()
        file.write_text(shop.toml(file.parent), "utf-8")
        self._finish(file)

    def _check(self, file: Path, *, force: bool) -> None:
        """All that can be refused before any slow work."""
        from babel.numbers import is_currency

        shop = self._shop
        if shop.currency and not is_currency(shop.currency):
            raise InputError(f"{shop.currency!r} is no currency; give its code, as in --currency EUR")
        if shop.site:
            _host(shop.site)
        load_settings(shop.config())
        if str(resolved(shop.export or ".")) in list_sources(shop.pages).found:
            raise InputError(
                f"{shop.export} is among the help pages; give --pages only their own file or folder"
            )
        if not file.parent.is_dir():
            raise InputError(f"there is no folder {file.parent}; make it, or give --config another file")
        may_ask = self._terminal.is_interactive
        if file.exists() and not (force or (may_ask and self._person.confirm(f"Replace {file}?"))):
            raise InputError(f"{file} exists; pass --force to replace it, or name another with --config")

    def _read_export(self, export: Path, file: Path) -> bool:
        """Whether it can be imported. A mapping that is wrong is still written, as it is a start."""
        shop, faults = self._shop, []
        with naming(export):
            if not is_known(export):
                self._session.reopen(shop.config())
                model = Internals.of(self._session.app).components.chat("solver")
                with footer(self._terminal, "Reading the export's columns"):
                    shop.columns, currency = self._session.wait(proposed_columns(*read_any(export), model))
                shop.currency = shop.currency or currency
        try:
            read = read_products(export, shop.currency or "USD", CatalogueSettings(columns=shop.columns))
        except UnreadableFileError as error:
            if not shop.columns:
                raise
            read, faults = ImportedProducts(platform="", products=()), [str(error)]
        if shop.site and read.platform == "Magento":
            shop.image_url = f"{shop.site.rstrip('/')}/media/catalog/product"
        if not shop.columns:
            return True
        self._show_mapping(read)
        if not (faults := faults or faults_in(read)) and self._is_declined("Import the products like this?"):
            faults = ["you declined the mapping"]
        if faults:
            self._session.fail(
                f"no product was imported: {faults[0]}; mend [shop.catalogue.columns] in {file}, "
                "and take the # off its products"
            )
        return not faults

    def _is_declined(self, question: str) -> bool:
        return self._terminal.is_interactive and not self._yes and not self._person.confirm(question)

    def _show_mapping(self, read: ImportedProducts) -> None:
        columns, out = self._shop.columns, self._out
        assert columns
        out.say(("The model reads the export's columns as:", "bold"))
        for setting, heading in columns.headings().items():
            out.say((f"{setting}: ", "dim"), one_line(heading), indent=2)
        for setting, values in (("sold_out", columns.sold_out), ("unpublished", columns.unpublished)):
            if values:
                out.say((f"{setting}: ", "dim"), one_line(", ".join(values)), indent=2)
        if read.products:
            out.say(("Its first products would be:", "bold"))
        for product in read.products[:_SHOWN]:
            kinds = "".join(f" ({' > '.join(path)})" for path in product.categories[:1])
            out.say(one_line(product.title + kinds, 200), indent=2)
            for each in product.variants[:_SHOWN]:
                stock = "in stock" if each.in_stock else "sold out"
                facts = [each.sku, *each.options.values(), f"{each.price} {product.currency}", stock]
                out.say((one_line(", ".join(filter(None, facts)), 200), "dim"), indent=4)

    def _index(self) -> None:
        session, pages = self._session, self._shop.pages
        report = add_paths(session, pages, HELP)
        failed = [one_line(f"{each.name}: {each.reason}") for each in report.skipped if each.failed]
        files = {*report.added, *report.updated, *report.unchanged, *(move.new for move in report.moved)}
        if not files:
            why = failed[0] if failed else f"there is nothing to read in {', '.join(pages)}; check the path"
            why = why.replace("add it to http.private in the settings", "pass --allow-private")
            raise InputError(f"no help page was read: {why}")
        stored = session.wait(session.app.documents(collection=HELP))
        others = [each.name for each in stored if each.metadata["path"] not in files]
        self._out.say(f"Indexed {counted(len(stored) - len(others), 'help page')}")
        if report.skipped or report.warnings:
            tell_changes(self._out, report)
        for line in failed:
            self._out.say(("Skipped ", "yellow"), line)
        if others:
            removing = session.command("remove", others[0], with_model=False)
            self._terminal.note(
                f"Earlier help pages are still used ({len(others):,}). Take each out as in `{removing}`."
            )

    def _propose_rules(self) -> None:
        session, out = self._session, self._out
        inside = Internals.of(session.app)
        knowledge, embedder = inside.components.knowledge, inside.components.models.embedder
        pages = session.wait(indexed_pages(knowledge, inside.scope))
        try:
            with footer(self._terminal, "Reading the terms for returns and shipping"):
                model = inside.components.chat("solver")
                terms = session.wait(stated_terms(pages, embedder, knowledge.score, model))
        except ModelError as error:
            self._terminal.note(one_line(f"No rules are proposed, as the model failed: {error}"))
            return
        if not terms:
            out.say("The model found no terms for returns or shipping in the help pages")
        for rule in rules_from(terms, session.wait(inside.teams.shop(session.brand).commerce.products())):
            if self._yes and not (model.capable or rule.doubt):
                rule = rule._replace(doubt="a small model may have misread it")
            out.say(("Rule: ", "bold"), one_line(str(rule)))
            out.say((one_line(f'"{rule.term.source.text}"'), "dim"), indent=2)
            is_asked = self._terminal.is_interactive and not (self._yes or rule.doubt)
            confirmed = self._person.confirm("  Is that right?") if is_asked else self._yes and not rule.doubt
            self._shop.rules.append((rule, confirmed))
            if not confirmed:
                why = f", as {rule.doubt}" if rule.doubt else ""
                out.say((f"Unconfirmed{why}. It is written as a comment.", "yellow"), indent=2)

    def _finish(self, file: Path) -> None:
        shop, out = self._shop, self._out
        out.say(
            f"Wrote {file}. Prices are in {shop.currency}. No orders are connected, and shoppers are told so."
        )
        if shop.export and not shop.site:
            self._terminal.note("Without --site, products may lack links and pictures; see site_url there.")
        brand = "" if shop.brand == Scope().brand else f' data-brand="{escape(shop.brand)}"'
        store = "http://127.0.0.1:8000/store" + (f"?brand={quote(shop.brand)}" if brand else "")
        out.say()
        out.say("Start the assistant, and try it at ", (store, "cyan"))
        out.verbatim(("  " + self._session.command("serve", with_model=False), "bold"))
        listed = "" if shop.site else ", and list the site under [server.origins]"
        out.say(f"For your own site, add this tag with the server's public address{listed}")
        out.verbatim(f'  <script src="http://127.0.0.1:8000/widget.js"{brand} defer></script>')
