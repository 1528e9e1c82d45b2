"""The Inbox and Conversations in Chromium, with the shopper's widget in a second tab."""

import pytest
from playwright.async_api import expect

from planhop.app.api import Internals
from planhop.core.scope import Scope
from tests.browser.kit import BOX, MARKUP, Tab, on_another_site
from tests.engine.team.kit import Store, everywhere, reading
from tests.server.test_api_conversations import READ, SHOP
from tests.server.test_api_shoppers import Shopper

pytestmark = pytest.mark.asyncio(loop_scope="session")

REPLY = "The reply"


async def staff_tab(tab, path):
    staff = Tab(tab.app, tab.client, await tab.page.context.new_page())
    staff.errors = tab.errors
    await staff.page.goto(f"{tab.client.address}/#/{path}")
    return staff


async def has_done(page, words):
    """A change may show before its request has returned, and until then the next click is ignored."""
    await expect(page.locator("body > [role=status]")).to_have_text(words)


async def test_staff_find_a_bad_reply_take_over_live_and_hand_back(visit, stack):
    tab = await on_another_site(visit, stack, Store().agents)
    staff = await staff_tab(tab, "conversations")
    page, chat = staff.page, tab.page.locator(".messages")
    await expect(page.get_by_text("No conversations yet")).to_be_visible()
    await tab.write("where is my parcel", BOX)
    await tab.button("Not helpful").click()
    await page.get_by_label("Rating").select_option("Helpful")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()
    await page.get_by_label("Rating").select_option("Not helpful")
    await page.get_by_label("Date", exact=True).select_option("Last 7 days")
    await page.get_by_role("link", name="where is my parcel").click()
    link = await page.get_by_role("link", name="Correct this").get_attribute("href")
    await page.goto(f"{tab.client.address}/{link.replace('teach', 'conversations')}")
    await page.reload()  # or the screen that is leaving could take the click
    await staff.button("Plan and sources").click()
    await expect(page.locator(".panel .step").first).to_be_visible()
    await staff.button("Close the panel").click()

    await staff.button("Take over").dblclick()
    await has_done(page, "Taken over")
    await expect(chat).to_contain_text("One of our staff has joined")
    wide = page.viewport_size
    await page.set_viewport_size({"width": 390, "height": 800})
    for tool in (page.get_by_label("Assignee"), page.get_by_role("link", name="Save as a check")):
        await expect(tool).to_be_in_viewport(ratio=1)
    await page.set_viewport_size(wide)
    await page.get_by_label(REPLY).fill(f"Sorry! {MARKUP}")
    await page.get_by_role("link", name="Documents").click()
    await expect(page.get_by_role("heading", name="Documents", exact=True)).to_be_visible()
    await page.go_back()
    await expect(page.get_by_label(REPLY)).to_have_value(f"Sorry! {MARKUP}")
    await staff.button("Send").dblclick()
    await has_done(page, "Sent")
    await expect(chat.locator("[data-from]")).to_have_text([f"Sorry! {MARKUP}"])

    await tab.write("find a raincoat", BOX)
    await expect(page.locator(".origin")).to_contain_text("Draft")
    await expect(chat.locator(".card")).to_have_count(0)
    await staff.button("Send").click()
    await expect(chat.locator(".card")).to_contain_text("blue raincoat")
    await expect(page.get_by_label(REPLY)).to_have_value("")  # with that, the buttons are drawn again
    await staff.button("Hand back").click()
    await expect(chat).to_contain_text("You are talking to the assistant again.")
    await staff.has_no_markup()
    await tab.has_no_markup()


async def test_a_ticket_comes_with_a_reply_and_every_ticket_can_be_reached_closed_and_reopened(visit):
    tab = await visit(everywhere(reading(READ, capable=False)), config={"shop": SHOP}, path=None)
    page, store = tab.page, Internals.of(tab.app).components.conversations
    for number in range(53):
        await store.record(Scope(user=f"visitor:{number}"), "c", 1 + number, None, (), ticket=f"X{number}")
    shopper = await Shopper.of(tab.client)
    await shopper.say("a person, at kit@example.com")
    await page.goto(f"{tab.client.address}/#/inbox")
    await tab.button("Show more").click()
    await page.get_by_role("link", name="kit@example.com").click()
    await expect(page.locator(".origin")).to_have_text("Suggested reply")
    await tab.button("Send").click()
    await expect(page.locator(".line.message")).to_contain_text("thank you for waiting")
    await tab.button("Close").dblclick()
    await has_done(page, "Closed")
    await expect(page.locator(".talks li")).to_have_count(53)
    await tab.button("Closed").click()
    await expect(page.locator(".talks li")).to_have_count(1)
    await tab.button("Reopen").click()
    await expect(page.get_by_text("Nothing is closed")).to_be_visible()
    assert await tab.app.shop.tickets() == []


async def test_a_write_is_edited_in_a_form_and_what_was_typed_outlives_the_decision(visit, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    tab = await visit(everywhere(reading(READ)), config={"shop": SHOP, "team": {"assist": True}}, path=None)
    page, shopper = tab.page, await Shopper.of(tab.client, customer_token=await tab.app.shop.token("ben"))
    await shopper.say("swap it")
    await page.goto(f"{tab.client.address}/#/inbox")
    await page.get_by_role("link", name="Ben").click()
    await expect(page.locator(".origin")).to_contain_text("Draft")
    await page.get_by_label(REPLY).fill("All sorted, Ben.")
    await tab.button("Edit").click()
    await expect(page.locator(".request")).not_to_contain_text("FCH")
    await page.get_by_label("Swap").select_option("FCH-NAVY-S")
    await tab.button("Review the change").click()
    await expect(page.locator(".request .facts")).to_contain_text("Navy, S")
    await tab.button("Approve").click()
    await expect(page.locator(".deed").last).to_contain_text("default approved")
    await expect(page.locator(".others")).to_contain_text("is requested")
    await tab.button("Send").click()
    await expect(page.locator(".replying .problem")).to_contain_text("The draft has changed")
    await tab.button("Use it").click()
    await tab.button("Send").click()
    await expect(page.locator(".line.sent")).to_contain_text("All sorted, Ben.")
    assert "is requested" in (await shopper.transcript())[-1]["text"]
