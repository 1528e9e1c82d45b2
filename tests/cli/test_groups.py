from pathlib import Path

SETTINGS = """
access = { default = ["hr"] }
server.keys.ann = { env = "ANN_KEY", groups = ["hr"] }
"""


def test_the_operator_reads_everything_and_a_named_user_what_their_key_does(cli):
    Path("planhop.toml").write_text(SETTINGS)
    assert cli("add", "docs").code == 0
    shown = ["mill.md" in cli("list", *user).out for user in ([], ["--user", "ann"], ["--user", "bob"])]
    assert shown == [True, True, False]
    assert "[access]" in cli("add", "docs", "--user", "bob").error
