import pytest

from planhop.guards.numbers import Figures, figures_in, stated_in


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("€8.24 million", "8,24 Millionen Euro", "8,24 Milliarden Euro"),
        ("8,24 Mrd. Euro", "8.24 billion", "8.24 million"),
        ("2,000,000", "2 Millionen", "3 Millionen"),
        ("$1.2 trillion", "1,2 Billionen", "1,2 Milliarden"),
        ("$1.2 trillion", "1,2 billion de dollars", "1.2 billion dollars"),
        ("$1 trillion", "1 Billion Dollar", "1 billion dollars"),
        ("$1 Billion", "1 billion", "1 million"),
        ("$3 billion", "3 mil millones", "3 billones"),
        ("$1 trillion", "1 billón", "1 millón"),
        ("5.5 million", "5,5 млн рублей", "5,5 миллиарда рублей"),
        ("8.24 million", "824万円", "824億円"),
        ("売上は824万円", "8,240,000", "82,400,000"),
        ("8,240,000", "824万", "824亿"),
    ],
)
def test_a_scale_word_is_read_in_any_language(source, right, wrong):
    stated = Figures(stated_in(source))
    assert [stated.bear_out(*figures_in(text)) for text in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("69,257", "$69,257", "$69"),
        ("69,257", "69 billion", "69"),
        ("69.257 €", "69,257", "69 €"),
        ("24.263", "24", "25"),
        ("24,263 %", "24 %", "25 %"),
        ("3,142 kg", "3,1 kg", "3,2 kg"),
    ],
)
def test_the_thousands_of_a_figure_are_not_rounded_away(source, right, wrong):
    stated = Figures(stated_in(source))
    assert [stated.bear_out(*figures_in(text)) for text in (right, wrong)] == [True, False]


@pytest.mark.parametrize("text", ["5 min", "5 m", "5 miles", "5 millionaires", "5 Milliliter", "5 bicycles"])
def test_other_words_are_no_scale(text):
    assert [figure.scale for figure in figures_in(text)] == [0]
