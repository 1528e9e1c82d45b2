import io

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.knowledge.readers.reading import grid, read_one, tables, texts


def typeset(*lines, small=7, turn=0, fractions_last=False):
    """A line has words, (above, below) for a fraction, and numbers to move on to."""
    canvas = Canvas(file := io.BytesIO())
    if turn:
        canvas.translate(590, 0)
        canvas.rotate(turn)
    later = []

    def stack(x, y, width, above, below):
        canvas.setFont("Helvetica", small)
        canvas.drawCentredString(x + width / 2, y + 3 + 0.25 * small, above)
        canvas.setLineWidth(0.4)
        canvas.line(x, y + 3, x + width, y + 3)
        canvas.drawCentredString(x + width / 2, y + 3 - 0.9 * small, below)

    for at, line in enumerate(lines):
        x, y = 72, 500 - 26 * at
        for part in line:
            if isinstance(part, int):
                x = part
            elif isinstance(part, str):
                canvas.setFont("Helvetica", 11)
                canvas.drawString(x, y, part)
                x += canvas.stringWidth(part)
            else:
                width = max(canvas.stringWidth(each, "Helvetica", small) for each in part) + 1
                later.append((x + 1, y, width, *part)) if fractions_last else stack(x + 1, y, width, *part)
                x += width + 2
    for each in later:
        stack(*each)
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize("how", [{}, {"small": 11}, {"turn": 90}, {"fractions_last": True}])
@pytest.mark.parametrize(
    ("line", "text"),
    [
        (["Add 1", ("1", "2"), " cups of flour."], "Add 1 1/2 cups of flour."),
        ([("3", "16"), " inch, or ", ("1", "4"), "."], "3/16 inch, or 1/4."),
        (["The mean is ", ("a + b", "2")], "The mean is (a + b)/2"),
    ],
)
def test_a_stacked_fraction_stays_in_its_line(line, text, how):
    assert texts(read_one(typeset(line, **how), "a.pdf")) == [text]


def test_one_may_fill_a_cell():
    rows = [[name, 200, size, 300, "steel"] for name, size in (("Bolt", ("3", "8")), ("Nut", ("1", "2")))]
    (table,) = tables(read_one(typeset(["Part", 200, "Size", 300, "Metal"], *rows), "a.pdf"))
    assert grid(table)[1:] == [["Bolt", "3/8", "steel"], ["Nut", "1/2", "steel"]]


def test_a_sum_under_its_line_is_no_fraction():
    canvas = Canvas(file := io.BytesIO())
    canvas.setFont("Helvetica", 10)
    rows = [["Item", "Count"], ["Cups", "20"], ["Jugs", "12"], ["All", "32"]]
    for at, (label, figure) in enumerate(rows):
        canvas.drawString(72, 500 - 12 * at, label)
        canvas.drawRightString(200, 500 - 12 * at, figure)
    canvas.line(188.5, 473.5, 200.5, 473.5)
    canvas.save()
    assert grid(tables(read_one(file.getvalue(), "a.pdf"))[0]) == rows


def test_a_slanted_fraction_is_no_power():
    assert texts(read_one("<p>1<sup>1</sup>&frasl;<sub>2</sub> cups", "a.html")) == ["1 1/2 cups"]


def test_a_rule_under_the_gap_between_two_words_is_no_fraction():
    canvas = Canvas(file := io.BytesIO())
    canvas.setFont("Helvetica", 10)
    canvas.drawRightString(100, 500, "Net")
    canvas.drawString(112, 500, "sales")
    canvas.line(95, 495.5, 106, 495.5)
    canvas.save()
    assert texts(read_one(file.getvalue(), "a.pdf")) == ["Net sales"]
