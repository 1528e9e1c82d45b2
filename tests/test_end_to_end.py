"""The main job, with the default models."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from planhop import Planhop

pytestmark = pytest.mark.real_models

ROOT = Path(__file__).parents[1]


def test_the_readmes_question_gets_a_right_answer_from_two_documents(tmp_path):
    arguments = shlex.split(re.search(r"\.venv/bin/planhop (ask .*)", (ROOT / "README.md").read_text())[1])
    command = [sys.executable, "-m", "planhop", *arguments, "--store", str(tmp_path), "--json"]
    answer = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert answer["status"] == "answered"
    assert "Bremen" in answer["answer"]
    assert "people.md" in {Path(citation["document"]).name for citation in answer["citations"]}
    assert {"history.md", "people.md"} <= {Path(source["document"]).name for source in answer["evidence"]}


async def test_what_the_documents_do_not_say_is_not_found(tmp_path):
    async with Planhop(tmp_path, config={}) as app:
        await app.add(ROOT / "examples/docs")
        answer = await app.ask("Where was the founder of Velocita Bikes born?")
    assert answer.status == "not_found"


async def test_a_figure_from_a_filings_table(tmp_path):
    async with Planhop(tmp_path, config=ROOT / "examples/filings.toml") as app:
        await app.add(ROOT / "examples/filings")
        answer = await app.ask("What was Borealis's capex in FY21?")
    assert answer.status == "answered"
    assert "412" in answer.answer
    assert all(Path(citation.document).name.startswith("borealis") for citation in answer.citations)
