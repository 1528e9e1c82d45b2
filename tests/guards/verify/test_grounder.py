import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import InputError
from planhop.core.evidence import Evidence
from planhop.guards.verify.grounder import Grounder
from planhop.guards.verify.statements import statements_of
from planhop.models.encoders import Entailment
from tests.fakes import OverlapEntailer

ADA = Evidence(
    document="ada.md",
    title="Ada Lovelace",
    text="Ada Lovelace was a writer. She was born in London on 10 December 1815. She never met Darwin.",
)
MARIE = Evidence(document="marie.md", title="Marie Curie", text="The chemist was born in Warsaw in 1867.")
REPORT = Evidence(
    document="q2.md",
    title="Norvik Q2 2024",
    text="Revenue rose 20.83% to $1,450 million. Costs fell to $900 million. The plan covers dental care.",
)
ORDER = Evidence(
    kind="tool",
    document="get_order",
    text=json.dumps(
        {
            "status": "shipped",
            "total": 42.5,
            "giftWrap": False,
            "insurance": None,
            "pickup": "9:00-17:30",
            "note": 'Left at the "café" door. Ring twice.',
        }
    ),
)
EVIDENCE = [ADA, MARIE, REPORT, ORDER]


class Credulous:
    """Believes everything, so that whatever fails has failed by rule."""

    def __init__(self):
        self.pairs = []

    async def judge(self, pairs):
        self.pairs += pairs
        return [Entailment(1.0, 0.0, 0.0) for _ in pairs]


async def test_a_copied_sentence_passes_without_the_model():
    entailer = Credulous()
    support = await Grounder(entailer).check("Costs fell to $900 million [2].", EVIDENCE)
    assert support.supported and not entailer.pairs
    assert [(each.document, each.quote) for each in support.sources] == [
        ("q2.md", "Costs fell to $900 million.")
    ]


@pytest.mark.parametrize(
    "sentence", ["She was born in London.", "Costs fell to $900 million. The plan covers dental care."]
)
async def test_so_does_a_part_of_a_sentence_or_a_run_of_them(sentence):
    entailer = Credulous()
    (source,) = (await Grounder(entailer).check(sentence, EVIDENCE)).sources
    assert sentence.rstrip(".") in source.quote and not entailer.pairs


async def test_the_model_is_told_what_a_pronoun_or_a_field_is_about():
    entailer = Credulous()
    await Grounder(entailer).check(
        "Varga started Norvik.", [Evidence(document="d", text="Varga is an engineer. She founded Norvik.")]
    )
    await Grounder(entailer).check("Birch has a price of $7.", [ROWS])
    assert [premise for premise, _ in entailer.pairs] == [
        "Varga: She founded Norvik.",
        "Birch: The price is 7.",
    ]


async def test_an_oversized_source_is_refused():
    with pytest.raises(InputError, match="split"):
        await Grounder(Credulous()).unsupported("word " * 200_000, "A word.")


@pytest.mark.parametrize(
    ("sentence", "documents"),
    [
        ("Ada Lovelace was born in 1815.", {"ada.md"}),
        ("Marie Curie was born in Warsaw.", {"marie.md"}),
        ("Lovelace was born in 1815, and Curie in 1867.", {"ada.md", "marie.md"}),
        ("Norvik's revenue grew 21% to $1.45bn in Q2 2024.", {"q2.md"}),
        ("Revenue was over $1.4 billion.", {"q2.md"}),
        ("$0.9bn", {"q2.md"}),
        ("The total is $42.50, without gift wrap.", {"get_order"}),
        ("Pickup is from 9 am to 5:30 pm.", {"get_order"}),
    ],
)
async def test_a_reworded_sentence_cites_what_supports_it(sentence, documents):
    support = await Grounder(Credulous()).check(sentence, EVIDENCE)
    assert support.supported, support.reason
    assert {each.document for each in support.sources} == documents


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Ada Lovelace was born in 1816.", "1816"),
        ("Marie Curie was born on 7 November 1867.", "7 November 1867"),
        ("Ada Lovelace was born in Paris.", "Paris"),
        ("Ada Lovelace was born in 1867.", "not 1867"),
        ("Ada Lovelace was born in Warsaw.", "not of"),
        ("Lovelace was born in 1867, and Curie in 1815.", "not 1867"),
        ("Revenue was $900 million.", "not $900 million"),
        ("Revenue rose to $1,450 billion.", "$1,450 billion"),
        ("Revenue rose to €1,450 million.", "€1,450 million"),
        ("Revenue was over $1.5 billion.", "$1.5 billion"),
        ("Revenue fell 20.83% to $1,450 million.", "opposite"),
        ("Costs increased to $900 million.", "opposite"),
        ("The plan does not cover dental care.", "opposite"),
        ("Ada Lovelace met Darwin.", "opposite"),
        ("The order shipped with gift wrap.", "gift wrap: no"),
        ("The order has no insurance.", "insurance: unknown"),
        ("Pickup is until 6 pm.", "6 pm"),
        ("## Revenue rose 35%", "35%"),
    ],
)
async def test_rules_catch_what_a_model_might_believe(sentence, reason):
    support = await Grounder(Credulous()).check(sentence, EVIDENCE)
    assert not support.supported and not support.sources
    assert reason in support.reason


@pytest.mark.parametrize(
    "sentence",
    ["## Main Findings", "Here is what changed:", "|---|---|", "", "The documents do not say who audits it."],
)
async def test_a_sentence_that_claims_nothing_needs_no_source(sentence):
    support = await Grounder(Credulous()).check(sentence, EVIDENCE)
    assert support.supported and not support.sources


async def test_nothing_is_supported_without_evidence():
    assert not (await Grounder(Credulous()).check("The plan covers dental care.", [])).supported


async def test_a_sentence_in_a_json_string_is_quoted_exactly():
    (source,) = (await Grounder(Credulous()).check("Ring twice.", [ORDER])).sources
    assert source.quote == "Ring twice."


async def test_unsupported_gives_the_spans_of_invented_sentences():
    invented = "The plan also pays for glasses, hearing aids and travel abroad."
    response = f"Costs fell to $900 million. {invented}"
    spans = await Grounder(OverlapEntailer()).unsupported(REPORT.text, response)
    assert [response[start:end] for start, end in spans] == [invented]


def worked_out(text):
    return Evidence(kind="calculation", document="calculate", text=text)


EARLIER = worked_out("Ada Lovelace (1815) is earlier than Marie Curie (1867).")
HALVES = Evidence(document="h1.md", text="Revenue was $5 million and profit was $1 million.")
TABLE = Evidence(document="t.md", text="| Offer | Price |\n|---|---|\n| Alder | $500 |\n| Birch | $700 |")
ROWS = Evidence(document="sql", text='[{"offer": "Alder", "price": 5}, {"offer": "Birch", "price": 7}]')
FILM = Evidence(document="film.md", title="Salt Road", text="Salt Road is a film directed by Ada Lovelace.")


@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        (
            [REPORT, worked_out("$1,450 million - $1,200 million = $250 million")],
            "Revenue rose by $250 million.",
            "Revenue rose by $350 million.",
        ),
        ([REPORT, worked_out("percent_change(1000, 900) = -10%")], "Costs fell 10%.", "Costs rose 10%."),
        ([ADA, MARIE, EARLIER], "Curie was born later than Lovelace.", "Curie was born before Lovelace."),
        ([HALVES], "Profit was $1 million.", "Profit was $5 million."),
        ([TABLE], "The price of Birch is $700.", "The price of Birch is $500."),
        ([ROWS], "The price of Birch is $7.", "The price of Birch is $5."),
        (
            [FILM, ADA, MARIE],
            "Salt Road was directed by Lovelace, who was born in London.",
            "Salt Road was directed by Marie Curie.",
        ),
    ],
)
async def test_a_fact_belongs_to_its_own_subject(evidence, right, wrong):
    grounder = Grounder(Credulous())
    support = await grounder.check(right, evidence)
    assert support.supported, support.reason
    assert not (await grounder.check(wrong, evidence)).supported


PIECES = [
    *'[]{}":,.|#*\\ \n',
    "Ada",
    " not ",
    "1815",
    "$5",
    "9:30",
    " rose ",
    " older than ",
    "true",
    '{"a":1}',
]


@given(*[st.lists(st.sampled_from(PIECES)).map("".join)] * 2)
def test_any_source_supports_itself_and_any_quote_is_in_bounds(source, sentence):
    grounder = Grounder(Credulous())
    if not source.lstrip().startswith(("{", "[")):
        assert asyncio.run(grounder.unsupported(source, source)) == []
    support = asyncio.run(grounder.check(sentence, [Evidence(document="d", text=source)]))
    assert all(each.quote for each in support.sources)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(max_size=20) | st.just("Né 😀. Two."),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner),
        max_leaves=8,
    )
)
def test_any_json_is_cut_into_statements_in_order(value):
    edges = [
        edge for each in statements_of(Evidence(document="d", text=json.dumps(value))) for edge in each.span
    ]
    assert edges == sorted(edges)
