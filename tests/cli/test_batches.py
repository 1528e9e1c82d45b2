import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import Planhop
from planhop.cli.inputs import parse_rows, plan_text
from planhop.core.errors import PlanError
from planhop.core.plan import plan_as_json
from planhop.core.plan_parse import parse_plan

ROWS = [
    {"id": "é", "question": "Where was Ada Quill born?"},
    {"id": 2, "question": "Who founded Harbour Mill?"},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize(
    ("command", "field"), [("search", "results"), ("plan", "steps"), ("ask", "short_answer")]
)
def test_each_row_gets_a_line_with_its_id(stocked, command, field):
    replies = [f"E1 = {row['question']}" for row in ROWS]
    result = stocked(command, "--batch", "-", typed="\n".join(LINES), replies=replies)
    assert [row["id"] for row in result.rows] == ["é", 2]
    assert all(row[field] for row in result.rows)
    assert (result.code, result.err) == (0, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["\r\n\r\n".join(LINES), json.dumps(ROWS, indent=1, ensure_ascii=False)])
def test_a_file_reads_however_it_was_saved(stocked, text, encoding):
    Path("rows").write_bytes(text.encode(encoding))
    assert [row["id"] for row in stocked("search", "--batch", "rows").rows] == ["é", 2]


def test_bad_rows_are_named_by_line_and_stop_nothing(stocked):
    Path("rows").write_text("\n".join(["{oops", "", '{"id": 7}', '{"id": 8, "question": " "}', LINES[1]]))
    result = stocked("search", "--batch", "rows")
    assert [(row["id"], row.get("line")) for row in result.rows] == [(None, 1), (7, 3), (8, 4), (2, None)]
    assert [line.split(": ")[1] for line in result.err.splitlines()] == [f"rows, line {n}" for n in (1, 3, 4)]
    assert result.code == 1


TALK = [
    {"role": "user", "content": "Who founded Harbour Mill?"},
    {"role": "assistant", "content": "Ada Quill."},
]


@pytest.fixture
def histories(monkeypatch):
    """Those that `Planhop.ask` was given."""
    given, ask = [], Planhop.ask

    def noting(self, question, *, history, **options):
        given.append(list(history or ()))
        return ask(self, question, history=history, **options)

    monkeypatch.setattr(Planhop, "ask", noting)
    return given


@pytest.mark.parametrize("text", [json.dumps(TALK, indent=1), "\n".join(map(json.dumps, TALK))])
def test_a_history_file_reaches_the_run(stocked, histories, text):
    Path("talk").write_text(text)
    stocked("ask", "Where was she born?", "--history", "talk", replies=lambda _: "E1 = Who?")
    assert histories == [TALK]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("{oops", "valid JSON"),
        ('"Hi"', "JSON object"),
        ('{"role": "tool"}', '"role"'),
        ('{"role": "user"}', '"content"'),
    ],
)
def test_a_bad_message_is_named_by_line(stocked, line, fault):
    Path("talk").write_text(f"{json.dumps(TALK[0])}\n{line}")
    error = stocked("ask", "Why?", "--history", "talk").error
    assert "talk, line 2: " in error
    assert fault in error


def test_each_row_has_its_own_history(stocked, histories):
    rows = [ROWS[0] | {"history": TALK}, ROWS[0] | {"history": [TALK[0], {"role": "user"}]}, ROWS[1]]
    result = stocked("ask", "--batch", "-", typed=json.dumps(rows), replies=lambda _: "E1 = Who?")
    assert histories == [TALK, []]
    assert 'message 2 of its "history"' in result.rows[1]["error"]
    assert stocked("ask", "--batch", "-", "--history", "talk").code == 2


def test_verify_gives_spans_and_needs_no_store(cli):
    source, invented = "Ada Quill was born in Leeds.", "Bob Stone sold 45 boats."
    rows = [{"source": source, "response": source}, {"source": source, "response": invented}]
    supported, unsupported = cli("verify", "--batch", "-", typed="\n".join(map(json.dumps, rows))).rows
    assert supported == {"unsupported": []}
    assert any("45" in invented[start:end] for start, end in unsupported["unsupported"])
    assert not Path(".planhop").exists()


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1), st.booleans())
def test_any_question_survives_its_row(questions, escaped):
    text = "\n".join(json.dumps({"question": each}, ensure_ascii=escaped) for each in questions)
    assert [row.values for row in parse_rows(text, ["question"])] == [(each,) for each in questions]


@given(st.text('{}[]":, \nquestion1'))
def test_any_text_gives_rows_that_are_whole_or_faulty(text):
    assert all(bool(row.values) != bool(row.fault) for row in parse_rows(text, ["question"]))


def test_json_steps_alone_hold_the_whole_plan_language():
    plan = parse_plan(
        'E1 = orders(filter={"open": true, "tags": ["a \\"b\\"", 2]})\n'
        "E2 = stock(sku=#item.sku) for each #E1.rows if #item.count > 0\n"
        'E3 = note(text="From #E1.name", sku=#E1.sku or #E1.rows[0].sku) after #E2'
    )
    assert parse_plan(plan_text(json.dumps({"steps": plan_as_json(plan)["steps"]}))) == plan


@pytest.mark.parametrize("text", ['{"steps": [', "{}", '{"steps": 3}', '{"steps": [{"id": "E1"}]}'])
def test_json_that_is_no_plan_is_refused(text):
    with pytest.raises(PlanError):
        plan_text(text)
