"""From a card in the chat to a cart: on the demo store, by a platform's link, and by the event."""

import json
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

from planhop.app.api import Internals
from planhop.shop.carts import Carts
from tests.browser.kit import BOX, MARKUP
from tests.engine.team.kit import everywhere, reading
from tests.loopback import Reply, Server

pytestmark = pytest.mark.asyncio(loop_scope="session")

HEAD = (
    "Handle,Title,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,Variant Inventory Qty,"
    "Variant Price,Variant Compare At Price,Variant ID"
)
ROWS = [
    "coat,Rain Coat,Color,Green,Size,S,GS,0,90,120,11",
    "coat,,,Green,,M,GM,3,90,120,12",
    "coat,,,Green,,L,GL,3,90,120,13",
    f"coat,,,{MARKUP},,M,BM,3,110,,14",
    "hat,Felt Hat,,,,,HAT,3,20,,",
    *(f"yarn,Sock Yarn,Color,Shade {n},,,Y{n},3,6,,{100 + n}" for n in range(60)),
]
PATIENT = "const timer = setTimeout; setTimeout = (then, ms) => timer(then, ms === 2000 ? 90000 : ms)"
"""After two seconds the widget goes on without the server, which a loaded machine must not bring about."""


def shop_with(tmp_path, **catalogue):
    (file := tmp_path / "products.csv").write_text("\n".join([HEAD, *ROWS]))
    return {"agents": ["product_search"], "catalogue": {"products": [file], **catalogue}}


def model():
    return everywhere(reading({"what else": 'search_products(kind="Felt Hat")'}, capable=False))


async def shown(tab, title, message=None):
    await expect(tab.page.locator("planhop-chat")).to_be_attached()
    if await tab.button("Chat with us").is_visible():
        await tab.button("Chat with us").click()
    async with tab.page.expect_response("**/runs/*/events*"):  # or an earlier reply could pass for this one
        await tab.write(message or title, BOX)
    await expect(tab.page.locator(".message").last).to_contain_text(title)
    await expect(tab.page.locator(".working")).to_be_hidden()
    return tab.page.locator(".messages .card").last


async def viewing(tab):
    """What the server made of the page of the last message."""
    url = next(each for each in reversed(tab.requested) if "/runs/" in each and "/events" in each)
    journal, run_id = Internals.of(tab.app).components.journal, url.split("/")[-2]
    return (await journal.events(await journal.owner(run_id), run_id))[0].viewing


async def adds(tab):
    carts = Carts(Internals.of(tab.app).components.store)
    return sum(each.adds for each in await carts.by_day("default", date.today() - timedelta(1), date.today()))


async def test_on_the_demo_store_a_variant_is_chosen_and_joins_the_cart(visit, tmp_path):
    tab = await visit(model(), config={"shop": shop_with(tmp_path)}, path="/store")
    page = tab.page
    await page.add_init_script(PATIENT)
    await page.set_viewport_size({"width": 320, "height": 568})
    await page.get_by_role("link", name="Felt Hat").click()
    await tab.button("Add to cart: Felt Hat").click()
    card = await shown(tab, "Rain Coat")
    assert await viewing(tab) == "hat"
    await expect(card.locator(".price")).to_have_text("$90 was $120")
    await card.get_by_role("button").press("Enter")
    await expect(card.get_by_role("status")).to_have_text("Choose the size first.")
    await expect(card.get_by_label("Size")).to_be_focused()
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(card.get_by_role("button")).to_have_text("Sold out")
    await card.get_by_label("Size").select_option("M")
    await card.get_by_label("Color").select_option(MARKUP)
    await expect(card.locator(".price")).to_have_text("$110")
    async with page.expect_response("**/additions"):
        await card.get_by_role("button").click()
    await expect(card.get_by_role("status")).to_have_text("Added to your cart.")

    await tab.app.shop.remove_products("coat")
    await card.get_by_role("button").click()
    await expect(card.get_by_role("status")).to_contain_text("no longer in stock")
    await tab.app.shop.import_products(tmp_path / "products.csv")
    await tab.button("Close the chat").click()
    await page.get_by_role("link", name="Cart 2").click()
    await expect(page.locator(".total")).to_have_text("Total $130.00")
    await tab.has_no_markup()
    await tab.button("One less: Felt Hat").click()
    await expect(page.locator(".lines li")).to_have_count(1)
    assert await adds(tab) == 1


async def test_another_site_is_read_for_its_product_and_gets_a_link_or_the_event(visit, stack, tmp_path):
    data = {"@graph": [{"@type": "Product", "name": "A coat", "offers": [{"sku": "GM"}]}]}

    def site_page(_):
        html = f'<!doctype html><script type="application/ld+json">{json.dumps(data)}</script>'
        html += f'<script src="{tab.client.address}/widget.js"></script>'
        return Reply(html, headers={"Content-Type": "text/html"})

    site = Server([site_page])
    await site.start(None)
    stack.push_async_callback(site.stop)
    config = {"shop": shop_with(tmp_path, site_url=site.url), "server": {"origins": {"default": [site.url]}}}
    tab = await visit(model(), config=config, path=None)
    tab.origins.append(site.url)
    await (page := tab.page).add_init_script(PATIENT)
    await page.goto(site.url)

    card = await shown(tab, "Sock Yarn")
    assert await viewing(tab) == "coat"
    await card.get_by_label("Color").select_option("Shade 59")
    await card.get_by_role("button").click()
    await page.wait_for_url(f"{site.url}/cart/add?id=159&quantity=1")

    await page.evaluate("planhop.setProduct('Y3')")
    card = await shown(tab, "Felt Hat", "what else")
    assert await viewing(tab) == "yarn"
    await card.get_by_role("button").click()
    await page.wait_for_url(f"{site.url}/products/hat")
    assert await adds(tab) == 1

    card = await shown(tab, "Felt Hat")
    assert await viewing(tab) == "hat"
    await page.evaluate(
        "document.addEventListener('planhop:add-to-cart', e => (e.preventDefault(), window.got = e.detail))"
    )
    async with page.expect_response("**/additions"):
        await card.get_by_role("button").click()
    got = await page.evaluate("got")
    assert (got["variant"], got["amount"], got["currency"], await adds(tab)) == ("HAT", "20.00", "USD", 2)
