"""Folders at fsspec URLs."""

import os
import sys
import zipfile

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from planhop.core.errors import InputError
from tests.remote import bucket  # noqa: F401

# ruff: noqa: F811
everywhere = pytest.mark.parametrize("bucket", ["memory", "s3"], indirect=True)
on_s3 = pytest.mark.parametrize("bucket", ["s3"], indirect=True)


async def texts(app):
    return sorted(passage.text for passage in await app.search("anything", k=50))


@everywhere
@pytest.mark.both_stores
async def test_it_works_as_a_folder_does(make_app, location, bucket):
    app = make_app(config={"knowledge": {"limits": {"file_bytes": 200}}})
    for name in ("a.md", "b.md", "c.md", "blank.md", "2024/Café menu #1.txt", ".git/x.md", "~$a.md", "a.exe"):
        bucket.write(name, f"Text of {name}.")
    bucket.write("big.md", "Long. " * 100)
    bucket.write("key.txt", "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg")
    report = await app.add(f"{bucket.url}/", metadata={"team": "ops"})
    assert bucket.names(report.added) == ["2024/Café menu #1.txt", "a.md", "b.md", "blank.md", "c.md"]
    assert bucket.names(s.name for s in report.skipped if s.failed) == ["big.md"]
    assert bucket.names(s.name for s in report.skipped if not s.failed) == [
        ".git",
        "a.exe",
        "key.txt",
        "~$a.md",
    ]

    bucket.write("a.md", "Text of A.MD.")
    bucket.write("moved.md", "Text of b.md.")
    bucket.write("blank.md", " ")
    for name in ("b.md", "c.md", "big.md", "key.txt"):
        bucket.delete(name)
    bucket.downloads.clear()
    report = await app.add(bucket.url)
    assert sorted(bucket.downloads) == ["a.md", "blank.md", "moved.md"]
    assert (bucket.names(report.updated), bucket.names(report.removed)) == (["a.md"], ["blank.md", "c.md"])
    assert [bucket.names([move.old, move.new]) for move in report.moved] == [["b.md", "moved.md"]]
    assert {each.metadata["team"] for each in await app.documents()} == {"ops"}
    assert await texts(app) == ["Text of 2024/Café menu #1.txt.", "Text of A.MD.", "Text of b.md."]
    assert not [check for check in await app.check() if check.area == "store" and check.state == "problem"]

    assert len((await app.add(bucket.url, metadata={"team": "tax"})).updated) == 3
    assert len(await app.remove(f"{bucket.url}/2024")) == 1
    assert len(await app.remove(bucket.url)) == 2


@everywhere
async def test_one_file_can_be_named_and_an_empty_folder_removes_nothing(make_app, bucket):
    app = make_app()
    bucket.write("a.md", "Alpha.")
    assert (await app.add(f"{bucket.url}/a.md", collection="one")).added == (f"{bucket.url}/a.md",)
    await app.add(bucket.url)
    bucket.delete("a.md")
    with pytest.raises(InputError, match="has no documents now"):
        await app.add(bucket.url)
    with pytest.raises(InputError, match="it is not there"):
        await app.add(f"{bucket.url}/a.md", collection="one")
    with pytest.raises(InputError, match="has no documents"):
        await app.add(f"{bucket.url}/mistyped")
    assert len(await app.documents()) == 2
    assert len((await app.add(bucket.url, remove_all=True)).removed) == 1


@pytest.mark.parametrize("error", [ConnectionResetError("reset"), FileNotFoundError("sub")])
async def test_a_listing_that_breaks_off_removes_nothing(make_app, bucket, monkeypatch, error):
    app, ls = make_app(), MemoryFileSystem.ls
    bucket.write("a.md", "Alpha.")
    bucket.write("sub/b.md", "Beta.")
    await app.add(bucket.url)

    def breaking(self, path, **options):
        if path.endswith("sub"):
            raise error
        return ls(self, path, **options)

    monkeypatch.setattr(MemoryFileSystem, "ls", breaking)
    with pytest.raises(InputError, match="can't be listed"):
        await app.add(bucket.url)
    assert await texts(app) == ["Alpha.", "Beta."]


async def test_a_download_that_is_cut_short_keeps_the_earlier_copy(make_app, bucket, monkeypatch):
    app = make_app()
    bucket.write("a.md", "Alpha.")
    await app.add(bucket.url)
    bucket.write("a.md", "Alpha and omega.")
    with monkeypatch.context() as patch:
        patch.setattr(MemoryFileSystem, "cat_file", lambda *_: b"Alp")
        (skipped,) = (await app.add(bucket.url)).skipped
    assert ("earlier copy stays" in skipped.reason, await texts(app)) == (True, ["Alpha."])
    await app.add(bucket.url)
    assert await texts(app) == ["Alpha and omega."]


@on_s3
async def test_credentials_are_neither_stored_nor_shown(make_app, location, bucket, monkeypatch):
    app, secret = make_app(), os.environ["AWS_SECRET_ACCESS_KEY"]
    bucket.write("a.md", "Alpha.")
    await app.add(bucket.url)
    assert not any(secret.encode() in file.read_bytes() for file in location.glob("*.db*"))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret")
    with pytest.raises(InputError, match=r"403.*credentials") as refusal:
        await app.add(bucket.url)
    assert ("a-wrong-secret" in str(refusal.value), await texts(app)) == (False, ["Alpha."])


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("gs://bucket/docs", "gcsfs"),
        ("s3://bucket/docs", "obstore.*`s3` extra"),
        ("nosuch://docs", "not known: nosuch"),
        ("memory://ann:hunter2@docs", "holds a password"),
        ("memory://docs?sig=hunter2", "holds a password or a query"),
        ("zip::https://files.invalid/docs.zip", "through another protocol"),
    ],
)
async def test_a_url_that_can_t_be_used_is_refused_unopened(make_app, monkeypatch, url, words):
    for module in ("gcsfs", "obstore.fsspec"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=words) as refusal:
        await make_app().add(url)
    assert "hunter2" not in str(refusal.value)


async def test_an_archive_and_a_file_url_are_folders(make_app, tmp_path):
    app, url = make_app(), f"zip::file://{tmp_path}/docs.zip"
    for text in ("Alpha.", "Gamma."):
        with zipfile.ZipFile(tmp_path / "docs.zip", "w") as archive:
            archive.writestr("notes/a.md", text)
        await app.add(url)
        assert await texts(app) == [text]
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/b.md").write_text("Beta.")
    await app.add(f"file://{tmp_path}/docs")
    assert len((await app.add(tmp_path / "docs")).unchanged) == 1
