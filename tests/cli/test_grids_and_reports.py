import csv
import re
import shlex
from pathlib import Path

import docx
import pytest

from tests.scripts import citing, text_of

OUTLINE = "- Origins: Where was Ada Quill born?"


def cell(prompt):
    return citing("1. Leeds {Leeds}")(prompt) if "Leeds" in prompt.messages[-1].text else "1. not stated"


def report(prompt):
    is_outline = re.findall(r"(?m)^Request: (.*)", text_of(prompt))[-1] == "Brief me"
    return OUTLINE if is_outline else citing("She was born in Leeds {Leeds}.")(prompt)


def test_a_grid_is_printed_and_saved_and_its_cells_are_kept(cli):
    result = cli("grid", "Born where?", "--docs", "docs", "--out", "g.csv", replies=[cell] * 2, alone=True)
    assert result.out == "docs/ada.md\tLeeds\ndocs/mill.md\tnot stated\n"
    rows = csv.DictReader(Path("g.csv").read_text("utf-8-sig").splitlines())
    assert [row["Born where?"] for row in rows] == ["Leeds", "not stated"]
    assert cli("grid", "Born where?", "--json", alone=True).json["rows"][0]["cells"][0]["citations"]


def test_a_grid_says_which_file_has_changed_since_it_was_indexed(stocked):
    Path("docs/ada.md").write_text("Ada Quill was born in York.")
    assert "changed: docs/ada.md" in stocked("grid", "Born where?", replies=[cell] * 2, alone=True).err


def test_a_grid_that_is_saved_among_its_documents_is_no_row_of_itself(cli):
    command = "grid", "Born where?", "--docs", "docs", "--out", "docs/g.csv"
    first = cli(*command, replies=[cell] * 2, alone=True).out
    assert cli(*command, alone=True).out == first


def test_a_grid_at_a_terminal_has_headings_and_a_tally(stocked):
    shown = stocked("grid", "Born where?", replies=[cell] * 2, alone=True, terminal=True).out
    assert all(words in shown for words in ("Document", "Leeds", "1 of 2 cells found"))


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("grid Who? --docs docs --out g.txt", ".csv or .xlsx"),
        ("grid Who? --docs docs --out no/g.csv", "no folder"),
        ("grid Who? ' ' --docs docs", "empty"),
        ("grid --docs docs", "QUESTION"),
        ("grid Who?", "the store is empty"),
        ("report Why? --docs docs --out r.pdf", ".md or .docx"),
        ("report Why? --docs docs --outline nowhere", "nowhere"),
        ("ask Why? --docs docs --out docs", "a folder"),
        ("ask --batch rows --out a.md", "--batch"),
    ],
)
def test_a_mistake_is_refused_before_any_work(cli, command, named):
    assert named in cli(*shlex.split(command)).error
    assert not Path(".planhop").exists()


def test_a_report_shows_its_outline_at_a_terminal_and_is_saved_once_approved(stocked):
    given = {"replies": [report] * 2, "alone": True, "terminal": True}
    later = stocked("report", "Brief me", "--out", "r.md", typed="l\n", **given).out
    assert all(words in later for words in ("This outline", "Origins: Where", "Nothing is saved yet"))
    assert not Path("r.md").exists()
    stocked("report", "Brief me", "--out", "r.md", typed="y\n", **given)
    assert Path("r.md").read_text() == (
        "# Brief me\n\n## Origins\n\nShe was born in Leeds [1].\n\n"
        "## Sources\n\n[1] docs/ada.md\n\n> Ada Quill was born in Leeds.\n"
    )


@pytest.mark.parametrize("options", [["--yes"], ["--outline", "outline.txt"]])
def test_a_report_can_run_unasked(stocked, options):
    Path("outline.txt").write_text(OUTLINE)
    stocked("report", "Brief me", *options, "--out", "r.md", replies=[report] * 2, alone=True, terminal=True)
    assert "## Origins" in Path("r.md").read_text()


def test_any_answer_is_saved_at_once_or_later(stocked):
    run = stocked("ask", "Where was Ada born?", "--out", "a.md", "--json", replies=[report], alone=True).json
    assert "Leeds [1]" in Path("a.md").read_text()
    assert stocked("show", run["run_id"], "--out", "a.docx").code == 0
    assert docx.Document("a.docx").paragraphs[0].text == "Where was Ada born?"
