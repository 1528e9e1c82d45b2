"""Strokes that stand apart from the text: in stylesheets, and in conditional formats."""

import io
import struct

import pytest
import xlsxwriter
import xlwt

from tests.knowledge.readers.reading import grid, read_one, saved, tables, texts, zipped
from tests.knowledge.readers.test_workbooks import record, xlsb

PRICES = '<p class="offer">Tea <span id="a" data-old>$8</span> <b class="now">$6</b></p>'
STROKE = "{text-decoration: line-through}"


@pytest.mark.parametrize(
    "css",
    [
        f".offer span {STROKE}",
        f"/* was */ #a {STROKE}",
        f"p > :first-child:not(.now) {STROKE}",
        "@media screen { [data-old] {TEXT-DECORATION-LINE: Line-Through} }",
        f".offer {{ & span {STROKE} }}",
        f".offer > * {STROKE} .offer .now {{text-decoration: none}}",
        "span {text-decoration: line-through !important} #a {text-decoration: none}",
        f"#a {STROKE} @media print {{ .now {STROKE} }} .now:hover {STROKE} .now::after {STROKE}",
    ],
)
def test_a_stylesheet_strikes_what_a_browser_would(css):
    assert texts(read_one(f"<style>{css}</style>{PRICES}", "a.html")) == ["Tea [struck out: $8] $6"]


def test_a_book_has_its_stylesheets_with_it():
    book = {
        "META-INF/container.xml": '<c><rootfile full-path="b/a.opf"/></c>',
        "b/a.opf": '<p><item id="1" href="text/1.xhtml"/><itemref idref="1"/></p>',
        "b/text/1.xhtml": f'<link rel="stylesheet" href="../css/main.css"/>{PRICES}',
        "b/css/main.css": '@import url("more.css"); @import "main.css";',
        "b/css/more.css": f"span {STROKE}",
    }
    document = read_one(zipped(book), "a.epub")
    assert (texts(document), document.warnings) == (["Tea [struck out: $8] $6"], ())


def test_rival_prices_under_a_stylesheet_that_is_elsewhere_are_marked():
    link = '<link rel="stylesheet" href="site.css">'
    document = read_one(link + PRICES, "a.html")
    assert texts(document) == ["Tea $8 [stylesheet not read: one of these two prices may be struck out] $6"]
    assert "1 stylesheet was not read" in document.warnings[0]
    for page in (PRICES, link + PRICES.replace("span", "del"), link + PRICES.replace("$", "")):
        assert read_one(page, "a.html").warnings == ()


def test_a_selector_that_would_take_for_ever_is_named():
    document = read_one(f"<style>q {'div ' * 12}{STROKE}</style>{'<div>' * 60}Tea", "a.html")
    assert "stylesheet was not read" in document.warnings[0] and texts(document)[-1] == "Tea"


ROWS = [["Item", "Fee", "State"], ["Cup", 4, "Sold"], ["Jug", 9, "open"], ["Pot", 7, "open"]]


def ruled(area, look=None, **rule):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("Old fees")
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
        sheet.conditional_format(area, rule | {"format": book.add_format(look or {"font_strikeout": True})})
    return file.getvalue()


def struck_in(document):
    cells = (cell for table in tables(document) for row in grid(table) for cell in row)
    return [cell[13:-1] for cell in cells if cell.startswith("[struck out")]


@pytest.mark.parametrize(
    ("area", "rule", "struck"),
    [
        ("B2:B9", {"type": "cell", "criteria": ">", "value": 5}, ["9", "7"]),
        ("C1:C1048576", {"type": "cell", "criteria": "==", "value": '"sold"'}, ["Sold"]),
        ("A2:C4", {"type": "formula", "criteria": '=$C2="sold"'}, ["Cup", "4", "Sold"]),
        ("A2:A4", {"type": "formula", "criteria": "=B2>=9"}, ["Jug"]),
        ("A2:A4", {"type": "formula", "criteria": "=ISODD(B2)", "look": {"bold": True}}, []),
    ],
)
def test_a_comparison_is_worked_out(area, rule, struck):
    document = read_one(ruled(area, **rule), "a.xlsx")
    assert (struck_in(document), document.warnings) == (struck, ())


def test_any_other_rule_is_named_with_the_table():
    document = read_one(ruled("A2:C4", type="formula", criteria="=ISODD($B2)"), "a.xlsx")
    (table,), marker = (
        tables(document),
        "[strike rule not read: cells in A2:C4 may be struck out (if ISODD($B2))]",
    )
    assert marker == table.caption == table.notes[0] == texts(document)[0]
    assert "sheet Old fees: 1 strike rule was not read" in document.warnings[0]


def open_document(cells, styles, rules=""):
    rows = "".join(
        f"<table-row><table-cell><p>{label}</p></table-cell>{cell}</table-row>" for label, cell in cells
    )
    body = f'<body><spreadsheet><table name="S">{rows}{rules}</table></spreadsheet></body>'
    return zipped({"META-INF/manifest.xml": "<m/>", "content.xml": f"<d>{styles}{body}</d>"})


def test_an_open_document_has_them_by_area_or_by_style():
    fees = [
        (x, f'<table-cell style-name="c" value-type="float" value="{n}"/>') for x, n in (("a", 4), ("b", 9))
    ]
    styles = (
        '<style name="G_20_x" display-name="G x"><t text-line-through-style="solid"/></style>'
        '<style name="c"><map condition="cell-content()&gt;5" apply-style-name="G_20_x"/></style>'
    )
    rules = (
        "<conditional-formats><conditional-format target-range-address=\"'S 1'.A1:'S 1'.A2\">"
        '<condition apply-style-name="G x" value="formula-is([.$B1]&gt;5)" base-cell-address="S.A1"/>'
        "</conditional-format></conditional-formats>"
    )
    assert struck_in(read_one(open_document(fees, styles, rules), "a.ods")) == ["b"]
    assert "strike rule was not read" in read_one(open_document(fees, styles), "a.ods").warnings[0]


@pytest.mark.parametrize("strikes", [True, False])
def test_a_binary_workbooks_rule_is_named(strikes):
    styles = [record(617, struct.pack("<I", 1)), record(47, bytes(16))]
    styles.append(record(507, struct.pack("<I4H?", 0, 0, 1, 0x1D, 5, strikes)))
    row = record(0, bytes(17)) + record(5, struct.pack("<IId", 0, 0, 4))
    rule = record(461, struct.pack("<7I", 1, 0, 1, 0, 8, 0, 1)) + record(463, struct.pack("<3I", 2, 1, 0))
    marker = "[strike rule not read: cells in A1:B9 may be struck out]"
    assert texts(read_one(xlsb(styles, [row, rule]), "a.xlsb")) == ["4", *[marker] * strikes]


@pytest.mark.parametrize("strikes", [True, False])
def test_an_old_workbooks_rule_is_named(strikes):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write(0, 0, 4)
    font = (
        bytes(68) + struct.pack("<I", 0x80) + bytes(16) + struct.pack("<I", 0x80 * (not strikes)) + bytes(26)
    )
    bodies = {
        0x1B0: struct.pack("<7H4H", 1, 0, 0, 8, 0, 1, 1, 0, 8, 0, 1),
        0x1B1: struct.pack("<BBHHIH", 2, 0, 0, 0, 1 << 26, 0) + font,
    }
    whole, rules = sheet.get_biff_data(), (struct.pack("<HH", kind, len(b)) + b for kind, b in bodies.items())
    data = whole[:-4] + b"".join(rules) + whole[-4:]
    sheet.get_biff_data = lambda: data
    marker = "[strike rule not read: cells in A1:B9 may be struck out]"
    assert texts(read_one(saved(book), "a.xls")) == ["4", *[marker] * strikes]
