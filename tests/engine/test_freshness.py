"""Text that was changed or removed is never cited."""

import pytest

from planhop import Approve, Budget, Guardrail
from tests.engine.kit import journalled, last_source

BORN = "E1 = Where was Greta Holm born?"


def reader(prompt):
    """Reads the town out of the evidence: for a tool as a bare value, and for the user as an answer."""
    if prompt.grammar:
        return last_source(prompt, "born in")
    return next((town for town in ("Bergen", "Malmo") if town in prompt.messages[-1].text), "Not found")


async def change(app, notes, how):
    if how == "removed":
        await app.remove(notes / "greta.md")
    else:
        (notes / "greta.md").write_text("# Greta Holm\n\nGreta Holm was born in Malmo.\n")
        await app.add(notes)


def assert_fresh(answer, how):
    assert "Bergen" not in answer.model_dump_json()
    assert (how == "changed") == any("Malmo" in citation.quote for citation in answer.citations)


@pytest.mark.parametrize(("how", "steps"), [("changed", 9), ("removed", 9), ("changed", 2)])
async def test_between_a_step_and_the_answer(make_app, shop, notes, how, steps):
    async def meddle() -> str:
        await change(app, notes, how)
        return "ok"

    app = make_app(reader, tools=[*shop.tools, meddle])
    await app.add(notes)
    plan = f"{BORN}\nE2 = meddle() after #E1\nE3 = echo(#E2)"
    answer = await app.ask("Where was she born?", plan=plan, strategy="rewoo", budget=Budget(steps=steps))
    assert_fresh(answer, how if steps > 2 else "out of budget")


@pytest.mark.parametrize("how", ["changed", "removed"])
async def test_while_the_answer_is_being_written(make_app, notes, how):
    class Meddler(Guardrail):
        async def on_output(self, text, scope):
            if "Bergen" in text:
                await change(app, notes, how)
            return text

    app = make_app(reader, guardrails=[Meddler()])
    await app.add(notes)
    answer = await app.ask("Where was she born?", plan=BORN, strategy="rewoo")
    assert_fresh(answer, how)
    assert not any("Bergen" in said.text for said in await journalled(app, answer, "said"))


@pytest.mark.parametrize("how", ["changed", "removed"])
async def test_before_a_resume_and_an_approval_of_the_old_text_is_void(make_app, shop, notes, how):
    app = make_app(reader, tools=shop.tools)
    await app.add(notes)
    waiting = await app.ask("Tell me", plan=f"{BORN}\nE2 = email(#E1)", strategy="rewoo")
    await change(app, notes, how)
    answer = await app.resume(waiting.run_id, Approve())
    assert shop.sent == []
    assert "Bergen" not in answer.model_dump_json()
    assert ({"text": "Malmo"} in [request.arguments for request in answer.requests]) == (how == "changed")


async def test_a_write_is_not_made_again_from_the_new_text(make_app, shop, notes):
    async def meddle() -> str:
        await change(app, notes, "changed")
        return "ok"

    app = make_app(reader, tools=[*shop.tools, meddle], config={"run": {"preapproved": ["email"]}})
    await app.add(notes)
    await app.ask("Tell me", plan=f"{BORN}\nE2 = email(#E1)\nE3 = meddle() after #E2", strategy="rewoo")
    assert shop.sent == ["Bergen"]
