"""Which calls each strategy makes, with a capable model and with a small one."""

import pytest

from planhop import Edit, ScriptedModel
from planhop.models.chat import ToolCall
from tests.engine.kit import journalled, preapproved, values
from tests.scripts import BORN, MILL, TWO_HOPS, cited, citing, sources_in, text_of

ANSWER = citing("Greta Holm founded it {founded}. She was born in Bergen {Bergen}.\nShort answer: Bergen")
SMALL = citing(
    "From {founded}{Bergen}: Greta Holm founded Alder Mill. She was born in Bergen.\nShort answer: Bergen"
)
FOUNDER = "Greta Holm founded it {founded}.\nShort answer: Greta Holm"
PLACE = "She was born in Bergen {Bergen}.\nShort answer: Bergen"
CROWD = {f"other-{n}.md": f"# Gazette {n}\n\nAlder Mill hired {n + 20} weavers." for n in range(8)}
"""So that a search for the question alone does not find everything."""


def search(question):
    return ToolCall("search", {"question": question})


async def plans(app, answer):
    return [str(made.plan) for made in await journalled(app, answer, "plan_made") if not made.path]


async def test_what_the_first_search_finds_is_answered_in_one_call(over):
    app, _ = await over(MILL, ANSWER)
    answer = await app.ask(BORN)
    assert answer.answer == "Greta Holm founded it [1]. She was born in Bergen [2]."
    assert (answer.status, answer.short_answer, answer.usage.model_calls) == ("answered", "Bergen", 1)
    assert await plans(app, answer) == [f'E1 = search(question="{BORN}")']


async def test_a_chain_of_four_hops_takes_two_calls(over):
    files = {
        "bergen.md": "# Bergen\n\nThe mayor of Bergen is Olav Strand.",
        "olav.md": "# Olav Strand\n\nOlav Strand studied in Uppsala.",
    }
    plan = f"{TWO_HOPS}\nE3 = Who is the mayor of #E2?\nE4 = Where did #E3 study?"
    app, model = await over(MILL | CROWD | files, plan, citing("He studied in Uppsala {Uppsala}."))
    answer = await app.ask("Where did the head of the town of Alder Mill's founder go to university?")
    assert (answer.status, answer.usage.model_calls, cited(answer)) == ("answered", 2, {"olav.md"})
    asked = [each.arguments["question"] for each in await journalled(app, answer, "step_started")]
    assert asked[1:] == [
        "Where was Greta Holm born?",
        "Who is the mayor of Bergen?",
        "Where did Olav Strand study?",
    ]
    assert all(fact in text_of(model.prompts[1]) for fact in ("founded by", "born in", "The mayor of"))


async def test_the_model_sees_the_passage_behind_a_wrong_guess_and_overrules_it(over):
    files = MILL | {
        "mill.md": "# Alder Mill\n\nTom Reed says that Alder Mill was founded by Greta Holm.",
        "tom.md": "# Tom Reed\n\nTom Reed was born in Hull.",
    }
    app, model = await over(files, TWO_HOPS, "E3 = Where was Greta Holm born?", ANSWER)
    answer = await app.ask(BORN)
    assert (await values(app, answer))["E1"] == "Tom Reed"
    assert "founded by Greta Holm" in text_of(model.prompts[1])
    assert (answer.status, answer.short_answer, cited(answer)) == ("answered", "Bergen", {*MILL})
    assert "Hull" not in answer.answer


async def test_a_value_for_another_tool_is_read_by_the_model_and_must_be_in_the_passages(over, shop):
    app, _ = await over(MILL, "Bergen", "Paris", tools=shop.tools)
    plan = "E1 = Where was Greta Holm born?\nE2 = email(#E1)"
    assert (await app.ask("Go", plan=plan)).requests[0].arguments == {"text": "Bergen"}
    app, _ = await over({}, "Paris", "Not found: nothing says so.", tools=shop.tools)
    assert (await app.ask("Go", plan=plan, strategy="rewoo")).requests == ()


@pytest.mark.parametrize("thoughts", [["complete"], [TWO_HOPS, "complete"], [TWO_HOPS, "It was Hull [S1]."]])
async def test_with_a_solver_of_its_own_only_the_solver_is_heard(over, thoughts):
    solver = ScriptedModel([ANSWER])
    app, planner = await over(MILL, *thoughts, roles={"solver": solver})
    answer = await app.ask(BORN)
    planner.assert_done()
    assert answer.answer == "Greta Holm founded it [1]. She was born in Bergen [2]."
    assert (answer.status, len(solver.prompts)) == ("answered", 1)


@pytest.mark.parametrize(
    ("strategy", "capable", "replies"),
    [
        ("plan", True, [TWO_HOPS, ANSWER]),
        ("rewoo", True, [TWO_HOPS, ANSWER]),
        ("oneshot", True, [ANSWER]),
        ("react", True, [search("Alder Mill's founder"), search("Greta Holm born"), ANSWER]),
        ("reflect", True, [TWO_HOPS, citing(FOUNDER), "continue", citing(PLACE), ANSWER]),
        ("plan", False, [TWO_HOPS, SMALL]),
        ("rewoo", False, [TWO_HOPS, SMALL]),
        ("oneshot", False, [SMALL]),
        ("react", False, [TWO_HOPS, TWO_HOPS, TWO_HOPS, SMALL]),
        (
            "reflect",
            False,
            [
                TWO_HOPS,
                citing("From {founded}: Greta Holm founded it.\nShort answer: Greta Holm"),
                citing("From {Bergen}: She was born in Bergen.\nShort answer: Bergen"),
                SMALL,
            ],
        ),
    ],
)
async def test_every_strategy_answers_two_hops_with_exact_citations(over, strategy, capable, replies):
    app, model = await over(MILL, *replies, capable=capable)
    spelled_out = "Who founded Alder Mill, and where was Greta Holm born?"  # one search makes no hop
    answer = await app.ask(spelled_out if strategy == "oneshot" else BORN, strategy=strategy)
    model.assert_done()
    assert (answer.status, answer.short_answer, cited(answer)) == ("answered", "Bergen", {*MILL})
    assert answer.usage.model_calls == len(replies)
    assert sum(event.usage.model_calls for event in await app.events(answer.run_id)) == len(replies)
    for citation in answer.citations:
        assert citation.quote in MILL[citation.document]
        assert f"[{citation.number}]" in answer.answer
    assert all(bool(prompt.grammar) != capable for prompt in model.prompts)


async def test_a_small_model_plans_without_reading_passages(over):
    app, model = await over(MILL, TWO_HOPS, SMALL, capable=False)
    await app.ask(BORN)
    assert [bool(sources_in(prompt)) for prompt in model.prompts] == [False, True]


async def test_react_calls_tools_natively_and_several_at_once(over, shop):
    both = (search("Greta Holm born"), ToolCall("echo", {"text": "hello"}))
    app, model = await over(MILL, both, ANSWER, tools=shop.tools)
    answer = await app.ask(BORN, strategy="react")
    assert (answer.status, shop.calls) == ("answered", ["hello"])
    assert {"search", "open", "echo"} <= {tool.name for tool in model.prompts[0].tools}
    results = {each.calls[0].name: each.text for each in model.prompts[1].messages if each.role == "tool"}
    assert "born in Bergen" in results["search"]
    assert "hello" in results["echo"]


async def test_a_native_call_that_cannot_run_is_sent_back_once(over):
    app, model = await over(MILL, ToolCall("serch", {"question": "Greta"}), search("Greta Holm"), ANSWER)
    assert (await app.ask(BORN, strategy="react")).status == "answered"
    assert "did you mean 'search'" in model.prompts[1].messages[-1].text


async def test_reflects_executor_calls_tools_natively_and_is_offered_no_write(over, shop):
    executor = ScriptedModel([ToolCall("open", {"document": "greta.md"}), citing(PLACE)])
    replies = ["E1 = Where is Alder Mill's founder from?", citing(PLACE)]
    app, _ = await over(MILL | CROWD, *replies, roles={"executor": executor}, tools=shop.tools)
    answer = await app.ask(BORN, strategy="reflect")
    assert (answer.status, await values(app, answer)) == ("answered", {"E1": "Bergen"})
    offered = {tool.name for tool in executor.prompts[0].tools}
    assert "echo" in offered
    assert offered.isdisjoint({"refund", "email"})


async def test_react_stops_when_nothing_new_comes(over):
    searches = [search(f"Greta Holm's {what}") for what in ("shoes", "boots", "socks", "hats")]
    app, model = await over(MILL, *searches, "Not found: They do not say what she wore.")
    answer = await app.ask("What did Greta Holm wear?", strategy="react")
    model.assert_done()
    assert (answer.status, answer.cut_short, model.prompts[-1].tools) == ("not_found", None, ())


async def test_react_goes_on_while_different_calls_give_the_same_result(over, shop):
    emails = [ToolCall("email", {"text": name}) for name in ("Ann", "Bo", "Cy", "Di", "Ed")]
    app, _ = await over({}, *emails, citing("Done {sent}."), tools=shop.tools, config=preapproved("email"))
    await app.ask("Greet Ann, Bo, Cy, Di and Ed", strategy="react")
    assert shop.sent == ["Ann", "Bo", "Cy", "Di", "Ed"]


async def test_react_asks_before_a_second_write_that_the_user_did_not_name(over, shop):
    emails = [ToolCall("email", {"text": text}) for text in ("The parcel is late", "Expect a delay")]
    app, _ = await over({}, *emails, tools=shop.tools, config=preapproved("email"))
    answer = await app.ask("Tell them that the parcel is late", strategy="react")
    assert (answer.status, shop.sent) == ("waiting", ["The parcel is late"])
    assert answer.requests[0].arguments == {"text": "Expect a delay"}


async def test_an_edit_holds_for_its_run_alone_and_what_it_replaced_is_not_read(over):
    first, edited = 'E1 = open(document="mill.md")', 'E1 = open(document="greta.md")'
    app, model = await over(MILL, first, citing(PLACE), first)
    waiting = await app.ask(BORN, approve_plan=True)
    answer = await app.resume(waiting.run_id, Edit(edited))
    assert (answer.status, (await plans(app, answer))[-1]) == ("answered", edited)
    assert "founded by" not in text_of(model.prompts[1])
    assert {each.document for each in answer.evidence} == {"greta.md"}
    assert await plans(app, await app.ask(BORN, approve_plan=True)) == [first]
    assert edited not in text_of(model.prompts[2])


@pytest.mark.parametrize("capable", [True, False])
async def test_the_fixed_part_of_a_prompt_comes_first_and_never_varies(over, capable):
    app, model = await over(MILL, *[TWO_HOPS, ANSWER if capable else SMALL] * 2, capable=capable)
    await app.ask(BORN)
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good day"}]
    await app.for_user("bo").ask("Alder Mill's founder comes from where?", history=history)
    fixed = [prompt.messages[: prompt.stable] for prompt in model.prompts]
    assert all(fixed)
    assert fixed[:2] == fixed[2:]
    assert all("Request: " in prompt.messages[-1].text for prompt in model.prompts)


async def test_a_later_call_begins_with_the_evidence_of_the_one_before(over):
    app, model = await over(MILL | CROWD, TWO_HOPS, ANSWER)
    await app.ask(BORN)
    first, second = map(text_of, model.prompts)
    assert second.startswith(first.partition("</evidence>")[0])
