"""Figures, dates, quotes, code and addresses are held to the sources. Wording is not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planhop.core.evidence import Evidence
from planhop.guards.citations import Checker, Claim
from planhop.guards.numbers import Figure, Figures, figures_in, stated_in, worked_out

REPORT = Evidence(
    document="alder_2024.md",
    text="Revenue was €8.24 million, up from €6.5 million. We sold 4,900 bicycles at a margin of 0.38. "
    "The Heron weighs 38 kg, and three shops stock it. The board met on 14 March 2024 and called it "
    "“a steady winter quarter”. Write to joann@alder.example or see https://alder.example/returns. "
    "Run `alderctl sync --force` first. The seal is 123456789012345678901234567891.",
)
ROW = Evidence(kind="row", document="10k.pdf", text="Cash flows (in millions) - Capex; 2022: (1,577)")
GERMAN = Evidence(document="bericht.md", text="Der Umsatz betrug 1.234.567,89 Euro bei 12,5 % Marge.")
OTHER = Evidence(document="birch.md", text="Birch sold 7,310 kettles.")


def check(text, *workings, given=""):
    checker = Checker([REPORT, ROW, GERMAN, OTHER], given)
    return checker.check(Claim(text, [[REPORT], [ROW], [GERMAN]], workings))


@pytest.mark.parametrize(
    "text",
    [
        "Turnover climbed to €8.24 million, so the firm is doing well.",
        "No, it did not shrink.",
        "Revenue was about €8.2 million.",
        "Revenue was €8,240,000.",
        "Revenue was €8.2M in FY24.",
        "Der Umsatz lag bei 8,24 Millionen Euro, mit 4.900 Rädern.",
        "Se vendieron 4 900 bicicletas, con ingresos de 8,2 millones de euros.",
        "Turnover was 1,234,567.89 euros, at a margin of 12.5%.",
        "The margin was 38%.",
        "Capex was $1.58 billion.",
        "Die Investitionen betrugen 1,6 Mrd. Dollar.",
        "It is stocked in 3 shops.",
        "They met on March 14, 2024.",
        "They met on 2024-03-14.",
        "Sie trafen sich am 14.03.2024.",
        "Se reunieron el 14 de marzo de 2024.",
        "It rose from €6.5 million to €8.24 million, or by 26.8%.",
        'They called it "a steady winter quarter".',
        'It was "steady" rather than what some would call "good".',
        "Write to joann@alder.example, or see https://alder.example/returns.",
        "```sh\nalderctl sync --force\n```",
        "17. The seal is 123456789012345678901234567891.",
    ],
)
def test_a_true_sentence_passes_in_any_words(text):
    assert check(text).faults == ()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Revenue was €8.4 million.", "8.4"),
        ("Revenue was €8.24 billion.", "8.24"),
        ("Revenue was $8.24 million.", "8.24"),
        ("Der Umsatz lag bei 8,42 Millionen Euro.", "8,42"),
        ("Se vendieron 4.090 bicicletas.", "4.090"),
        ("They sold 49 bicycles.", "49"),
        ("They sold 7,310 bicycles.", "7,310"),
        ("The seal is 123456789012345678901234567892.", "892"),
        ("They met on 15 March 2024.", "15"),
        ("They met on 14 May 2024.", "14 May 2024"),
        ("They met on 14 March 2023.", "2023"),
        ('They called it "a splendid winter quarter".', "splendid"),
        ("Sie nannten es „a splendid winter quarter“.", "splendid"),
        ("Run `alderctl purge`.", "purge"),
        ("```sh\nalderctl sync --hard\n```", "hard"),
        ("~~~\nalderctl sync --hard\n~~~", "hard"),
        ("See https://alder.example/refunds.", "refunds"),
        ("See https://alder.ex.", "alder.ex"),
        ("Write to ann@alder.example.", "ann@"),
    ],
)
def test_what_the_cited_sources_do_not_have_is_named(text, named):
    assert named in check(text).faults[0]


def test_a_figure_keeps_its_unit():
    source = Evidence(document="a.md", text="The bridge is 410 metres long.")
    assert Checker([source], "").check(Claim("It is 410 km long.", [[source]])).faults


def test_the_users_own_figures_need_no_source():
    assert check("Your 275 bicycles are on order.").faults
    assert not check("Your 275 bicycles are on order.", given="I want 275").faults


@pytest.mark.parametrize(
    ("text", "working", "passes"),
    [
        ("Notice was due on 15 December 2023.", "2024-03-14 - 90 days", True),
        ("Notice was due on December 15.", "14 March 2024 - 90 days", True),
        ("Die Frist endete am 15. Dezember 2023.", "2024-03-14 - 90 days", True),
        ("It runs to 13 September 2024.", "2024-03-14 + 6 months - 1 day", True),
        ("That leaves 490 bicycles.", "4,900 * (100% - 90%)", True),
        ("That leaves 480 bicycles.", "4,900 * (100% - 90%)", False),
        ("That was 18 days earlier.", "2024-04-01 - 2024-03-14", True),
        ("That was 17 days earlier.", "2024-04-01 - 2024-03-14", False),
        ("Notice was due on 14 December 2023.", "2024-03-14 - 90 days", False),
        ("Notice was due on 15 November 2023.", "2024-03-14 - 90 days", False),
        ("Notice was due on 14 February 2024.", "2024-05-14 - 90 days", False),
        ("Notice was due on 30 December 2023.", "2024-03-14 - 75 days", False),
        ("Notice was due on 15 December 2023.", "2024-03-14 - 90 moons", False),
    ],
)
def test_a_date_or_a_share_is_reckoned_again_from_the_sources(text, working, passes):
    checker = Checker([REPORT], "Today is 2024-04-01. We need 90 days' notice, and 90% are sold.")
    assert (not checker.check(Claim(text, [[REPORT]], [working])).faults) == passes
    assert not passes or not checker.check(Claim(text)).faults  # as in the short answer


@pytest.mark.parametrize(
    ("text", "working", "fault"),
    [
        ("Each brought in €1,682.", "8,240,000 / 4,900", ""),
        ("Er stieg um 1,74 Millionen.", "8,24 - 6,5", ""),
        ("Each brought in €1,862.", "8240000 / 4900", "not the figure given"),
        ("Each brought in €1,648.", "8240000 / 5000", "5000"),
        ("Each brought in €1,682.", "open('x')", "not plain arithmetic"),
    ],
)
def test_a_working_is_done_again_from_figures_of_the_sources(text, working, fault):
    checked = check(text, working)
    assert fault in checked.faults[0] if fault else checked.quotes[-1].kind == "calculation"


def test_the_quote_is_the_sentence_that_holds_the_figure():
    quotes = Checker([REPORT], "").check(Claim("Es wurden 4.900 verkauft.", [[REPORT]])).quotes
    assert [each.quote for each in quotes] == ["We sold 4,900 bicycles at a margin of 0.38."]


BITS = [
    *'0159.,-/*^()%$€`"“”„@: \n٣²',
    *("000", "9" * 45, " million", " km", "FY", "31 May ", "2024", "```", "http://", "e99", "three"),
]
TEXTS = st.lists(st.sampled_from(BITS), max_size=14).map("".join) | st.text()


@settings(max_examples=200)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_can_be_checked_and_quotes_are_the_sources_own(text, source, working):
    evidence = Evidence(document="a.md", text=source)
    for claim in Claim(text), Claim(text, [[evidence]], [working]), Claim(text, [[evidence]], loosely=True):
        quotes = Checker([evidence], "").check(claim).quotes
        assert all(each.quote in source for each in quotes if each.kind != "calculation")
    assert (value := worked_out(working)) is None or value.is_finite()


@settings(max_examples=200)
@given(TEXTS, TEXTS)
def test_figures_are_found_where_they_stand_and_the_index_misses_none(text, source):
    for figure in figures_in(text):
        assert text[slice(*figure.span)] == figure.text
        assert Figures(stated_in(text)).bear_out(figure)
        assert Figures(stated_in(source)).bear_out(figure) == any(map(figure.renders, stated_in(source)))


@pytest.mark.parametrize("unit", ["1", "1,", "1.1", "111 ", "“", "«", '"', "`", "a@", "www.", "[", "(", "A1"])
def test_a_long_run_of_one_thing_is_got_through(unit):
    text = unit * 1000
    evidence = Evidence(document="a.md", text=text)
    assert Checker([evidence], "").check(Claim(text, [[evidence]])).faults == ()


def test_the_work_grows_in_step_with_the_figures(monkeypatch):
    def comparisons(rows):
        made, renders = [], Figure.renders
        lines = [f"Shop sold {7001 + 13 * n}." for n in range(rows)]
        evidence = Evidence(kind="row", document="a.csv", text="\n".join(lines))
        checker = Checker([evidence], "")
        with monkeypatch.context() as patch:
            patch.setattr(Figure, "renders", lambda *pair: made.append(1) or renders(*pair))
            assert not any(checker.check(Claim(line, [[evidence]])).faults for line in lines)
        return len(made)

    assert comparisons(200) <= 5 * comparisons(50)


def test_a_sentence_without_figures_quotes_each_row_that_it_names():
    labels = ("Revenue", "Operating income", "Net income", "Cash and equivalents")
    rows = [
        Evidence(kind="row", document="a.pdf", text=f"Results - {each}; 2022: {n}00")
        for n, each in enumerate(labels, 1)
    ]
    checked = Checker(rows, "").check(Claim("Operating and net income slipped in 2022.", [rows]))
    assert [each.text for each in checked.quotes] == [rows[1].text, rows[2].text]
