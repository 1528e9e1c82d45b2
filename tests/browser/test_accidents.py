"""The page under what people do by accident: reloads, second tabs, double clicks and clashing names."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from planhop.app.api import Internals
from planhop.core import events as e
from planhop.core.answer import Answer
from planhop.core.evidence import Evidence
from tests.browser.test_page import DROP
from tests.engine.kit import Shop, of_type
from tests.fakes import HashEmbedder
from tests.server.kit import upload

pytestmark = pytest.mark.asyncio(loop_scope="session")

PAY = "name,team,salary\nAda,ops,100\nBo,ops,250\nCy,dev,70\n"
TOTAL = Evidence(
    kind="row",
    document="uploads/pay.csv",
    text="SELECT SUM(salary) AS total FROM pay WHERE team = 'ops'\ntotal\n350",
)


async def store_run(tab, text, sources=(), run_id="r1", question="Well?", conversation=None):
    internals = Internals.of(tab.app)
    async with internals.runner(internals.scope).holding(run_id, new=True) as held:
        await held.log.append(
            e.RunStarted(question=question, conversation=conversation),
            e.Said(text=text, sources=tuple(sources)),
            e.RunEnded(answer=Answer(run_id=run_id, status="answered", answer=text)),
        )
    return f"{tab.client.address}/#/runs/{run_id}"


async def open_waiting(tab, plan='E1 = echo("planned")'):
    body = {"question": "Well?", "plan": plan, "approve_plan": True}
    run_id = (await tab.client.post("/api/runs", json=body)).json()["run_id"]
    await tab.page.goto(f"{tab.client.address}/#/runs/{run_id}")
    await tab.ends("Waiting for you")
    return run_id


async def texts(tab):
    return sorted(each.text for each in await tab.app.search("notes"))


async def test_a_file_whose_name_is_taken_is_asked_about_and_a_bad_one_replaces_nothing(visit):
    tab = await visit(path="/#/documents")
    page, rows = tab.page, tab.page.locator(".rows li")
    await expect(tab.button("Choose files")).to_be_visible()
    await page.evaluate(DROP, {"notes.md": "First."})
    await expect(rows).to_have_count(1)

    await page.evaluate(DROP, {"notes.md": "Second."})
    await expect(page.get_by_text("There is another file named notes.md")).to_be_visible()
    await tab.button("Keep both").click()
    await expect(rows).to_have_count(2)

    await page.evaluate(DROP, {"notes.md": ""})
    await tab.button("Replace").click()
    await expect(page.get_by_text("The earlier copy stays")).to_be_visible()
    assert await texts(tab) == ["First.", "Second."]

    await page.evaluate(DROP, {"notes.md": "Third."})
    await tab.button("Replace").click()
    await expect(page.get_by_text("Replaced: notes.md")).to_be_visible()
    assert await texts(tab) == ["Second.", "Third."]


async def test_indexing_shows_again_after_a_reload_and_a_file_of_rows_goes_whole(visit, monkeypatch):
    embed, go_on = HashEmbedder.embed, asyncio.Event()

    async def late(*arguments):
        if "passage" in arguments:
            await go_on.wait()
        return await embed(*arguments)

    monkeypatch.setattr(HashEmbedder, "embed", late)
    tab = await visit(path="/#/documents")
    page, rows = tab.page, tab.page.locator(".rows li")
    await expect(tab.button("Choose files")).to_be_visible()
    lines = "\n".join(json.dumps({"id": f"r{number}", "text": f"Fact {number}."}) for number in range(3))
    await page.evaluate(DROP, {"facts.jsonl": lines})
    await expect(page.get_by_text("Indexing 3 passages")).to_be_visible()
    await page.reload()
    await expect(page.get_by_text("Indexing 3 passages")).to_be_visible()
    go_on.set()
    await expect(page.get_by_text("1 added")).to_be_visible()
    await expect(rows).to_have_text(["facts.jsonl3 records · 3 passages"])

    await tab.button("Remove facts.jsonl").click()
    await tab.button("Remove").click()
    await expect(rows).to_have_count(0)
    assert await tab.app.documents() == []


async def test_a_long_conversation_shows_its_earlier_turns_when_asked(visit):
    tab = await visit(path=None)
    for number in range(1, 34):
        address = await store_run(tab, "Yes.", (), f"r{number}", f"Turn {number}?", conversation="long")
    await tab.page.goto(address)
    questions = tab.page.locator(".turn h2")
    await expect(questions).to_have_count(30)
    await tab.button("Show earlier questions").click()
    await expect(questions).to_have_text([f"Turn {number}?" for number in range(1, 34)])
    await expect(questions.nth(2)).to_be_in_viewport()
    await expect(tab.button("Show earlier questions")).to_be_hidden()


async def test_the_citation_of_a_total_shows_its_file_its_rows_and_its_query(visit):
    tab = await visit(path=None)
    page, panel = tab.page, tab.page.locator(".panel")
    await upload(tab.client, {"pay.csv": PAY})
    await page.goto(await store_run(tab, "It is 350 [1].", [TOTAL]))
    await tab.button("Source 1").click()
    await expect(panel.locator("figcaption")).to_have_text("Result of a querypay.csv")
    await expect(panel.locator(".result td")).to_have_text(["350"])
    await expect(panel.locator("section td:nth-child(2)")).to_have_text(["Ada", "Bo"])
    await expect(panel.locator("pre")).to_have_text(TOTAL.text.partition("\n")[0])

    await tab.app.remove("uploads/pay.csv")
    await tab.button("Source 1").click()
    await expect(page.get_by_text("has since been changed or removed")).to_be_visible()


async def test_a_question_before_any_upload_is_told_what_to_do_here(visit):
    tab = await visit()
    await tab.write("Who?")
    words = "There are no documents to answer from yet. Drop some files here first."
    await expect(tab.page.locator(".asking .problem")).to_have_text(words)


async def test_an_unsent_plan_outlives_a_reload_and_an_empty_one_is_refused_in_words(visit):
    shop = Shop()
    tab = await visit(tools=shop.tools, path=None)
    await open_waiting(tab)
    editor = tab.page.get_by_label("The plan", exact=True)
    await editor.fill(" ")
    await tab.button("Run the plan").click()
    await expect(tab.page.locator(".request .problem")).to_contain_text("The plan is empty.")
    await editor.fill('E1 = echo("mine")')
    await tab.page.reload()
    await expect(editor).to_have_value('E1 = echo("mine")')
    await tab.button("Run the plan").click()
    await expect(tab.page.locator(".settled")).to_contain_text("Approved")
    await tab.shows(E1="done")
    assert shop.calls == ["mine"]


async def test_a_plan_that_another_tab_ran_shows_what_came_of_it(visit):
    tab = await visit(tools=Shop().tools, path=None)
    run_id = await open_waiting(tab)
    await tab.client.post(f"/api/runs/{run_id}/decisions", json={"type": "approve"})
    await tab.button("Run the plan").click()
    await expect(tab.page.get_by_text("This had been decided in another tab")).to_be_visible()
    await tab.shows(E1="done")
    await expect(tab.page.locator(".problem:not(:empty)")).to_have_count(0)


async def test_cancelling_twice_is_cancelling_once(visit):
    tab = await visit(tools=Shop().tools, path=None)
    await tab.open_run("E1 = hang()")
    await tab.shows(E1="running")
    await tab.button("Cancel the run").evaluate("(button) => (button.click(), button.click())")
    await tab.ends("Cancelled")
    assert sum(url.endswith("/cancel") for url in tab.requested) == 1
    await expect(tab.page.locator(".problem:not(:empty)")).to_have_count(0)


async def test_a_rating_is_taken_back(visit):
    tab = await visit(path=None)
    await tab.page.goto(await store_run(tab, "Yes."))
    for pressed in ("true", "false"):
        await tab.button("Good answer").click()
        await expect(tab.button("Good answer")).to_have_attribute("aria-pressed", pressed)
    await tab.page.reload()
    await expect(tab.button("Good answer")).to_have_attribute("aria-pressed", "false")
    assert [event.good for event in of_type(await tab.app.events("r1"), "rated")] == [True, None]


async def test_on_a_phone_a_citation_is_a_fingers_size_and_nothing_overflows(visit):
    tab = await visit(path=None)
    await tab.page.set_viewport_size({"width": 340, "height": 640})
    marks = "".join(f"[{number}]" for number in range(1, 10))
    text = f"It is in **Tampere** {marks}.\n\n|{' column |' * 9}\n|{'---|' * 9}\n\n```\n{'x' * 200}\n```"
    await tab.page.goto(await store_run(tab, text, [Evidence(document="a.md", text="Tampere")] * 9))
    await expect(tab.page.locator(".prose strong")).to_have_text("Tampere")
    box = await tab.button("Source 1").bounding_box()
    assert min(box["width"], box["height"]) >= 44
    assert await tab.page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
