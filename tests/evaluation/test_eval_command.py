import asyncio
import json
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from planhop import Planhop, ScriptedModel
from planhop.cli import main
from planhop.core.errors import ModelError
from tests.engine.team.kit import all_reading
from tests.fakes import fake_models
from tests.integrations.kit import request_in, roles
from tests.loopback import Reply, own_ports, serve  # noqa: F401

BORN = "Where was the founder of Harbour Mill born?"
FOUNDER = "Who founded Harbour Mill?"
ROWS = [
    {
        "id": "born",
        "question": BORN,
        "answers": ["Leeds"],
        "support": ["mill.md", "ada.md"],
        "type": "two-hop",
        "steps": [{"answer": "Ada Quill"}, {"answer": "Leeds"}],
    },
    {"id": "founder", "question": FOUNDER, "answers": ["<script>Bob</script>"], "type": "<b>"},
    {"id": "brakes", "question": "Who makes the brakes?", "answers": []},
]


class Bench:
    def __init__(self, capsys):
        self.capsys = capsys
        self.down = False
        self.write(ROWS)

    def write(self, rows):
        Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-16")

    def plan(self, prompt):
        if self.down:
            raise ModelError("the model is down")
        request = request_in(prompt)
        return f"E1 = {FOUNDER}\nE2 = Where was #E1 born?" if request == BORN else f"E1 = {request}"

    def build(self, store, *, config, model):
        said = {"": "decline()", "I want to talk": "talk_to_person()"}
        models = fake_models(all_reading(said, roles(planner=ScriptedModel(self.plan))))
        return Planhop(store, config=config, model=models)

    def __call__(self, *options):
        code = main(["eval", "q.jsonl", "--docs", "docs", "--out", "out", *options], build=self.build)
        self.out, self.err = self.capsys.readouterr()
        return code

    @property
    def results(self):
        return json.loads(Path("out/results.json").read_text())

    def means(self):
        return {key: figure["mean"] for key, figure in self.results["columns"][0]["metrics"].items()}


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/mill.md").write_text("Ada Quill founded Harbour Mill.\n")
    Path("docs/ada.md").write_text("Ada Quill was born in Leeds.\n")
    Path("docs/tea.md").write_text("Tea is served at four.\n")
    return Bench(capsys)


def test_a_file_is_scored_and_reported_and_leaves_no_runs(bench):
    assert bench("--without-gold") == 0
    means = bench.means()
    assert (means["f1"], means["right"]) == pytest.approx((1 / 2, 2 / 3))
    perfect = ("recall_at_5", "gold_steps", "exact_quotes", "turned_away_without_gold")
    assert [means[key] for key in perfect] == [1] * 4
    assert bench.results["columns"][0]["by_type"]["two-hop"]["steps"]["mean"] == 2
    assert "F1\t50.0" in bench.out
    assert "plan 4/4" in bench.err

    page = Path("out/report.html").read_text()
    assert "<svg" in page
    assert "Step E1" in page
    assert "&lt;script&gt;Bob" in page
    assert "<script" not in page
    with closing(sqlite3.connect(".planhop/journal.db")) as journal:
        assert journal.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_questions_asked_at_once_score_the_same_and_leave_no_runs(bench):
    bench.write([ROWS[0] | {"id": str(n)} for n in range(7)])
    assert bench("--jobs", "3") == 0
    assert bench.results["columns"][0]["outcomes"]["right"] == 7
    with closing(sqlite3.connect(".planhop/journal.db")) as journal:
        assert journal.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_later_runs_add_questions_and_columns(bench):
    bench("--first", "1")
    bench("--first", "2")
    assert "1 already done, 1 to ask" in bench.err
    bench("--first", "1", "--strategy", "rewoo", "--model", "a", "--model", "http://me:secret@host/v1")
    sizes = [(column["name"], len(column["questions"])) for column in bench.results["columns"]]
    assert sizes == [("plan", 2), ("rewoo, a", 1), ("rewoo, http://host/v1", 1)]
    assert [pair["shared"] for pair in bench.results["pairs"]] == [1, 1, 1]


def test_a_line_torn_by_a_kill_is_asked_again(bench):
    bench("--first", "2")
    column = Path("out/columns/plan.jsonl")
    column.write_bytes(column.read_bytes()[:-40])
    assert bench("--first", "2") == 0
    assert "1 already done, 1 to ask" in bench.err
    assert len(bench.results["columns"][0]["questions"]) == 2


def test_failed_runs_are_retried(bench):
    bench.down = True
    assert bench("--first", "1") == 1
    assert "the model is down" in bench.err
    assert "seconds" not in bench.means()
    bench.down = False
    assert bench("--first", "1") == 0
    assert (bench.means()["failed"], bench.means()["f1"]) == (0, 1)


def test_results_of_two_versions_are_never_mixed(bench, monkeypatch):
    bench("--first", "1")
    monkeypatch.setattr("planhop.evaluation.runner.version", lambda _: "99")
    assert (bench(), "planhop's workings have changed" in bench.err, bench("--first", "0")) == (1, True, 0)


def test_a_changed_question_is_asked_again_and_a_changed_answer_only_scored_again(bench):
    bench("--first", "2")
    bench.write([ROWS[0] | {"question": "Where was Ada Quill born?"}, ROWS[1] | {"answers": ["Ada Quill"]}])
    bench()
    assert "1 set aside" in bench.err
    assert "1 already done, 1 to ask" in bench.err
    assert bench.means()["f1"] == 1


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("planhop.toml", "[run.budget]\nsteps = 3", "[run] settings"),
        ("docs/new.md", "News.", "documents"),
        ("docs/ada.md", "Ada Quill was born in York.", "contents"),
    ],
)
def test_results_of_two_setups_are_never_mixed(bench, file, text, named):
    bench("--first", "1")
    before = Path("out/columns/plan.jsonl").read_bytes()
    Path(file).write_text(text)
    assert bench() == 1
    assert f"{named} have changed" in bench.err
    assert Path("out/columns/plan.jsonl").read_bytes() == before


def test_mistakes_are_found_before_anything_is_indexed(bench):
    assert bench("--strategy", "rewo") == 1
    assert "did you mean 'rewoo'" in bench.err
    assert not Path(".planhop").exists()


def test_support_that_names_no_document_is_pointed_out(bench):
    bench.write([ROWS[0] | {"support": ["mil.md"]}])
    bench("--without-gold")
    assert "'mil.md'" in bench.err
    assert "turned_away_without_gold" not in bench.means()


def test_a_brand_is_asked_about_its_own_documents(bench):
    assert bench("--first", "1", "--brand", "finch") == 0
    assert bench.means()["f1"] == 1


async def test_no_question_sends_a_ticket_to_the_help_desk(bench, serve, monkeypatch):  # noqa: F811
    asked = []

    async def desk(request):
        asked.append(request.path)
        return Reply({}, 400)

    monkeypatch.setenv("CHATWOOT_TOKEN", "a token")
    Path("planhop.toml").write_text(
        '[shop]\nagents = ["human_transfer"]\n'
        f'support.chatwoot = {{account_id = 1, inbox_id = 1, url = "{(await serve(desk)).url}"}}'
    )
    bench.write([{"question": "I want to talk to a human, at ada@example.com", "answers": ["ticket"]}])
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # only the main thread may set one
    assert await asyncio.to_thread(bench) == 0
    assert "as ticket T1" in Path("out/columns/plan.jsonl").read_text()
    assert asked == []
