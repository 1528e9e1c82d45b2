import pytest
from playwright.async_api import expect

from planhop.knowledge.indexing import watching
from tests.browser.kit import MARKUP
from tests.server.kit import key_of, keys

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.md").write_text("Alpha.")
    return folder


async def test_an_admin_refreshes_a_source_and_sees_what_changed_or_failed(visit, docs):
    tab = await visit(config={"sources": {MARKUP: {"path": str(docs)}}})
    await tab.page.get_by_role("link", name="Sources").click()
    card = tab.page.get_by_role("listitem", name=MARKUP)
    await expect(card.locator(".badge")).to_have_text("Up to date")
    (docs / "a.md").write_text("Omega.")
    (docs / f"{MARKUP}.md").write_text("Beta.")
    await tab.button("Refresh now").click()
    await card.get_by_text("1 file added, 1 file updated").click()
    await expect(card.get_by_text(f"{MARKUP}.md")).to_be_visible()
    docs.rename(docs.with_name("away"))
    await tab.button("Refresh now").click()
    await expect(card.locator(".badge")).to_have_text("Failed")
    await expect(card.locator(".failure")).to_contain_text("does not exist")
    await expect(tab.button("Refresh now")).to_be_focused()
    await tab.has_no_markup()


async def test_staff_may_only_look(visit, docs, monkeypatch):
    config = {"sources": {"wiki": {"path": str(docs)}}, "server": {"keys": keys(monkeypatch, sam="staff")}}
    tab = await visit(config=config, path="/#/sources")
    await tab.page.locator("[name=key]").fill(key_of("sam"))
    await tab.page.keyboard.press("Enter")
    await expect(tab.page.get_by_role("listitem", name="wiki")).to_contain_text("Every 15 minutes")
    await expect(tab.button("Refresh now")).to_have_count(0)
