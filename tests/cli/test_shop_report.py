"""`shop report`."""

from pathlib import Path

QUESTION = "Can you engrave a buckle?"


def test_a_lone_question_is_a_conversation_and_each_measure_is_defined(cli):
    Path("planhop.toml").write_text('[shop]\nagents = ["human_transfer"]\n')
    before = {*Path().iterdir()}
    assert "no conversations" in cli("shop", "report").out
    assert {*Path().iterdir()} == before
    cli("ask", QUESTION, replies=["en\ndecline()"])
    report = cli("shop", "report", "--json", "--days", "2").json
    assert (report["conversations"], [each["question"] for each in report["unanswered"]]) == (1, [QUESTION])
    shown = cli("shop", "report").out
    assert all(each in shown for each in (QUESTION, report["last_day"], *report["definitions"].values()))
    assert (
        cli("shop", "report", "--from", "2020-01-01", "--to", "2020-02-01", "--json").json["conversations"]
        == 0
    )
    assert "1 to 366 days" in cli("shop", "report", "--days", "400").error
