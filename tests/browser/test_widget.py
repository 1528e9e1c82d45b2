"""The shop widget, the demo storefront and the staff's inbox, in Chromium."""

import pytest
from playwright.async_api import expect

from planhop import ScriptedModel, ToolContext
from planhop.core.blocks import Card, CardsBlock, ImageBlock, TableBlock
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from tests.browser.kit import BOX, MARKUP, Doors, on_another_site
from tests.engine.team.kit import Store, doing, everywhere, reading
from tests.engine.team.menus import Counter, in_german

pytestmark = pytest.mark.asyncio(loop_scope="session")

PICTURE = "data:image/svg+xml,%3Csvg%20xmlns='http://www.w3.org/2000/svg'/%3E"


async def quiz(request: str, context: ToolContext) -> Outcome:
    colour = context.ask(f"Which colour? {MARKUP}", ["Green", MARKUP])
    source = Evidence(document="help/care.md", title=MARKUP, text="Wash it cold.")
    cards = (
        Card(id="1", title=MARKUP, price="$90", image="javascript:alert(1)", url="javascript:alert(1)"),
        Card(id="2", title=f"{colour} coat", rating=4.5, image=PICTURE, url="https://shop.example/coat"),
    )
    blocks = (
        CardsBlock(cards=cards),
        TableBlock(columns=("Name",), rows=((MARKUP,),)),
        ImageBlock(url="x", description="A coat"),
    )
    return Outcome(value=colour, reply=(Statement(f"Wash {MARKUP} cold.", (source,)),), blocks=blocks)


async def test_a_quiz_cards_tables_and_citations_keep_markup_as_text_on_another_site(visit, stack):
    tab = await on_another_site(visit, stack, [doing("finder", "coats", quiz, "find a coat")])
    page = tab.page
    await tab.write("find a coat", BOX)
    await expect(page.locator(".choice")).to_have_text(["Green", MARKUP])
    await tab.button("Green").click()

    await expect(page.locator(".card strong")).to_have_text([MARKUP, "Green coat"])
    await expect(page.locator("td")).to_have_text(MARKUP)
    await expect(page.locator(".card a")).to_have_attribute("href", "https://shop.example/coat")
    await expect(page.locator("img")).to_have_attribute("src", PICTURE)
    await tab.button("Source 1").click()
    await expect(page.locator(".quote")).to_have_text(f"{MARKUP}Wash it cold.")
    await expect(page.locator(".heard")).to_have_text(["find a coat", "Green"])
    await expect(tab.button("Green")).to_be_hidden()
    await tab.has_no_markup()
    await expect(page.locator("td")).to_have_css("color", "rgb(27, 29, 34)")


async def test_a_write_is_amended_confirmed_or_declined_and_the_chat_survives_a_reload(visit, stack):
    store, doors = Store(), Doors("a")

    async def slowly(request: str) -> Outcome:
        return Outcome(value=await doors.enter("a"), reply=(Statement("It took a while."),))

    agents = [*store.agents, doing("slow", "delays", slowly, "take ages")]
    tab = await on_another_site(
        visit, stack, agents, everywhere(reading({"only half": 'refunds("only half")'}))
    )
    page = tab.page
    await tab.write("refund my money", BOX)
    await expect(page.locator(".write dd")).to_have_text(["$40", "refund my money"])
    await tab.button("Amend").click()
    await page.keyboard.type("only half\n")
    await expect(page.locator(".write")).to_have_count(2)
    await page.reload()
    assert store.refunded == []
    await tab.button("Confirm").click()  # there is only one: the first offer is closed
    await expect(page.get_by_text("I have refunded $40.")).to_be_visible()
    await expect(tab.button("Helpful")).to_be_visible()

    await tab.write("refund my money", BOX)
    await tab.button("Decline").click()
    await expect(page.get_by_text("I have changed nothing")).to_be_visible()
    await expect(page.locator(".working")).to_be_hidden()
    assert store.refunded == ["refund my money only half"]

    async with page.expect_response("**/messages"):
        await tab.write("take ages", BOX)
    await page.reload()
    await expect(page.locator(".working")).to_be_visible()
    doors.open("a")
    await expect(page.get_by_text("It took a while.")).to_be_visible()
    heard = ["refund my money", "only half", "Confirm", "refund my money", "Decline", "take ages"]
    await expect(page.locator(".heard")).to_have_text(heard)


async def test_a_translated_chat_is_the_same_after_a_reload_and_a_typed_yes_shows_once(visit, stack):
    said = {"Geld zurück": 'de\nrefund(item="coat")', "ja, gern": "agreed", "Passt es": "de\nfit()"}
    counter, model = Counter(), reading(said, ScriptedModel(in_german), capable=False)
    tab = await on_another_site(visit, stack, counter.agents, everywhere(model))
    page = tab.page

    async def shows(selector, texts):
        """As it has streamed in, and as it is read back."""
        await expect(page.locator(selector)).to_have_text(texts)
        await expect(page.locator(".working")).to_be_hidden()
        heard = await page.locator(".heard").all_text_contents()
        await page.reload()
        await expect(page.locator(selector)).to_have_text(texts)
        await expect(page.locator(".heard")).to_have_text(heard)
        return heard

    await tab.write("Geld zurück", BOX)
    await shows(
        ".write :is(p, dt, dd)", ["Soll ich es erstatten?", "Betrag", "$40", "Artikel", "der Mantel Alder"]
    )
    await expect(tab.button("Confirm")).to_be_visible()
    await tab.write("ja, gern", BOX)
    assert await shows(".reply p", ["Ich habe 40,00 $ erstattet."]) == ["Geld zurück", "ja, gern"]
    await expect(tab.button("Confirm")).to_be_hidden()

    await tab.write("Passt es", BOX)
    await shows(".question :is(p, .choice)", ["Welche Größe?", "S", "M"])
    await tab.button("M").click()
    heard = await shows(".reply p", ["Ich habe 40,00 $ erstattet.", "Größe M ist da."])
    assert (heard[2:], counter.done) == (["Passt es", "M"], [("refund", "coat", "ja, gern")])


async def test_staff_approve_a_write_and_send_an_edited_draft_to_the_shopper(visit, stack):
    store = Store()
    tab = await on_another_site(visit, stack, store.agents, team={"assist": True})
    page, shop = tab.page, tab.page.url
    await tab.write("refund my money", BOX)
    await expect(page.get_by_text("One of our staff will reply here.")).to_be_visible()

    await page.goto(f"{tab.client.address}/#/inbox")
    await page.locator(".talks a").click()
    await tab.button("Approve").click()
    await expect(page.get_by_label("The reply")).to_have_value("I have refunded $40.")
    await page.get_by_label("The reply").fill(f"Done! {MARKUP}")
    await tab.button("Send").click()
    await expect(page.get_by_text("All is seen to")).to_be_visible()

    await page.goto(shop)
    await expect(page.locator(".messages > *")).to_have_text(["refund my money", f"Done! {MARKUP}"])
    assert store.refunded == ["refund my money"]


async def test_a_draft_that_staff_discard_never_reaches_the_shopper(visit, stack):
    store = Store()
    tab = await on_another_site(visit, stack, store.agents, team={"assist": True})
    page, shop = tab.page, tab.page.url
    await tab.write("refund my money", BOX)
    await expect(page.get_by_text("One of our staff will reply here.")).to_be_visible()

    await page.goto(f"{tab.client.address}/#/inbox")
    await page.locator(".talks a").click()
    await tab.button("Decline").click()
    await expect(page.get_by_label("The reply")).to_have_value("All right, I have changed nothing.")
    await tab.button("Discard").click()
    await expect(page.locator(".talks")).to_contain_text("Needs a reply")
    await tab.button("Close").click()
    await expect(page.get_by_text("All is seen to")).to_be_visible()

    await page.goto(shop)
    await expect(page.locator(".heard")).to_have_text(["refund my money"])
    await expect(page.locator(".messages .reply")).to_have_count(0)
    assert store.refunded == []


async def test_the_storefront_shows_products_and_a_customers_chat_ends_when_they_sign_out(
    visit, tmp_path, monkeypatch
):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret that is long enough")
    (products := tmp_path / "products.csv").write_text(
        f"Handle,Title,Variant SKU,Variant Price\ncoat,{MARKUP},C1,90\nhat,Felt Hat,H1,20\n"
    )
    (orders := tmp_path / "orders.json").write_text(
        '{"version": 1, "customers": [{"id": "ada", "email": "ada@example.com", "name": "Ada"}],"orders": []}'
    )
    shop = {
        "name": f"Shop {MARKUP}",
        "agents": ["human_transfer"],
        "catalogue": {"products": [products]},
        "orders": {"seed": orders},
    }
    tab = await visit(
        everywhere(reading({"I want to talk": "talk_to_person()"})), config={"shop": shop}, path=None
    )
    page, address = tab.page, tab.client.address
    await page.goto(f"{address}/store#token={await tab.app.shop.token('ada')}")
    await expect(page.locator("main .card strong")).to_have_text([MARKUP, "Felt Hat"])
    await tab.button("Chat with us").click()
    await expect(page.get_by_role("dialog", name=shop["name"])).to_be_visible()
    await tab.write(f"I want to talk to a person {MARKUP}", BOX)
    await expect(tab.button("Helpful")).to_be_visible()
    await expect(tab.button("Add a photo")).to_be_hidden()
    await tab.has_no_markup()

    await page.goto(f"{address}/#/inbox")
    await page.get_by_role("link", name="Ada").click()
    await expect(page.locator(".thread .ticket")).to_contain_text("Customer: Ada (ada)")
    await expect(page.locator(".line.customer")).to_contain_text(MARKUP)
    await tab.button("Close").click()
    await expect(page.get_by_text("All is seen to")).to_be_visible()

    await page.goto(f"{address}/store")
    await expect(page.get_by_role("dialog", name=shop["name"])).to_be_visible()
    await expect(page.locator(".heard")).to_have_count(0)
    assert await page.evaluate("localStorage.length") == 0
