"""A quote is marked where its words are drawn."""

import io
from base64 import b64decode

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from planhop.knowledge.originals.drawing import draw
from planhop.knowledge.originals.marking import Quote, find_quote
from tests.knowledge.readers.test_pdf import drawn

SAID = "The loan is an example of debt."
QUOTED = [(100, 212, "The loan is an exam-"), (100, 224, "ple of debt.")]
OTHERS = [
    (100, 100, "Old. The loan is an example of debt."),
    (100, 200, "It is new."),
    (100, 300, "The end."),
]


def marked(text, quote, written, cells=(), twins=0):
    """What is marked, and the number of its line."""
    span = text.index(quote), text.index(quote) + len(quote)
    cells = [(text.rindex(cell), text.rindex(cell) + len(cell)) for cell in cells]

    def band(at):
        return written.count("\n", 0, at), written.count("\n", 0, at) + 0.9

    return [(written[a:b], band(a)[0]) for a, b in find_quote(Quote(text, span, cells, twins), written, band)]


def test_ligatures_hyphens_and_a_line_in_between():
    quote = "The first office was efficient in its first year."
    written = "The ﬁrst oﬃce was ef\x02\nﬁcient\nPage 4\nin its ﬁrst year. Then"
    assert marked(quote, quote, written) == [
        ("The ﬁrst oﬃce was ef\x02\nﬁcient", 0),
        ("in its ﬁrst year.", 3),
    ]


def test_a_sentence_that_is_only_alike_is_not_marked():
    quote = "The board approved the sale of the northern plants."
    assert marked(quote, quote, "The board approved a dividend of ten cents.") == []


def test_a_row_is_marked_on_its_own_line_and_by_whole_figures():
    written = "Sales 1,749 30\nSales 749 12\nCosts 749 30\nSales (749) 30\nSales 749 30"
    text, cells = "Income - Sales; 2022: (749); 2021: 30", ["Sales", "(749)", "30"]
    assert marked(text, text, written, cells) == [("Sales", 3), ("(749)", 3), ("30", 3)]
    assert marked(text, "2021: 30", written, cells, twins=1) == [("30", 4)]


def test_of_rows_that_look_alike_none_is_guessed_at():
    written = "Director 2023\nAda Lind\nsigned\nDirector 2023\nBo Ek\nsigned\nDirector 2023\nCy Roth"
    assert marked("Bo Ek; Director; 2023", "2023", written, ["Bo Ek", "Director", "2023"]) == [("2023", 3)]
    assert marked("Di Noor; Director; 2023", "2023", written, ["Di Noor", "Director", "2023"]) == []


def test_a_label_is_found_without_its_footnotes_mark():
    text = "Net sales^(a); 2022: 12"
    found = marked(text, text, "(a)\nNet sales 12", ["Net sales^(a)", "12"])
    assert found == [("Net sales", 1), ("12", 1)]


@given(st.text(max_size=40), st.text(max_size=40), st.booleans())
def test_any_text_is_found_in_itself_and_marks_stay_on_the_page(text, other, is_row):
    quote = Quote(text, (0, len(text)), [(0, len(text))] * is_row)
    assert all(0 <= a < b <= len(other) for a, b in find_quote(quote, other, lambda _: (0, 1)))
    if any(each.isascii() and each.isalnum() for each in text):
        assert find_quote(quote, text, lambda _: (0, 1))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(("crop", "turn"), [(None, 0), ((60, 400, 400, 780), 0), ((-800, 0, 0, 400), 90)])
def test_marks_cover_the_quotes_ink_and_no_other_on_turned_and_cropped_pages(rotation, crop, turn):
    def shown(lines):
        document, file = pypdfium2.PdfDocument(drawn(lines, turn=turn)), io.BytesIO()
        page = document[0]
        page.set_rotation(rotation)
        if crop:
            (page.set_mediabox if turn else page.set_cropbox)(*crop)
        document.save(file)
        return draw(file.getvalue(), 1, Quote(f"It is new. {SAID}", (11, 11 + len(SAID))), None, 900)

    def ink(page, marks):
        picture = Image.open(io.BytesIO(b64decode(page["png"]))).convert("L")
        for box in marks:
            ImageDraw.Draw(picture).rectangle(
                [a * b for a, b in zip(box, picture.size * 2, strict=True)], 255
            )
        return sum(ImageOps.invert(picture).histogram()[128:])

    marks = shown([*OTHERS[:2], *QUOTED, OTHERS[2]])["marks"]
    quoted, others = shown(QUOTED), shown(OTHERS)
    assert len(marks) == 2
    assert ink(quoted, marks) == 0 < ink(quoted, [])
    assert ink(others, marks) == ink(others, [])


def test_a_quote_that_runs_over_is_marked_on_both_pages_and_a_huge_page_is_capped():
    pages = [(72, 700, "The loan is an example")], [(72, 50, "of debt that is long.")]
    text = "The loan is an example of debt that is long."
    page = draw(drawn(*pages, pagesize=(600, 14_000)), 1, Quote(text, (0, len(text))), 9, 3000)
    assert (page["marked"], page["page"], len(page["marks"])) == ([1, 2], 2, 1)
    assert page["height"] <= 4001
