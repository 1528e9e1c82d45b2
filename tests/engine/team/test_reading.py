"""One model call reads a message into typed calls, and code carries them out."""

from dataclasses import replace

import pytest

from planhop import Agent, Approve, ScriptedModel, ToolContext, tool
from planhop.core.errors import ModelError
from planhop.core.plan_parse import parse_plan
from planhop.core.tool import Outcome
from planhop.engine.team.tasks import MOST_READINGS
from planhop.roles.team.agent import Action
from planhop.tools.teamwork import read_again
from tests.engine.team.kit import Store, doing, everywhere, job_of, kinds, reading
from tests.engine.team.menus import Counter, in_german, saying, with_menu

either = pytest.mark.parametrize("capable", [True, False])
REFUND = 'en\nrefund(item="coat")'
REFERS = 'en\ntrack(item="coat")\nfind(kind="boots", suits=#E1)'


@pytest.fixture
def counter():
    return Counter()


@pytest.fixture
def team(make_app, counter):
    def make(*replies, capable=False, agents=None, **more):
        model = ScriptedModel(replies, capable=capable)
        return make_app(everywhere(model), agents=agents or counter.agents, **more), model

    return make


def asked(prompt):
    return prompt.messages[-1].text


@either
async def test_two_requests_are_both_served_and_the_reads_come_before_a_proposal(team, counter, capable):
    app, model = team(f'{REFUND}\nfind(kind="boots")\ntrack(item="hat")', capable=capable)
    waiting = await app.ask("Three things, #E1 too", conversation="c")
    assert waiting.answer.startswith("We have blue boots for $90.\n\nYour hat is late.\n\nShall I refund it?")
    assert (await app.ask("yes", conversation="c")).answer == "I have refunded $40."
    assert counter.done == [("find", "boots", ""), ("refund", "coat", "yes")]
    model.assert_done()


async def test_a_call_may_refer_to_what_an_earlier_one_was_about(team, counter):
    app, _ = team(REFERS)
    assert (await app.ask("Two things")).status == "answered"
    assert counter.done == [("find", "boots", "green coat")]


@either
async def test_a_reference_moves_to_the_stand_in_of_what_has_fallen_through(team, counter, capable):
    counter.status = "cancelled"
    replan = (
        'replan: it is cancelled\nE3 = products(request="another coat")\n'
        'E2 = products(request="boots", calls=[{"find": {"kind": "boots", "suits": #E3}}])'
    )
    finds = 'en\nfind(kind="coat")'
    app, model = team(REFERS, *([replan, finds, "continue"] if capable else [finds]), capable=capable)
    events = [event async for event in app.ask("Two things")]
    assert kinds(events, "reviewed")[0].verdict == "replan"
    assert counter.done == [("find", "coat", ""), ("find", "boots", "blue coat")]
    assert "Message: another coat" in asked([each for each in model.prompts if job_of(each) == "read"][-1])


@either
@pytest.mark.parametrize("name", ["people", "find", "hold", "recall", "say"])
async def test_a_programs_own_agent_works_beside_those_with_menus(team, counter, capable, name):
    def calling(prompt):
        listed = next(line for line in prompt.messages[0].text.splitlines() if "For a person." in line)
        return f'en\nfind(kind="boots")\n{listed.partition("(")[0].split()[-1]}(request="call me")'

    store = Store()
    agents = [*counter.agents, doing(name, "a person", store.ticket, "talk to a human")]
    app, _ = team(calling, capable=capable, agents=agents)
    answer = await app.ask("Show me boots, and call me")
    assert answer.answer == "We have blue boots for $90.\n\nA colleague will write to you."
    assert (answer.agents, store.asked) == (("products", name), [("ticket", "call me", [])])


async def test_a_small_model_does_not_reword_the_one_request_of_a_programs_own_agent(team, counter):
    store = Store()
    agents = [*counter.agents, doing("people", "a person", store.ticket)]
    app, _ = team('de\npeople(request="garbled")', agents=agents)
    assert (await app.ask("Ruft mich an")).answer == "A colleague will write to you."
    assert store.asked == [("ticket", "Ruft mich an", [])]


async def test_a_task_that_is_sent_by_name_is_handed_on_with_its_calls(team):
    app, model = team('en\nfind(kind="boots")')
    answer = await app.ask("boots", agent="orders")
    assert (answer.answer, answer.agents) == ("We have blue boots for $90.", ("orders", "products"))
    model.assert_done()


async def test_a_run_that_is_given_some_agents_can_call_no_other(team, counter):
    app, model = team(REFUND, REFUND, capable=True)
    answer = await app.ask("Zzz qqq", tools=["products", "refusal"])
    assert "refund(" not in model.prompts[0].messages[0].text
    assert (answer.requests, answer.agents[-1], counter.done) == ((), "refusal", [])


@pytest.mark.parametrize(
    "fault",
    ["Certainly!", 'en\nsteal(item="coat")', "en\nfind()", "en\nfind(kind=#E2)", 'en\nsay(text="It is $5.")'],
)
async def test_a_reading_that_does_not_fit_is_repaired_once(team, fault):
    app, _ = team(fault, 'en\nfind(kind="boots")', fault, fault, capable=True)
    assert (await app.ask("Zzz qqq")).answer == "We have blue boots for $90."
    assert (await app.ask("Zzz qqq")).answer.startswith("Sorry, I couldn't sort that out.")


async def test_a_reply_that_is_no_choice_is_read_with_the_request(team):
    app, model = team("en\nfit()", "answered", 'en\nfit(size="M")')
    assert (await app.ask("Will it fit", conversation="c")).requests[0].choices == ("S", "M")
    assert (await app.ask("the middle one", conversation="c")).answer == "Size M is in stock."
    assert asked(model.prompts[-1]).endswith("Will it fit\nAssistant: Which size?\nMessage: the middle one")


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        (["refused"], "All right, I have changed nothing."),
        (["other", 'en\ntrack("hat")'], "Your hat is late."),
    ],
)
async def test_a_question_may_be_declined_or_left_for_another_request(team, replies, answer):
    app, _ = team("en\nfit()", *replies)
    await app.ask("Will it fit", conversation="c")
    assert (await app.ask("something else", conversation="c")).answer == answer


@pytest.mark.parametrize(("message", "taken"), [("A-", "A-"), ("b", "B"), ("a", "a"), ("👍", "👍")])
async def test_a_reply_is_taken_for_a_choice_only_if_it_can_be_no_other(team, message, taken):
    async def donate(request: str, context: ToolContext) -> Outcome:
        return saying(context.ask("Which group?", ["A+", "A-", "B", "?"]))

    app, _ = team(agents=[doing("blood", "donating", donate)])
    await app.ask("donating", conversation="c")
    assert (await app.ask(message, conversation="c")).answer == taken


async def test_a_request_is_read_again_only_so_often(make_app):
    async def dither() -> Outcome:
        return read_again("desk")

    model = ScriptedModel(lambda prompt: "en\ndither()", capable=False)
    app = make_app(everywhere(model), agents=[with_menu("desk", "all", [dither], Action("dither", "Any."))])
    answer = await app.ask("Zzz qqq")
    assert (answer.status, len(model.prompts)) == ("not_found", 1 + MOST_READINGS)
    assert answer.answer.startswith("Sorry")


async def test_a_yes_with_a_further_request_confirms_nothing_and_the_proposal_may_be_put_again(team, counter):
    app, _ = team(REFUND, "extended", f'{REFUND}\ntrack(item="hat")', "other", REFUND, capable=True)
    await app.ask("Refund the coat", conversation="c")
    assert (await app.ask("yes, and the hat is where", conversation="c")).status == "waiting"
    assert (await app.ask("let me think", conversation="c")).requests == ()
    assert not counter.done


async def test_the_model_is_shown_the_proposal_that_a_message_leaves_behind(team):
    app, model = team(REFUND, "other", 'en\nrefund(item="hat")', capable=True)
    await app.ask("Refund the coat", conversation="c")
    answer = await app.ask("the hat, I meant", conversation="c")
    assert (answer.requests[0].arguments, answer.usage.model_calls) == ({"item": "hat"}, 2)
    assert "Shall I refund it?" in asked(model.prompts[-1])


async def test_a_confirmation_is_translated_and_its_write_is_as_code_worded_it(team, counter):
    app, _ = team('de\nrefund(item="coat")', in_german, "agreed", in_german)
    (request,) = (await app.ask("Geld zurück", conversation="c")).requests
    assert request.text == "Soll ich es erstatten?"
    assert request.details == {"Betrag": "$40", "Artikel": "der Mantel Alder"}
    assert (await app.ask("ja, gern", conversation="c")).answer == "Ich habe 40,00 $ erstattet."
    assert counter.done == [("refund", "coat", "ja, gern")]


async def test_a_confirmation_keeps_its_figures_names_and_every_line(team):
    worded = "1. Soll ich?\n2. Posten\n3. Posten\n4. 4 $\n5. der Erlenmantel"
    app, _ = team('de\nrefund(item="coat")', worded)
    (request,) = (await app.ask("Geld zurück")).requests
    assert (request.text, request.details) == ("Soll ich?", {"Amount": "$40", "Item": "the Alder coat"})


@pytest.mark.parametrize(
    ("worded", "said"),
    [
        ("1. Stiefel kosten 90 $.", "Stiefel kosten 90 $."),
        ("1. Stiefel kosten 9 $.", None),
        ("1. Stiefel kosten 90 $, mit 20 % Rabatt.", None),
        ("1. Stiefel kosten 90 $ bei https://else.example/x", None),
        ("1. Stiefel sind gratis.", None),
        ("Gern!", None),
        (ModelError("it is down; start it"), None),
    ],
)
async def test_a_line_whose_figures_come_back_changed_is_said_as_it_was(team, worded, said):
    app, _ = team('de\nfind(kind="boots")', worded)
    assert (await app.ask("Stiefel")).answer == (said or "We have blue boots for $90.")


@either
async def test_only_a_capable_model_gives_a_reply_the_voice(team, capable):
    config = {"team": {"voice": "Salty."}}
    app, model = team('en\nfind(kind="boots")', "1. Boots ahoy, $90.", capable=capable, config=config)
    assert (await app.ask("boots")).answer == (
        "Boots ahoy, $90." if capable else "We have blue boots for $90."
    )
    assert ("Voice: Salty." in asked(model.prompts[-1])) == capable


class TestAnAgentThatHasChangedWhileARunWaited:
    @pytest.fixture
    def before(self, make_app, counter):
        """The agents as they were, with this plan for `name`."""

        async def look_up(words: str) -> Outcome:
            return saying("I have looked.")

        async def fit(words: str, context: ToolContext) -> Outcome:
            return saying(context.ask("Which size?"))

        async def measure(context: ToolContext) -> Outcome:
            return saying(context.ask("Which size?"))

        def make(name, steps):
            async def plan(task):
                return parse_plan(steps)

            refund = replace(tool(counter.refund, writes=True), preview=counter.preview)
            old = Agent(name=name, purpose="all", tools=[look_up, fit, measure, refund], plan=plan)
            return make_app(agents=[old]).ask("Will it do", agent=name, conversation="c")

        return make

    @pytest.mark.parametrize("steps", ['E1 = fit(words="it")', "E1 = measure()"])
    async def test_reads_its_request_afresh_with_the_reply(self, before, team, steps):
        waiting = await before("products", steps)
        app, model = team("answered", 'en\nfit(size="M")')
        answer = await app.ask("medium", conversation="c")
        assert (answer.run_id, answer.answer) == (waiting.run_id, "Size M is in stock.")
        assert "Will it do medium" in asked(model.prompts[-1])

    @pytest.mark.parametrize(
        "steps",
        [
            'E1 = look_up(words="it")\nE2 = refund(item="coat") after #E1',
            'E1 = refund(item="coat")\nE2 = look_up(words="it") after #E1',
        ],
    )
    async def test_makes_the_write_that_is_confirmed_and_says_so(self, before, make_app, counter, steps):
        waiting = await before("orders", steps)
        app = make_app(everywhere(reading({}, capable=False)), agents=counter.agents)
        answer = await app.resume(waiting.run_id, Approve())
        assert answer.answer.startswith("I have refunded $40.")
        assert counter.done == [("refund", "coat", "")]
