from email.message import EmailMessage

import docx
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.knowledge.readers.reading import grid, read_all, read_one, refusal, saved, tables, texts, zipped

SPENDING = [["Site", "Spending", ""], ["", "2023", "2022"], ["North", "(5)", "4"]]
READ = [["Site", "Spending 2023", "Spending 2022"], ["North", "(5)", "4"]]


def fill(table):
    for top, row in enumerate(SPENDING):
        for left, text in enumerate(row):
            table.cell(top, left).text = text
    table.cell(0, 1).merge(table.cell(0, 2))
    table.cell(0, 0).merge(table.cell(1, 0))


def test_word():
    file = docx.Document()
    file.add_heading("Results", 1)
    changed = file.add_paragraph("Sales ")._p
    changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>fell</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>rose.</w:t></w:r></w:ins>"))
    file.add_paragraph("Table 1: Sites (in millions)")
    fill(file.add_table(3, 3))
    document = read_one(saved(file), "a.DOCX")
    (table,) = tables(document)
    assert (document.title, document.metadata, texts(document)[0]) == ("Results", {}, "Sales rose.")
    assert (grid(table), table.unit, table.place.headings) == (READ, "in millions", ("Results",))


def test_powerpoint():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Sites (in millions)"
    fill(first.shapes.add_table(3, 3, 0, 0, 900, 900).table)
    first.notes_slide.notes_text_frame.text = "Mention the flood."
    chart = CategoryChartData()
    chart.categories = ["Q1", "Q2"]
    chart.add_series("Sales", (1.5, 2))
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 900, 900, chart)
    table, notes, plotted = read_one(saved(deck), "a.pptx").blocks
    assert (grid(table), table.unit, table.place.label) == (READ, "in millions", "slide 1")
    assert (notes.text, notes.place.label) == ("Mention the flood.", "slide 1 notes")
    assert (grid(plotted), plotted.unit) == ([["", "Sales"], ["Q1", "1.5"], ["Q2", "2"]], "")


def test_html_keeps_the_content_alone():
    page = (
        '<meta charset="windows-1251"><title>Отчёт</title><header><a>Log in</a></header><nav>Home</nav>'
        '<div class="sidebar">Ads</div><h1>Results</h1><div>Sales <b>rose</b>\n fast.<p hidden>no</p>'
        "<script>x()</script><ul><li>One<li>Two</ul></div><pre>a\n  b</pre><footer>Legal</footer>"
    )
    document = read_one(page.encode("cp1251"), "a.html")
    assert (document.title, texts(document)) == (
        "Отчёт",
        ["Sales rose fast.", "One", "Two", "a\n  b", "Ads", "Legal"],
    )


def test_html_spans_inside_a_layout_table():
    page = (
        "<table><tr><td><table><caption>Sites</caption><tr><th rowspan=2>Site<th colspan=2>Spending"
        "<tr><th>2023<th>2022<tr><td>North<td>(5)<td>4</table></table>"
    )
    (table,) = tables(read_one(page, "a.html"))
    assert (table.caption, grid(table)) == ("Sites", READ)


def test_html_statement_with_signs_in_their_own_columns():
    page = """<table>
        <tr><td></td><td colspan=7>Year ended</td></tr>
        <tr><td>(in millions)</td><td colspan=3>2023</td><td>&nbsp;</td><td colspan=3>2022</td></tr>
        <tr><td>Sales</td><td>$</td><td>1,200</td><td></td><td></td><td>$</td><td>900</td><td></td></tr>
        <tr><td>Loss</td><td colspan=2>(45</td><td>)</td><td></td><td colspan=2>12</td><td></td></tr>
    </table>"""
    (table,) = tables(read_one(page, "a.htm"))
    assert table.unit == "in millions"
    assert grid(table) == [
        ["(in millions)", "Year ended 2023", "Year ended 2022"],
        ["Sales", "$1,200", "$900"],
        ["Loss", "(45)", "12"],
    ]


def test_a_table_of_facts_has_no_header():
    page = "<table><tr><th colspan=2>Ada<tr><th>Born<td>London<tr><th>Field<td>Computing</table>"
    (table,) = tables(read_one(page, "a.html"))
    assert (table.caption, grid(table)) == ("Ada", [["", ""], ["Born", "London"], ["Field", "Computing"]])


def test_epub():
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
        "b/p.opf": '<package><title>Tales</title><item id="x" href="x.xhtml"/>'
        '<item id="y" href="y%20y.xhtml"/><itemref idref="y"/><itemref idref="x"/></package>',
        "b/x.xhtml": "<html><head><title/></head><body><h1>Two</h1><p>End.</p></body></html>",
        "b/y y.xhtml": '<?xml version="1.0" encoding="utf-8"?><html><h1>One</h1><p>Start.</p></html>',
    }
    document = read_one(zipped(files), "a.epub")
    assert document.title == "Tales"
    assert [(b.place.headings, b.text) for b in document.blocks] == [(("One",), "Start."), (("Two",), "End.")]
    assert "DRM" in refusal(zipped(files | {"META-INF/encryption.xml": '<r URI="b/x.xhtml"/>'}), "a.epub")


def message(subject, body):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "Zoë <z@example.com>", subject, "15 Jan 2024 10:00 +0000"
    mail.set_content(body)
    return mail


def test_a_message_with_attachments():
    mail = message("Café", "See the file.")
    mail.add_alternative("<p>See the <b>file</b>.</p>", subtype="html")
    mail.add_attachment(b"a,b\nx,1", "text", "csv", filename="s.csv")
    mail.add_attachment(b"junk", "application", "pdf", filename="bad.pdf")
    document = read_one(bytes(mail), "a.eml")
    assert (document.title, document.metadata) == (
        "Café",
        {"author": "Zoë <z@example.com>", "date": "2024-01-15"},
    )
    assert texts(document)[1:] == ["See the file."]
    assert tables(document)[0].place.label == "attachment s.csv"
    assert "bad.pdf was left out" in document.warnings[0]


def test_attachments_stop_at_the_nesting_limit():
    mail = message("Level 3", "Body 3.")
    for level in (2, 1, 0):
        mail, inner = message(f"Level {level}", f"Body {level}."), mail
        mail.add_attachment(inner)
    document = read_one(bytes(mail), "a.eml", nesting=2)
    assert texts(document)[1::2] == ["Body 0.", "Body 1.", "Body 2."]
    assert "`nesting`" in document.warnings[0]


def test_a_mailbox():
    parts = [bytes(message("One", ">From here on.")), b"junk\n", bytes(message("Two", "Bye."))]
    first, last = read_all(b"".join(b"From z Mon Jan 15 10:00:00 2024\n" + part for part in parts), "a.mbox")
    assert (first.id, texts(first)[1], last.id, last.title) == (
        "a.mbox#1",
        "From here on.",
        "a.mbox#3",
        "Two",
    )
    assert "message 2" in first.warnings[0]
