import io
import struct

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from planhop.knowledge.tables import typed_table
from tests.knowledge.readers.reading import grid, read_one, saved, tables, texts, zipped

FORMATS = [
    (250, '0 "kg"', "250 kg"),
    (2.5, '0.0"m²"', "2.5 m²"),
    (-3, "0\\ \\°\\C", "-3 °C"),
    (0.255, "0%", "25.5%"),
    (5, '0"%"', "5%"),
    (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "-$1234.5"),
    (0, '"$"0.00;-"$"0.00;"-"', "$0"),
    (5, "#,##0.00\\ [$€-407]", "€5"),
    (5, "[$CHF-807]\\ #,##0.00", "5 CHF"),
    (5, "[$R$-416] 0.00", "R$5"),
    (42, '"INV-"0000', "INV-0042"),
    (5551234, "000\\-0000", "555-1234"),
    (1234567, "#,##0,", "1234.567"),
    (1500000, '[>=1000000]0.0,,"M";[>=1000]0,"K";0', "1500000"),
    (1500, '0.0," t"', "1.5 t"),
    (1234.5, "0.00E+00", "1234.5"),
    (0.75, "# ?/?", "0.75"),
    (1.5, "[h]:mm", "36:00:00"),
    (45306, "[$-409]d\\-mmm\\-yy;@", "2024-01-15"),
    (7, 'General" days"', "7 days"),
    (7, "[Red]0", "7"),
]


def as_xlsx(cells):
    book = openpyxl.Workbook()
    for value, code in cells:
        book.active.append(["x", value])
        book.active.cell(book.active.max_row, 2).number_format = code
    return saved(book)


def as_xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for row, (value, code) in enumerate(cells):
        sheet.write(row, 0, "x")
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=code))
    return saved(book)


def record(kind, body=b""):
    return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body


def text(words):
    return struct.pack("<I", len(words)) + words.encode("utf-16-le")


def link(kind, target):
    kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
    return f'<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>'


def xlsb(styles, rows, strings=b""):
    sheet = [record(148, struct.pack("<4I", 0, len(rows), 0, 1)), record(145), *rows, record(146)]
    return zipped(
        {
            "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": record(156, bytes(8) + text("a") + text("S")) + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": link("worksheet", "worksheets/s.bin"),
            "xl/styles.bin": b"".join(styles),
            "xl/sharedStrings.bin": record(159, struct.pack("<II", *[bool(strings)] * 2)) + strings,
            "xl/worksheets/s.bin": b"".join(sheet),
        }
    )


def as_xlsb(cells):
    cells = [(value, code if len(code) < 60 else '"$"0.00') for value, code in cells]  # One byte of length.
    count = struct.pack("<I", len(cells) + 1)
    formats = [record(44, struct.pack("<H", 200 + at) + text(code)) for at, (_, code) in enumerate(cells)]
    styles = [record(47, struct.pack("<HH12x", 0, number)) for number in (0, *range(200, 200 + len(cells)))]
    rows = [
        record(0, struct.pack("<I13x", at))
        + record(6, struct.pack("<II", 0, 0) + text("x"))
        + (
            record(6, struct.pack("<II", 1, 0) + text(value))
            if value == "y"
            else record(5, struct.pack("<IId", 1, at + 1, value))
        )
        for at, (value, _) in enumerate(cells)
    ]

    return xlsb([record(615, struct.pack("<I", len(cells))), *formats, record(617, count), *styles], rows)


def test_a_binary_workbook_strikes_a_part_of_a_cell():
    fonts = [record(43, struct.pack("<HH4x", 200, flags)) for flags in (0, 8)]
    changed = record(19, b"\1" + text("8 9") + struct.pack("<I4H", 2, 0, 1, 1, 0))
    row = record(0, bytes(17)) + record(7, bytes(12))
    data = xlsb([*fonts, record(617, struct.pack("<I", 1)), record(47, bytes(16))], [row], changed)
    assert texts(read_one(data, "a.xlsb")) == ["[struck out: 8] 9"]


@pytest.mark.parametrize(("save", "name"), [(as_xlsx, "a.xlsx"), (as_xls, "a.xls"), (as_xlsb, "a.xlsb")])
def test_a_number_keeps_its_digits_and_what_its_format_means(save, name):
    (table,) = tables(
        read_one(save([("y", "General"), *((value, code) for value, code, _ in FORMATS)]), name)
    )
    assert [row.cells[1] for row in table.rows] == [shown for _, _, shown in FORMATS]


def marked_xlsx():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet.oddFooter.left.text, sheet.oddFooter.right.text = "Fees", "List 4", "Page &P"
    changed = CellRichText(TextBlock(InlineFont(strike=True), "8"), " 9")
    for row in (["Item", "Fee"], ["Cup", 4], ["Jug"], ["Pot", changed], ["Pan", 5]):
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    sheet["A5"].font = sheet["B5"].font = Font(strike=True)
    sheet.row_dimensions[4].hidden = True
    book.create_sheet("Old").sheet_state = "hidden"
    book["Old"].append(["Item", "Fee"]), book["Old"].append(["Cup", 3])
    return saved(book)


def marked_xls():
    book = xlwt.Workbook()
    sheet, old = book.add_sheet("Fees"), book.add_sheet("Old")
    sheet.header_str, sheet.footer_str, old.header_str, old.footer_str = b"", b"&LList 4&RPage &P", b"", b""
    struck = xlwt.easyxf("font: struck_out on")
    for row, label in enumerate(["Item", "Cup", "Jug", "Pot"]):
        sheet.write(row, 0, label)
    sheet.write(0, 1, "Fee"), sheet.write(4, 0, "Pan", struck), sheet.write(4, 1, 5, struck)
    sheet.write_merge(1, 2, 1, 1, 4)
    sheet.write_rich_text(3, 1, [("8", struck.font), (" 9", xlwt.Font())])
    sheet.row(3).hidden = old.visibility = 1
    for at, value in enumerate(["Item", "Fee", "Cup", 3]):
        old.write(*divmod(at, 2), value)
    return saved(book)


def ods(styles, sheets):
    return zipped(
        {
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<document>{styles}<body><spreadsheet>{sheets}</spreadsheet></body></document>",
        }
    )


def ods_row(*values, style="", row="", last=""):
    def cell(value, more):
        kind = '"string"' if isinstance(value, str) else f'"float" value="{value}"'
        return f'<table-cell style-name="{style}" value-type={kind} {more}><p>{value}</p></table-cell>'

    return f"<table-row {row}>{''.join(cell(v, last * (v is values[-1])) for v in values)}</table-row>"


def marked_ods():
    styles = """<style name="gone"><text-properties text-line-through-style="solid"/></style>
        <style name="off"><table-properties display="false"/></style><style name="on" master-page-name="m"/>
        <master-styles><master-page name="m"><footer><p>List 4</p><p>Page <page-number/></p></footer>
        </master-page></master-styles>"""
    rows = [
        ods_row("Item", "Fee"),
        ods_row("Cup", 4, last='number-rows-spanned="2"'),
        ods_row("Jug"),
        ods_row("Pot", '<span style-name="gone">8</span> 9', row='visibility="collapse"'),
        ods_row("Pan", 5, style="gone"),
        '<table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/></table-row>',
    ]
    old = f'<table name="Old" style-name="off">{rows[0]}{ods_row("Cup", 3)}</table>'
    return ods(styles, f'<table name="Fees" style-name="on">{"".join(rows)}</table>{old}')


@pytest.mark.parametrize(
    ("save", "name"), [(marked_xlsx, "a.xlsx"), (marked_xls, "a.xls"), (marked_ods, "a.ods")]
)
def test_what_is_merged_struck_or_hidden(save, name):
    document = read_one(save(), name)
    fees, struck, old = tables(document)
    assert grid(fees)[2:] == [["Jug", "4 [shared with the row above]"], ["Pot", "[struck out: 8] 9"]]
    assert (struck.name, struck.rows[0].cells) == ("", ("[struck out: Pan]", "[struck out: 5]"))
    typed = typed_table(fees, name, "default")
    assert [row for _, row in typed.rows] == [["Cup", 4, 4], ["Jug", None, 4], ["Pot", 9, 9]]
    assert typed.about.notes[:2] == (
        "Hidden on the sheet, and counted here: row 4.",
        "Left out of this table as struck out: row 5.",
    )
    assert (old.place.label, old.caption) == ("sheet Old (hidden)", "[hidden in the file]")
    assert "hidden" in old.notes[0] and "sheet Old is hidden" in document.warnings[0]
    assert texts(document) == ["List 4"]


def test_the_number_styles_of_open_document():
    styles = """<percentage-style name="p"><number/><text>%</text></percentage-style>
        <number-style name="k"><number/><text> kg</text></number-style>
        <currency-style name="e"><text>-</text><number/><currency-symbol>€</currency-symbol></currency-style>
        <number-style name="z"><number min-integer-digits="4"/></number-style>"""
    styles += "".join(f'<style name="{name}" data-style-name="{name}"/>' for name in "pkez")
    rows = ods_row("x", "y") + "".join(ods_row("x", 2, style=name) for name in "pkez")
    (table,) = tables(read_one(ods(styles, f'<table name="S">{rows}</table>'), "a.ods"))
    assert [row.cells[1] for row in table.rows] == ["200%", "2 kg", "€2", "0002"]


@pytest.mark.parametrize(
    ("results", "cells", "values"),
    [
        ((0, 0), ["[formula result not read: =A2*2]", "[formula result not read: =A3*2]"], [None, None]),
        ((0, 2), ["0", "2"], [0, 2]),
    ],
)
def test_the_zero_that_stands_for_a_formula_is_no_result(results, cells, values):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["One", "Two"])
        for at, result in enumerate(results, 1):
            sheet.write(at, 0, at - 1), sheet.write_formula(at, 1, f"=A{at + 1}*2", None, result)
    (table,) = tables(read_one(file.getvalue(), "a.xlsx"))
    assert [row.cells[1] for row in table.rows] == cells
    assert [row[1] for _, row in typed_table(table, "a.xlsx", "default").rows] == values


def test_comments_and_powers_on_a_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Part", "Life"])
    book.active.append(["Seal", CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "4"))])
    book.active["B2"].comment = Comment("Not tested", "Ida")
    document = read_one(saved(book), "a.xlsx")
    assert grid(tables(document)[0])[1] == ["Seal", "10^4"]
    assert texts(document) == ["[comment: on cell B2 (Seal): Not tested]"]


@pytest.mark.parametrize(
    ("code", "cell", "is_in_doubt"),
    [("dd/mm/yy", "2024-01-15", False), ("#,##0", "45306", False), ("General", "45306", True)],
)
@pytest.mark.parametrize(("save", "name"), [(as_xlsx, "a.xlsx"), (as_xls, "a.xls")])
def test_the_format_tells_a_day_from_an_amount(save, name, code, cell, is_in_doubt):
    document = read_one(save([("Fällig", "General"), (45306, code), (45321, code)]), name)
    (table,) = tables(document)
    assert table.rows[0].cells[1] == cell
    assert ["45306 is 2024-01-15" in each for each in (*document.warnings, *table.notes)] == [
        True
    ] * 2 * is_in_doubt
