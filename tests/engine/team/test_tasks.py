"""Planning for agents, the verdict after each task, handoffs and the last resort."""

import asyncio

import pytest

from planhop import Agent, PlanhopError, ScriptedModel
from planhop.core.errors import ModelError
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.models.settings import ROLES
from tests.engine.team.kit import Store, doing, kinds

TWO_TASKS = 'E1 = orders(request="where is my raincoat")\nE2 = products(request="which boots suit #E1")'


@pytest.fixture
def small(make_app):
    """A team on a small model that has no reply to give but these."""
    return lambda agents, *replies, **more: make_app(
        dict.fromkeys(ROLES, ScriptedModel(replies, capable=False)), agents=agents, **more
    )


async def test_a_sure_router_skips_the_planner_and_the_plan_names_the_agent(make_app):
    app = make_app(agents=Store().agents)
    assert str(await app.plan("where is my parcel")) == 'E1 = orders(request="where is my parcel")'
    answer = await app.ask("where is my parcel")
    assert (answer.status, answer.answer) == ("answered", "Your green raincoat is delayed.")
    assert (answer.agents, answer.usage.model_calls) == (("orders",), 0)


async def test_a_channel_can_name_its_agent(small):
    app = small(Store().agents)
    assert (await app.ask("where is my parcel", agent="products")).agents == ("products",)
    with pytest.raises(PlanhopError, match="did you mean 'products'"):
        await app.ask("hello", agent="product")


async def test_a_capable_planner_gives_each_agent_its_own_request(make_app):
    store = Store()
    calls = 'en\norders(request="where is my raincoat")\nproducts(request="which boots suit #E1")'
    model = ScriptedModel([calls, "continue: it is only late"])
    answer = await make_app(model, agents=store.agents).ask("Zzz qqq?")
    assert store.asked == [("track", "where is my raincoat"), ("find", "which boots suit green raincoat")]
    assert "Your green raincoat is delayed." in model.prompts[1].messages[-1].text
    assert answer.answer == "Your green raincoat is delayed.\n\nTry this:\n\n- brown boots, $90"
    assert answer.blocks[0].cards[0].title == "brown boots"


@pytest.mark.parametrize(
    ("status", "verdicts", "last"),
    [
        ("delayed", ["continue", "complete"], "which boots suit green raincoat"),
        ("cancelled", ["replan", "continue", "complete"], "which boots suit blue raincoat"),
    ],
)
async def test_the_verdict_follows_from_what_a_result_means_for_the_rest(small, status, verdicts, last):
    store = Store(status)
    events = [event async for event in small(store.agents).ask("Two things", plan=TWO_TASKS)]
    assert [event.verdict for event in kinds(events, "reviewed")] == verdicts
    assert store.asked[-1] == ("find", last)
    assert "".join(event.text for event in kinds(events, "said", None)) == events[-1].answer.answer


async def test_after_three_replans_refusal_gives_a_helpful_reply(make_app):
    async def nothing(request: str) -> None:
        return None

    replans = [f'replan: again\nE1 = seeker(request="try {n}")' for n in range(4)]
    app = make_app(replans, agents=[doing("seeker", "seeking things", nothing)])
    answer = await app.ask("seeking things")
    assert (answer.status, answer.agents) == ("not_found", ("seeker", "refusal"))
    assert "I can help with:\n\n- seeking things" in answer.answer
    assert answer.usage.model_calls == 4


@pytest.mark.parametrize(
    "error", [RuntimeError("db password is hunter2"), ModelError("it is down; start it")]
)
async def test_a_failure_is_never_shown_as_an_error(small, error):
    async def broken(request: str) -> str:
        raise error

    answer = await small([doing("orders", "parcels", broken)]).ask("parcels")
    assert answer.status == "not_found"
    assert answer.answer.startswith("Sorry, I couldn't sort that out.")
    assert str(error) not in answer.answer


async def test_an_agents_own_planner_may_break(small):
    async def plan(task):
        raise KeyError("oops")

    answer = await small([Agent(name="a", purpose="parcels", tools=[Store().track], plan=plan)]).ask(
        "parcels"
    )
    assert answer.agents[-1] == "refusal"


async def test_a_handoff_keeps_the_context(small):
    store = Store()
    answer = await small(store.agents).ask("where is my parcel, it came torn")
    assert answer.agents == ("orders", "people")
    assert store.asked[-1] == ("ticket", "where is my parcel, it came torn", ["delayed"])
    assert answer.answer == "Your green raincoat is delayed.\n\nA colleague will write to you."


@pytest.mark.parametrize("handoffs", [["right"], []])
async def test_handoffs_that_loop_or_were_not_declared_are_stopped(small, handoffs):
    calls = []

    def passing_to(other):
        async def pass_on(request: str) -> Outcome:
            calls.append(other)
            return Outcome(value="not mine", handoff=other)

        return pass_on

    agents = [
        doing("left", "left things", passing_to("right"), handoffs=handoffs),
        doing("right", "right things", passing_to("left"), handoffs=["left"]),
    ]
    answer = await small(agents).ask("x", agent="left")
    assert calls == ["right", "left"][: 1 + len(handoffs)]
    assert (answer.status, answer.agents[-1]) == ("not_found", "refusal")


async def test_an_agent_sees_only_its_own_tools_knowledge_model_and_instructions(make_app, tmp_path):
    def weather(city: str) -> str:
        return "rain"

    def payroll(name: str) -> int:
        return 1

    own = ScriptedModel(['E1 = payroll(name="Ada")', 'E1 = search(question="the opening hour")', "Not found"])
    agent = Agent(
        name="desk",
        purpose="hours",
        tools=["weather"],
        knowledge=["public"],
        model=own,
        instructions="Be terse.",
    )
    app = make_app(
        ["complete"], tools=[weather, payroll], agents=[agent], config={"run": {"strategy": "rewoo"}}
    )
    for collection in ("public", "private"):
        (file := tmp_path / f"{collection}.md").write_text(f"The {collection} opening hour is nine.")
        await app.add(file, collection=collection)
    await app.ask("the opening hour", agent="desk")
    shown = "\n".join(message.text for prompt in own.prompts for message in prompt.messages)
    assert "no tool 'payroll'" in shown
    assert "weather(" in shown
    assert "public opening hour" in shown
    assert "private" not in shown
    assert all(any("Be terse." in each.text for each in prompt.messages) for prompt in own.prompts)


async def test_retrieval_starts_for_all_before_the_first_runs_and_again_once_filled(small, tmp_path):
    searched, second_began = [], asyncio.Event()

    async def first(request: str) -> Outcome:
        await asyncio.wait_for(second_began.wait(), 5)
        return Outcome(value="x", subject="wool", reply=(Statement("It is wool."),))

    agents = [doing("orders", "parcels", first), Agent(name="care", purpose="care", knowledge=["default"])]
    app = small(
        agents,
        "E1 = At what degrees do I wash wool?",
        "From [S1]: Wash wool at 30 degrees.\nShort answer: 30",
    )
    (file := tmp_path / "care.md").write_text("Wash wool at 30 degrees.")
    await app.add(file)
    knowledge = app._components.knowledge
    search = knowledge.search

    async def noting(query, *others, **options):
        searched.append(query)
        second_began.set()
        return await search(query, *others, **options)

    knowledge.search = noting
    plan = 'E1 = orders(request="my order")\nE2 = care(request="At what degrees do I wash #E1?")'
    events = [event async for event in app.ask("Two things", plan=plan)]
    assert searched[:2] == ["At what degrees do I wash ?", "At what degrees do I wash wool?"]
    assert searched.count("At what degrees do I wash wool?") == 1
    assert {event.agent for event in kinds(events, "retrieved")} == {"care"}
    assert events[-1].answer.citations[0].quote == "Wash wool at 30 degrees."


async def test_groundwork_goes_first_and_only_the_last_agent_speaks(small, tmp_path):
    team = {
        "retrieval": {"purpose": "finding facts", "knowledge": ["default"]},
        "analysis": {"purpose": "analysing figures", "builds_on": ["retrieval"]},
        "writing": {"purpose": "summarise a memo", "builds_on": ["analysis"]},
    }
    (file := tmp_path / "memo.md").write_text("# Harbour memo\n\nThe harbour closes in May. Fees rise to 40.")
    replies = ['E1 = read("harbour memo")', "From [S1]: The harbour closes in May.\nShort answer: none"]
    app = small([], *replies, config={"team": {"agents": team, "documents": {"default": [str(file)]}}})
    answer = await app.ask("Summarise the harbour memo")
    assert [step.id for step in (await app.plan("Summarise the harbour memo")).steps] == ["E1", "E2", "E3"]
    assert answer.agents == ("retrieval", "analysis", "writing")
    assert answer.answer.count("The harbour closes in May") == 1
    assert answer.citations[0].document == str(file)


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"a": {"knowledge": ["x"]}}, "has no purpose"),
        ({"a": {"purpose": "p"}}, "nothing to go by"),
        ({"a": {"purpose": "p", "tools": ["nope"]}}, "which is no tool"),
        ({"a": {"purpose": "p", "knowledge": ["x"], "handoffs": ["b"]}}, "which is no agent"),
        ({"a": {"purpose": "p", "builds_on": ["a"]}}, "build on each other"),
    ],
)
async def test_a_mistaken_declaration_is_named(small, agents, message):
    with pytest.raises(PlanhopError, match=message):
        await small([], config={"team": {"agents": agents}}).ask("hello")
