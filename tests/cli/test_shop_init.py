"""`shop init`."""

import json
from pathlib import Path

import pytest

from planhop.app.settings import load_settings
from planhop.core.errors import ModelError
from tests import loopback
from tests.shop.setup.test_policy import reading

dead_url, own_ports = loopback.dead_url, loopback.own_ports

KNOWN = ("--products", "products.csv", "--pages", "help")
TERMS = reading((1, "return_days", "45"), (2, "final_sale", "", "hat"), (3, "return_fee", "7", "sofas"))
OTHER = 'Réf;Nom "FR";Coût;Prix;Dispo\nP-1;Pull;8,00 €;20,50 €;oui\nS-2;Sac;3,00 €;9,00 €;épuisé\n'
ROLES = "sale_price product description category brand material color size option status image url"
COLUMNS = dict.fromkeys(ROLES.split(), "none") | {
    "title": 'Nom "FR"',
    "price": "Prix",
    "sku": "Réf",
    "stock": "Dispo",
    "currency": "EUR",
}
STOCK = json.dumps({"oui": "in stock", "épuisé": "sold out"})


@pytest.fixture
def init(cli):
    Path("products.csv").write_text("Handle,Title,Type,Variant Price\nfez,Fez,Hats,12\n")
    Path("other.csv").write_text(OTHER)
    Path("help").mkdir()
    Path("help/returns.md").write_text(
        '# Returns\n\nYou have 45 days. A "hat" can\'t come back. Collecting sofas costs $7.\n'
    )

    def run(*words, replies=(TERMS,), alone=True, **options):
        return cli("shop", "init", *words, replies=replies, alone=alone, **options)

    return run


def orders():
    return load_settings("planhop.toml").shop.orders


def test_it_writes_settings_that_work_and_says_what_comes_next(init, cli):
    done = init(*KNOWN, "--yes", "--name", 'The "Hat" Shop', "--site", "https://hats.example/en")
    assert done.code == 0
    assert "planhop serve" in done.out
    assert '<script src="http://127.0.0.1:8000/widget.js" defer></script>' in done.out
    settings = load_settings(None)
    assert (settings.shop.name, settings.server.origins) == (
        'The "Hat" Shop',
        {"default": ("https://hats.example",)},
    )
    (rule,) = orders().return_rules
    assert (orders().return_days, rule.categories, rule.final_sale) == (45, ("Hats",), True)
    assert (
        '# Unconfirmed, as it names no category or tag of yours: "Collecting'
        in Path("planhop.toml").read_text()
    )
    assert "45 days" in cli("search", "days", "--collection", "help").out


def test_with_nobody_to_ask_the_rules_are_comments_that_can_be_taken_up(init):
    assert init(*KNOWN, typed="y\ny\n").out.count("Unconfirmed") == 3
    assert (orders().return_days, orders().return_rules) == (30, ())
    file = Path("planhop.toml")
    file.write_text(file.read_text().replace("# return_days", "return_days").replace("# {", "{"))
    assert (orders().return_days, len(orders().return_rules)) == (45, 2)


def test_in_a_terminal_each_rule_is_asked_about(init):
    init(*KNOWN, terminal=True, typed="n\ny\n")
    assert (orders().return_days, len(orders().return_rules)) == (30, 1)


def test_pages_that_differ_confirm_neither_rule(init):
    init(*KNOWN, "--yes", replies=[reading((1, "return_days", "45"), (3, "return_days", "7"))])
    assert orders().return_days == 30


def test_yes_does_not_confirm_a_small_models_rule(init, monkeypatch):
    Path("help/returns.md").write_text("Parcels to Canada cost more.\n")
    monkeypatch.setattr("tests.cli.conftest.answer_from", lambda prompt: reading((1, "ships_to", "CA")))
    assert "may have misread" in init(*KNOWN, "--yes", alone=False).out
    assert orders().ships_to == ()


def test_a_model_that_fails_costs_only_the_rules(init):
    done = init(*KNOWN, replies=[ModelError("it is down")])
    assert (done.code, orders().return_days) == (0, 30)
    assert "it is down" in done.err


def test_settings_are_replaced_only_when_asked(init):
    Path("planhop.toml").write_text("broken")
    assert "--force" in init(*KNOWN, "--yes").error
    assert init(*KNOWN, terminal=True, typed="n\n").code == 1
    assert Path("planhop.toml").read_text() == "broken"
    assert init("--products", "products.csv", "--force").code == 0


def test_paths_are_written_from_the_settings_folder_and_under_the_brand(init):
    done = init(*KNOWN, "--config", "docs/shop.toml", "--brand", "hats & co")
    brand = load_settings("docs/shop.toml").brands["hats & co"]
    assert brand.shop.catalogue.products[0].is_file()
    assert brand.team.documents["help"][0].is_dir()
    assert 'data-brand="hats &amp; co"' in done.out


def test_an_unknown_export_gets_a_mapping_that_import_uses(init, cli):
    done = init("--products", "other.csv", replies=[json.dumps(COLUMNS), STOCK])
    assert "P-1, 20.50 EUR, in stock" in done.out
    assert "S-2, 9.00 EUR, sold out" in done.out
    assert load_settings(None).shop.catalogue.columns.sold_out == ("épuisé",)
    assert cli("shop", "import", "other.csv").out.startswith("Imported 2 products")


def test_a_column_that_is_not_there_or_does_not_fit_is_asked_for_again(init):
    replies = [json.dumps(COLUMNS | {"price": "Dispo"}), json.dumps(COLUMNS), STOCK]
    assert "20.50 EUR" in init("--products", "other.csv", replies=replies).out


def test_a_mapping_that_the_data_speaks_against_imports_nothing(init):
    Path("other.csv").write_text(OTHER + "P-3;Pull;8,00 €;;oui\nS-4;Sac;3,00 €;;oui\n")
    done = init("--products", "other.csv", "--yes", replies=[json.dumps(COLUMNS), STOCK])
    catalogue = load_settings(None).shop.catalogue
    assert (done.code, catalogue.products, catalogue.columns.price) == (1, (), "Prix")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "--products"),
        (("--products", "missing.csv"), "missing.csv"),
        (("--products", "help/returns.md"), "no row of headings"),
        (("--pages", "hlep"), "help"),
        (("--products", "products.csv", "--pages", "."), "among the help pages"),
        ((*KNOWN, "--currency", "dollars"), "no currency"),
        ((*KNOWN, "--site", "hats.example"), "no web address"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(init, words, cause):
    assert cause in init(*words).error
    assert not Path("planhop.toml").exists()


def test_a_site_that_is_down_writes_nothing(init, dead_url):
    assert "--allow-private" in init("--pages", dead_url).error
    assert "no help page was read" in init("--pages", dead_url, "--allow-private").error
    assert not Path("planhop.toml").exists()


@pytest.mark.parametrize(("others", "days"), [((), 45), (((3, "return_days", "7", "sofas"),), 30)])
def test_the_only_window_is_the_shops_though_it_has_a_condition(init, others, days):
    init(*KNOWN, "--yes", replies=[reading((1, "return_days", "45", "unused items"), *others)])
    assert (orders().return_days, orders().return_rules) == (days, ())
