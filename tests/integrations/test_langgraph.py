import copy

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from planhop import Planhop, PlanhopError, Reject, ScriptedModel
from planhop.core.errors import InputError, ModelError
from planhop.integrations.langgraph import planhop_graph
from tests.engine.team.kit import Store, all_reading
from tests.fakes import fake_models
from tests.integrations.kit import BORN, acting, roles

THREAD = {"configurable": {"thread_id": "1"}}


def asking(question):
    return {"messages": [HumanMessage(question)]}


async def visits(graph, given):
    return [next(iter(each.items())) async for each in graph.astream(given, stream_mode="updates")]


@pytest.fixture
async def app(make_app, notes):
    app = make_app(roles())
    await app.add(notes)
    return app


async def test_the_nodes_take_one_journalled_run_a_stage_at_a_time(app):
    (first, planned), (second, executed), (third, answered) = await visits(planhop_graph(app), asking(BORN))
    assert (first, second, third) == ("planner", "executor", "replanner")
    assert planned["plan"] == ["E1 = Who founded Alder Mill?", "E2 = Where was #E1 born?"]
    assert planned["past_steps"] == executed["plan"] == [] and executed["answer"] is None
    guessed, (task, fetched) = executed["past_steps"]
    assert (guessed, task) == (("Who founded Alder Mill?", "Greta Holm"), "Where was Greta Holm born?")
    assert fetched.startswith("2 passages from greta.md, mill.md\n- Greta Holm was born in Bergen.\n")
    assert answered["answer"]["short_answer"] == "Bergen" and "greta.md" in answered["messages"][0].text
    assert [(run.run_id, run.status) for run in await app.runs()] == [(answered["run_id"], "answered")]


async def test_under_reflect_the_replanner_sees_each_step_and_can_change_the_plan(make_app, notes):
    reviewer = ScriptedModel(["replan\nE2 = Where was #E1 born?", "complete"])
    app = make_app(roles({BORN: "E1 = Who founded Alder Mill?"}, reviewer=reviewer, executor=acting()))
    await app.add(notes)
    seen = await visits(planhop_graph(app, strategy="reflect"), asking(BORN))
    assert [name for name, _ in seen] == ["planner", "executor", "replanner", "executor", "replanner"]
    assert seen[2][1]["plan"] == ["E2 = Where was #E1 born?"]
    assert seen[-1][1]["answer"]["short_answer"] == "Bergen"
    reviewer.assert_done()


async def test_it_is_a_node_of_a_parent_graph_whose_messages_are_the_conversation(app):
    parent = StateGraph(MessagesState)
    parent.add_node("research", planhop_graph(app))
    parent.add_edge(START, "research")
    graph = parent.compile(checkpointer=InMemorySaver())
    await graph.ainvoke(asking("Who founded Alder Mill?"), THREAD)
    messages = (await graph.ainvoke(asking("Where was she born?"), THREAD))["messages"]
    assert len(messages) == 4 and messages[-1].text.startswith("Bergen")


async def test_another_nodes_reply_is_part_of_the_conversation(app):
    messages = [HumanMessage("Who runs it?"), AIMessage("Greta Holm."), HumanMessage("Where was she born?")]
    assert (await planhop_graph(app).ainvoke({"messages": messages}))["answer"]["short_answer"] == "Bergen"


async def test_a_write_is_an_interrupt_that_another_app_can_take_up(make_app, shop):
    saver = InMemorySaver()

    def afresh():
        parent = StateGraph(MessagesState)
        models = all_reading({"yes, but less": "other"}, roles())
        parent.add_node("shop", planhop_graph(make_app(models, tools=shop.tools)))
        return parent.add_edge(START, "shop").compile(checkpointer=saver)

    (asked,) = (await afresh().ainvoke(asking("Refund A1"), THREAD))["__interrupt__"]
    assert (asked.value["kind"], asked.value["arguments"]) == ("write", {"order": "A1", "amount": 30})
    (again,) = (await afresh().ainvoke(Command(resume="yes, but less"), THREAD))["__interrupt__"]
    assert "no decision" in again.value["mistake"] and not shop.sent
    done = await afresh().ainvoke(Command(resume={"edit": {"amount": 20}}), THREAD)
    assert shop.sent == [("A1", 20)] and done["messages"][-1].response_metadata["status"] == "answered"


async def test_a_checkpoint_that_is_replayed_sends_nothing_twice(make_app, shop):
    saver, app = InMemorySaver(), make_app(roles(), tools=shop.tools)
    await planhop_graph(app, checkpointer=saver).ainvoke(asking("Refund A1"), THREAD)
    for each in (copy.deepcopy(saver), saver):
        state = await planhop_graph(app, checkpointer=each).ainvoke(Command(resume="yes"), THREAD)
        assert state["answer"]["status"] == "answered"
    assert shop.sent == [("A1", 30)]


async def test_a_decision_made_elsewhere_stands(make_app, shop):
    app = make_app(roles(), tools=shop.tools)
    graph = planhop_graph(app, checkpointer=InMemorySaver())
    state = await graph.ainvoke(asking("Refund A1"), THREAD)
    await app.resume(state["run_id"], Reject("too much"))
    state = await graph.ainvoke(Command(resume=True), THREAD)
    assert not shop.sent and "too much" in state["past_steps"][0][1]


async def test_a_plan_and_a_question_are_interrupts_too(make_app, shop):
    app = make_app(roles(), tools=shop.tools)
    graph = planhop_graph(app, checkpointer=InMemorySaver(), approve_plan=True)
    assert (await graph.ainvoke(asking("Refund A1"), THREAD))["__interrupt__"][0].value["kind"] == "plan"
    edit = {"edit": 'E1 = ask_user("Which word?")\nE2 = echo(#E1)'}
    assert (await graph.ainvoke(Command(resume=edit), THREAD))["__interrupt__"][0].value[
        "text"
    ] == "Which word?"
    await graph.ainvoke(Command(resume="plum"), THREAD)
    assert shop.calls == ["plum"] and not shop.sent


async def test_a_team_runs_as_a_graph(make_app):
    store = Store()
    graph = planhop_graph(make_app(agents=store.agents), checkpointer=InMemorySaver())
    assert (
        "Shall I"
        in (await graph.ainvoke(asking("refund my money"), THREAD))["__interrupt__"][0].value["text"]
    )
    state = await graph.ainvoke(Command(resume="yes"), THREAD)
    assert state["messages"][-1].text.count("I have refunded $40") == len(store.refunded) == 1


async def test_a_failure_is_raised_and_the_next_invoke_keeps_the_work(make_app, shop):
    reviewer = ScriptedModel([ModelError("the model is away"), "complete"])
    app = make_app(roles({"Echo": 'E1 = echo("plum")'}, reviewer=reviewer), tools=shop.tools)
    graph = planhop_graph(app, checkpointer=InMemorySaver(), strategy="reflect")
    with pytest.raises(PlanhopError, match="is away"):
        await graph.ainvoke(asking("Echo"), THREAD)
    assert (await graph.ainvoke(None, THREAD))["answer"]["status"] == "answered" and shop.calls == ["plum"]


def test_a_blocking_caller_gets_the_same_graph(tmp_path, shop):
    with Planhop(tmp_path, config={}, model=fake_models(roles()), tools=shop.tools) as app:
        graph = planhop_graph(app, checkpointer=InMemorySaver())
        assert graph.invoke(asking("Refund A1"), THREAD)["__interrupt__"]
        graph.invoke(Command(resume="yes"), THREAD)
    assert shop.sent == [("A1", 30)]


@pytest.mark.parametrize("messages", [[], [AIMessage("Hello")]])
async def test_messages_must_end_with_a_question(make_app, messages):
    with pytest.raises(InputError, match="end them with the question"):
        await planhop_graph(make_app()).ainvoke({"messages": messages})
