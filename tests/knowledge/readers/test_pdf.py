import io
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.knowledge.readers.reading import grid, read_one, refusal, tables, texts

BODY = getSampleStyleSheet()["BodyText"]
PROSE = "The company makes pumps and valves and sells them to water works all over the world."


def drawn(*pages, turn=0, **options):
    """Each page is a list of (x, y, text), then perhaps an alignment, a size and a font; or a picture.

    With a number for the text, it is a rule from x to there.
    """
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    for page in pages:
        canvas.rotate(turn)
        if not isinstance(page, list):
            canvas.drawImage(ImageReader(page), 0, 0, 595, 842)
        for x, y, text, *style in page if isinstance(page, list) else ():
            if not isinstance(text, str):
                canvas.line(x, 800 - y, text, 800 - y)
                continue
            align, size, font = [*style, *["left", 10, "Helvetica"][len(style) :]]
            canvas.setFont(font, size)
            draw = {
                "left": canvas.drawString,
                "right": canvas.drawRightString,
                "mid": canvas.drawCentredString,
            }
            draw[align](x, 800 - y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def flowed(*story):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(story))
    return file.getvalue()


def test_headings_hyphens_and_running_lines():
    def page(number, topic):
        return [
            (72, 0, "Acme annual report", "left", 8),
            (72, 50, topic, "left", 16),
            (72, 80, "Debt", "left", 10, "Helvetica-Bold"),
            (72, 95, f"{topic} and long-term loans are an exam-"),
            (72, 107, "ple of debt over the long-"),
            (72, 119, f"term, says note {number * 7}."),
            (280, 760, f"Acme | {number + 10}"),
        ]

    topics = ["Bonds", "Leases", "Pensions"]
    document = read_one(drawn(*(page(*pair) for pair in enumerate(topics, 1))), "a.pdf")
    assert [(block.place.page, block.place.headings, block.text) for block in document.blocks] == [
        (
            n,
            (topic, "Debt"),
            f"{topic} and long-term loans are an example of debt over the long-term, says note {n * 7}.",
        )
        for n, topic in enumerate(topics, 1)
    ] + [(1, (), "Acme annual report"), (1, (), "Acme | 11")]


@pytest.mark.parametrize("order", [lambda item: item[0], lambda item: -item[0], lambda item: item[1]])
@pytest.mark.parametrize("count", [2, 3])
def test_columns_read_in_order_however_they_were_drawn(order, count):
    lines = [
        (40 + 170 * c, 60 + 12 * n, f"and column {c} has line {n} of its text")
        for c in range(count)
        for n in range(5)
    ]
    title = (300, 20, "A title that runs across all of the columns on the page", "mid", 16)
    document = read_one(drawn([title, *sorted(lines, key=order)]), "a.pdf")
    assert " ".join(texts(document)) == " ".join(text for _, _, text in lines)


def statement():
    page = [
        (72, 20, PROSE),
        (300, 50, "STATEMENTS OF CASH FLOWS", "mid", 10, "Helvetica-Bold"),
        (300, 62, "(In millions)", "mid"),
        (440, 90, "Year ended June 30,", "mid"),
        *((x, 104, year, "mid") for x, year in ((370, "2024"), (440, "2023"), (510, "2022"))),
    ]
    rows = [
        ("Operating activities:",),
        ("Net income . . . . . . . .", "$ 12,345", "$ 9,876", "$ 8,001"),
        ("Purchases of property, plant and",),
        ("equipment", "(1,204)", "—", "(87)"),
        ("Other", "", "15", "7"),
        ("Total", "$ 11,141", "$ 9,891", "$ 7,921"),
    ]
    for n, (label, *figures) in enumerate(rows):
        y = 118 + 12 * n
        page.append((72, y, label))
        for right, figure in zip((398, 468, 538), figures, strict=False):
            page += [(right - 64, y, "$")] * figure.startswith("$")
            page.append((right + 3 * figure.endswith(")"), y, figure.removeprefix("$ "), "right"))
    return [*page, (72, 205, "See the notes.")]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_financial_statement(turn):
    dx, dy = {0: (0, 0), 90: (0, 820), 180: (-590, 820), 270: (-800, 230)}[turn]
    document = read_one(drawn([(x + dx, y + dy, *rest) for x, y, *rest in statement()], turn=turn), "a.pdf")
    (table,) = tables(document)
    assert grid(table) == [
        ["", "Year ended June 30, 2024", "Year ended June 30, 2023", "Year ended June 30, 2022"],
        ["Operating activities:", "", "", ""],
        ["Net income", "$12,345", "$9,876", "$8,001"],
        ["Purchases of property, plant and equipment", "(1,204)", "—", "(87)"],
        ["Other", "", "15", "7"],
        ["Total", "$11,141", "$9,891", "$7,921"],
    ]
    assert (table.caption, table.unit) == ("STATEMENTS OF CASH FLOWS", "in millions")
    assert texts(document) == [PROSE, "(In millions)", "See the notes."]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_ruled_table_with_wrapped_cells(align):
    rows = [
        ["Plan", "What it covers", "Price per month"],
        ["Basic", "One user and support by e-mail on working days", "10"],
        ["Team", "Ten users", "80"],
        ["Firm", "Any number of users and support by telephone at all hours of the day", "500"],
    ]
    cells = [[Paragraph(cell, BODY) for cell in row] for row in rows]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("VALIGN", (0, 0), (-1, -1), align)]
    (table,) = tables(read_one(flowed(Table(cells, [70, 150, 60], style=style)), "a.pdf"))
    assert grid(table) == rows


def test_a_missing_rule_shows_merged_cells():
    rows = [["Fact", "Spain", "Italy", "Japan"], ["Money", "Euro", "", "Yen"], ["Code", "34", "39", "81"]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (1, 1), (2, 1))]
    (table,) = tables(read_one(flowed(Table(rows, 80, style=style)), "a.pdf"))
    assert grid(table)[1] == ["Money", "Euro", "Euro", "Yen"]


@pytest.mark.parametrize("repeat", [0, 1])
def test_a_table_keeps_its_header_across_pages(repeat):
    rows = [["Shop", "Sales"], *([f"Shop {n}", f"{n}.5"] for n in range(100))]
    story = Paragraph("Sales, in thousands", BODY), Table(rows, 120, repeatRows=repeat)
    found = tables(read_one(flowed(*story), "a.pdf"))
    assert [(t.place.page, t.columns, t.unit) for t in found] == [
        (n, ("Shop", "Sales"), "in thousands") for n in (1, 2, 3)
    ]
    assert [list(row.cells) for table in found for row in table.rows] == rows[1:]


def across(y, label, *cells, size=10, left=50, first=300, step=70):
    """A line of a table: its label, and cells that end at even steps."""
    placed = [(first + step * n, y, cell, "right", size) for n, cell in enumerate(cells)]
    return [item for item in [(left, y, label, "left", size), *placed] if item[2]]


def sales(y, count=2, **place):
    """Two rows of figures."""
    return [
        *across(y, "Pumps", *(f"1,10{n}" for n in range(count)), **place),
        *across(y + 14, "Valves", *(f"2,20{n}" for n in range(count)), **place),
    ]


def grids(*items):
    return [grid(table) for table in tables(read_one(drawn(list(items)), "a.pdf"))]


def headings(*items):
    (found,) = grids(*items)
    return found[0][1:]


def test_a_header_in_smaller_type_than_its_figures():
    page = *across(100, "", "2024", "2023", size=7), *across(114, "Goods"), *sales(128)
    assert grids(*page) == [
        [["", "2024", "2023"], ["Goods", "", ""], ["Pumps", "1,100", "1,101"], ["Valves", "2,200", "2,201"]]
    ]


def test_a_rule_shows_the_columns_of_a_group():
    groups = (290, 86, "Inland", "mid"), (250, 90, 445), (495, 86, "Export", "mid"), (460, 90, 515)
    names = across(102, "Ware", "Nord", "Ost", "West", "Asien")
    assert headings(*groups, *names, *sales(116, 4)) == [
        "Inland Nord",
        "Inland Ost",
        "Inland West",
        "Export Asien",
    ]


@pytest.mark.parametrize("rules", [[], [(240 + 70 * n, 90, 303 + 70 * n) for n in range(4)]])
def test_headings_that_repeat_show_the_columns_of_a_group(rules):
    page = *across(86, "", "", "Inland", "", "Export"), *across(102, "Ware", *["2024", "2023"] * 2)
    assert headings(*page, *rules, *sales(116, 4)) == [
        "Inland 2024",
        "Inland 2023",
        "Export 2024",
        "Export 2023",
    ]


def test_the_first_line_of_a_wrapped_heading_keeps_to_its_column():
    page = *across(90, "", "", "Par", "", "Book"), *across(102, "Ware", *["Count", "value"] * 2)
    assert headings(*page, *sales(116, 4)) == ["Count", "Par value", "Count", "Book value"]
    page = *across(90, "", "June 30,"), *across(102, "Ware", "2024", "Plan")
    assert headings(*page, *sales(116)) == ["June 30, 2024", "Plan"]


def test_a_header_goes_on_past_a_line_of_its_corner():
    groups = (325, 80, "Inland", "mid"), (260, 84, 372), (465, 80, "Export", "mid"), (400, 84, 512)
    page = *groups, *across(94, "Sold in the"), *across(106, "last quarter", "Nord", "Ost", "Asien", "Afrika")
    assert headings(*page, *sales(120, 4)) == ["Inland Nord", "Inland Ost", "Export Asien", "Export Afrika"]


def test_the_mark_of_a_footnote_in_a_header_is_no_figure():
    page = *across(90, "", "Units", "Price", "Paid"), *across(102, "Ware", "(1)", "each", "in all")
    assert headings(*page, *sales(116, 3)) == ["Units (1)", "Price each", "Paid in all"]
    marks = [(300 + 70 * n, 98, "(a)", "left", 6) for n in range(2)]
    page = *chain(*zip(across(102, "", "2024", "2023"), marks, strict=True)), *sales(116)
    assert headings(*across(88, "", "Plan", "Fact"), *page) == ["Plan 2024^(a)", "Fact 2023^(a)"]


def test_the_mark_of_a_footnote_beside_a_figure_is_no_column():
    (found,) = grids(*across(100, "Ware", "2024", "2023"), *sales(114), (312, 114, "(a)"))
    assert found[:2] == [["Ware", "2024", "2023"], ["Pumps", "1,100^(a)", "1,101"]]


def test_titles_and_centred_subheadings_head_no_column():
    years = across(100, "", "2024", "2023")
    (found,) = grids((210, 86, "(draft)", "mid"), *years, (210, 114, "GOODS", "mid"), *sales(128))
    assert found[:2] == [["", "2024", "2023"], ["GOODS", "", ""]]
    title = (50, 58, "Sales by ware"), (370, 58, "Acme Pumps Ltd", "right")
    page = *title, (325, 86, "Inland", "mid"), (260, 90, 372), *across(102, "Ware", "2024", "2023")
    assert headings(*page, *sales(116)) == ["Inland 2024", "Inland 2023"]


def test_a_unit_above_the_last_column_holds_for_the_table():
    page = *across(86, "", "", "(in millions)"), *across(100, "Ware", "2024", "2023"), *sales(114)
    (table,) = tables(read_one(drawn(list(page)), "a.pdf"))
    assert (table.columns, table.unit) == (("Ware", "2024", "2023"), "in millions")


def test_a_table_goes_on_after_a_gap_only_if_its_figures_line_up():
    top = *across(100, "Ware", "2024", "2023"), *sales(114), *across(172, "Used goods")
    assert [len(found) for found in grids(*top, *sales(186))] == [6]
    assert [found[0][1:] for found in grids(*top, *sales(186, first=330))] == [["2024", "2023"], ["", ""]]


def test_a_header_close_under_a_table_is_not_its_last_row():
    def table(y, *groups):
        years = across(y + 14, "Ware", *["2024", "2023"] * 2)
        return *across(y, "", "", groups[0], "", groups[1]), *years, *sales(y + 28, 4)

    found = grids(*table(100, "Nord", "West"), *table(160, "Asien", "Afrika"))
    assert [(len(rows), rows[0][1]) for rows in found] == [(3, "Nord 2024"), (3, "Asien 2024")]


def test_tables_side_by_side_keep_their_own_rows():
    def table(left, name, *years):
        place = {"left": left, "first": left + 185, "step": 50}
        rows = [
            [f"{name} sold in the district {c}", f"{left}.{n}", f"{left}.5{n}"] for n, c in enumerate("ABCDE")
        ]
        rows.insert(0, ["Ware", *years])
        lines = [item for n, row in enumerate(rows) for item in across(100 + 14 * n, *row, size=8, **place)]
        return rows, [*lines, (left - 2, 104, left + 237), (left - 2, 175, left + 237)]

    (pumps, left), (fans, right) = table(50, "Pumps", "2024", "2023"), table(320, "Fans", "2022", "2021")
    assert grids(*left, *right) == [pumps, fans]


def test_a_wide_table_under_columns_of_prose_keeps_its_header():
    prose = [
        (x, 20 + 12 * n, f"and this column has line {n} of its own long text")
        for x in (50, 280)
        for n in range(4)
    ]
    header = across(
        100, "Wares sold, in all of the districts", "Sold to works and to farms", "Rest", first=450
    )
    assert headings(*prose, *header, (48, 104, 522), *sales(116, first=450)) == [
        "Sold to works and to farms",
        "Rest",
    ]


@pytest.mark.parametrize(("last", "label"), [(("3,300", "3,302"), "[total]"), (("3,400", "3,402"), "")])
def test_a_row_without_a_label_is_called_a_total_if_it_adds_up(last, label):
    (found,) = grids(*across(100, "Ware", "2024", "2023"), *sales(114), *across(144, "", *last))
    assert found[-1] == [label, *last]


def test_a_footnote_mark_is_not_a_digit():
    rows = [["Town", "People"], ["Oslo", Paragraph("709,000<super>1</super>", BODY)], ["Bergen", "291,000"]]
    assert tables(read_one(flowed(Table(rows, 100)), "a.pdf"))[0].rows[0].cells == ("Oslo", "709,000")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Good for 10<super>7</super> turns.", "Good for 10^7 turns."),
        ("It leaks 2×10<super>-4</super>, or less.", "It leaks 2×10^-4, or less."),
        ("The yard has 40 m<super>2</super>.", "The yard has 40 m^2."),
        ("It has 10<super>3</super>/s of H<sub>2</sub>O.", "It has 10^3/s of H2O."),
        ("We have 310<super>2</super> vans.", "We have 310 vans."),
        ("On the 3<super>rd</super> day.", "On the 3rd day."),
        ("Pay <strike>$8</strike> $9 now.", "Pay [struck out: $8] $9 now."),
        ("Wait <strike>10</strike>15 days.", "Wait [struck out: 10]15 days."),
        ("Cats are <strike>not at all</strike> welcome.", "Cats are [struck out: not at all] welcome."),
        ("<strike>Closed</strike>", "[struck out: Closed]"),
        ("Pay <u>by Friday</u> at noon.", "Pay by Friday at noon."),
    ],
)
def test_raised_and_struck_text(markup, text):
    assert texts(read_one(flowed(Paragraph(markup, BODY)), "a.pdf")) == [text]


def test_a_symbol_font_that_gives_private_codes():
    file = io.BytesIO()
    canvas = Canvas(file, pageCompression=0)
    canvas.setFont("Symbol", 10)
    canvas.drawString(72, 700, "−18 µ")
    canvas.save()
    private = b"/Encoding << /Differences [45 /uniF02D 109 /uniF06D] >> /BaseFont /Symbol"
    assert texts(read_one(file.getvalue().replace(b"/BaseFont /Symbol", private), "a.pdf")) == ["−18 μ"]


def painted(paint):
    file = io.BytesIO()
    canvas = Canvas(file)
    canvas.setFont("Helvetica", 10)
    paint(canvas)
    canvas.save()
    return read_one(file.getvalue(), "a.pdf")


def test_a_rule_behind_a_heading_strikes_nothing():
    def paint(canvas):
        canvas.line(50, 703, 500, 703)
        canvas.drawString(250, 700, "Opening hours")

    assert texts(painted(paint)) == ["Opening hours"]


def test_the_values_of_a_form():
    def paint(canvas):
        for at, label in enumerate(["Name:", "Phone:", "Insured:", "Urgent:", "Depot:", "Code:"]):
            canvas.drawString(72, 700 - 24 * at, label)
        form, place = canvas.acroForm, {"x": 200, "height": 16}
        form.textfield(value="Ida Berg", y=695, **place)
        form.textfield(y=671, **place)
        form.checkbox(checked=True, x=200, y=647, size=16)
        form.checkbox(x=200, y=623, size=16)
        form.choice(value="n", options=[("South", "s"), ("North", "n")], y=599, **place)
        form.textfield(value="secret", fieldFlags="password", y=575, **place)

    document = painted(paint)
    assert grid(tables(document)[0])[1:] == [
        ["Name:", "Ida Berg"],
        ["Phone:", "[not filled in]"],
        ["Insured:", "[x]"],
        ["Urgent:", "[ ]"],
        ["Depot:", "North"],
    ]
    assert texts(document) == ["Code:"]


def test_what_a_reviewer_added_and_pictures():
    def paint(canvas):
        canvas.drawString(72, 700, "Rent 500 a month")
        canvas._addAnnotation(
            PDFDictionary({"Subtype": PDFName("StrikeOut"), "Rect": PDFArray([95, 698, 113, 708])})
        )
        canvas.freeTextAnnotation("Signed by Ida", "/Helv 10 Tf", Rect=(72, 600, 200, 612))
        canvas.textAnnotation("Too low?", Rect=(300, 700, 320, 720))
        canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 72, 200, 300, 200)

    document = painted(paint)
    assert texts(document) == [
        "Rent [struck out: 500] a month",
        "Signed by Ida",
        "[comment: Too low?]",
        "[picture not read]",
    ]
    assert document.warnings[0].startswith("page 1: 1 picture was not read")


@pytest.mark.parametrize("lines", ["GRID", "LINEBELOW", None])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE"])
def test_a_table_of_wrapped_prose_is_not_read_as_columns(lines, align):
    rows = [
        ["Sign", "Reason", "What to do"],
        *(
            [
                f"The {part} makes a loud noise when it is started cold",
                f"The bearing of the {part} has run dry over the winter",
                f"Oil the {part} through the red cap and let it stand for an hour before use",
            ]
            for part in ("pump", "fan", "mill", "saw")
        ),
    ]
    style = [("VALIGN", (0, 0), (-1, -1), align), *[(lines, (0, 0), (-1, -1), 0.5, "black")] * bool(lines)]
    table = Table([[Paragraph(cell, BODY) for cell in row] for row in rows], 155, style=style)
    (found,) = tables(read_one(flowed(Paragraph(PROSE, BODY), table), "a.pdf"))
    assert grid(found) == rows


def test_headings_at_the_side_head_no_columns():
    rows = [
        [topic, f"{topic} are dealt with by the front desk. {PROSE}"] for topic in ("Keys", "Mail", "Bins")
    ]
    cells = [[Paragraph(cell, BODY) for cell in row] for row in rows]
    (table,) = tables(
        read_one(flowed(Table(cells, [90, 300], style=[("VALIGN", (0, 0), (-1, -1), "TOP")])), "a.pdf")
    )
    assert grid(table) == [["", ""], *rows]


def test_justified_prose_and_lists_are_not_tables():
    justified = BODY.clone("justified", alignment=4, rightIndent=310)
    items = [Paragraph(PROSE, BODY.clone("item", leftIndent=24), bulletText=f"{n}.") for n in (1, 2, 3)]
    document = read_one(flowed(Paragraph(f"{PROSE} " * 6, justified), *items), "a.pdf")
    assert not tables(document)
    assert " ".join(texts(document)) == " ".join([PROSE] * 6 + [f"{n}. {PROSE}" for n in (1, 2, 3)])


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 12)), min_size=1), st.randoms())
def test_no_word_is_lost_wherever_it_stands(places, chance):
    words = [
        (60 + 100 * x, 100 + 13 * y, chance.choice([f"w{x}x{y}", f"W{x}x{y}", f"{x + 1}.{y}5"]))
        for x, y in places
    ]
    document = read_one(drawn(words), "a.pdf")
    cells = [cell for table in tables(document) for cell in (table.caption, *chain(*grid(table)))]
    assert set(" ".join(texts(document) + cells).split()) >= {word for _, _, word in words}


def test_threads_may_read_at_once():
    data = drawn(*[statement()] * 3)
    with ThreadPoolExecutor(4) as pool:
        documents = list(pool.map(lambda _: read_one(data, "a.pdf"), range(12)))
    assert documents == [read_one(data, "a.pdf")] * 12


def test_refusals():
    assert "password" in refusal(drawn(statement(), encrypt="secret"), "a.pdf")
    assert "`pages`" in refusal(drawn(statement(), statement()), "a.pdf", pages=1)
    assert "damaged" in refusal(drawn(statement())[:300], "a.pdf")


def scan():
    with pypdfium2.PdfDocument(drawn(statement())) as pdf:
        return pdf[0].render(scale=2).to_pil().copy()


def test_without_ocr_a_scan_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    picture = io.BytesIO()
    scan().save(picture, "PNG")
    assert 'pip install ".[ocr]"' in refusal(picture.getvalue(), "a.png")
    assert 'no text; to read it, install OCR with: pip install ".[ocr]"' in refusal(drawn(scan()), "a.pdf")
    assert read_one(drawn(statement(), scan()), "a.pdf").warnings[0].startswith("page 2: scanned")


@pytest.mark.real_models
def test_ocr_reads_a_scanned_table():
    pytest.importorskip("rapidocr")
    document = read_one(drawn(scan()), "a.pdf")
    assert grid(tables(document)[0])[-1] == ["Total", "$11,141", "$9,891", "$7,921"]
    assert "OCR" in document.warnings[0]
