"""The example shop's widget as a shopper meets it, also on a narrow phone."""

import pytest
from playwright.async_api import expect

from planhop.shop.orders.customers import signed_token
from tests.browser.kit import BOX
from tests.engine.team.kit import everywhere, reading
from tests.shop.catalogue.kit import FASHION

pytestmark = pytest.mark.asyncio(loop_scope="session")

PHONE = {"width": 320, "height": 568}
SAID = {
    "Please cancel order 1057": 'cancel_order(order="1057")',
    "can I try it on?": "try_on()",
    "show me the size chart": "size_chart()",
    "Change the address": (
        'change_address(order="1057", street="8 Wharf Road", city="London", postcode="N1 7GR", country="UK")'
    ),
    "Sign me up for the newsletter": "leave_contact()",
    "bob@example.com": "leave_contact()",
}
IN_THE_CHAT = "document.activeElement.shadowRoot?.activeElement?.closest('.window') != null"


@pytest.fixture
def arrive(visit, monkeypatch):
    """`await arrive(seconds)` opens the chat with a token of Ada's that is good for so long."""
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret that is long enough")

    async def open_chat(seconds=None, tab=None, screen=None):
        shop = {name: value for name, value in FASHION.items() if name != "agents"}
        tab = tab or await visit(
            everywhere(reading(SAID, capable=False)), config={"shop": shop | {"leads": {}}}, path=None
        )
        if screen:
            await tab.page.set_viewport_size(screen)
        token = f"#token={signed_token('PLANHOP_SHOP_SECRET', 'default', 'ada', seconds)}" if seconds else ""
        await tab.page.goto("about:blank")
        await tab.page.goto(f"{tab.client.address}/store{token}")
        await expect(tab.page.locator("planhop-chat")).to_be_attached()
        if await tab.button("Chat with us").is_visible():
            await tab.button("Chat with us").click()
        return tab

    return open_chat


async def says(tab, message, reply):
    await expect(tab.page.locator(".working")).to_be_hidden()
    await tab.write(message, BOX)
    await expect(tab.page.locator(".messages")).to_contain_text(reply)


async def test_a_token_that_has_run_out_costs_only_the_orders(arrive):
    tab = await arrive(-5)
    notice = tab.page.get_by_text("Your sign-in has run out")
    await expect(notice).to_be_visible()
    await says(tab, "Harbour Raincoat", "I found the Harbour Raincoat")
    await says(tab, "Please cancel order 1057", "Please sign in")
    await arrive(-5, tab)
    await expect(tab.page.locator(".heard")).to_have_count(2)
    await arrive(600, tab)
    await says(tab, "Please cancel order 1057", "Shall I cancel order 1057?")
    await expect(notice).to_be_hidden()


async def test_a_new_conversation_can_be_undone_until_it_is_used(arrive):
    tab = await arrive()
    undo, heard = tab.button("Go back to the last one"), tab.page.locator(".heard")
    await says(tab, "Harbour Raincoat", "I found")
    await tab.button("Start a new conversation").click()
    await expect(heard).to_have_count(0)
    await undo.click()
    await expect(heard).to_have_text(["Harbour Raincoat"])
    await tab.page.reload()
    await expect(heard).to_have_text(["Harbour Raincoat"])
    await tab.button("Start a new conversation").click()
    await expect(undo).to_be_visible()
    await says(tab, "can I try it on?", "This shop has no virtual try-on")
    await expect(undo).to_be_hidden()


async def test_on_a_narrow_phone_the_buttons_fit_and_focus_stays_in_the_chat(arrive):
    tab = await arrive(600, screen=PHONE)
    page = tab.page
    await says(tab, "Please cancel order 1057", "Shall I cancel")
    boxes = [await tab.button(name).bounding_box() for name in ("Confirm", "Amend", "Decline")]
    assert len({(box["y"], box["height"]) for box in boxes}) == 1
    assert boxes[0]["height"] < 45
    assert boxes[-1]["x"] + boxes[-1]["width"] < PHONE["width"]
    await tab.button("Confirm").click()
    await expect(page.get_by_text("Order 1057 is cancelled")).to_be_visible()
    for key in ["Tab"] * 12 + ["Shift+Tab"] * 12:
        await page.keyboard.press(key)
        assert await page.evaluate(IN_THE_CHAT)
    await tab.button("Source 1").first.click()
    await expect(page.locator(".quote figcaption").last).to_have_text("Order 1057")


async def test_the_size_chart_is_a_table_with_a_titled_source(arrive):
    tab = await arrive(screen=PHONE)
    await says(tab, "show me the size chart", "Here is the size chart")
    await expect(tab.page.get_by_role("row", name="M 92-100")).to_be_visible()
    await tab.button("Source 1").click()
    await expect(tab.page.locator(".quote figcaption")).to_have_text("Size chart")


async def test_an_order_is_not_sent_abroad_and_an_address_alone_is_no_lead(arrive):
    tab = await arrive(600)
    await says(tab, "Change the address of order 1057 to 8 Wharf Road, London N1 7GR, UK", "as ticket T1")
    await says(tab, "Sign me up for the newsletter", "Shall I pass this to our team")
    await says(tab, "no", "I have changed nothing")
    await says(tab, "bob@example.com", "I have saved nothing")
    await expect(tab.button("Confirm")).to_have_count(0)
