import pytest

from planhop.knowledge.index import StoredDocument
from planhop.knowledge.queries import documents_named_in

NAMES = ["alder_2021.pdf", "alder_2022.pdf", "BOREALISFREIGHT_2022.pdf", *(f"memo_{n}.pdf" for n in "abcdef")]


def stored(passages):
    return [StoredDocument(name=n, title="", collection="c", passages=passages, metadata={}) for n in NAMES]


@pytest.mark.parametrize(
    ("query", "names", "rest"),
    [
        ("What was Alder's capex in FY22?", NAMES[1:2], "What was capex in FY22?"),
        ("Umsatz von Alder", NAMES[:2], "Umsatz von"),
        ("Did Borealis grow?", NAMES[2:3], "Did Borealis grow?"),
        ("What changed in 2022?", [], "What changed in 2022?"),
        ("Which memo is about pay?", [], "Which memo is about pay?"),
    ],
)
def test_a_query_singles_out_long_documents_by_their_file_names(query, names, rest):
    assert documents_named_in(query, stored(500)) == (names, rest)


def test_short_documents_are_left_to_the_search():
    assert documents_named_in("Alder in 2022", stored(3)) == ([], "Alder in 2022")


def test_a_long_document_hides_no_short_one_whose_name_fits_as_well():
    orders = StoredDocument(name="alder_orders_2022.csv", title="", collection="c", passages=500, metadata={})
    assert documents_named_in("Alder in 2022", [orders, *stored(3)])[0] == [orders.name, "alder_2022.pdf"]
    assert documents_named_in("Alder orders", [orders, *stored(3)])[0] == [orders.name]
