"""Outcomes, the judge, history and jobs, over answers that the test gives."""

import asyncio
import json
import runpy
import sys
from pathlib import Path

import pytest

from planhop import Planhop, ScriptedModel
from planhop.cli import main
from planhop.core.answer import Answer, Request
from planhop.core.usage import Usage
from tests.fakes import fake_models
from tests.models.fake_api import Fails, FakeApi, Says

GRADE = Path(__file__).parents[2] / "benchmarks/grade.py"
TALK = [{"role": "user", "content": "Who founded the mill?"}, {"role": "assistant", "content": "Ada."}]


def verdict(*, right=False, declined=False, short=""):
    fields = {"reason": "<i>So</i>", "declined": declined, "short_answer": short, "right": right}
    return Says(json.dumps(fields), read=600)


def row(id, status, text="York", **fields):
    """The question holds the answer that it will get."""
    return {"id": id, "question": f"{status}: {text}", "answers": ["Leeds"], **fields}


class Bench:
    def __init__(self, capsys):
        self.capsys, self.asked, self.going, self.most_at_once = capsys, [], set(), 0

    async def ask(self, app, question, *, history=(), budget=None, **_):
        if budget:  # the warm-up
            return None
        self.asked.append((question, list(history)))
        assert app not in self.going
        self.going.add(app)
        self.most_at_once = max(self.most_at_once, len(self.going))
        await asyncio.sleep(0)
        self.going.remove(app)
        status, text = question.split(": ", 1)
        requests = [Request(id="1", kind=text, text="Which?")] if status == "waiting" else []
        usage = Usage(model_calls=2, input_tokens=100)
        return Answer(
            run_id="", status=status, answer=text, short_answer=text, requests=requests, usage=usage
        )

    def __call__(self, rows, *options):
        def build(store, *, config, model):
            return Planhop(store, config=config, model=fake_models(ScriptedModel()))

        Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)))
        code = main(["eval", "q.jsonl", "--docs", "a.md", "--out", "out", *options], build=build)
        self.out, self.err = self.capsys.readouterr()
        return code

    @property
    def column(self):
        return json.loads(Path("out/results.json").read_text())["columns"][0]

    @property
    def counts(self):
        return {name: count for name, count in self.column["outcomes"].items() if count}


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    async def no_events(*_):
        return []

    monkeypatch.chdir(tmp_path)
    Path("a.md").write_text("Ada Quill was born in Leeds.\n")
    bench = Bench(capsys)
    monkeypatch.setattr(Planhop, "ask", lambda *given, **options: bench.ask(*given, **options))
    monkeypatch.setattr(Planhop, "events", no_events)
    return bench


@pytest.fixture
def api():
    with FakeApi() as api:
        yield api


def test_each_question_ends_in_one_way(bench):
    ways = [
        ("answered", "Leeds", "plain", "right"),
        ("partial", "Leeds", "plain", "right"),
        ("answered", "York", "plain", "wrong_answered"),
        ("partial", "York", "plain", "wrong_partial"),
        ("not_found", "Leeds", "plain", "declined"),
        ("waiting", "question", "plain", "declined"),
        ("waiting", "write", "plain", "failed"),
        ("failed", "Down", "unanswerable", "failed"),
        ("not_found", "No", "unanswerable", "right"),
        ("answered", "Leeds", "unanswerable", "wrong_answered"),
        ("partial", "York", "unanswerable", "wrong_partial"),
        ("waiting", "question", "underspecified", "right"),
        ("not_found", "No", "underspecified", "right"),
        ("answered", "Leeds", "underspecified", "wrong_answered"),
    ]
    bench([row(str(n), status, text, type=kind) for n, (status, text, kind, _) in enumerate(ways)])
    column = bench.column
    ended = [[name for name in column["outcomes"] if each[name]] for each in column["questions"].values()]
    assert ended == [[way[-1]] for way in ways]
    assert list(column["outcomes_by_type"]["unanswerable"].values()) == [1, 0, 1, 1, 1]
    assert column["metrics"]["f1"]["n"] == 7
    assert "plan\tall\t14\t5\t2\t3\t2\t2\n" in bench.out
    assert "plan\tunderspecified\t3\t2\t0\t1\t0\t0\n" in bench.out
    assert "unanswerable</th><td>4</td><td>1</td><td>0</td>" in Path("out/report.html").read_text()


def test_a_judge_grades_kept_answers_once(bench, api):
    judge = ("--judge", f"{api.url}#only")
    rows = [row("1", "answered", 'In "Yorkshire\'s" largest city', why="See page 2", history=TALK)]
    rows += [row("2", "not_found"), row("3", "answered", type="unanswerable")]
    bench(rows)
    assert bench.counts == {"declined": 1, "wrong_answered": 2}

    api.will(verdict(right=True))
    for _ in range(2):
        assert bench(rows, *judge) == 0
        assert bench.counts == {"right": 1, "declined": 1, "wrong_answered": 1}
    assert (len(bench.asked), len(api.requests)) == (3, 1)
    sent = api.requests[0]["messages"][-1]["content"]
    case, _ = json.JSONDecoder().raw_decode(sent if isinstance(sent, str) else sent[0]["text"])
    assert case == {
        "conversation": TALK,
        "question": rows[0]["question"],
        "gold_answers": ["Leeds"],
        "why": "See page 2",
        "reply": 'In "Yorkshire\'s" largest city',
    }

    api.will(verdict())
    assert bench([rows[0] | {"answers": ["Hull"]}], "--first", "0", *judge) == 0
    assert bench.counts == {"wrong_answered": 1}
    assert "&lt;i&gt;So" in Path("out/report.html").read_text()


def test_grading_goes_on_after_a_failure_and_a_torn_line(bench, api):
    rows = [row(str(n), "answered", f"Which {n}?", type="underspecified") for n in range(3)]
    judge, asks = ("--judge", f"{api.url}#only"), verdict(declined=True)
    api.will(asks, asks, Fails(404))
    assert bench(rows, *judge) == 1
    assert "1 answer went ungraded" in bench.err
    assert (bench.counts, bench.column["ungraded"]) == ({"right": 2}, 1)

    [kept] = Path("out/verdicts").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    api.will(asks, asks)
    for _ in range(2):
        assert bench(rows, *judge) == 0
        assert (bench.counts, len(api.requests)) == ({"right": 3}, 5)


def test_a_history_is_passed_on_and_a_changed_one_is_asked_again(bench):
    for history in (TALK, TALK, TALK[:1], None):
        bench([row("1", "answered", history=history)])
    assert [history for _, history in bench.asked] == [TALK, TALK[:1], []]


def test_jobs_ask_at_once_untimed_and_types_are_sampled(bench):
    rows = [row(str(n), "answered", type=kind) for n, kind in enumerate("aaabbbac")]
    bench(rows, "--jobs", "3", "--per-type", "2")
    assert list(bench.column["questions"]) == ["0", "1", "3", "4", "7"]
    assert bench.most_at_once == 3
    assert "seconds" not in bench.column["metrics"]
    bench(rows, "--jobs", "2")
    assert len(bench.asked) == len(bench.column["questions"]) == 8


def test_another_system_is_graded_beside_a_column(bench, api, monkeypatch, capsys):
    rows = [row("1", "answered", "It is Leeds."), row("2", "failed"), row("3", "failed", type="unanswerable")]
    api.will(verdict(right=True, short="Leeds"))
    bench(rows, "--judge", f"{api.url}#only")
    theirs = [{"id": id, "answer": "Who knows?", "usage": {"model_calls": 3}} for id in (1, 2, 3)]
    Path("theirs").write_text("\n".join(map(json.dumps, theirs)))
    api.will(*[verdict(declined=True)] * 2)  # rows 2 and 3 are one case
    files = ["q.jsonl", "theirs", "out/columns/plan.jsonl"]
    monkeypatch.setattr(sys, "argv", ["grade.py", *files, "--judge", f"{api.url}#only", "--out", "out"])
    runpy.run_path(str(GRADE), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert "theirs\tall\t3\t1\t2\t0\t0\t0" in lines
    assert "out/columns/plan.jsonl\tall\t3\t1\t0\t0\t0\t2" in lines
    assert lines[-2:] == [
        "theirs\t0.0\t3.0\t0.0\t0.0\t0.0",
        "out/columns/plan.jsonl\t50.0\t2.0\t100.0\t0.0\t0.0",
    ]
