"""Serves a `Planhop` with real uvicorn on a free loopback port.

The server shares the test's event loop, so call a blocking client through `asyncio.to_thread`.
"""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx

from planhop.server import create_app
from planhop.server.http_server import HttpServer


@asynccontextmanager
async def serving(planhop, settings=None):
    """Gives an `httpx.AsyncClient` for the server. Its `address` is the URL, without a closing slash."""
    ready = asyncio.Event()
    server = HttpServer(create_app(planhop, settings), "127.0.0.1", 0, ready.set)
    listening = asyncio.create_task(server.listen())
    listening.add_done_callback(lambda _: ready.set())
    await ready.wait()
    try:
        # Loading the system's certificates takes longer than most tests.
        async with httpx.AsyncClient(
            base_url=server.url, trust_env=False, verify=False, timeout=60
        ) as client:
            client.address = server.url
            yield client
    finally:
        server.should_exit = True
        await listening


def key_of(user):
    return f"the-key-of-{user}-0123456789"


def keys(monkeypatch, **holders):
    """The `server.keys` table, from `ann="admin"` or `bob=("user", "brand")`. It sets their variables."""
    table = {}
    for user, holder in holders.items():
        role, brand = (holder, "default") if isinstance(holder, str) else holder
        monkeypatch.setenv(f"KEY_OF_{user}", key_of(user))
        table[user] = {"env": f"KEY_OF_{user}", "role": role, "brand": brand}
    return table


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def events_in(text):
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: ")]


async def followed(client, response, prefix="/api", headers=None):
    """The events that a 202 response has set going."""
    assert response.status_code == 202, response.text
    started = response.json()
    stream = await client.get(
        f"{prefix}/runs/{started['run_id']}/events", params={"after": started["after"]}, headers=headers
    )
    assert stream.status_code == 200, stream.text
    return events_in(stream.text)


async def ask(client, question="go", headers=None, **options):
    response = await client.post("/api/runs", json={"question": question, **options}, headers=headers)
    return await followed(client, response, headers=headers)


async def upload(client, files, headers=None, **params):
    """`files` gives each name its content. The last event is the report."""
    parts = [("files", (name, content)) for name, content in files.items()]
    response = await client.post("/api/documents", files=parts, params=params, headers=headers)
    assert response.status_code == 200, response.text
    return events_in(response.text)
