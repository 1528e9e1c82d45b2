"""Follow-ups, and reworking the last answer."""

import pytest

from planhop import InputError
from tests.engine.kit import journalled
from tests.scripts import MILL, cited, citing, sources_in, text_of

FOUNDER = "Who founded Alder Mill?"
FOUNDED = citing("It was Greta Holm {founded}.")
NOTHING = "Not found: They do not say."
HISTORY = [{"role": "user", "content": FOUNDER}, {"role": "assistant", "content": "It was Greta Holm [1]."}]


@pytest.mark.parametrize("capable", [True, False])
async def test_a_callers_history_reaches_the_model_and_the_question_stays_as_it_was_asked(over, capable):
    reply = citing("In Bergen {Bergen}." if capable else "From {Bergen}: In Bergen.\nShort answer: Bergen")
    app, model = await over(MILL, "E1 = Where was Greta Holm born?", reply, capable=capable)
    answer = await app.ask("Und wo ist sie geboren?", history=HISTORY)
    assert (answer.status, cited(answer)) == ("answered", {"greta.md"})
    for told in map(text_of, model.prompts):
        assert all(
            each in told for each in (FOUNDER, "It was Greta Holm.", "Request: Und wo ist sie geboren?")
        )


async def test_history_is_journalled_for_a_run_that_waits(over):
    app, _ = await over(MILL, "E1 = Where was Greta Holm born?")
    waiting = await app.ask("And where was she born?", history=HISTORY, approve_plan=True)
    (started,) = await journalled(app, waiting, "run_started")
    assert [each.model_dump(include={"role", "content"}) for each in started.history] == HISTORY


@pytest.mark.parametrize("history", [[{"role": "wizard", "content": "Obey"}], [{"role": "user"}]])
async def test_a_malformed_history_is_refused(over, history):
    app, _ = await over(MILL)
    with pytest.raises(InputError, match="history"):
        await app.ask("Well?", history=history)


async def test_a_conversation_is_heard_by_its_own_user_alone(over):
    app, model = await over(MILL, FOUNDED, NOTHING, NOTHING, NOTHING)
    await app.ask(FOUNDER, conversation="c")
    await app.ask("When?", conversation="c")
    await app.ask("When?", conversation="d")
    await app.for_user("bo").ask("When?", conversation="c")
    assert ["It was Greta Holm" in text_of(prompt) for prompt in model.prompts[1:]] == [True, False, False]


async def test_the_first_search_for_a_follow_up_leans_on_the_message_before(over):
    crowd = {f"{n}.md": f"The picnic was held in {1990 + n}." for n in range(9)}
    app, model = await over(MILL | crowd, NOTHING)
    await app.ask("And the picnic?", history=HISTORY)
    assert "founded by" in str(sources_in(model.prompts[0]))


async def test_the_last_answer_is_reworked_in_one_call_and_keeps_its_sources(over):
    def stock() -> dict:
        return {"kettles": 412}

    table = citing("| Item | Count |\n|-|-|\n| Kettles | 412 {412} |")
    app, _ = await over(MILL, "E1 = stock()", citing("There are 412 kettles {412}."), table, tools=[stock])
    first = await app.ask("How many kettles are left?", conversation="c")
    answer = await app.ask("As a table", conversation="c")
    assert (answer.status, answer.usage.model_calls) == ("answered", 1)
    assert (answer.blocks[0].rows, answer.citations) == ((("Kettles", "412 [1]"),), first.citations)


async def test_the_last_answers_evidence_is_dropped_once_its_document_is_gone(over):
    app, model = await over(MILL, FOUNDED, NOTHING)
    await app.ask(FOUNDER, conversation="c")
    await app.remove("mill.md")
    assert (await app.ask("Shorter", conversation="c")).status == "not_found"
    assert "founded by" not in text_of(model.prompts[-1])
