"""The owner corrects a reply, changes the help pages, gives guidance, and runs the checks."""

import pytest
from playwright.async_api import expect

from tests.browser.kit import MARKUP
from tests.shop.taught_kit import EXPRESS, RETURNS, models, shop_in

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture
def shop(visit, tmp_path):
    async def open_():
        tab = await visit(models(), config=shop_in(tmp_path), path=None)
        tab.go = lambda address: tab.page.goto(f"{tab.client.address}/#/{address}")
        tab.says = lambda text: expect(tab.page.get_by_role("main")).to_contain_text(text)
        tab.ask = tab.app.for_user("visitor").ask
        return tab

    return open_


async def test_a_reply_is_corrected_tried_on_the_checks_and_then_taught(shop):
    tab = await shop()
    page, run = tab.page, (await tab.ask(f"{EXPRESS} {MARKUP}")).run_id
    await tab.go(f"checks?save={run}")
    await page.get_by_label("Name").fill(f"Express {MARKUP}")
    await tab.button("Save the check").click()
    await tab.says("1 check, not run yet")

    await tab.go(f"teach?run={run}")
    await page.get_by_label("The question").fill("How much is express delivery?")
    await tab.button("Teach this answer").click()
    await tab.says("The answer is empty")
    await page.get_by_label("The right answer").fill("Express delivery costs $15.")
    await expect(page.get_by_role("checkbox", name="Express delivery costs $12.")).to_be_checked()
    await tab.has_no_markup()
    await tab.button("Try it on the checks first").click()
    await expect(page.locator(".check-sides mark")).to_have_text(["$12.", "$15."])
    await tab.has_no_markup()
    assert "$12" in (await tab.ask(EXPRESS)).answer
    await tab.button("Accept the new replies").click()
    await tab.says("1 same")

    await page.get_by_role("link", name="Back to your draft").click()
    await page.reload()
    await expect(page.get_by_label("The right answer")).to_have_value("Express delivery costs $15.")
    await tab.button("Teach this answer").click()
    await tab.says("In place of Express delivery costs $12.")
    assert "$15" in (await tab.ask(EXPRESS)).answer
    await tab.button("Remove").click()
    await tab.button("Remove it").click()
    await tab.says("No answers are taught yet")
    await tab.go("checks")
    await tab.button("Run all checks").click()
    await tab.says("1 different")


async def test_pages_are_edited_replaced_and_brought_back_and_guidance_is_given(shop, tmp_path):
    tab = await shop()
    page = tab.page
    await tab.go("teach?tab=pages")
    await page.get_by_role("link", name="Returns").click()
    await page.get_by_label("The page").fill("# Returns\n\nReturns are free for 60 days.")
    await tab.button("Save the page").click()
    await tab.says("Saved.")
    assert "60 days" in (await tab.ask(RETURNS)).answer

    (tmp_path / "help/returns.md").write_text("# Returns\n\nReturns are free for 45 days.\n")
    await tab.app.add(tmp_path / "help", collection="help")
    await page.reload()
    await page.get_by_role("link", name="Compare them").click()
    await expect(page.locator("ins")).to_have_text("Returns are free for 45 days.")
    await tab.button("Bring back the original").click()
    await tab.button("Drop my change").click()
    await tab.says("as its file has it")

    await tab.go("documents")
    await tab.says("Add documents")
    corrected = {
        "name": "returns.md",
        "mimeType": "text/markdown",
        "buffer": b"Returns are free for 90 days.",
    }
    await page.locator("input[type=file]").set_input_files(corrected)
    await tab.says("Shoppers now get your returns.md")
    assert "90 days" in (await tab.ask(RETURNS)).answer

    await tab.go("teach?tab=guidance")
    await tab.says("small model")
    await page.get_by_label("New guidance").fill("Be brief.")
    await tab.button("Add guidance").click()
    await tab.button("Edit").click()
    await page.get_by_label("Guidance", exact=True).fill("Be very brief.")
    await tab.button("Save").click()
    await expect(page.locator("article > p")).to_have_text("Be very brief.")
    await tab.go("teach?question=Are+you+hiring%3F")
    await expect(page.get_by_label("The question")).to_have_value("Are you hiring?")
