"""What `add` must not lose, and what it must not take in."""

import shutil
import subprocess
from pathlib import Path

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.indexing import reader_process
from planhop.knowledge.indexing.files import Supplied

SCOPE = Scope()
KEY = "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END PRIVATE KEY-----\n"
LONG = b"The tower is red. " * 1000


async def names(knowledge):
    return [document.name for document in await knowledge.documents(SCOPE)]


def reasons(report):
    return {skipped.name: skipped.reason for skipped in report.skipped}


@pytest.mark.parametrize("added", ["data/mnt", "data"])
async def test_an_empty_mount_takes_nothing_with_it_unless_told_to(knowledge, write, added):
    write("data/local.txt", "Local.")
    for number in range(6):
        write(f"data/mnt/{number % 2}/{number}.txt", f"Note {number}.")
    await knowledge.add(added, SCOPE, metadata={"company": "Alder"})
    before = await knowledge.documents(SCOPE)
    shutil.rmtree("data/mnt")
    Path("data/mnt").mkdir()
    with pytest.raises(InputError, match=r"mnt has no documents now.* 6 of its files.*--remove-all"):
        await knowledge.add(added, SCOPE)
    assert await knowledge.documents(SCOPE) == before
    assert len((await knowledge.add(added, SCOPE, remove_all=True)).removed) == 6


async def test_tidying_is_no_empty_mount(knowledge, write):
    for number in range(6):
        write(f"data/inbox/{number}.txt", f"Note {number}.")
        write(f"data/old/old{number}.txt", f"Old {number}.")
    last = write("data/few/last.txt", "Last.")
    await knowledge.add("data", SCOPE)
    Path("data/inbox").rename("data/done")
    Path("data/inbox").mkdir()
    shutil.rmtree("data/old")
    last.unlink()
    report = await knowledge.add("data", SCOPE)
    assert (len(report.moved), len(report.removed)) == (6, 7)


async def test_a_folder_that_cannot_be_listed_keeps_its_documents(knowledge, write, monkeypatch):
    write("data/share/a.txt", "Alpha.")
    await knowledge.add("data", SCOPE)
    iterdir = Path.iterdir

    def stale(path):
        if path.name == "share":
            raise OSError(116, "Stale file handle")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", stale)
    assert "Stale file handle" in reasons(await knowledge.add("data", SCOPE))["data/share"]
    assert await names(knowledge) == ["data/share/a.txt"]


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
async def test_the_rules_above_a_folder_count(knowledge, write, rules):
    write(".gitignore", "*.md\n")  # outside the repository
    write("repo/.git/HEAD", "")
    write(f"repo/{rules}", "conf/secrets.yaml\n*.log\n")
    write("repo/conf/.gitignore", "!keep.log\n")
    for name in ("secrets.yaml", "a.log", "keep.log", "notes.md"):
        write(f"repo/conf/{name}", "Some text.")
    report = await knowledge.add("repo/conf", SCOPE)
    assert report.added == ("repo/conf/keep.log", "repo/conf/notes.md")
    assert reasons(report)["repo/conf/secrets.yaml"] == "it is listed in .gitignore"


@pytest.mark.parametrize("rule", ["data", "data/", "/data/*", "data/**", "*"])
async def test_an_ignored_folder_that_is_named_is_added(knowledge, write, rule):
    write(".gitignore", f"{rule}\nsecret.txt\n")
    write("data/sub/a.txt", "Alpha.")
    write("data/secret.txt", "Hush.")
    assert (await knowledge.add("data", SCOPE)).added == ("data/sub/a.txt",)


async def test_a_private_key_is_left_out_unless_its_file_is_named(knowledge, write):
    escaped = KEY.replace("\n", "\\n")
    write("conf/credentials.json", f'{{"type": "service_account", "private_key": "{escaped}"}}')
    write("conf/notes.md", KEY)
    write("conf/manual.md", "It looks so:\n\n-----BEGIN PRIVATE KEY-----\nMIIE...\n")
    report = await knowledge.add("conf", SCOPE)
    assert reasons(report) == dict.fromkeys(
        ["conf/credentials.json", "conf/notes.md"], "it holds a private key"
    )
    assert not any(skipped.failed for skipped in report.skipped)
    assert (await knowledge.add([Supplied("id.txt", KEY.encode())], SCOPE)).skipped[0].failed
    await knowledge.add("conf/notes.md", SCOPE)
    await knowledge.add("conf", SCOPE)
    assert await names(knowledge) == ["conf/manual.md", "conf/notes.md"]


async def test_a_link_out_of_the_folder_is_left_out_unless_it_is_named(knowledge, write):
    write("docs/a.txt", "Alpha.")
    write("home/diary.txt", "Dear diary.")
    Path("docs/file.txt").symlink_to("../home/diary.txt")
    Path("docs/folder").symlink_to("../home")
    report = await knowledge.add("docs", SCOPE)
    assert (report.added, sorted(reasons(report))) == (("docs/a.txt",), ["docs/file.txt", "docs/folder"])
    assert (await knowledge.add("docs/folder", SCOPE)).added == ("docs/folder/diary.txt",)


async def test_a_file_is_read_apart_as_it_is_here(knowledge):
    files = [Supplied("a.txt", LONG, 120), Supplied("bad.pdf", b"%PDF-1.7", 120), Supplied("b.txt", LONG)]
    assert reasons(await knowledge.add(files, SCOPE)).keys() == {"bad.pdf"}
    here, there = [
        [each.text for each in await knowledge.passages(name, SCOPE)] for name in ("b.txt", "a.txt")
    ]
    assert here == there != []


@pytest.mark.parametrize(
    ("program", "seconds", "reason"),
    [("while True: pass", 0.2, "reading_seconds"), ("import os; os._exit(9)", 120, "crashed")],
)
async def test_a_reader_that_hangs_or_dies_costs_one_file(knowledge, monkeypatch, program, seconds, reason):
    await knowledge.add([Supplied("a.txt", b"Good.")], SCOPE)
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(reader_process, "_SERVE", program)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    report = await knowledge.add([Supplied("a.txt", LONG, seconds), Supplied("b.txt", b"Short.", 1)], SCOPE)
    assert reason in reasons(report)["a.txt"]
    assert await names(knowledge) == ["a.txt", "b.txt"]
    assert [process.returncode is not None for process in started] == [True]
