"""The server gives passages their vectors in the background."""

import asyncio

import pytest

from planhop.app.api import Internals
from planhop.core.errors import ModelError
from planhop.knowledge.indexing.files import Supplied
from planhop.server import embedding
from tests.server.kit import bearer, key_of, keys, upload

LONG = "\n\n".join(f"## Part {number}\n\nThe lock at mile {number} is shut." for number in range(192))
"""Three whole batches. They come in any order, so a short one could slip past `hold_back`."""


def hold_back(app, step):
    """Awaits `step` before each whole batch."""
    embedder = Internals.of(app).components.models.embedder
    embed = embedder.embed

    async def late(texts, kind):
        if len(texts) > 32:
            await step()
        return await embed(texts, kind)

    embedder.embed = late


async def until(client, condition, headers=None):
    async with asyncio.timeout(30):
        while not condition(status := (await client.get("/api/embedding", headers=headers)).json()):
            await asyncio.sleep(0.02)
    return status


@pytest.mark.both_stores
async def test_an_upload_can_be_searched_before_its_vectors_are_made(make_app, serve):
    app, go = make_app(), asyncio.Event()
    hold_back(app, go.wait)
    client = await serve(app)
    assert (await upload(client, {"canal.md": LONG}))[-1]["added"] == ["uploads/canal.md"]
    found = (await client.post("/api/search", json={"query": "lock at mile 137"})).json()
    assert "mile 137" in found[0]["text"]
    assert (await client.get("/api/embedding")).json()["waiting"] > 128
    go.set()
    await until(client, lambda status: not status["waiting"])


async def test_what_another_process_left_is_finished_though_the_embedder_fails_at_first(
    make_app, serve, monkeypatch
):
    async def fail():
        if is_down:
            raise ModelError("the embedder is down")

    monkeypatch.setattr(embedding, "_LOOK_SECONDS", 0.02)
    await make_app().for_user("ann", brand="acme").add([Supplied("canal.md", LONG.encode())], wait=False)
    table = keys(monkeypatch, ann=("admin", "acme"), bob=("user", "acme"), cy="admin")
    app, is_down, ann = make_app(config={"server": {"keys": table}}), True, bearer(key_of("ann"))
    hold_back(app, fail)
    client = await serve(app)
    assert (await until(client, lambda status: status["error"], ann))["error"] == "the embedder is down"
    assert (await client.get("/api/embedding", headers=bearer(key_of("bob")))).status_code == 403
    assert (await client.get("/api/embedding", headers=bearer(key_of("cy")))).json()["waiting"] == 0
    is_down = False
    assert await until(client, lambda status: not status["waiting"], ann) == {"waiting": 0, "error": ""}


async def test_it_gives_way_while_the_server_is_busy(make_app):
    app, busy = make_app(), asyncio.Queue()
    await app.add([Supplied("canal.md", LONG.encode())], wait=False)
    parts = Internals.of(app).components
    backlog = embedding.Backlog(parts, ["default"], lambda: not busy.put_nowait(None))
    working = asyncio.create_task(backlog.keep_embedding())
    for _ in range(3):
        await busy.get()
    working.cancel()
    assert parts.models.embedder.embedded == []
