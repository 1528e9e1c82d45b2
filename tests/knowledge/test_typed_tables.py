import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.scope import Scope
from planhop.knowledge.document import Row, Table
from planhop.knowledge.tables import sql_name, typed_table, unique_names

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
    ],
)
def test_a_column_gets_the_narrowest_type(cells, kind, values):
    rows = tuple(Row((cell,), number) for number, cell in enumerate(cells))
    typed = typed_table(Table(("c",), rows, name="t"), "t.csv", "default")
    assert typed.about.columns[0].type == kind
    assert [row[0] for _, row in typed.rows] == values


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
