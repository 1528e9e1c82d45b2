import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.scope import Scope
from planhop.knowledge.document import Row, Table
from planhop.knowledge.tables import StoredTable, sql_name, typed_table, unique_names
from tests.knowledge.readers.reading import read_one, tables

pytestmark = pytest.mark.both_stores

SCOPE = Scope()
SALES = 'Region,Order,Net sales\nNorth,007,"$1,200"\nSouth,012,(200)\nTotal,,"$1,000"\n'


def query(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["$1,200", "(30)", "n/a"], "integer", [1200, -30, None]),
        (["1.5", "12%"], "real", [1.5, 12.0]),
        (["2022-01-31", "-"], "date", ["2022-01-31", None]),
        (["2022-13-31"], "text", ["2022-13-31"]),
        (["007", "12"], "text", ["007", "12"]),
        (["1" * 20], "text", ["1" * 20]),
        (["3", "many"], "text", ["3", "many"]),
        (["3", "open", "4.5", "#REF!"], "real", [3, None, 4.5, None]),
        (["2022-01-31", "soon", "2022-02-01"], "date", ["2022-01-31", None, "2022-02-01"]),
        (["[struck out: 5] 6", "[struck out: 7]", "8"], "integer", [6, None, 8]),
        (["12 Baker", "14 Baker"], "text", ["12 Baker", "14 Baker"]),
        (["12 kg", "1.5 kg"], "real", [12, 1.5]),
    ],
)
def test_a_column_gets_the_narrowest_type(cells, kind, values):
    rows = tuple(Row((cell,), number) for number, cell in enumerate(cells))
    typed = typed_table(Table(("c",), rows, name="t"), "t.csv", "default")
    assert typed.about.columns[0].type == kind
    assert [row[0] for _, row in typed.rows] == values


def typed_csv(text):
    (table,) = (table for table in tables(read_one(text, "t.csv")) if table.name)
    typed = typed_table(table, "t.csv", "default")
    names = [column.name for column in typed.about.columns]
    return dict(
        zip(names, map(list, zip(*(row for _, row in typed.rows), strict=True)), strict=True)
    ), " ".join(typed.about.notes)


def test_odd_cells_are_named_and_kept_beside_their_column():
    columns, notes = typed_csv("Job,Cost,Cost text\na,10,\nb,ask {Jo},\nc,#DIV/0!,\nd,20,x")
    assert columns["cost"] == [10, None, None, 20]
    assert columns["cost_text_2"] == [None, "ask {Jo}", "#DIV/0!", None]
    assert "cost has no number in row 3 (ask {Jo}), row 4 (#DIV/0!)" in notes and "cost_text_2 has" in notes


@pytest.mark.parametrize(
    ("cells", "beside", "note"),
    [
        (["$1", "2 €", "GBP 3"], {"fee_currency": ["$", "€", "£"]}, "several currencies ($, €, £)"),
        (["1 kg", "2 lb", "3"], {"fee_unit": ["kg", "lb", None]}, "several units (kg, lb, none)"),
        (["$1", "2", "3 USD"], {}, "fee is in $."),
    ],
)
def test_amounts_keep_their_currencies_and_units(cells, beside, note):
    columns, notes = typed_csv("Job,Fee\n" + "\n".join(f"x,{cell}" for cell in cells))
    assert columns == {"job": ["x"] * 3, "fee": [1, 2, 3], **beside}
    assert note in notes


def test_a_column_of_currencies_is_pointed_out():
    assert "group by paid_in" in typed_csv("Fee,Paid in\n1,USD\n2,EUR")[1]


@pytest.mark.parametrize(
    ("rows", "kept", "note"),
    [
        ("a,x,1\nb,y,2\nTotal,z,50", [1, 2, 50], "Row 4 (Total) is not the sum"),
        ("a,x,1\nb,y,2\nTotal,,3", [1, 2], "Row 4 of t.csv is a total, and was not counted."),
        ("a,x,1\nb,y,2\nTotal,,9", [1, 2], "Row 4 of t.csv is a total, and was not counted."),
        ("a,x,1\nb,y,2\nИтого,,3", [1, 2], "Row 4 of t.csv is a total, and was not counted."),
        (
            "a,x,1\nb,y,2\nSubtotal,,3\nc,x,4\nd,y,6\nSuma,,10\nTotal,,13",
            [1, 2, 4, 6],
            "Rows 4, 7, 8 of t.csv are totals",
        ),
        ("a,x,1\nb,y,2\nc,z,3\nd,z,6", [1, 2, 3, 6], "Row 5 (d) equals the sum"),
    ],
)
def test_only_rows_that_add_up_others_are_left_out(rows, kept, note):
    columns, notes = typed_csv(f"Firm,Town,Spend\n{rows}")
    assert columns["spend"] == kept
    assert note in notes


def test_what_was_ambiguous_in_the_file_is_noted():
    assert "may have the day or the month first" in typed_csv("a,b\nx,01/02/2024\ny,03/04/2024")[1]


def test_a_table_stored_without_notes_opens():
    stored = typed_table(Table(("c",), (Row(("1",), 1),), name="t"), "t.csv", "default").about
    assert StoredTable.model_validate_json(stored.model_dump_json(exclude={"notes"})) == stored


async def test_a_mended_reader_reads_again_and_only_new_text_is_embedded(
    knowledge, write, embedder, monkeypatch
):
    path = write("fees.md", "# Hall\n\nOpen daily.\n\n# Fee\n\nPay ~~$8~~ $9.")
    with monkeypatch.context() as earlier:
        earlier.setattr("planhop.knowledge.indexing.entries._VERSION", 0)
        earlier.setattr("planhop.knowledge.readers.markdown.struck", str)
        await knowledge.add(path, SCOPE)
    embedder.embedded.clear()
    assert (await knowledge.add(path, SCOPE)).updated
    assert [text.rpartition(": Pay ")[2] for text in embedder.embedded] == ["[struck out: $8] $9."]
    assert (await knowledge.add(path, SCOPE)).unchanged


@given(
    st.lists(st.text() | st.sampled_from(["Order", "group", "2022", "a", "A", "a_2", "sqlite_x"]), min_size=1)
)
def test_any_headings_give_names_that_need_no_quotes(headings):
    names = unique_names(sql_name(heading, "column") for heading in headings)
    table = sql_name(headings[0], "table")
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE {table} ({', '.join(names)})")
        assert len(db.execute(f"SELECT {', '.join(names)} FROM {table}").description) == len(headings)


async def test_a_csv_file_can_be_queried_and_its_rows_cited(knowledge, write):
    write("a/sales.csv", SALES)
    write("b/sales.csv", SALES.replace("North", "East"))
    await knowledge.add(["a", "b"], SCOPE)
    first, second = await knowledge.tables(SCOPE)
    assert (first.name, second.name, second.document, second.rows) == ("sales", "sales_2", "b/sales.csv", 2)
    assert [(c.name, c.type) for c in first.columns] == [
        ("region", "text"),
        ("column_order", "text"),
        ("net_sales", "integer"),
    ]
    path = await knowledge.table_database(SCOPE)
    assert query(path, "SELECT sum(net_sales) FROM sales") == [(1000,)]
    [(number,)] = query(path, "SELECT rowid FROM sales_2 WHERE region = 'East'")
    [row] = await knowledge.search("East", SCOPE, k=1)
    assert row.location.endswith(f"row {number}") and row.text[slice(*row.cells[2].span)] == "$1,200"


async def test_the_database_follows_the_store_and_holds_one_brand(knowledge, write):
    await knowledge.add(write("sales.csv", SALES), SCOPE)
    old = await knowledge.table_database(SCOPE)
    assert query(await knowledge.table_database(Scope(brand="../other")), "SELECT * FROM sqlite_master") == []
    await knowledge.add(write("note.txt", "No table."), SCOPE)
    assert old.exists() and await knowledge.table_database(SCOPE) == old
    await knowledge.add(write("sales.csv", SALES.replace("(200)", "5")), SCOPE)
    assert not old.exists()
    assert query(await knowledge.table_database(SCOPE), "SELECT sum(net_sales) FROM sales") == [(1205,)]


async def test_rows_past_the_limit_are_found_by_keywords(open_knowledge, write, embedder):
    knowledge = open_knowledge(embedded_rows=0)
    report = await knowledge.add(write("sales.csv", SALES), SCOPE)
    assert embedder.embedded == [] and "keywords only" in report.warnings[-1]
    assert "South" in (await knowledge.search("south", SCOPE))[0].text


@pytest.mark.parametrize(("columns", "tables"), [(2000, 2), (2001, 1)])
async def test_a_table_too_wide_for_sql_spoils_no_other(knowledge, write, columns, tables):
    wide = write("wide.csv", "\n".join(",".join(f"{kind}{n}" for n in range(columns)) for kind in ("c", "1")))
    await knowledge.add([wide, write("sales.csv", SALES)], SCOPE)
    assert query(await knowledge.table_database(SCOPE), "SELECT count(*) FROM sqlite_master") == [(tables,)]
