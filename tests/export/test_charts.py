import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from planhop import Answer
from planhop.core.answer import Citation
from planhop.core.blocks import TableBlock
from planhop.export.charts import charts_of_answer


def charted(rows, *quotes, columns=("Name", "Value"), document="a.md"):
    citations = [Citation(number=n, document=document, quote=quote) for n, quote in enumerate(quotes, 1)]
    blocks = [TableBlock(columns=columns, rows=rows)] if rows else []
    answer = Answer(run_id="r", status="answered", answer="", citations=citations, blocks=blocks)
    return charts_of_answer(answer)[0]


@pytest.mark.parametrize(
    ("cell", "quote", "value", "unit"),
    [
        ("4,000 euros", "The rent is 4,000 euros a month.", 4000, "€"),
        ("$1.5 billion", "Sales were $1,450 million.", 1.45e9, "$"),
        ("1.45", "Sales were $1,450 million.", 1.45e9, "$"),
        ("$1.2m", "It cost $1,234,567.", 1234567, "$"),
        ("$980 million (2022)", "Income (in millions) - Sales; 2022: 980; 2021: 900", 9.8e8, "$"),
        ("-$1,749 million", "Cash flows (in millions) - Capex; 2022: (1,749)", -1.749e9, "$"),
        ("−5%", "Growth was -5% in all.", -5, "%"),
        ("1,2 Mio. €", "Der Umsatz betrug 1,2 Mio. € im Jahr.", 1.2e6, "€"),
        ("1.200 €", "Die Miete ist 1.200 €, dazu 35,50 € für Strom.", 1200, "€"),
        ("$25 a month", "It is $25 per month.", 25, "$ per month"),
        ("38%", "The margin (38%) held.", 38, "%"),
        ("ninety (90) days' written notice", "It ends on ninety (90) days' written notice.", 90, "days"),
        ("five percent (5%)", "Fees over a million rise by five percent (5%).", 5, "%"),
        ("Ten Thousand Dollars ($10,000)", "Pay Ten Thousand Dollars ($10,000).", 10000, "$"),
        ("(1,749)", "Cash flows - Capex; 2022: (1,749); 2021: 900", -1749, ""),
        ("$(40)", "The result was $(40) in all.", -40, "$"),
        ("($1.2 million)", "Result: ($1.2 million)", -1.2e6, "$"),
        ("120", "Staff - 120", 120, ""),
        ("0", "There were 0 faults.", 0, ""),
    ],
)
def test_a_number_is_its_sources(cell, quote, value, unit):
    [chart] = charted([("A", f"{cell} [1]")], quote).charts
    assert (chart.series[0].values, chart.unit) == ((value,), unit)


@pytest.mark.parametrize(
    ("cell", "quote", "why"),
    [
        ("4,500 [1]", "The rent is 4,000.", "not in a source"),
        ("4,000", "The rent is 4,000.", "not in a source"),
        ("-5% [1]", "It grew 5%.", "sign"),
        ("5% [1]", "Growth: -5%", "sign"),
        ("neunzig (90) Tage [1]", "Die Frist ist neunzig (90) Tage.", "brackets"),
        ("(90) days [1]", "It ends on ninety (90) days' notice.", "brackets"),
        ("(90) [1]", "It ends on ninety (90) days' notice.", "sign"),
        ("-90 days [1]", "It ends on ninety (90) days' notice.", "sign"),
        ("(38%) [1]", "The margin (38%) held.", "sign"),
        ("$980 million [1]", "The rent is $980.", "scale"),
        ("$980 billion [1]", "Sales were $980 million.", "not in a source"),
        ("$40 [1]", "It costs €40.", "not in a source"),
        ("3-5 days [1]", "It takes 3-5 days.", "several"),
        ("March 2024 [1]", "It opened in March 2024.", "no amount"),
        ("1.200 € [1]", "Die Miete ist 1.200 €.", "two ways"),
        ("77 [1]", "SELECT count(*) FROM t WHERE n > 77\ncount\n3", "not in a source"),
    ],
)
def test_any_other_cell_is_left_out_with_the_reason(cell, quote, why):
    found = charted([("A", cell)], quote)
    assert (found.charts, why in found.left_out[0].why) == ((), True)


def test_of_a_calculation_only_the_result_counts():
    rows = [("A", "12.5% [1]"), ("B", "400 [1]")]
    [chart] = charted(rows, "50 / 400 = 0.125", document="calculate").charts
    assert chart.series[0].values == (12.5, None)


def test_an_axis_has_one_currency_and_one_wording():
    cells = ["$10", "$20", "€30", "€40", "$50", "$60 (loss)"]
    dollars, euros = charted([(cell, f"{cell} [1]") for cell in cells], ", and then ".join(cells)).charts
    assert (dollars.unit, dollars.series[0].values) == ("$", (10, 20, None, None, 50, None))
    assert (euros.unit, euros.series[0].values) == ("€", (None, None, 30, 40, None, None))
    assert [each.text for each in dollars.left_out] == ["€30", "€40", "$60 (loss)"]


def test_a_measure_is_on_one_chart_however_it_is_worded():
    cells = ["ninety (90) days' written notice", "60 days' notice", "30 days notice, by Alder"]
    [chart] = charted([("A", f"{cell} [{n}]") for n, cell in enumerate(cells, 1)], *cells).charts
    assert (chart.title, chart.series[0].values) == ("Value (days)", (90, 60, 30))


def test_columns_share_an_axis_only_if_they_are_alike():
    rows = [("A", "11", "12", "300", "[1]"), ("B", "21", "22", "400", "[2]")]
    found = charted(
        rows, "11 then 12, with 300.", "21 then 22, with 400.", columns=("", "Q1", "Q2", "Staff", "Source")
    )
    assert [[each.values for each in chart.series] for chart in found.charts] == [
        [(11, 21), (12, 22)],
        [(300, 400)],
    ]


def test_many_columns_have_a_short_title():
    columns = [
        "Firm",
        *(f"{name}, fiscal {year}" for name in ("Sales", "Net income") for year in (2021, 2022)),
    ]
    found = charted([("A", "$11", "$12", "$13", "$14 [1]")], "$11, $12, $13, $14", columns=columns)
    assert [each.title for each in found.charts] == ["Sales and Net income ($)"]


def test_the_whole_result_of_a_query_is_charted_by_currency():
    rows = "2021 | EUR | 1.125\n2022 | EUR | -3\n2023 | EUR | null\n2021 | USD | 7"
    rows += "\n(only the first 4 rows are given)"
    found = charted([], f"SELECT year, currency, sum(x) FROM t\nyear | currency | total\n{rows}")
    [chart] = found.charts
    assert (found.source, found.note) == (1, "only the first 4 rows are given")
    assert (chart.unit, chart.labels[0], chart.series[0].values) == (
        "€",
        "2021, EUR",
        (1.125, -3, None, None),
    )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT supplier, year, sum(usd) AS total FROM p GROUP BY supplier, year",
        "SELECT supplier, p.yr AS year, sum(usd) AS total FROM p GROUP BY 1, 2",
        "SELECT supplier, strftime('%Y', paid) AS year, sum(usd) total FROM p GROUP BY supplier, YEAR",
        "SELECT supplier, substr(paid, 1, 4), sum(usd) FROM p GROUP BY supplier, substr(paid, 1, 4)",
        "WITH t AS (SELECT supplier, year, sum(usd) AS total FROM p GROUP BY 1, 2) SELECT * FROM t",
    ],
)
def test_a_column_that_is_grouped_by_names_the_rows(query):
    [chart] = charted([], f"{query}\nsupplier | year | total\nQuill | 2022 | 5\nQuill | 2023 | 7").charts
    assert chart.labels == ("Quill, 2022", "Quill, 2023")
    assert [each.values for each in chart.series] == [(5, 7)]


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(*[st.lists(st.sampled_from([*"0127.,-( )%$€", " million", " Mio."]), max_size=7).map("".join)] * 2)
def test_any_cell_is_drawn_from_digits_of_its_quote_or_left_out(cell, quote):
    for cited in (quote, cell):
        found = charted([("A", f"{cell} [1]")], cited)
        assert len(found.charts) + len(found.left_out) == 1
        for chart in found.charts:
            digits = f"{abs(chart.series[0].values[0]):f}".replace(".", "").strip("0")
            assert digits in "".join(filter(str.isdigit, cited))
