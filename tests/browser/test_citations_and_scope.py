"""The original page and rows behind a citation, and the scope of a conversation."""

import json

import pytest
from playwright.async_api import expect

from planhop import ScriptedModel
from tests.browser.kit import MARKUP
from tests.browser.test_accidents import store_run
from tests.integrations.kit import roles, sources_in
from tests.server.kit import upload
from tests.server.test_api_citations import REPORT

pytestmark = pytest.mark.asyncio(loop_scope="session")

OPEN = """async (citation) => {
    const [{ openCitation }, { createPanel }, { Client }] = await Promise.all(
        ["app/citation", "app/panel", "shared/client"].map((name) => import(`/assets/${name}.js`)));
    const panel = createPanel();
    document.querySelector(".panel").replaceWith(panel.node);
    openCitation({ panel, api: new Client(new URL("api/", location.href)) }, citation);
}"""


async def test_a_pdf_opens_at_its_marked_page_until_the_file_changes(visit, tmp_path):
    tab = await visit(path=None)
    page = tab.page
    (file := tmp_path / "report.pdf").write_bytes(REPORT)
    await tab.app.add(file)
    [passage] = await tab.app.search("Sales Lindau", k=1)
    await page.goto(await store_run(tab, "It rose [1].", [passage.as_evidence((6, 20))]))
    await tab.button("Source 1").click()
    await expect(page.get_by_alt_text("Page 2")).to_be_visible()
    await expect(page.locator(".marked")).to_be_in_viewport()
    width = (await page.locator(".marked").bounding_box())["width"]
    await tab.button("Zoom in").click()
    assert (await page.locator(".marked").bounding_box())["width"] == pytest.approx(1.5 * width, rel=0.05)
    await tab.button("Next page").click()
    await expect(page.get_by_alt_text("Page 3")).to_be_visible()
    await expect(page.locator(".marked")).to_have_count(0)
    await tab.button("Back to the quote on page 2").click()
    await expect(page.locator(".marked")).to_be_in_viewport()
    async with page.expect_download() as saving:
        await tab.button("Download").click()
    saved = await saving.value
    assert (saved.suggested_filename, (await saved.path()).read_bytes()) == ("report.pdf", REPORT)

    file.write_bytes(REPORT + b"\n")
    await tab.button("Source 1").click()
    await expect(page.get_by_text("The file has changed since it was added")).to_be_visible()
    await expect(page.locator(".panel mark")).to_have_text("rose in Lindau")
    await expect(tab.button("Download")).to_have_count(0)


async def test_a_bare_citation_of_a_row_opens_its_table(visit):
    tab = await visit()
    await upload(tab.client, {"pay.csv": f"name,salary\nAda,100\n{MARKUP},250\nCy,70\n"})
    await tab.page.evaluate(OPEN, {"document": "uploads/pay.csv", "location": "row 3", "quote": "250"})
    await expect(tab.page.locator(".panel th")).to_have_text(["Row", "name", "salary"])
    await expect(tab.page.locator(".panel tbody tr")).to_have_count(3)
    await expect(tab.page.locator(".panel [aria-current] td")).to_have_text(["3", MARKUP, "250"])
    await expect(tab.page.locator(".panel mark")).to_have_text("250")
    await tab.has_no_markup()


async def test_a_scope_holds_through_follow_ups_and_reloads_and_shows_on_its_runs(visit, tmp_path):
    read = []

    def answer(prompt):
        read.append(sorted(text[-5:-1] for _, _, text in sources_in(prompt)))
        return "Not found"

    tab = await visit(roles(solver=ScriptedModel(answer)), path=None)
    page = tab.page
    for collection, years in ((MARKUP, range(2020, 2024)), ("mail", range(1900, 2000))):
        rows = (
            {"id": f"memo {year}", "text": f"Sales rose in {year}.", "date": f"{year}-05-01"}
            for year in years
        )
        (file := tmp_path / f"{years[0]}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        await tab.app.add(file, collection=collection)
    await page.goto(tab.client.address)
    chips, tally = page.locator(".scope .tag"), page.locator(".tally")

    async def ask(question, turns):
        await page.get_by_label("Strategy").select_option("oneshot")
        await tab.write(question)
        await expect(page.locator(".turn footer .badge")).to_have_count(turns)
        turn = page.locator(".turn").last
        notices = turn.get_by_text("Only the chosen documents were read")
        await expect(notices).to_have_count(await turn.get_by_label("Scope").count())
        return read[-1]

    await page.get_by_label("Your question").fill("Half a question")
    await tab.button("All documents: choose").click()
    await expect(tally).to_have_text("104 documents in scope")
    await page.locator(".shelves").get_by_label(MARKUP).check()
    await page.get_by_label("From", exact=True).fill("2022")
    await page.get_by_label("To", exact=True).fill("2021")
    async with page.expect_response(lambda response: '"limit":0' in (response.request.post_data or "")):
        await tab.button("Apply").click()
    await expect(tally).to_contain_text("ends before it starts")
    await page.get_by_label("To", exact=True).fill("")
    await expect(tally).to_have_text("2 documents in scope")
    await tab.button("Apply").click()
    await expect(chips).to_have_text([MARKUP, "date: from 2022"])
    await expect(page.get_by_label("Your question")).to_have_value("Half a question")
    await page.reload()
    assert await ask("Did sales rise?", 1) == ["2022", "2023"]
    await page.reload()
    assert await ask("Did sales rise again?", 2) == ["2022", "2023"]

    await tab.button("Remove date: from 2022").click()
    await tab.button(f"Remove {MARKUP}").click()
    await tab.button("All documents: choose").click()
    await page.get_by_label("Search the documents").fill("memo 1987")
    await page.get_by_role("checkbox", name="memo 1987").check()
    await tab.button("Apply").click()
    await expect(chips).to_have_text(["memo 1987"])
    assert await ask("And did sales rise here?", 3) == ["1987"]
    await page.reload()
    await expect(page.locator(".turn .tags")).to_have_text([f"{MARKUP}date: from 2022"] * 2 + ["memo 1987"])
    await tab.has_no_markup()
    await page.goto(f"{tab.client.address}/#/")
    await expect(tab.button("All documents: choose")).to_be_visible()
