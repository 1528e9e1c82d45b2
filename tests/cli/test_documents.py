from pathlib import Path

import pytest

from tests.fakes import HashEmbedder


def names(cli, *options):
    return sorted(each["document"] for each in cli("list", "--json", *options).json["documents"])


def test_add_list_and_remove(cli):
    assert cli("add", "docs").out == "2 files added\n"
    assert cli("add", "docs").out == "2 files unchanged\n"
    assert [line.split("\t")[0] for line in sorted(cli("list").out.splitlines())] == names(cli)
    assert cli("remove", "docs/ada.md").out == "1 document removed\n"
    assert names(cli) == ["docs/mill.md"]


def test_a_bad_file_is_named_and_the_others_are_added(cli):
    Path("docs/broken.pdf").write_bytes(b"not a PDF")
    Path("docs/.hidden.md").write_text("Secret.")
    result = cli("add", "docs")
    assert "docs/broken.pdf" in result.error
    assert "docs/.hidden.md: it is hidden" in result.out
    assert names(cli) == ["docs/ada.md", "docs/mill.md"]


def test_an_interrupted_add_says_to_run_it_again(cli, monkeypatch, press_ctrl_c):
    with monkeypatch.context() as patch:
        patch.setattr(HashEmbedder, "embed", press_ctrl_c)
        result = cli("add", "docs")
    assert result.code == 130
    assert "same command again" in result.error
    assert cli("add", "docs").out == "2 files added\n"


def test_rebuild_moves_the_store_to_another_embedder(stocked, monkeypatch):
    monkeypatch.setattr(HashEmbedder.__init__, "__defaults__", ("other",))
    assert "--rebuild" in stocked("search", "Ada").error
    assert stocked("add", "--rebuild").out == "2 passages embedded again\n"
    assert stocked("search", "Ada").code == 0


def test_search_prints_the_agreed_json(stocked):
    (best,) = stocked("search", "born in Leeds", "-k", "1", "--json").json["results"]
    assert (best["document"], best["text"], best["page"]) == (
        "docs/ada.md",
        "Ada Quill was born in Leeds.",
        None,
    )
    assert isinstance(best["score"], float)


@pytest.mark.parametrize("narrowing", [("--collection", "people"), ("--where", "kind=person")])
def test_search_keeps_to_a_collection_or_a_field(cli, narrowing):
    cli("add", "docs/mill.md")
    cli("add", "docs/ada.md", "--collection", "people", "--meta", "kind=person")
    results = cli("search", "Harbour Mill", "--json", *narrowing).json["results"]
    assert [each["document"] for each in results] == ["docs/ada.md"]


def test_store_and_config_choose_the_folder(cli):
    Path("other.toml").write_text('store = "configured"')
    cli("add", "docs/ada.md", "--config", "other.toml")
    cli("add", "docs/mill.md", "--config", "other.toml", "--store", "given")
    assert names(cli, "--store", "configured") == ["docs/ada.md"]
    assert names(cli, "--store", "given") == ["docs/mill.md"]


@pytest.mark.parametrize("terminal", [False, True])
def test_a_documents_text_is_neither_markup_nor_control_codes(cli, terminal):
    Path("odd.jsonl").write_text('{"id": "[red]a\\u001b[2J", "text": "Ada [/bold] :smile: \\u009b2J sang."}')
    cli("add", "odd.jsonl")
    shown = cli("search", "Ada", terminal=terminal).out
    assert "[/bold] :smile:" in shown
    assert "[red]a" in shown
    assert "\x1b[2J" not in shown
    assert "\x9b" not in shown


def test_an_emptied_folder_is_refused_until_the_flag_is_given(stocked):
    for file in Path("docs").iterdir():
        file.unlink()
    assert "--remove-all" in stocked("add", "docs").error
    assert len(names(stocked)) == 2
    assert stocked("add", "docs", "--remove-all").out == "2 files removed\n"


def test_what_a_named_user_asks_about_is_theirs_alone(stocked):
    def found_by(user):
        return "private.md" in stocked("search", "gate code", "--user", user).out

    Path("private.md").write_text("The gate code is tulip.")
    stocked(
        "ask", "What is the gate code?", "--docs", "private.md", "--user", "alice", "--strategy", "oneshot"
    )
    assert [found_by(user) for user in ("alice", "bob", "default")] == [True, False, False]
    assert "private.md" not in names(stocked, "--user", "bob")
    stocked("memory", "--erase", "--user", "alice")
    assert not found_by("alice")


def test_a_plan_from_a_file_waits_for_approval_when_asked_to(stocked):
    Path("plan.txt").write_text('E1 = calculate("2 + 2")')
    waiting = stocked("ask", "Sum?", "--plan", "plan.txt", "--approve-plan", "--json").json
    assert (waiting["status"], waiting["requests"][0]["kind"]) == ("waiting", "plan")
    events = stocked("show", waiting["run_id"], "--json").json["events"]
    assert "step_started" not in {each["type"] for each in events}
    assert stocked("resume", waiting["run_id"], "--approve", "--json").json["status"] != "waiting"


def test_asking_leaves_the_vectors_that_it_does_not_need_to_add(cli):
    parts = (
        f"## Part {number}\n\nThe lock at mile {number} was built by Ada Marsh." for number in range(200)
    )
    Path("canal.md").write_text("\n\n".join(parts))
    question = "Who built the lock at mile 137?"
    assert "Ada Marsh" in cli("ask", question, "--docs", "canal.md", replies=[f"E1 = {question}"]).out
    assert 128 < cli("add", "--json").json["embedded"] < 200
    assert "name a file" in cli("add").err


def test_a_search_that_finds_nothing_mends_a_mistyped_field(stocked):
    result = stocked("search", "mill", "--where", "titel=Alder")
    assert (result.code, "did you mean 'title'" in result.err) == (0, True)
