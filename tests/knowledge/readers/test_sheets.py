import csv
import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.knowledge.readers.reading import grid, read_one, refusal, saved, tables, unzipped, zipped

CLEAN = [["Day", "City", "Amount"], ["2024-01-15", "Köln", "1,237.5"], ["2024-02-03", "Oslo", "-0.25"]]
HEADER, FIRST, SECOND = "Day,City,Amount\n", '2024-01-15,Köln,"1,237.5"\n', "2024-02-03,Oslo,-0.25\n"


@pytest.mark.parametrize(
    "text",
    [
        "Day;City;Amount\r\n15.01.2024;Köln;1.237,5\r\n03.02.2024;Oslo;-0,25\r\n",
        "sep=|\nDay|City|Amount\n15/01/2024|Köln|1 237,5\n03/02/2024|Oslo|0,25-",
        "Day\tCity\tAmount\t\n1/15/24\tKo\u0308ln\t1,237.5\t\n2/3/24\tOslo\t−０．２５\t",
        'Day, City, Amount\n"Jan 15, 2024", Köln, "1,237.5"\n3-Feb-24, Oslo, -0.25',
        f"Sales report,,\nExported:,2024-05-01\n\n{HEADER}{FIRST}{SECOND}\nSource: the ledger\n",
        f"\n\n{HEADER}\n{FIRST},,\n{SECOND}2 rows",
        f"{HEADER}{FIRST}{HEADER}{SECOND}",
        f"```csv\n{HEADER}{FIRST}{SECOND}```\n",
        f'{HEADER}{FIRST}{SECOND}Total,,"1,237.25"',
    ],
)
def test_a_csv_file_as_people_save_it(text):
    document = read_one(text, "sales.CSV")
    (table,) = (table for table in tables(document) if table.name)
    assert (table.name, grid(table), document.warnings) == ("sales", CLEAN, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("amount\n1,5\n2,25", [["amount"], ["1.5"], ["2.25"]]),
        ("a,1.5\nb,2", [["", ""], ["a", "1.5"], ["b", "2"]]),
        ("a;b\n1.200;2,5\n3;4", [["a", "b"], ["1,200", "2.5"], ["3", "4"]]),
        (
            "firm,sales\nShell,3\nBP,4\nTotal,2",
            [["firm", "sales"], ["Shell", "3"], ["BP", "4"], ["Total", "2"]],
        ),
        (
            ",2023,,2024,\nArea,H1,H2,H1,H2\nN,1,2,3,4",
            [["Area", "2023 H1", "2023 H2", "2024 H1", "2024 H2"], [*"N1234"]],
        ),
        (
            "id,item,mass\nno.,,kg\n1,Tea,2\n2,Jam,3",
            [["id no.", "item", "mass kg"], ["1", "Tea", "2"], ["2", "Jam", "3"]],
        ),
        ("name,,size\nAnn,x,big\nBob,y,3", None),
        ("host,version\n10.100.200.250,1.2.3\n10.0.0.1,1.10", None),
        ("item,price\nTea,\nCake,2", None),
        ("name,team,age\nAnn,,\nBob,Core,30", None),
        (
            "name,score\nAnn,1\n\nBob,absent\nCy,3",
            [["name", "score"], ["Ann", "1"], ["Bob", "absent"], ["Cy", "3"]],
        ),
        ("code,price\n,unknown\nb,2\nc,3", None),
    ],
)
def test_headers_and_numbers(text, expected):
    (table,) = tables(read_one(text, "a.csv"))
    assert grid(table) == (expected or [line.split(",") for line in text.split("\n")])


@pytest.mark.parametrize(
    ("text", "kept", "cause"),
    [
        ("a,b\nx,01/02/2024\ny,03/04/2024", "01/02/2024", "day or the month"),
        ("a;b\nx;1.234\ny;5", "1.234", "decimal or a thousands"),
        ("a,Échéance\nx,45306\ny,45307", "45306", "day numbers"),
        ("a,b\nx,1\ny,z,2\nw,3", "1", "row 3 has more cells"),
    ],
)
def test_what_is_ambiguous_is_kept_and_reported(text, kept, cause):
    document = read_one(text, "a.csv")
    assert tables(document)[0].rows[0].cells[1] == kept
    assert cause in document.warnings[0]


def test_an_open_quote_is_named():
    assert "row 2" in refusal('a,b\n"x,1\ny,2', "a.csv")


@given(
    st.lists(st.tuples(st.from_regex(r'[a-zé][a-z,;"]{0,6}', fullmatch=True), st.integers()), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le"]),
)
def test_csv_round_trips(rows, separator, encoding):
    expected = [["Name", "Count"], *([f"x{name}", str(count)] for name, count in rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(expected)
    assert grid(tables(read_one(file.getvalue().encode(encoding), "a.csv"))[0]) == expected


def workbook(rows, merges=(), formats=()):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for row in rows:
        book.active.append(row)
    for span in merges:
        book.active.merge_cells(span)
    for cell, code in formats:
        book.active[cell].number_format = code
    return saved(book)


def test_merged_headers_and_formats():
    rows = [
        ["Spending (in millions)"],
        ["Site", "2023", None, "Opened", "Zip"],
        [None, "Amount", "Share"],
        ["North", 1.234, 0.075, date(2020, 2, 1), 2134],
        ["South", -0.1 - 0.2, "1,5", date(2021, 3, 4), 90210],
    ]
    merges = ["A1:E1", "A2:A3", "B2:C2", "D2:D3", "E2:E3"]
    (table,) = tables(
        read_one(workbook(rows, merges, [("C4", "0%"), ("B5", '"$"0.0'), ("E4", "00000")]), "a.xlsx")
    )
    assert grid(table) == [
        ["Site", "2023 Amount", "2023 Share", "Opened", "Zip"],
        ["North", "1.234", "7.5%", "2020-02-01", "02134"],
        ["South", "-$0.3", "1.5", "2021-03-04", "90210"],
    ]
    assert (table.unit, table.place.label, table.rows[0].number) == ("in millions", "sheet Sales", 4)


def test_several_tables_on_a_sheet():
    rows = [
        ["Fruit", "Kilos", None, "Town", "Shops"],
        ["Apple", 3, None, "Oslo", 1],
        ["Pear", 4, None, "Rome", 2],
        [],
        ["Staff"],
        ["Name", "Age"],
        ["Ann", 30],
    ]
    found = [
        (table.name, table.caption, table.columns) for table in tables(read_one(workbook(rows), "a.xlsx"))
    ]
    assert found == [
        ("Sales", "", ("Fruit", "Kilos")),
        ("Sales 2", "Staff", ("Name", "Age")),
        ("Sales 3", "", ("Town", "Shops")),
    ]


def test_spacing_does_not_split_a_statement():
    rows = [[None, None, 2023, 2022], ["Sales", None, 9, 8], [], ["Costs"], ["Wages", None, 5, 4]]
    (table,) = tables(read_one(workbook(rows), "a.xlsx"))
    assert grid(table) == [["", "2023", "2022"], ["Sales", "9", "8"], ["Costs", "", ""], ["Wages", "5", "4"]]


def test_formulas_give_their_saved_result_or_a_warning():
    data = workbook([["a", "b"], [1, "=A2*2"], [2, 4]])
    assert "1 formula result was not read" in read_one(data, "a.xlsx").warnings[0]
    files = unzipped(data)
    sheet = "xl/worksheets/sheet1.xml"
    files[sheet] = (
        files[sheet].replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>").replace(b"<v/>", b"<v>2</v>")
    )
    document = read_one(zipped(files), "a.xlsx")
    assert (tables(document)[0].rows[0].cells, document.warnings) == (("1", "2"), ())
