import asyncio
from datetime import UTC, datetime
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opensearchpy import OpenSearch, exceptions

from planhop import ScriptedModel
from planhop.core.errors import ModelError
from planhop.server.opensearch.running import formatted
from tests.engine import conftest as engine
from tests.engine.kit import prompted, values
from tests.integrations.kit import BORN, TWO_HOPS, acting, roles
from tests.server.kit import key_of, keys, serving

notes, shop = engine.notes, engine.shop

AGENT = {
    "name": "Researcher",
    "type": "plan_execute_and_reflect",
    "description": "Answers from the notes.",
    "llm": {"model_id": "planhop", "parameters": {"prompt": "${parameters.question}"}},
    "memory": {"type": "conversation_index"},
    "parameters": {"_llm_interface": "openai/v1/chat/completions"},
    "tools": [{"type": "ListIndexTool"}, {"type": "SearchIndexTool"}, {"type": "IndexMappingTool"}],
    "app_type": "os_chat",
}


class Ml:
    """opensearch-py's ML client, called off the event loop that the server shares."""

    def __init__(self, server, user=None):
        self._ml = OpenSearch(server.address, http_auth=user and (user, key_of(user)), timeout=120).plugins.ml

    def __getattr__(self, name):
        return lambda **given: asyncio.to_thread(getattr(self._ml, name), **given)

    async def register(self, **changes):
        return (await self.register_agents(body=AGENT | changes))["agent_id"]

    async def execute(self, agent, question=BORN, **parameters):
        body = {"parameters": {"question": question, **parameters}}
        return outputs(await self.execute_agent(agent_id=agent, body=body))

    async def start(self, agent):
        body = {"parameters": {"question": BORN}}
        return await self.execute_agent(agent_id=agent, body=body, params={"async": "true"})

    async def ended(self, task_id):
        while (task := await self.get_task(task_id=task_id))["state"] == "RUNNING":
            await asyncio.sleep(0.01)
        return task


def outputs(response):
    *ids, answer = response["inference_results"][0]["output"]
    return {each["name"]: each["result"] for each in ids} | answer["dataAsMap"]


@pytest.fixture
def models():
    return roles(executor=acting())


@pytest.fixture
def connect(make_app, serve, notes, models):
    async def connected(**options):
        app = make_app(models, **options)
        await app.add(notes)
        return Ml(await serve(app))

    return connected


async def test_an_agent_outlives_the_server_until_it_is_deleted(make_app):
    async with serving(make_app()) as server:
        agent = await Ml(server).register()
    async with serving(make_app()) as server:
        ml = Ml(server)
        stored = await ml.get_agent(agent_id=agent)
        assert stored.pop("created_time") == stored.pop("last_updated_time") and stored == AGENT
        assert (await ml.delete_agent(agent_id=agent))["result"] == "deleted"
        for call in (ml.get_agent, ml.delete_agent):
            with pytest.raises(exceptions.NotFoundError):
                await call(agent_id=agent)


async def test_an_execution_leaves_messages_and_traces(connect, models):
    ml = await connect()
    result = await ml.execute(await ml.register())
    assert result["response"].startswith("Bergen") and "greta.md" in result["response"]
    assert len(models["reviewer"].prompts) == 2

    (message,) = (await ml.get_all_messages(memory_id=result["memory_id"]))["messages"]
    assert message == await ml.get_message(message_id=result["parent_interaction_id"])
    assert (message["input"], message["response"]) == (BORN, result["response"])
    assert (await ml.get_memory(memory_id=result["memory_id"]))["name"] == BORN
    traces = (await ml.get_message_traces(message_id=message["message_id"]))["traces"]
    assert [(each["trace_number"], each["input"], each["response"], each["origin"]) for each in traces] == [
        (1, "Who founded Alder Mill?", "Greta Holm", "SearchIndexTool"),
        (2, "Where was Greta Holm born?", "Bergen", "SearchIndexTool"),
    ]
    page = await ml.get_message_traces(message_id=message["message_id"], max_results=1)
    assert page == {"traces": traces[:1], "next_token": 1}

    steps = (await ml.get_all_messages(memory_id=result["executor_agent_memory_id"]))["messages"]
    assert steps[-1]["message_id"] == result["executor_agent_parent_interaction_id"] and len(steps) == 2
    (action,) = (await ml.get_message_traces(message_id=steps[-1]["message_id"]))["traces"]
    assert action["response"].startswith(
        "2 passages from greta.md, mill.md\n- Greta Holm was born in Bergen."
    )
    assert action == await ml.get_message(message_id=action["message_id"])


async def test_a_task_runs_on_after_its_request(connect, models):
    go = asyncio.Event()

    async def plan(prompt):
        await go.wait()
        return TWO_HOPS

    models["planner"] = ScriptedModel(plan)
    ml = await connect()
    started = await ml.start(await ml.register())
    task = await ml.get_task(task_id=started["task_id"])
    assert started["status"] == task["state"] == "RUNNING" and task["response"] == started["response"]
    go.set()
    task = await ml.ended(started["task_id"])
    assert (task["state"], task["task_type"]) == ("COMPLETED", "AGENT_EXECUTION")
    assert outputs(task["response"])["short_answer"] == "Bergen"


async def test_a_failure_is_told_and_the_client_does_not_repeat_it(connect, models):
    models["planner"] = ScriptedModel([ModelError("the model is away")] * 2)
    ml = await connect()
    agent = await ml.register()
    with pytest.raises(exceptions.TransportError, match="is away"):
        await ml.execute(agent)
    task = await ml.ended((await ml.start(agent))["task_id"])
    assert task["state"] == "FAILED" and "is away" in task["error"]
    models["planner"].assert_done()


async def test_a_memory_carries_a_follow_up_as_far_as_its_limit(connect, models):
    ml = await connect()
    agent = await ml.register()
    memory = (await ml.execute(agent, "Who founded Alder Mill?"))["memory_id"]
    await ml.execute(agent, "Where was she born?", memory_id=memory)
    assert "Who founded Alder Mill?" in models["planner"].prompts[-1].messages[-1].text
    await ml.execute(agent, "Where was she born?", memory_id=memory, message_history_limit="0")
    told = models["planner"].prompts[-1].messages[-1].text
    assert "Who founded Alder Mill?" not in told and "Bergen" not in told
    assert len((await ml.get_all_messages(memory_id=memory))["messages"]) == 3
    with pytest.raises(exceptions.NotFoundError, match="no memory"):
        await ml.execute(agent, memory_id="unheard-of")


async def test_the_executor_may_be_another_agent_on_a_second_model(connect, models):
    second = models["solver"] = acting()
    second.name = "second"
    ml = await connect()
    executor = await ml.register(
        type="conversational",
        llm={"model_id": "second", "parameters": {"max_iteration": "1"}},
        parameters={"system_prompt": "Mind the dates."},
    )
    result = await ml.execute(await ml.register(parameters={"executor_agent_id": executor}))
    assert result["short_answer"] == "Bergen" and not models["executor"].prompts
    # It reads each step's one search, and then writes the answer as the solver.
    assert ["Mind the dates." in each.messages[0].text for each in second.prompts] == [True, True, False]


async def test_prompts_reach_their_own_roles(connect, models):
    ml = await connect()
    agent = await ml.register(parameters={"system_prompt": "Alpha.", "planner_prompt": "Stale."})
    prompts = {"planner_prompt": "Beta.", "reflect_prompt": "Gamma.", "executor_system_prompt": "Delta."}
    await ml.execute(agent, **prompts, inject_datetime="true", datetime_format="'year' yyyy")
    words = ("Alpha.", "Beta.", "Gamma.", "Delta.", "Stale.", f"year {datetime.now(UTC).year}")
    heard = {role: [n for n, word in enumerate(words) if word in prompted(models[role])] for role in models}
    assert heard == {"planner": [0, 1, 5], "reviewer": [0, 1, 2, 5], "executor": [3, 5], "solver": []}


async def test_max_steps_gives_what_was_found_so_far(connect):
    ml = await connect()
    agent = await ml.register()
    result = await ml.execute(agent, max_steps="1")
    (trace,) = (await ml.get_message_traces(message_id=result["parent_interaction_id"]))["traces"]
    assert (result["status"], trace["response"]) == ("partial", "Greta Holm")
    assert "step budget ran out" in result["response"]
    assert (await ml.execute(agent, max_steps=2))["status"] == "answered"


async def test_an_agent_reaches_only_its_indexes_and_none_of_the_apps_tools(make_app, serve, notes, shop):
    plans = {"List": "E1 = list_indexes()\nE2 = index_mapping()"}
    app = make_app(roles(plans, executor=acting()), tools=shop.tools)
    await app.add(notes / "mill.md", collection="mills", metadata={"year": 2020})
    await app.add(notes / "greta.md", collection="people")
    ml = Ml(await serve(app))
    search = {"type": "SearchIndexTool", "parameters": {"index": "mills"}}
    agent = await ml.register(tools=[*AGENT["tools"][::2], search])
    assert "Bergen" not in (await ml.execute(agent))["response"]
    listed = (await ml.execute(agent, "List"))["response"]
    assert "mills" in listed and "year" in listed and "people" not in listed
    started, *_ = await app.events((await ml.execute(agent, "Refund A1"))["parent_interaction_id"])
    assert "refund" not in started.tools and not shop.sent


async def test_a_plan_that_the_settings_hold_back_is_approved_by_the_next_question(connect):
    ml = await connect(config={"run": {"approve_plan": True}})
    agent = await ml.register()
    waiting = await ml.execute(agent)
    assert waiting["status"] == "waiting"
    assert (await ml.execute(agent, "yes", memory_id=waiting["memory_id"]))["short_answer"] == "Bergen"


async def test_agents_are_their_brands_and_runs_their_users(make_app, serve, notes, models, monkeypatch):
    holders = keys(monkeypatch, ann="admin", bob="user", eve=("admin", "other"))
    app = make_app(models, config={"server": {"keys": holders}})
    await app.add(notes)
    server = await serve(app)
    ann, bob, eve = (Ml(server, user) for user in holders)
    agent = await ann.register()
    result = await bob.execute(agent)
    run, memory = result["parent_interaction_id"], result["memory_id"]
    for call in (
        eve.get_agent(agent_id=agent),
        eve.delete_agent(agent_id=agent),
        eve.execute(agent),
        ann.get_task(task_id=run),
        ann.get_message_traces(message_id=run),
        ann.get_all_messages(memory_id=memory),
        ann.get_all_messages(memory_id=result["executor_agent_memory_id"]),
        ann.execute(agent, memory_id=memory),
    ):
        with pytest.raises(exceptions.NotFoundError):
            await call
    with pytest.raises(exceptions.AuthorizationException):
        await bob.register()
    with pytest.raises(exceptions.AuthenticationException):
        await Ml(server).get_agent(agent_id=agent)


async def test_what_is_not_supported_is_refused_by_name(make_app, serve):
    ml = Ml(await serve(make_app(roles())))
    for name, changes in {
        "type flow": {"type": "flow"},
        "WebSearchTool": {"tools": [{"type": "WebSearchTool"}]},
        "parameters.query": {"tools": [{"type": "SearchIndexTool", "parameters": {"query": "{}"}}]},
        "add a SearchIndexTool": {"tools": []},
        "agentic_memory": {"memory": {"type": "agentic_memory"}},
        "llm.model_id": {"llm": {"model_id": "openai:gpt-4o"}},
        "llm.parameters.top_p": {"llm": {"model_id": "planhop", "parameters": {"top_p": 1}}},
        "context_management": {"context_management": {}},
        "planner_prompt_template": {"parameters": {"planner_prompt_template": "..."}},
        "placeholder": {"parameters": {"system_prompt": "${parameters.steps}"}},
        "executor_system_prompt": {"parameters": {"executor_system_prompt": "For a small model."}},
        "executor_agent_id": {"parameters": {"executor_agent_id": "nobody"}},
        "max_steps": {"parameters": {"max_steps": "many"}},
        "datetime_format": {"parameters": {"datetime_format": "QQQ"}},
        "100 items": {"tools": [{"type": "ListIndexTool"}] * 101},
        "200,000": {"tools": [{"type": "ListIndexTool", "attributes": {"a": "a" * 200_001}}]},
        "1,000 names": {"tools": [{"type": "SearchIndexTool", "parameters": {"index": "a," * 1000 + "a"}}]},
    }.items():
        with pytest.raises((exceptions.RequestError, exceptions.NotFoundError)) as refused:
            await ml.register(**changes)
        assert name in refused.value.info["error"]["reason"]
    agent = await ml.register()
    for name, body in {
        "parameters.verbose": {"parameters": {"question": "Why?", "verbose": True}},
        "parameters.question": {"parameters": {}},
        "100 items": {"parameters": {f"p{n}": "" for n in range(101)}},
        "input": {"input": [{"type": "image"}]},
        "store is empty": {"input": "Why?"},
    }.items():
        with pytest.raises(exceptions.RequestError) as refused:
            await ml.execute_agent(agent_id=agent, body=body)
        assert name in refused.value.info["error"]["reason"]


@given(st.text().filter(lambda text: text and "'" not in text))
def test_quoted_text_in_a_date_pattern_stays_as_it_is(text):
    assert formatted(datetime(2024, 3, 9, 17, 5), f"dd MMM yyyy'{text}'HH:mm") == f"09 Mar 2024{text}17:05"


async def test_after_a_restart_a_run_has_the_prompts_tools_and_limits_it_began_with(make_app, notes):
    reached = asyncio.Event()

    class Stalled(ScriptedModel):
        async def complete(self, prompt, on_text=None):
            reached.set()
            await asyncio.Event().wait()

    first = make_app(roles(planner=Stalled([])))
    await first.add(notes)
    async with serving(first) as server:
        ml = Ml(server)
        task = await ml.start(await ml.register(parameters={"planner_prompt": "Be frugal.", "max_steps": 1}))
        await reached.wait()
    models = roles({BORN: "E1 = list_indexes()\nE2 = index_mapping() after #E1"})
    app = make_app(models)
    async with serving(app) as server:
        await Ml(server).ended(task["task_id"])
    (run,) = await app.runs()
    assert "Be frugal." in prompted(models["planner"])
    assert await values(app, await app.resume(run.run_id)) == {"E1": [{"index": "default", "documents": ANY}]}
