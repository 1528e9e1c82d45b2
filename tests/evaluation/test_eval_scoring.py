import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.answer import Answer, Citation
from planhop.core.errors import InputError
from planhop.core.evidence import Evidence
from planhop.evaluation.columns import Column, Heading, Result
from planhop.evaluation.metrics import score
from planhop.evaluation.outcomes import exact_match, states, token_f1
from planhop.evaluation.questions import Question, parse_questions
from planhop.evaluation.summary import estimate, summarise
from planhop.evaluation.systems import Attempt, Planning


def test_squad_measures():
    assert exact_match("The Harbour Mill.", "harbour mill")
    assert token_f1("Leeds, England", "Leeds") == pytest.approx(2 / 3)
    assert token_f1("", "The The") == token_f1("York", "Leeds") == 0


@pytest.mark.parametrize(
    ("answer", "gold", "right"),
    [
        ("in Gdansk, Poland", "Gdańsk", True),
        ("Yorkshire", "York", False),
        ("not Leeds", "Leeds", False),
        ("No, they differ", "no", True),
        ("yes, no doubt", "no", False),
        ("$1.2bn", "$1,200 million", True),
        ("$1,200", "$1,200 million", False),
        ("€5", "$5", False),
        ("-5%", "5%", False),
        ("(1,450)", "-1450", True),
        ("(1,450)", "1450", False),
        ("1.5", "15", False),
        ("23.66%", "23.7%", True),
        ("23.7%", "23.66", True),
        ("23.6%", "23.7%", False),
        ("1 million", "1,400,000", False),
        ("nineteen", "19 days", True),
        ("340", "340 employees", True),
        ("2020", "2019", False),
        ("May 2, 1850", "2 May 1850", True),
        ("2 May 1850", "1850", True),
        ("1850", "2 May 1850", False),
        ("Route 11", "Apollo 11", False),
        ("", "Leeds", False),
    ],
)
def test_what_an_answer_states(answer, gold, right):
    assert states(answer, gold) is right


@given(st.text("ab 0123456789.,-$%()", max_size=12), st.text(max_size=20))
def test_any_answer_matches_itself(text, other):
    assert not text.strip() or (states(text, text) and token_f1(text, text) == 1)
    assert 0 <= token_f1(other, text) <= 1


def test_loose_rows_are_read():
    rows = (
        '\ufeff{"id": 0, "question": "A?", "answers": 23.70, "support": "a.md", "type": NaN}\r\n\n'
        '{"question": "B?", "answers": [false], "facts": [["a", "r", "b"]], "note": 1}\n'
        '{"id": "c", "question": "C?", "answers": [], "steps": [{"question": "?", "answer": "x"}]}'
    )
    assert parse_questions(rows, "f") == [
        Question(id="0", question="A?", answers=("23.70",), support=("a.md",)),
        Question(id="B?", question="B?", answers=("no",), step_answers=("b",)),
        Question(id="c", question="C?", answers=(), step_answers=("x",)),
    ]


@pytest.mark.parametrize(
    "row",
    [
        "{oops",
        "[" * 100_000,
        '{"question": "B?"}',
        '{"question": " ", "answers": []}',
        '{"question": "B?", "answers": [{}]}',
        '{"question": "B?", "answers": [], "steps": ["x"]}',
        '{"id": "1", "question": "B?", "answers": []}',
        '{"question": "B?", "answers": [], "history": "Hello"}',
        '{"question": "B?", "answers": [], "history": [{"role": "system", "content": "Hello"}]}',
    ],
    ids=lambda row: row[:50],
)
def test_a_bad_row_is_named_by_line(row):
    with pytest.raises(InputError, match=r"^f, line 3: "):
        parse_questions('{"id": 1, "question": "A?", "answers": []}\n\n' + row, "f")


@given(st.lists(st.text(st.characters(codec="utf-8")).filter(str.strip), min_size=1), st.booleans())
def test_any_question_survives_its_file(texts, as_array):
    rows = [{"id": n, "question": text, "answers": []} for n, text in enumerate(texts)]
    lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    read = parse_questions(json.dumps(rows, indent=1) if as_array else lines, "f")
    assert [each.question for each in read] == [text.strip() for text in texts]


def result(id, short, planning=None, **fields):
    answer = Answer(run_id="", status="answered", answer=short, short_answer=short, **fields)
    return Result(id=id, question="?", attempt=Attempt(answer=answer, planning=planning), seconds=1)


def test_sources_and_steps_are_scored():
    question = Question(
        id="1", question="?", answers=("x",), support=("a.md", "b.md"), step_answers=("p", "q")
    )
    names = ["/docs/a.md", "/docs/a.md", "/docs/lab.md", "c", "d", "/docs/b.md"]
    scores = score(
        question,
        result(
            "1",
            "x",
            Planning(source="repaired", model_calls=2, steps=2, replans=1, values=("p", "z")),
            evidence=[Evidence(document=name, text="one two") for name in names],
            citations=[
                Citation(number=1, document="/docs/a.md", quote="one"),
                Citation(number=2, document="c", quote="three"),
            ],
        ),
    )
    assert [scores[key] for key in ("recall_at_5", "exact_quotes", "cited_support", "gold_steps")] == [
        0.5
    ] * 4
    assert scores["plan_valid"] == 0


def test_an_interval_is_seeded_and_of_the_textbook_width():
    figure = estimate([0, 1] * 50)
    assert figure == estimate([0, 1] * 50)
    assert (figure.low, figure.high) == pytest.approx((0.402, 0.598), abs=0.015)


def test_differences_are_taken_on_shared_questions_only():
    def column(name, answers):
        results = [result(str(n), answer) for n, answer in enumerate(answers)]
        return Column(Heading(name=name, setup={}, begun=0), {each.key: each for each in results}, 0)

    questions = [Question(id=str(n), question="?", answers=("x",)) for n in range(4)]
    summary = summarise("f", questions, [column("long", "xxyy"), column("short", "xy")])
    difference = summary.pairs[0].differences["f1"]
    assert [each.metrics["f1"].mean for each in summary.columns] == [0.5, 0.5]
    assert (difference.mean, difference.first, difference.second, difference.n) == (0.5, 1, 0.5, 2)
