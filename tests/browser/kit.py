"""A browser tab on a server, and what the tests do in it."""

import asyncio
from contextlib import suppress

from playwright.async_api import expect

from tests.loopback import LOOPBACK, Reply, Server

MARKUP = "<img src=x onerror=alert(1)><b>bold"
"""Fit for a file's name too. If it ever became nodes, it would no longer be found as text."""
BOX = "Your message"
RUDE_STYLES = (
    "* { color: red !important; font-size: 40px !important; --ink: red } button, div { display: none }"
)


class Tab:
    def __init__(self, app, client, page):
        self.app, self.client, self.page = app, client, page
        self.origins, self.errors, self.requested = [client.address], [], []
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and self.errors.append(line.text))

    def strays(self):
        allowed = ("data:", *(f"{origin}/" for origin in self.origins))
        return [url for url in self.requested if not url.startswith(allowed)]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def step(self, name):
        return self.page.locator(f".step[data-step={name}]").last

    async def write(self, text, box="Your question"):
        await self.page.get_by_label(box).fill(text)
        await self.page.get_by_label(box).press("Enter")

    async def open_run(self, plan, question="Well?", address=None):
        response = await self.client.post("/api/runs", json={"question": question, "plan": plan})
        run_id = response.json()["run_id"]
        await self.page.goto(f"{address or self.client.address}/#/runs/{run_id}")
        return run_id

    async def ends(self, status):
        await expect(self.page.locator(".turn").last.locator("footer .badge")).to_have_text(status)

    async def shows(self, **statuses):
        for name, status in statuses.items():
            await expect(self.step(name)).to_have_attribute("data-status", status)

    async def has_no_markup(self):
        await expect(self.page.locator("b, img[src=x], [onerror], a[href^=javascript]")).to_have_count(0)


async def on_another_site(visit, stack, agents, model=(), **config):
    """A shop's own page, with styles that would wreck the widget, and a strict policy."""

    def shop_page(_):
        address = tab.client.address
        policy = "default-src 'none'; style-src 'nonce-own'; img-src data:; "
        policy += f"script-src {address}; connect-src {address}"
        html = f'<!doctype html><style nonce="own">{RUDE_STYLES}</style>'
        html += f'<script src="{address}/widget.js"></script>'
        return Reply(html, headers={"Content-Type": "text/html", "Content-Security-Policy": policy})

    site = Server([shop_page])
    await site.start(None)
    stack.push_async_callback(site.stop)
    config["server"] = {"origins": {"default": [site.url]}}
    tab = await visit(model, agents=agents, config=config, path=None)
    tab.origins.append(site.url)
    await tab.page.goto(site.url)
    await tab.button("Chat with us").click()
    return tab


class Doors:
    """A tool that stays under way until the test opens the door that it names."""

    def __init__(self, *names):
        self._doors = {name: asyncio.Event() for name in names}

    def open(self, name):
        self._doors[name].set()

    async def enter(self, door: str) -> str:
        await self._doors[door].wait()
        return f"through {door}"


class Relay:
    """Stands between the browser and the server, so that a test can cut the line."""

    def __init__(self, address):
        self._port, self._writers, self.is_down = int(address.rpartition(":")[2]), [], False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._pass_on, LOOPBACK, 0)
        self.address = f"http://{LOOPBACK}:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        self.is_down = True
        for writer in self._writers:
            writer.transport.abort()

    async def _pass_on(self, reader, writer):
        if self.is_down:
            writer.transport.abort()
            return
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self._port)
        self._writers += [writer, far_writer]
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()
