"""`add --watch`. Each step of a script is what happens between two looks at the folder."""

import signal
from pathlib import Path

import pytest

from planhop.knowledge.indexing import watching
from tests.remote import bucket  # noqa: F401


@pytest.fixture
def watch(cli, monkeypatch, press_ctrl_c):
    def run(*steps, path="docs", options=("--json",)):
        script, look = iter([None, None, *steps, None]), watching._look

        def looking(*arguments):
            if step := next(script, lambda: signal.raise_signal(signal.SIGINT)):
                step()
            return look(*arguments)

        monkeypatch.setattr(watching, "_look", looking)
        for name in ("POLL_SECONDS", "REMOTE_POLL_SECONDS", "_IDLE_SHARE"):
            monkeypatch.setattr(watching, name, 0.01)
        return cli("add", "--watch", path, *options)

    return run


def writing(name, text):
    return lambda: Path("docs", name).write_text(text)


def news(result):
    kinds = ("added", "updated", "moved", "removed")
    return [{kind: row[kind] for kind in kinds if row[kind]} for row in result.rows[1:]]


def test_it_tells_each_change_until_it_is_stopped(watch):
    result = watch(
        writing("new.md", "New."), None, lambda: Path("docs/new.md").rename("docs/old.md"), options=()
    )
    assert result.code == 0
    first, added, moved = result.out.splitlines()
    assert first == "2 files added"
    assert added.endswith("added docs/new.md") and moved.endswith("moved docs/new.md to docs/old.md")


def test_a_save_by_renaming_is_one_update(watch):
    result = watch(
        lambda: Path("docs/ada.md").rename("docs/ada.md~"),
        writing("ada.md", "Ada Quill was born in York."),
        Path("docs/ada.md~").unlink,
    )
    assert news(result) == [{"updated": ["docs/ada.md"]}]


def test_a_file_that_is_being_written_waits_and_holds_up_no_other(watch):
    def both():
        writing("ada.md", "Ada")()
        writing("new.md", "New.")()

    result = watch(
        writing("ada.md", ""), both, writing("ada.md", "Ada was"), writing("ada.md", "Ada was here.")
    )
    assert news(result) == [{"added": ["docs/new.md"]}, {"updated": ["docs/ada.md"]}]


def test_a_folder_that_goes_or_empties_loses_nothing_and_is_told_once(watch):
    away, back = (lambda: Path("docs").rename("away")), (lambda: Path("away").replace("docs"))
    result = watch(away, None, None, Path("docs").mkdir, None, None, back, None, Path("docs/ada.md").unlink)
    assert news(result) == [{"removed": ["docs/ada.md"]}]
    assert (result.err.count("does not exist"), result.err.count("has no documents now")) == (1, 1)


def test_it_watches_a_remote_folder(watch, bucket):  # noqa: F811
    bucket.write("a.md", "Alpha.")
    result = watch(lambda: bucket.write("b.md", "Beta."), path=bucket.url)
    assert (news(result), bucket.downloads) == ([{"added": [f"{bucket.url}/b.md"]}], ["a.md", "b.md"])


def test_a_mistyped_path_and_a_web_page_are_refused(cli):
    assert "did you mean 'docs'" in cli("add", "--watch", "dosc").error
    assert "[sources]" in cli("add", "--watch", "https://help.invalid/").error
