from datetime import date

import pptx
import pytest
from pptx.chart.data import BubbleChartData, CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from tests.knowledge.readers.reading import grid, read_one, saved, tables, texts


def add_slide(deck, *paragraphs, placeholder=""):
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    body = "".join(f"<a:p>{xml}</a:p>" for xml in paragraphs)
    about = f'<p:nvSpPr><p:cNvPr id="9" name="x"/><p:cNvSpPr/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
    slide.shapes._spTree.append(
        parse_xml(f"<p:sp {nsdecls('p', 'a')}>{about}<p:spPr/><p:txBody>{body}</p:txBody></p:sp>")
    )
    return slide


def run(text, style="", font=""):
    return f"<a:r><a:rPr {style}>{font}</a:rPr><a:t>{text}</a:t></a:r>"


def test_struck_raised_and_numbered_text():
    def item(scheme, level=0):
        return f'<a:pPr lvl="{level}"><a:buAutoNum type="{scheme}"/></a:pPr>{run("x")}'

    deck = pptx.Presentation()
    add_slide(
        deck,
        run("$8", 'strike="sngStrike"') + run(" $9 for 10") + run("3", 'baseline="30000"'),
        run("5 \uf06dg", font='<a:sym typeface="Symbol"/>'),
        *(item("arabicPeriod"), item("alphaLcParenR", 1), item("arabicPeriod"), item("alphaLcParenR", 1)),
    )
    assert texts(read_one(saved(deck), "a.pptx")) == [
        "[struck out: $8] $9 for 10^3\n5 μg\n1. x\na) x\n2. x\na) x"
    ]


def test_a_hidden_slide_says_so_and_a_footer_stands_once():
    deck = pptx.Presentation()
    add_slide(deck, run("Old prices")).element.set("show", "0")
    for _ in range(2):
        add_slide(deck, run("Board only"), placeholder='<p:ph type="ftr" idx="11"/>')
    document = read_one(saved(deck), "a.pptx")
    assert [(block.place.label, block.text) for block in document.blocks] == [
        ("slide 1 (hidden)", "[hidden in the file] Old prices"),
        ("footer", "Board only"),
    ]
    assert "slide 1 is hidden" in document.warnings[0]


def plotted(kind, data, axis_format=None):
    deck = pptx.Presentation()
    chart = add_slide(deck).shapes.add_chart(kind, 0, 0, 900, 900, data).chart
    if axis_format:
        chart.value_axis.tick_labels.number_format = axis_format
    return grid(tables(read_one(saved(deck), "a.pptx"))[0])


def test_grouped_categories_and_formats():
    data = CategoryChartData(number_format='0.0 "t"')
    for year in ("2030", "2031"):
        group = data.add_category(year)
        group.add_sub_category("H1"), group.add_sub_category("H2")
    data.add_series("Ore", (1, 2, None, 4.25))
    assert plotted(XL_CHART_TYPE.LINE, data) == [
        ["", "Ore"],
        ["2030 H1", "1 t"],
        ["2030 H2", "2 t"],
        ["2031 H2", "4.25 t"],
    ]


@pytest.mark.parametrize(
    ("kind", "shown"), [(XL_CHART_TYPE.BAR_CLUSTERED, "40%"), (XL_CHART_TYPE.BAR_STACKED_100, "0.4")]
)
def test_dates_and_the_format_of_an_axis(kind, shown):
    data = CategoryChartData()
    data.categories = [date(2030, 5, 1)]
    data.add_series("Share", (0.4,))
    assert plotted(kind, data, "0%")[1] == ["2030-05-01", shown]


def test_scatter_and_bubble_charts():
    points, bubbles = XyChartData(), BubbleChartData()
    points.add_series("Lift").add_data_point(3, 45)
    bubbles.add_series("Lift").add_data_point(3, 45, 6)
    assert plotted(XL_CHART_TYPE.XY_SCATTER, points) == [["x", "Lift"], ["3", "45"]]
    assert plotted(XL_CHART_TYPE.BUBBLE, bubbles) == [["x", "Lift", "size"], ["3", "45", "6"]]
