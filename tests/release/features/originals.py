"""An upload keeps its file."""

from tests.server.kit import serving, upload

CONTENT = b"<p>The ferry leaves Lindau at nine.</p><!-- only the file has this -->"


async def fill(app):
    async with serving(app) as client:
        await upload(client, {"ferry.html": CONTENT})


async def check(app):
    async with serving(app) as client:
        response = await client.get("/api/original", params={"document": "uploads/ferry.html"})
    assert response.content == CONTENT
