import asyncio
import re

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from planhop import Approve, Budget, Edit, InputError, PlanError, events, tool
from planhop.core.errors import ModelError
from planhop.core.outline import format_outline, parse_outline
from planhop.core.plan_parse import parse_plan
from tests.scripts import cited, citing, text_of

FILES = {
    "rent.md": "# Rent\n\nThe rent of the depot is 4,000 euros a month.\n",
    "notice.md": "# Notice\n\nThe depot's lease ends on six months of notice.\n",
}
REQUEST = "Brief me on the depot"
OUTLINE = "- Cost: What is the rent of the depot?\n- Leaving: What notice ends the lease?"
WRITTEN = {
    "What is the rent of the depot?": "The rent is 4,000 euros a month {4,000}.",
    "What notice ends the lease?": "It takes six months {six months}.",
    "Who insures the depot?": "Not found: The documents do not say who insures it.",
}


def writing(outline=OUTLINE, **changed):
    def reply(prompt):
        asked = re.findall(r"(?m)^Request: (.*)", text_of(prompt))[-1]
        return outline if asked == REQUEST else citing((WRITTEN | changed)[asked])(prompt)

    return [reply] * 12


async def test_a_report_has_its_sections_under_one_numbering(over):
    app, model = await over(FILES, *writing())
    report = await app.ask(REQUEST, strategy="report")
    assert report.answer == (
        "## Cost\n\nThe rent is 4,000 euros a month [1].\n\n## Leaving\n\nIt takes six months [2]."
    )
    assert (report.status, cited(report), report.usage.model_calls) == ("answered", set(FILES), 3)
    assert len(await app.runs()) == 1
    assert "“Leaving”" in "".join(map(text_of, model.prompts))


async def test_sections_are_researched_side_by_side(over):
    arrived, both = [], asyncio.Event()

    async def meet(name: str) -> str:
        """Waits for the other section."""
        arrived.append(name)
        if len(arrived) == 2:
            both.set()
        await both.wait()
        return "met"

    def reply(prompt):
        return citing("They met {met}.")(prompt) if "\nmet" in text_of(prompt) else 'E1 = meet("a")'

    app, _ = await over(FILES, *[reply] * 4, tools=[meet])
    report = await asyncio.wait_for(
        asyncio.ensure_future(app.ask(REQUEST, strategy="report", plan=OUTLINE)), 30
    )
    assert report.answer.count("They met") == 2


async def test_it_says_what_could_not_be_found(over):
    app, _ = await over(FILES, *writing(f"{OUTLINE}\n- Cover: Who insures the depot?"))
    report = await app.ask(REQUEST, strategy="report")
    assert (report.status, report.unknown) == ("partial", ("Who insures the depot?",))
    assert report.answer.endswith("## What could not be found\n\n- Who insures the depot?")


async def test_a_figure_without_a_source_is_left_out(over):
    app, _ = await over(
        FILES, *writing(**{"What is the rent of the depot?": "The rent is 9,500 euros {4,000}."})
    )
    report = await app.ask(REQUEST, strategy="report")
    assert (report.status, "9,500" in report.answer, "six months" in report.answer) == (
        "partial",
        False,
        True,
    )


async def test_the_outline_can_be_edited_as_a_list(over):
    app, _ = await over(FILES, *writing())
    waiting = await app.ask(REQUEST, strategy="report", approve_plan=True)
    assert (waiting.status, waiting.requests[0].text) == ("waiting", OUTLINE)
    with pytest.raises(PlanError, match="no sections"):
        await app.resume(waiting.run_id, Edit("\n- \n"))
    report = await app.resume(waiting.run_id, Edit("1. **Exit:** What notice ends the lease?"))
    assert report.answer == "## Exit\n\nIt takes six months [1]."


async def test_a_report_goes_on_after_its_model_was_down(over):
    def down(prompt):
        raise ModelError("the model is down")

    app, _ = await over(FILES, OUTLINE, down, down, *writing())
    waiting = await app.ask(REQUEST, strategy="report", approve_plan=True)
    assert (await app.resume(waiting.run_id, Approve())).status == "failed"
    assert (await app.resume(waiting.run_id)).status == "answered"


async def test_a_section_can_not_write(over):
    sent = []

    @tool(writes=True)
    def pay(amount: int) -> str:
        """Pay the rent."""
        sent.append(amount)
        return "paid"

    config = {"run": {"preapproved": ["pay"]}}
    app, _ = await over(FILES, *["E1 = pay(4000)"] * 12, tools=[pay], config=config)
    report = await app.ask(REQUEST, strategy="report", plan="Cost")
    assert not sent
    assert not any(isinstance(each, events.WriteStarted) for each in await app.events(report.run_id))


async def test_a_spent_budget_names_the_sections_that_are_missing(over):
    app, _ = await over(FILES, *writing())
    report = await app.ask(REQUEST, strategy="report", budget=Budget(steps=1))
    assert (report.status, report.cut_short) == ("partial", "step")
    assert report.unknown == ("What notice ends the lease?",)


async def test_a_team_writes_no_reports(over):
    config = {"team": {"agents": {"help": {"purpose": "help", "knowledge": ["default"]}}}}
    app, _ = await over(FILES, config=config)
    with pytest.raises(InputError, match="no reports"):
        await app.ask(REQUEST, strategy="report")


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.text('-*#:："\\ \n1.?{Eä', max_size=40))
def test_any_outline_is_stored_and_shown_as_it_was_read(text):
    try:
        plan = parse_outline(text)
    except PlanError:
        return
    assert parse_plan(str(plan)) == plan
    assert len(parse_outline(format_outline(plan)).steps) == len(plan.steps)
