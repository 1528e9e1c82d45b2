"""Grids, reports, saving and charts on the page."""

from pathlib import Path

import pytest
from playwright.async_api import expect

from planhop import ScriptedModel
from planhop.core.errors import ModelError
from tests.app.test_grids import FILES, MANAGER, RENT, reading
from tests.browser.kit import MARKUP
from tests.engine import test_reports as reports
from tests.scripts import alone, citing, text_of

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def opened(visit, folder, files, reply, path):
    tab = await visit(alone(ScriptedModel(reply, window=32000)), path=None)
    for name, text in files.items():
        (folder / name).write_text(text)
    await tab.app.add([folder / name for name in files])
    await tab.page.goto(tab.client.address + path)
    return tab


async def saved(tab, kind):
    async with tab.page.expect_download() as download:
        await tab.button(f"Save as {kind}").click()
    return Path(await (await download.value).path()).read_text("utf-8-sig")


async def test_a_grid_from_its_making_to_its_deletion(visit, tmp_path):
    is_down = True

    def model(prompt):
        if is_down:
            raise ModelError("the model is down")
        return reading(prompt)

    files = {"hull.md": FILES["hull.md"], f"york {MARKUP}.md": FILES["york.md"]}
    tab = await opened(visit, tmp_path, files, model, "/#/grids")
    page, cells = tab.page, tab.page.locator(".grid td")
    await page.get_by_label("Questions, one a line").fill(RENT)
    await tab.button("Make the grid").click()
    await expect(page.locator(".notice")).to_contain_text("the model is down")
    is_down = False
    await tab.button("Try again").click()
    await expect(cells).to_contain_text(["4,000 euros", "2,500 euros"])
    await tab.write(MANAGER, "Another question")
    await expect(cells).to_contain_text(["4,000 euros", "Omar Haddad", "2,500 euros", "not stated"])
    await tab.button("Omar Haddad").click()
    await expect(page.locator(".panel mark")).to_contain_text("Omar Haddad")
    await tab.button(f"Chart: {RENT}").click()
    await expect(page.locator(".panel .chart rect")).to_have_count(2)
    await tab.has_no_markup()
    assert '"4,000 euros",Omar Haddad' in await saved(tab, "CSV")
    await tab.button(f"Edit: {RENT}").click()
    await tab.button("Remove the column").click()
    await expect(cells).to_have_count(2)
    await tab.button("All documents: choose").click()
    await page.get_by_role("checkbox", name="hull.md").check()
    await tab.button("Apply").click()
    await expect(cells).to_have_count(1)
    await page.locator(".screens").get_by_text("Grids").click()
    await expect(page.locator(".grids > li")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    await tab.button(f"Delete the grid: {MANAGER}").click()
    await expect(page.locator(".grids > li")).to_have_count(0)


async def test_a_report_from_an_edited_outline(visit, tmp_path):
    tab = await opened(visit, tmp_path, reports.FILES, reports.writing()[0], "/")
    page = tab.page
    await page.get_by_label("Write a report").check()
    await tab.write(reports.REQUEST)
    await tab.button("Move section 2 up").click()
    await tab.button("Remove section 2").click()
    await tab.button("Add a section").click()
    await page.get_by_label("Heading of section 2").fill("Risk: cover")
    await page.get_by_label("Question of section 2").fill("Who insures the depot?")
    await page.reload()
    await tab.button("Write the report").click()
    await tab.ends("Partly answered")
    await expect(page.locator(".sections strong")).to_have_text(["Leaving", "Risk – cover"])
    assert "## Leaving\n\nIt takes six months [1]." in await saved(tab, "Markdown")


async def test_a_table_is_drawn_from_its_sources(visit, tmp_path):
    rows = "| Hull | 4,000 euros {4,000} |\n| York | 2,500 euros {2,500} |\n| Leeds | unknown |"
    tab = await opened(visit, tmp_path, FILES, citing(f"| Depot | Rent |\n|---|---|\n{rows}"), "/")
    await tab.page.set_viewport_size({"width": 1280, "height": 640})
    await tab.write(RENT)
    await tab.ends("Answered")
    await tab.page.locator("main").evaluate("main => main.scrollTo(0, 0)")
    await tab.button("Chart this table").click()
    await expect(tab.page.locator(".chart svg")).to_be_visible()
    await expect(tab.page.locator(".charts")).to_be_in_viewport(ratio=1)
    chart, box = [await tab.page.locator(each).bounding_box() for each in (".charts", ".asking")]
    assert chart["y"] + chart["height"] <= box["y"]
    await expect(tab.page.get_by_role("img", name="Bar chart: Rent")).to_contain_text("€2,500")
    await expect(tab.page.locator(".charts details")).to_contain_text("Leeds “unknown”: it has no figure")
    await tab.button("Line").click()
    await expect(tab.page.locator(".chart circle")).to_have_count(2)


async def test_the_whole_result_of_a_query_is_drawn(visit, tmp_path):
    def reply(prompt):
        return citing("Hull pays most {SELECT}.")(prompt) if "30 | Hull" in text_of(prompt) else "E1 = Who?"

    tab = await opened(visit, tmp_path, {"rents.csv": "depot,rent\nHull,10\nHull,20\nYork,5\n"}, reply, "/")
    await tab.open_run('E1 = tables("SELECT sum(rent) AS total, depot FROM rents GROUP BY depot")')
    await expect(tab.step("E1").locator(".result")).to_have_text("2 rows: 30, Hull; 5, York")
    await tab.button("Chart the whole result of source 1").click()
    await expect(tab.page.locator(".chart rect")).to_have_text(["Hull · total: 30", "York · total: 5"])
