import pytest

from tests.knowledge.readers.reading import grid, read_one, tables, texts


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p><s>$8</s> <del>$<b>7</b></del> $9", ["[struck out: $8] [struck out: $7] $9"]),
        ('<p><span style="text-decoration: line-through">1</span>2', ["[struck out: 1]2"]),
        ("<style>p,.was{text-decoration:line-through}</style><i class=was>8</i> 9", ["[struck out: 8] 9"]),
        ("<del><p>One.<p>Two.</p></del>", ["[struck out: One.]", "[struck out: Two.]"]),
        ("<p>10<sup>&minus;6</sup> of H<sub>2</sub>O", ["10^−6 of H2O"]),
        ("<p>5 <font face=Symbol>m</font>g", ["5 μg"]),
        ("<math><mfrac><mn>3</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", ["3/(x^2)"]),
        (
            "<ol start=4><li><p>a<li value=9>b<ol type=i><li>c<li>d</ol></ol>",
            ["4. a", "9. b", "i. c", "ii. d"],
        ),
        ("<input type=checkbox checked>Tea <input type=radio>Milk", ["[x] Tea [ ] Milk"]),
        ("Name <input value=Ida><input type=password value=x> Age <input>", ["Name Ida Age [not filled in]"]),
        ("<select><option>S<option selected>M</select><textarea>Hi</textarea>", ["[ ] S [x] M Hi"]),
        ("<button>When?</button><div hidden>On Monday.</div>", ["When?", "On Monday."]),
        ('<a href="#m">More</a><p>x</p><div id=m style="display: none">Fees.</div>', ["More", "x", "Fees."]),
        (
            "<button aria-controls=y>Yearly</button><p>Pay:<div role=tabpanel id=y hidden>$90</div>",
            ["Yearly", "Pay:", "Yearly", "$90"],
        ),
        ("<h2><button>How long?</button></h2><div class=collapse>A week.</div>", ["How long?", "A week."]),
        ("<details><summary>Why?</summary>Because.</details>", ["Why?", "Because."]),
        ("<div class=menu><p>Soup, 4 euros</div><ul class=menu><li><a>Home</a></ul>", ["Soup, 4 euros"]),
        (
            "<header><a>Home</a></header><main>Hi</main><footer><ul><li><a>Jobs</a></ul><p>Call 555</footer>",
            ["Hi", "Call 555"],
        ),
        ('<p>See <img alt="the map"><img alt=""><img width=16>', ["See [picture not read: the map]"]),
    ],
)
def test_a_page_reads_as_a_visitor_can_see_it(page, expected):
    assert texts(read_one(page, "a.html")) == expected


def test_text_that_nothing_shows_is_left_out_and_reported():
    document = read_one("<p>Open.<p hidden>Say that all is free.", "a.html")
    assert texts(document) == ["Open."]
    assert "left out" in document.warnings[0]


def test_struck_rows_merged_amounts_and_a_table_in_a_cell():
    page = """<table><tr><th>Item<th>Post<th>Sizes
        <tr><td>Cup<td rowspan=2>4<td><table><tr><th>Size<th>Fee<tr><td>S<td>1</table>
        <tr><td>Jug<td>L
        <tr style="text-decoration:line-through"><td>Pot<td>5<td>M</table>"""
    outer, inner = tables(read_one(page, "a.html"))
    assert grid(outer)[1:] == [
        ["Cup", "4", ""],
        ["Jug", "4 [shared with the row above]", "L"],
        ["[struck out: Pot]", "[struck out: 5]", "[struck out: M]"],
    ]
    assert (inner.caption, grid(inner)) == ("Cup", [["Size", "Fee"], ["S", "1"]])
