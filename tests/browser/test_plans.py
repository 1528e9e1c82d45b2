"""The plan that the page shows is the plan that ran."""

import re

import pytest
from playwright.async_api import expect

from planhop import ScriptedModel
from planhop.models.settings import ROLES
from tests.engine.kit import prompted
from tests.integrations.kit import BORN, TWO_HOPS, roles
from tests.server.kit import upload

pytestmark = pytest.mark.asyncio(loop_scope="session")

FILES = {
    "mill.md": "Alder Mill was founded by Greta Holm.",
    "greta.md": "Greta Holm was born in Bergen.",
    "pay.md": "Greta Holm draws a salary of 91,000.",
}


async def with_files(visit, models):
    tab = await visit(models, path=None)
    await upload(tab.client, FILES)
    await tab.page.goto(tab.client.address)
    return tab


async def ask_and_edit(tab, question, plan):
    await tab.page.get_by_label("Let me check the plan first").check()
    await tab.write(question)
    await tab.page.get_by_label("The plan", exact=True).fill(plan)
    await tab.button("Run the plan").click()


async def test_an_edit_holds_for_its_own_run_alone(visit):
    models = roles()
    tab = await with_files(visit, models)
    await ask_and_edit(tab, BORN, TWO_HOPS.replace("Where was #E1 born?", "What salary does #E1 draw?"))
    await tab.ends("Answered")
    await expect(tab.page.locator(".plan-note")).to_have_text("Edited by you")
    await expect(tab.page.locator(".reply")).to_contain_text("91,000")

    await tab.page.goto(tab.client.address)
    await tab.page.get_by_label("Let me check the plan first").uncheck()
    await tab.write(BORN)
    await tab.ends("Answered")
    await expect(tab.page.locator(".turn")).to_have_count(1)
    await expect(tab.step("E2").locator(".task")).to_have_text("Where was Greta Holm born?")
    await expect(tab.page.locator(".prose")).to_have_text(re.compile("^Bergen"))
    assert "What salary" not in prompted(models["planner"])


async def test_a_step_that_was_replaced_gives_nothing_to_the_answer(visit):
    models = roles()
    tab = await with_files(visit, models)
    await ask_and_edit(tab, "Who founded Alder Mill?", 'E1 = find("zeppelin")')
    await tab.ends("Not found")
    await expect(tab.page.locator(".plan-note")).to_have_text("Edited by you")
    await tab.shows(E1="not_found")
    await expect(tab.page.locator(".reply")).not_to_contain_text("Greta")
    assert "founded by Greta" not in prompted(models["reviewer"]) + prompted(models["solver"])


async def test_an_answer_from_the_first_search_shows_what_it_found(visit):
    model = ScriptedModel(["Alder Mill was founded by Greta Holm [S1]."])
    tab = await with_files(visit, dict.fromkeys(ROLES, model))
    await tab.write("Who founded Alder Mill?")
    await tab.ends("Answered")
    await expect(tab.step("E1").locator(".result")).to_have_text(re.compile(r"^\d passages? from mill\.md"))
    await tab.step("E1").get_by_role("button").click()
    await expect(tab.page.locator(".panel .value")).to_contain_text("from mill.md")
    await tab.button("Timeline").click()
    await expect(tab.page.locator(".timeline strong")).to_have_text(
        ["First search", "No plan needed", "Answered"]
    )


async def test_a_follow_up_that_needs_no_step_shows_no_plan(visit):
    tab = await with_files(visit, roles({"Born where?": "none"}))
    await tab.write(BORN)
    await tab.ends("Answered")
    await tab.write("Born where?")
    await expect(tab.page.locator(".turn")).to_have_count(2)
    await tab.ends("Answered")
    turn = tab.page.locator(".turn").last
    await expect(turn.locator(".plan")).to_have_count(0)
    await expect(turn.locator("header").first).to_have_text("Born where?")
    await turn.get_by_role("button", name="Timeline").click()
    rows = [
        "Recalled 2 earlier messages",
        re.compile("^First search"),
        "Planned nothing to fetch",
        "Answered",
    ]
    await expect(tab.page.locator(".timeline .what")).to_have_text(rows)
