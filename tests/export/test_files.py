import csv
import io
import re

import docx
import openpyxl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

from planhop import Answer, Cell, Grid, InputError, save
from planhop.core.answer import Citation
from planhop.core.grid import GridRow
from planhop.export.files import as_bytes

FORMULAS = ["=1+1", " @SUM(A1)", "-2+3", "+A1", "\t=1", "a;=1+1", "-5%*A1", '"=1']
HARMLESS = ["-5%", "0042", "-1,200.50", "+3.2%", "-$40", "-", "5%; -3%", "a - b", "#N/A", "Zoë, “Q”"]


def grid_of(value, question="What?", name="a.pdf"):
    citation = Citation(number=1, document=name, page=4, quote=value)
    cells = Cell(status="answered", value=value, citations=(citation,)), Cell(status="not_found")
    return Grid(
        id="g", questions=(question, "Who?"), rows=(GridRow(document=name, collection="c", cells=cells),)
    )


def lines_of(grid, **dialect):
    return [*csv.reader(io.StringIO(as_bytes(grid, "csv").decode("utf-8-sig"), newline=""), **dialect)]


def answer_of(text, quote="The rent is 4,000."):
    citation = Citation(number=1, document="lease_a.pdf", page=2, quote=quote)
    return Answer(run_id="r", status="answered", answer=text, citations=(citation,))


def test_a_csv_has_one_header_row_and_its_sources_last():
    assert lines_of(grid_of("12\nkg")) == [
        ["Document", "What?", "Who?", "Source 1", "Source 2"],
        ["a.pdf", "12 kg", "not stated", "a.pdf, page 4: 12 kg", ""],
    ]


@pytest.mark.parametrize("text", HARMLESS)
def test_a_value_is_unharmed_in_a_csv(text):
    assert lines_of(grid_of(text))[1][1] == text


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(FORMULAS) | st.text('=+-@;,"\t\r\n 1A%(', max_size=8), st.sampled_from(",;"))
def test_no_cell_of_a_csv_is_a_formula_whatever_the_separator(text, separator):
    for cell in (each for line in lines_of(grid_of(text, text, text), delimiter=separator) for each in line):
        assert not re.match(r"\s*(?:[=@]|[-+][\d.,%]*[-+=@A(])", cell.partition(",")[0]), cell


@pytest.mark.parametrize("text", [*FORMULAS[:3], "0042", "-5%", "#N/A"])
def test_every_cell_of_a_workbook_is_text_as_it_was(text, tmp_path):
    save(grid_of(text, text, text), tmp_path / "grid.XLSX")
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "grid.XLSX").read_bytes()))
    assert [*book["Grid"].values] == [("Document", text, "Who?"), (text, text, "not stated")]
    assert [*book["Sources"].values][1] == (text, text, text, f"{text}, page 4", text)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s"}


def test_a_workbooks_rows_fit_their_text_and_its_own_codes_stay_text():
    sheet = openpyxl.load_workbook(io.BytesIO(as_bytes(grid_of("word " * 50, name="a_x0020_b"), "xlsx")))[
        "Grid"
    ]
    assert sheet.row_dimensions[2].height > 4 * sheet.row_dimensions[1].height
    assert unescape(sheet["A2"].value) == "a_x0020_b"


def test_word_has_real_headings_lists_tables_and_code(tmp_path):
    text = "## Cost\n\nIt is **4,000** [1], `a<b`, 2*3*4.\x0b\n\n"
    text += "1. One\n   - Inner\n2. Two\n\nThen\n\n3. Three\n\n"
    text += "| Depot | Rent |\n|---|--:|\n| Hull | 4,000 [1] |\n\n```\nx = 1\n  y\n```"
    save(answer_of(text), tmp_path / "a.docx", title="The\x00 depot")
    document = docx.Document(tmp_path / "a.docx")
    assert [(each.style.name, each.text) for each in document.paragraphs if each.text] == [
        ("Title", "The depot"),
        ("Heading 1", "Cost"),
        ("Normal", "It is 4,000 [1], a<b, 2*3*4."),
        ("List Number", "One"),
        ("List Bullet 2", "Inner"),
        ("List Number", "Two"),
        ("Normal", "Then"),
        ("List Number", "Three"),
        ("Code", "x = 1\n  y"),
        ("Heading 1", "Sources"),
        ("Source", "[1] lease_a.pdf, page 2"),
        ("Source Quote", "The rent is 4,000."),
    ]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["Depot", "Rent"],
        ["Hull", "4,000 [1]"],
    ]
    assert [run.text for run in document.paragraphs[2].runs if run.bold] == ["4,000"]
    assert (
        len({each._p.pPr.numPr.numId.val for each in document.paragraphs if each.style.name == "List Number"})
        == 2
    )


def test_markdown_has_its_sources_and_nothing_that_loads():
    planted = "<script>x</script> ![a](http://example.com/a.png) [b](http://example.com)"
    text = as_bytes(
        answer_of(f"It says {planted} [1].\n\n```\n<b>\n```", f"# {planted}"), "md", planted
    ).decode()
    html = MarkdownIt().render(text)
    assert not re.search("<(script|img|a|b)[ >]", html)
    assert "```\n<b>\n```" in text
    assert "<p>[1] lease_a.pdf, page 2</p>\n<blockquote>\n<p># &lt;script&gt;" in html


@pytest.mark.parametrize("start", ["[1]", "- [1]", "> 1. [ 1 ]", "[\n1]"])
def test_markdown_defines_no_link_and_makes_no_list_of_a_quote(start):
    answer = answer_of(f"It is so [1].\n\n{start}: http://example.com", "2021. It rose.")
    html = MarkdownIt().render(as_bytes(answer, "md").decode())
    assert ("<a " in html, ": http://example.com" in html, "<p>2021. It rose." in html) == (False, True, True)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.csv", ".md or .docx"), ("no/a.md", "no folder"), ("", "a folder")]
)
def test_a_bad_name_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        save(answer_of("Yes."), tmp_path / name)


def test_a_run_without_an_answer_replaces_no_file(tmp_path):
    (file := tmp_path / "a.md").write_text("mine")
    with pytest.raises(InputError, match="waiting"):
        save(Answer(run_id="r", status="waiting", answer="Waiting"), file)
    assert file.read_text() == "mine"


def test_a_calculation_is_listed_as_one():
    citation = Citation(number=1, document="calculate", quote="2 + 2 = 4")
    answer = Answer(run_id="r", status="answered", answer="It is 4 [1].", citations=(citation,))
    word = docx.Document(io.BytesIO(as_bytes(answer, "docx")))
    assert "[1] Calculation" in [each.text for each in word.paragraphs]
    assert "[1] Calculation" in as_bytes(answer, "md").decode()
