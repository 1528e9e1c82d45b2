"""Uploads that meet others of their name, and requests that would hold up other users."""

import asyncio
import json
import threading

import pytest

from planhop.knowledge.sql import reads, writes
from tests.engine.kit import Shop
from tests.fakes import HashEmbedder
from tests.server.kit import bearer, events_in, key_of, keys, upload

ANN, BOB = bearer(key_of("ann")), bearer(key_of("bob"))
TWINS = [("files", ("notes.md", "First.")), ("files", ("notes.md", "Second."))]


@pytest.fixture
async def client(make_app, serve):
    return await serve(make_app())


@pytest.fixture
async def keyed(make_app, serve, monkeypatch):
    server = {"keys": keys(monkeypatch, ann="admin", bob="user"), "limits": {"runs": 8}}
    return await serve(make_app(tools=Shop().tools, config={"server": server}))


async def texts(client):
    found = (await client.post("/api/search", json={"query": "notes"})).json()
    return {each["document"]: each["text"] for each in found}


@pytest.mark.parametrize("content", [b"", b"Half of it. " * 20 + bytes(240)], ids=["empty", "damaged"])
async def test_a_bad_upload_leaves_the_good_one(client, content):
    await upload(client, {"notes.md": "Good."})
    report = (await upload(client, {"notes.md": content}))[-1]
    assert (report["removed"], len(report["skipped"])) == ([], 1)
    assert await texts(client) == {"uploads/notes.md": "Good."}


async def test_two_files_of_one_name_are_refused_or_both_kept(client):
    refused = await client.post("/api/documents", files=TWINS)
    assert (refused.status_code, "uploads/notes.md" in refused.text) == (400, True)
    for _ in range(2):
        await client.post("/api/documents", files=TWINS, params={"existing": "keep_both"})
        assert await texts(client) == {"uploads/notes.md": "First.", "uploads/notes (2).md": "Second."}


async def test_a_client_may_ask_before_anything_is_replaced(client):
    await upload(client, {"notes.md": "First."})
    response = await client.post("/api/documents", files=TWINS, params={"existing": "ask"})
    taken, *_, report = events_in(response.text)
    assert (taken, report["unchanged"]) == ({"type": "taken", "places": [1]}, ["uploads/notes.md"])
    assert await texts(client) == {"uploads/notes.md": "First."}


async def test_an_upload_is_found_again_while_it_is_indexed_and_after(client, monkeypatch):
    embed, go_on = HashEmbedder.embed, asyncio.Event()

    async def late(*arguments):
        await go_on.wait()
        return await embed(*arguments)

    monkeypatch.setattr(HashEmbedder, "embed", late)
    async with client.stream("POST", "/api/documents", files=TWINS[:1]) as stream:
        await anext(stream.aiter_lines())
    (going,) = (await client.get("/api/uploads")).json()
    assert (going["files"], going["progress"]["total"], going["report"]) == (["uploads/notes.md"], 1, None)
    go_on.set()
    await upload(client, {"b.md": "It waits its turn."})
    assert (await client.get("/api/uploads")).json()[0]["report"]["added"] == ["uploads/notes.md"]


@pytest.mark.both_stores
async def test_a_file_of_many_documents_is_listed_once_and_removed_whole(client):
    rows = "\n".join(json.dumps({"id": f"r{number}", "text": "A row."}) for number in range(5))
    await upload(client, {"rows.jsonl": rows, "a.md": "# Alpha\n\nText."})
    listed = (await client.get("/api/files")).json()["files"]
    assert [(each["name"], each["title"], each["documents"], each["passages"]) for each in listed] == [
        ("uploads/a.md", "Alpha", 1, 1),
        ("uploads/rows.jsonl", "", 5, 5),
    ]
    page = (await client.get("/api/documents", params={"offset": 1, "limit": 2})).json()
    assert (page["total"], [each["name"] for each in page["documents"]]) == (6, ["r1", "r2"])
    await client.delete("/api/documents", params={"document": "uploads/rows.jsonl"})
    assert (await client.get("/api/documents")).json()["total"] == 1


@pytest.mark.both_stores
async def test_a_page_of_passages_builds_no_more_than_it_shows(client, monkeypatch):
    await upload(client, {"towns.csv": "town,size\n" + "".join(f"Town{n},{n}\n" for n in range(300))})
    built, build = [], reads._passage
    monkeypatch.setattr(reads, "_passage", lambda row: built.append(row) or build(row))
    asked = {"document": "uploads/towns.csv", "offset": 200, "limit": 10}
    page = (await client.get("/api/passages", params=asked)).json()
    asked |= {"around": page["passages"][5]["id"], "offset": 0}
    assert (await client.get("/api/passages", params=asked)).json() == page
    assert (page["total"] >= 300, page["offset"], len(built)) == (True, 200, 20)


async def test_a_search_does_not_wait_while_an_upload_is_stored(client, monkeypatch):
    await upload(client, {"notes.md": "First."})
    storing, go_on, changed = threading.Event(), threading.Event(), writes._changed
    monkeypatch.setattr(writes, "_changed", lambda *a: (storing.set(), go_on.wait(), changed(*a)))
    uploading = asyncio.create_task(upload(client, {"notes.md": "Second."}))
    try:
        await asyncio.to_thread(storing.wait, 60)
        assert await texts(client) == {"uploads/notes.md": "First."}
    finally:
        go_on.set()
    await uploading
    assert await texts(client) == {"uploads/notes.md": "Second."}


async def test_no_route_shows_another_users_private_documents(make_app, serve, monkeypatch, tmp_path):
    app = make_app(config={"server": {"keys": keys(monkeypatch, ann="admin", bob="user")}})
    (file := tmp_path / "diary.md").write_text("The code is tulip.")
    await app.for_user("bob").add(file, collection="private:bob")
    client = await serve(app)
    asked = {"document": str(file), "collection": "private:bob"}
    for route in ("/api/files", "/api/documents", "/api/passages"):
        for params in (asked, {"document": str(file)}):
            assert (await client.get(route, params=params, headers=BOB)).json()["total"] == 1
            assert not (await client.get(route, params=params, headers=ANN)).json().get("total")
    assert (await client.delete("/api/documents", params=asked, headers=ANN)).status_code == 404


@pytest.mark.parametrize(
    "header", [{"X-Real-IP": "203.0.113.9"}, {"Forwarded": "for=203.0.113.9"}, {"X-Forwarded-Proto": "https"}]
)
async def test_without_keys_what_a_proxy_passes_on_is_refused(client, header):
    assert (await client.get("/api/me", headers=header)).status_code == 403


async def test_guessing_keys_is_slowed_and_locks_out_nobody_who_was_in(keyed):
    assert (await keyed.get("/api/me", headers=ANN)).status_code == 200
    guesses = [await keyed.get("/api/me", headers=bearer(f"guess-{number}")) for number in range(60)]
    assert [each.status_code for each in guesses[:20]] == [401] * 20
    assert sum("retry-after" in each.headers for each in guesses) >= 30
    assert (await keyed.get("/api/me", headers=ANN)).status_code == 200


async def test_one_key_cannot_take_every_place(keyed):
    hang = {"question": "Wait", "plan": "E1 = hang()"}
    codes = [(await keyed.post("/api/runs", json=hang, headers=ANN)).status_code for _ in range(8)]
    assert codes == [202] * 7 + [429]
    assert (await keyed.post("/api/runs", json=hang, headers=BOB)).status_code == 202


@pytest.mark.parametrize(
    ("within", "words"),
    [
        ({"where": {"path": [f"*{number}*" for number in range(33)]}}, "33 path patterns; send at most 32"),
        ({"about": {"Path": "*" * 300}}, "over 256 characters"),
        ({"where": {"year": [*range(10_001)]}}, "10,001 values"),
        ({"where": {f"f{number}": "x" for number in range(51)}}, "51 fields"),
        ({"without": ["a"] * 10_001}, "10,001 documents"),
        ({"collections": ["a"] * 1001}, "1,001 collections"),
        ({"documents": "a" * 5000}, "over 4,096 characters"),
    ],
)
async def test_a_filter_past_a_limit_is_refused(client, within, words):
    for route, body in (("/api/search", {"query": "a"}), ("/api/runs", {"question": "a"})):
        response = await client.post(route, json=body | {"within": within})
        assert (response.status_code, words in response.json()["error"]) == (422, True)


async def test_a_url_past_its_limit_is_refused(client):
    assert (await client.get("/api/runs/" + "a" * 17_000)).status_code == 414
