"""Uploading, reading, searching and removing documents."""

import asyncio
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import PlanhopError
from planhop.server.uploads import plain_name
from tests.fakes import HashEmbedder
from tests.integrations.kit import roles
from tests.server.kit import ask, upload

TOWER = "# Tower\n\nThe tower was built by Ada Marsh."


@pytest.fixture
async def client(make_app, serve):
    return await serve(make_app(roles()))


@pytest.mark.both_stores
async def test_an_upload_reports_progress_and_a_citation_leads_to_its_span(client):
    *progress, report = await upload(client, {"notes/Türme.md": TOWER, "broken.pdf": b"%PDF-1.7 no more"})
    assert {each["type"] for each in progress} == {"progress"}
    assert (progress[-1]["done"], progress[-1]["total"]) == (2, 2)
    assert (report["added"], report["skipped"][0]["name"]) == (
        ["uploads/notes/Türme.md"],
        "uploads/broken.pdf",
    )
    answer = (await ask(client, "Who built the tower?", plan="E1 = Who built the tower?"))[-1]["answer"]
    source = answer["evidence"][0]
    asked = {"document": source["document"], "around": source["passage_id"]}
    (passage,) = (await client.get("/api/passages", params=asked)).json()["passages"]
    assert passage["text"][slice(*source["span"])] == answer["citations"][0]["quote"]


async def test_a_long_document_is_paged_round_a_passage(client):
    text = "\n\n".join(f"# Part {number}\n\nItem number{number} is here." for number in range(30))
    (name,) = (await upload(client, {"long.md": text}))[-1]["added"]
    wanted = (await client.get("/api/passages", params={"document": name})).json()["passages"][20]
    asked = {"document": name, "around": wanted["id"], "limit": 5}
    page = (await client.get("/api/passages", params=asked)).json()
    assert (page["total"], page["offset"], page["passages"][2]) == (30, 18, wanted)


@pytest.mark.both_stores
async def test_a_second_upload_replaces_the_first_and_removing_leaves_nothing(client, tmp_path):
    await upload(client, {"a.md": TOWER}, collection="../Sights")
    (name,) = (await upload(client, {"a.md": "The tower is red."}, collection="../Sights"))[-1]["updated"]
    found = (await client.post("/api/search", json={"query": "tower"})).json()
    assert [(each["text"], each["collection"]) for each in found] == [("The tower is red.", "../Sights")]
    assert name == "uploads (../Sights)/a.md"
    assert (await client.delete("/api/documents", params={"document": name})).status_code == 204
    assert ((await client.get("/api/documents")).json()["total"], [*tmp_path.rglob("*.md")]) == (0, [])


async def test_no_route_reads_or_deletes_a_path_that_the_caller_names(make_app, serve, tmp_path):
    (folder := tmp_path / "own").mkdir()
    (indexed := folder / "indexed.md").write_text(TOWER)
    (private := folder / "private.md").write_text("Not for callers.")
    await (app := make_app()).add(indexed)
    client = await serve(app)
    for name in (private, folder):
        for method, route in (("GET", "/api/passages"), ("DELETE", "/api/documents")):
            assert (await client.request(method, route, params={"document": str(name)})).status_code == 404
    assert (await client.post("/api/documents", json={"files": [str(private)]})).status_code == 422
    assert (await client.delete("/api/documents", params={"document": str(indexed)})).status_code == 204
    assert indexed.exists()


@pytest.mark.parametrize("name", ["../out.md", "/out.md", "a/../../out.md", "..\\out.md", "x" * 300 + ".md"])
async def test_a_name_that_would_leave_the_folder_refuses_the_whole_upload(client, name):
    response = await client.post("/api/documents", files=[("files", (n, TOWER)) for n in ("fine.md", name)])
    assert (response.status_code, (await client.get("/api/documents")).json()["total"]) == (400, 0)


@given(st.text(st.sampled_from("./\\: a\0~é") | st.characters(), max_size=12))
def test_a_plain_name_stays_inside_on_any_system(given_name):
    try:
        name = plain_name(given_name)
    except PlanhopError:
        return
    for path in (PurePosixPath(name), PureWindowsPath(name)):
        assert path.parts and not path.anchor and ".." not in path.parts
    assert b"\0" not in name.encode()
    assert plain_name(name) == name


async def test_indexing_goes_on_when_the_client_leaves(make_app, serve, monkeypatch):
    embed, left = HashEmbedder.embed, asyncio.Event()

    async def late(*arguments):
        await left.wait()
        return await embed(*arguments)

    monkeypatch.setattr(HashEmbedder, "embed", late)
    client = await serve(make_app())
    async with client.stream("POST", "/api/documents", files={"files": ("a.md", TOWER)}) as stream:
        assert await anext(stream.aiter_lines()) == "event: progress"
    assert (await client.get("/health")).status_code == 200
    left.set()
    await upload(client, {"b.md": "It waits its turn."})
    assert (await client.get("/api/documents")).json()["total"] == 2
