"""The Report, and the way between screens, in Chromium."""

import pytest
from playwright.async_api import expect

from tests.browser.kit import MARKUP
from tests.server.test_api_report import ENGRAVE, MODEL, shop_in

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_an_unanswered_question_leads_to_its_conversation_and_to_a_correction(visit, tmp_path):
    tab = await visit(MODEL, config=shop_in(tmp_path), path="/#/report")
    page, question = tab.page, f"{ENGRAVE} & {MARKUP}"
    await expect(page.get_by_text("No conversations in these days")).to_be_visible()
    asked = await tab.app.ask(question)
    await tab.button("7 days").click()
    await expect(page.get_by_role("img", name="Conversations by day")).to_be_visible()
    answer = await page.get_by_role("link", name="Answer: ").get_attribute("href")
    assert answer == f"#/teach?run={asked.run_id}"  # so that what is taught is erased with the shopper
    await tab.has_no_markup()

    await page.get_by_label("From", exact=True).fill("2001-01-01")
    await tab.button("Show").click()
    await expect(page.get_by_text("A report covers 1 to 366 days")).to_be_visible()
    await expect(page.get_by_label("From", exact=True)).to_have_value("2001-01-01")
    await page.get_by_role("link", name=question, exact=True).first.click()
    await expect(page.locator(".thread")).to_contain_text(question)
    await page.go_back()
    await page.get_by_role("link", name="Answer: ").click()
    await expect(page.get_by_role("textbox").first).to_have_value(question)


async def test_a_phone_has_four_screens_and_the_rest_under_more(visit, tmp_path):
    tab = await visit(MODEL, config=shop_in(tmp_path), path="/#/report")
    page, links = tab.page, tab.page.locator(".sidebar").get_by_role("link")
    await expect(page.get_by_role("group", name="Shoppers")).to_contain_text("Report")
    await expect(page.get_by_role("link", name="Grids")).to_have_count(0)
    await page.set_viewport_size({"width": 390, "height": 800})
    await expect(links).to_have_count(4)
    await tab.button("More").click()
    await page.get_by_role("link", name="Documents").click()
    await expect(page.get_by_role("heading", name="Documents", exact=True)).to_be_visible()
    await expect(links).to_have_count(4)
