"""The web page, in Chromium."""

import re

import pytest
from playwright.async_api import expect

from planhop import ScriptedModel
from planhop.app.api import Internals
from planhop.core import events as e
from planhop.core.answer import Answer
from tests.browser.kit import MARKUP, Doors, Relay
from tests.engine.kit import Shop, of_type
from tests.engine.team.kit import Store
from tests.integrations.kit import roles, sources_in
from tests.server.kit import key_of, keys, upload

pytestmark = pytest.mark.asyncio(loop_scope="session")

HANG = "E1 = hang()"
BORN = "Edda Voss was born in Lindau."
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
DROP = """async (files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


async def test_files_are_dropped_in_asked_about_and_cited_with_their_markup_as_text(visit):
    def answer(prompt):
        return next(f"{BORN} {mark}" for mark, _, text in sources_in(prompt) if BORN in text)

    tab = await visit(roles(solver=ScriptedModel(answer)))
    page = tab.page
    await expect(page.get_by_text("There are no documents yet")).to_be_visible()
    files = {
        f"mill {MARKUP}.txt": "Alder Mill was founded by Edda Voss.",
        # A bicycle is two UTF-16 units, and a short passage would be quoted whole.
        "people.txt": f"🚲🚲🚲 {MARKUP} is no name. {BORN} 🚲" + " That is all." * 20,
        "broken.pdf": "not a PDF",
    }
    await page.evaluate(DROP, files)
    await expect(page.get_by_text("2 added, 1 skipped")).to_be_visible()
    await expect(page.get_by_text(re.compile("broken.pdf was skipped: .+"))).to_be_visible()
    await expect(page.locator(".rows li")).to_have_count(2)
    await tab.has_no_markup()

    await page.get_by_role("link", name="Ask a question").click()
    await tab.write("Where was the founder of Alder Mill born?")
    await tab.ends("Answered")
    await expect(tab.step("E1")).to_contain_text("Who founded Alder Mill?Edda Voss")
    await expect(tab.step("E2")).to_contain_text("Where was Edda Voss born?2 passages from people.txt")
    await tab.button("Source 1").first.click()
    await expect(page.locator(".panel mark")).to_have_text(BORN)
    await expect(page.locator(".panel blockquote")).to_have_text(files["people.txt"])
    await tab.has_no_markup()
    await tab.step("E1").get_by_role("button").click()
    await expect(page.locator(".panel blockquote").first).to_have_text("Alder Mill was founded by Edda Voss.")

    await page.get_by_role("link", name="Documents").click()
    await tab.button("Remove people.txt").click()
    await tab.button("Remove").click()
    await expect(page.locator(".rows li")).to_have_count(1)
    await page.go_back()
    await tab.button("Source 1").first.click()
    await expect(page.get_by_text("has since been changed or removed")).to_be_visible()


async def test_steps_light_up_through_a_reload_and_a_cut_line(visit, stack):
    doors = Doors("a", "b")
    tab = await visit(tools=[doors.enter, Shop().echo], path=None)
    relay = await stack.enter_async_context(Relay(tab.client.address))
    tab.origins.append(relay.address)
    plan = 'E1 = enter("a")\nE2 = enter("b") after #E1\nE3 = echo("#E1 and #E2")'
    run_id = await tab.open_run(plan, address=relay.address)
    await tab.shows(E1="running", E2="pending", E3="pending")
    await expect(tab.page.locator(".edges path")).to_have_count(4)  # E1 reaches E3 by a lane beside E2

    await tab.page.reload()
    await tab.shows(E1="running")
    doors.open("a")
    await tab.shows(E1="done", E2="running")

    relay.cut()
    await expect(tab.page.get_by_text("The connection was lost")).to_be_visible()
    doors.open("b")
    relay.is_down = False
    await tab.ends("Answered")
    answer = (await tab.app.events(run_id))[-1].answer.answer
    await expect(tab.page.locator(".prose")).to_have_text(re.sub(r"[][\n]", "", answer))


async def test_a_replan_shows_its_reason_both_plans_and_its_cost(visit):
    reviewer = ScriptedModel(['replan: try other words\nE2 = echo("b")', "complete"])
    tab = await visit(roles(reviewer=reviewer), tools=Shop().tools, path=None)
    run_id = await tab.open_run('E1 = echo("a")\nE2 = nothing()')
    await tab.ends("Answered")
    await expect(tab.page.locator(".plan-note")).to_have_text("Replanned · try other words")
    await expect(tab.page.locator(".step:has(.badge) .id")).to_have_text(["E2"])
    await tab.button("v1").click()
    await tab.shows(E1="done", E2="not_found")

    await tab.button("Timeline").click()
    usage = (await tab.app.events(run_id))[-1].answer.usage
    figures = [re.compile("s$"), "3", f"{usage.input_tokens:,}", f"{usage.output_tokens:,}"]
    await expect(tab.page.locator(".costs dd")).to_have_text(figures)
    await expect(tab.page.locator(".timeline")).to_contain_text("Reviewed: replan")


async def test_a_run_that_passes_between_workers_shows_one_answer_and_who_had_it(visit):
    tab = await visit(path=None)
    internals = Internals.of(tab.app)
    async with internals.runner(internals.scope).holding("r1", new=True) as held:
        await held.log.append(
            e.RunStarted(question="Well?", queued=True),
            e.RunResumed(queued=True, worker="north"),
            e.Said(text="Edda was"),
        )
        await tab.page.goto(f"{tab.client.address}/#/runs/r1")
        await expect(tab.page.locator(".reply")).to_have_text("Edda was")
        await held.log.append(
            e.RunResumed(queued=True, worker="south"),
            e.Said(text=BORN),
            e.RunEnded(answer=Answer(run_id="r1", status="answered", answer=BORN)),
        )
    await tab.ends("Answered")
    await expect(tab.page.locator(".reply")).to_have_text(BORN)
    await tab.button("Timeline").click()
    rows = ["Taken up by worker north", "Taken up by worker south", "Answered"]
    await expect(tab.page.locator(".timeline .what")).to_have_text(rows)


async def test_a_mistake_in_an_edited_plan_is_shown_and_the_run_still_waits(visit):
    shop = Shop()
    tab = await visit(roles({"Say something": 'E1 = echo("planned")'}), tools=[shop.echo])
    await tab.page.get_by_label("Let me check the plan first").check()
    await tab.write("Say something")
    editor = tab.page.get_by_label("The plan", exact=True)
    await editor.fill('E1 = ecko("mine")')
    await tab.button("Run the plan").click()
    await expect(tab.page.locator(".request [role=alert]")).to_contain_text("Line 1")
    await expect(editor).to_have_value('E1 = ecko("mine")')
    await tab.ends("Waiting for you")

    await editor.fill('E1 = echo("mine")')
    await tab.button("Run the plan").click()
    await tab.ends("Answered")
    assert shop.calls == ["mine"]


async def test_a_question_is_answered_and_each_write_is_approved_edited_or_rejected(visit):
    shop = Shop()
    tab = await visit(tools=shop.tools, path=None)
    writes = 'E2 = refund(#E1)\nE3 = refund("A2") after #E2\nE4 = email("sorry") after #E3'
    await tab.open_run(f'E1 = ask_user("Which order?")\n{writes}')
    await tab.write("A1", box="Your reply")
    request = tab.page.locator(".request")
    await expect(request).to_contain_text("A1")
    assert shop.sent == []
    await tab.button("Approve").click()

    await expect(request).to_contain_text("A2")
    await tab.button("Edit").click()
    await tab.page.get_by_label("The arguments, as JSON").fill('{"amount": 2}')
    await tab.button("Approve").click()

    await expect(request).to_contain_text("sorry")
    await tab.button("Reject").click()
    await tab.ends("Partly answered")
    assert shop.sent == [("A1", 5), ("A2", 2)]
    settled = ["A1", "Approved", "Approved as edited", "Rejected"]
    await expect(tab.page.locator(".settled strong")).to_have_text(settled)


async def test_a_run_is_cancelled_followed_up_rated_and_found_again(visit):
    plans = ScriptedModel(lambda prompt: 'E1 = echo("hi")' if "Greet" in prompt.messages[-1].text else HANG)
    tab = await visit(roles(planner=plans), tools=Shop().tools)
    await tab.write("Wait for ever")
    await tab.shows(E1="running")
    await tab.button("Cancel the run").click()
    await tab.ends("Cancelled")
    await tab.shows(E1="interrupted")

    await tab.write(f"Greet {MARKUP}")
    await tab.ends("Answered")
    await tab.button("Good answer").click()
    await expect(tab.button("Good answer")).to_have_attribute("aria-pressed", "true")
    latest, first = await tab.app.runs()
    assert latest.conversation == first.conversation is not None
    assert [event.good for event in of_type(await tab.app.events(latest.run_id), "rated")] == [True]

    await tab.page.get_by_role("link", name="Runs", exact=True).click()
    await tab.page.get_by_label("Filter by question").fill("greet")
    await tab.page.locator(".rows a").click()
    await expect(tab.page.locator(".turn h2")).to_have_text(["Wait for ever", f"Greet {MARKUP}"])
    assert tab.page.url.endswith(latest.run_id)


async def test_agents_and_handoffs_fit_a_phone_and_need_no_mouse(visit):
    tab = await visit(agents=Store().agents, path=None)
    page = tab.page
    await page.set_viewport_size({"width": 340, "height": 640})
    await tab.open_run('E1 = orders(request="my coat is torn")\nE2 = products(request="boots") after #E1')
    await expect(tab.step("E1")).to_contain_text("orders handed to people: it is damaged")
    await expect(page.locator(".prose")).to_contain_text("A colleague will write to you.")
    await expect(page.locator(".graph.down")).to_be_visible()
    assert await page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")

    face = tab.step("E1").get_by_role("button").first
    await face.press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("orders → people")
    await page.keyboard.press("Escape")
    await expect(face).to_be_focused()
    await page.keyboard.press("Tab")
    await expect(page.locator(".substep").first).to_be_focused()


async def test_a_key_is_asked_for_and_its_role_decides_what_is_offered(visit, monkeypatch):
    tab = await visit(
        config={"server": {"keys": keys(monkeypatch, ann="admin", bob="user")}}, path="/#/documents"
    )
    await tab.write("wrong", box="Key")
    await expect(tab.page.get_by_role("alert")).to_contain_text("That key is not known")
    await tab.write(key_of("bob"), box="Key")
    await expect(tab.page.get_by_text("An admin can add them.")).to_be_visible()

    await tab.button("Sign out").click()
    await tab.write(key_of("ann"), box="Key")
    await expect(tab.button("Choose files")).to_be_visible()
    await tab.page.reload()
    await expect(tab.button("Choose files")).to_be_visible()


async def test_the_theme_follows_the_system_until_one_is_chosen(visit):
    tab = await visit()
    body, light, dark = tab.page.locator("body"), "rgb(252, 252, 250)", "rgb(20, 22, 26)"
    await expect(body).to_have_css("background-color", light)
    await tab.page.emulate_media(color_scheme="dark")
    await expect(body).to_have_css("background-color", dark)
    await tab.page.get_by_role("button", name="Theme").click()
    await tab.page.reload()
    await expect(body).to_have_css("background-color", light)


async def test_a_comparison_is_put_in_words_and_the_next_screen_opens_at_its_top(visit):
    tab = await visit(tools=Shop().tools, path=None)
    await upload(tab.client, {f"{number}.txt": f"Note {number}." for number in range(15)})
    await tab.page.set_viewport_size({"width": 900, "height": 300})
    await tab.open_run('E1 = echo("1998")\nE2 = echo("2014")\nE3 = compare([#E1, #E2], "earliest")')
    await tab.ends("Answered")
    await expect(tab.step("E3").locator(".task")).to_have_text("The earliest of #E1 and #E2")
    await tab.page.locator("main").evaluate(f"(main) => (main.scrollTop = main.scrollHeight, {TWO_FRAMES})")
    await tab.page.get_by_role("link", name="Documents").click()
    await expect(tab.page.locator(".rows li")).to_have_count(15)
    await tab.page.evaluate(TWO_FRAMES)
    await expect(tab.page.get_by_role("heading", level=1)).to_be_in_viewport()
