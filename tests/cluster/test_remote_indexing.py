import pytest

from tests.remote import bucket  # noqa: F401


@pytest.mark.parametrize("bucket", ["s3"], indirect=True)
async def test_workers_index_a_bucket(make_app, temporal, start_worker, bucket):  # noqa: F811
    app = make_app(config=temporal)
    await start_worker(make_app(config=temporal))
    for name in "abc":
        bucket.write(f"{name}.md", f"Text {name}.")
    assert len((await app.add(bucket.url)).added) == 3
    bucket.write("a.md", "Changed.")
    bucket.write("b.md", " ")
    bucket.downloads.clear()
    report = await app.add(bucket.url)
    assert [*map(bucket.names, (report.updated, report.removed))] == [["a.md"], ["b.md"]]
    assert sorted(bucket.downloads) == ["a.md", "b.md"]
    assert sorted(each.text for each in await app.search("anything")) == ["Changed.", "Text c."]
