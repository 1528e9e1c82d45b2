import asyncio

import pytest
from playwright.async_api import expect

from tests.browser.test_page import DROP
from tests.server.test_embedding import LONG, hold_back

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_long_upload_can_be_asked_about_while_its_progress_shows(visit):
    tab, go = await visit(path="/#/documents"), asyncio.Event()
    page, left = tab.page, tab.page.get_by_text("192 passages to go")
    hold_back(tab.app, go.wait)
    await expect(tab.button("Choose files")).to_be_visible()
    await page.evaluate(DROP, {"canal.md": LONG})
    await expect(page.get_by_role("link", name="Ask a question")).to_be_visible()
    await expect(left).to_be_visible()
    await page.reload()
    await expect(left).to_be_visible()
    go.set()
    await expect(page.get_by_role("progressbar", name="Indexing by meaning")).to_be_hidden()
