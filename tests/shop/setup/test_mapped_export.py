"""An export that is read by the columns that the settings name."""

import pytest

from planhop.core.errors import UnreadableFileError
from planhop.shop.importing import read_products
from planhop.shop.settings import CatalogueSettings

EXPORT = """Export vom 3. Mai;;;;;;;
Nr;Vater;Name;Größe;EK;Preis;Bestand;Aktiv
J-S;J;Jacke S, blau;S;41,00;;0;ja
J;;Jacke;;;1.089,90;;ja
J-M;J;Jacke M, blau;M;41,00;1.099,90;4;ja
Z;;Zelt, groß, grün;;61,00;249,00;vergriffen;ja
A;;Alt;;1,00;2,00;3;nein
"""
COLUMNS = {
    "title": "name",
    "price": "Preis",
    "sku": "Nr",
    "product": "Vater",
    "options": {"size": "Größe"},
    "stock": "Bestand",
    "sold_out": ["Vergriffen"],
    "status": "Aktiv",
    "unpublished": ["nein"],
}


@pytest.fixture
def read(tmp_path):
    def read(text, columns):
        (tmp_path / "export.csv").write_text(text, "cp1252")
        return read_products(tmp_path / "export.csv", "EUR", CatalogueSettings(columns=columns))

    return read


def test_variants_group_under_their_parent_and_unnamed_columns_stay_out(read):
    found = read(EXPORT, COLUMNS)
    assert {p.title: [(v.id, str(v.price), v.in_stock) for v in p.variants] for p in found.products} == {
        "Jacke": [("J-S", "1089.90", False), ("J-M", "1099.90", True)],
        "Zelt, groß, grün": [("Z", "249.00", False)],
    }
    assert found.unpublished == ("A",)
    assert "41.00" not in found.model_dump_json()


def test_without_a_parent_rows_of_one_title_are_one_product(read):
    columns = {"title": "Nom", "price": "Prix", "options": {"size": "Taille"}}
    found = read("Nom,Prix,Taille\nPull,20,S\nPull,22,M\nPull,23,M\nSac,9,\n", columns)
    assert [len(product.variants) for product in found.products] == [2, 1]
    assert "no option tells it" in found.skipped[0].reason


def test_a_column_that_is_not_there_is_named_with_its_setting(read):
    with pytest.raises(UnreadableFileError, match=r"columns\.price; did you mean .*preis"):
        read(EXPORT, COLUMNS | {"price": "Preise"})


def test_a_platforms_own_export_needs_no_mapping(read):
    assert read("Handle,Title,Variant Price\nhat,Hat,5\n", COLUMNS).platform == "Shopify"


async def test_an_edited_mapping_is_imported_again(make_app, tmp_path):
    (tmp_path / "export.csv").write_text("Nom,HT,TTC\nPull,20,24\n")
    for column, price in (("HT", "20"), ("TTC", "24")):
        catalogue = {"products": [tmp_path / "export.csv"], "columns": {"title": "Nom", "price": column}}
        (card,) = await make_app(config={"shop": {"catalogue": catalogue}}).shop.products()
        assert price in card.price
