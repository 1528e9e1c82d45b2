"""`shop check` and `shop checks`."""

from pathlib import Path

SETTINGS = '[shop]\nagents = ["general_support"]\n[team.documents]\nhelp = ["docs"]\n'
QUESTION, READING = "Who founded Harbour Mill?", ['en\nask_help(question="Who founded Harbour Mill?")'] * 2


def test_a_difference_is_shown_and_sets_the_exit_status_until_it_is_accepted(cli):
    Path("planhop.toml").write_text(SETTINGS)
    run = cli("ask", QUESTION, "--json", replies=READING).json["run_id"]
    [check] = cli("shop", "checks", "--save", run, "--json").json["checks"]
    same = cli("shop", "check", "--json", replies=READING)
    assert (same.code, same.json["results"][0]["verdict"]) == (0, "same")

    Path("new").mkdir()
    Path("new/mill.md").write_text("Ada Quill founded Harbour Mill in 1902.\n")
    changed = cli("shop", "check", "--pages", "new", replies=READING)
    assert changed.code == 1 and "1902" in changed.out and "1 check: 1 different" in changed.out
    assert cli("shop", "checks", "--accept", check["id"]).code == 0
    assert cli("shop", "check", "--pages", "new", replies=READING).code == 0
    assert "no folder nowhere" in cli("shop", "check", "--pages", "nowhere").error


def test_in_a_shop_runs_says_where_shoppers_conversations_are(cli):
    Path("planhop.toml").write_text(SETTINGS)
    said = " ".join(cli("runs").err.split())
    assert "planhop shop report" in said and "Conversations screen" in said
