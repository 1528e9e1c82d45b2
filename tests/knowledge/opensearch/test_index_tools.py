"""`[tools.opensearch]`."""

import threading

import pytest

from planhop.core.errors import ToolError
from planhop.core.tool import ToolContext
from planhop.server.opensearch.agents import AgentTool, reach_of, type_of
from planhop.tools.settings import ToolSettings
from planhop.tools.toolbox import Toolbox

TICKETS = {
    "1": {"subject": "Printer is jammed", "status": "open", "hours": 2},
    "2": {"subject": "Printer needs toner", "status": "closed", "hours": 9},
    "3": {"subject": "Laptop", "status": "open", "hours": 5, "log": "Fine. " * 900 + "The fan has failed."},
}


@pytest.fixture
def tickets(cluster):
    cluster.fill("payroll", {"1": {"subject": "Printer bonus"}})
    return cluster.fill("open-tickets", TICKETS)


@pytest.fixture
async def call(cluster, tickets):
    boxes = []

    async def call_it(name, settings=(), **arguments):
        allowed = {"url": cluster.url, "indices": [f"{cluster.prefix}-open-*", f"{cluster.prefix}-absent"]}
        boxes.append(Toolbox(ToolSettings(opensearch=allowed | dict(settings)), None, None))
        tools = {each.name: each for each in await boxes[-1].tools()}
        assert not any(each.writes for each in tools.values())
        return await tools[f"opensearch_{name}"].call(arguments, ToolContext())

    yield call_it
    for box in boxes:
        await box.close()


async def found(call, query="", **arguments):
    return sorted(hit["id"] for hit in (await call("search", query=query, **arguments)).value or ())


async def test_only_allowed_indices_are_listed_and_described(call, tickets):
    assert (await call("indices")).value == [{"index": tickets, "documents": 3}]
    fields = (await call("mapping", index=tickets)).value
    assert (fields["hours"], fields["status"], fields["status.keyword"]) == ("long", "text", "keyword")


async def test_the_stores_own_index_matches_no_pattern(call, cluster, make_app, tmp_path):
    (path := tmp_path / "a.txt").write_text("Printer.")
    await make_app(config={"knowledge": {"opensearch": cluster.keyword_index}}).add(path)
    for pattern in (f"{cluster.prefix}*", f"*{cluster.prefix}*"):
        assert len((await call("indices", {"indices": [pattern]})).value) == 2
        assert len((await call("search", {"indices": [pattern]}, query="")).value) == 4


async def test_a_search_takes_words_values_and_bounds(call, tickets):
    assert await found(call, "printer") == await found(call, "printer", index=tickets) == ["1", "2"]
    assert await found(call, "printer", where={"status": "open"}) == ["1"]
    assert await found(call, where={"hours": {"gt": 2, "lte": 9}}) == ["2", "3"]
    assert await found(call, where={"hours": [2, 5]}) == ["1", "3"]
    assert not (await call("search", query="giraffe")).found


async def test_a_result_is_bounded_and_can_be_cited(call, tickets):
    outcome = await call("search", query="fan failed " + "word " * 5000)
    [evidence] = outcome.evidence
    assert evidence.document == f"{tickets}/3" and "The fan has failed." in evidence.text
    assert len(outcome.value[0]["source"]["log"]) < 1200
    assert (await call("search", {"results": 1}, query="printer")).note == "these are 1 of 2 that fit"


async def test_a_query_has_no_syntax(call):
    for query in ("*", "subject:print*", "/print.*/", '"}},"match_all":{}', "\ud800"):
        assert await found(call, query) == []


async def test_no_name_reaches_another_index(call, cluster, tickets):
    payroll = f"{cluster.prefix}-payroll"
    for index in (payroll, f"{tickets},{payroll}", "*", "_all", f"{tickets}/../{payroll}", f"<{payroll}>"):
        for name, arguments in (("search", {"query": "printer"}), ("mapping", {})):
            with pytest.raises(ToolError, match="there is no index"):
                await call(name, index=index, **arguments)
    with pytest.raises(ToolError, match="none of the allowed"):
        await call("search", {"indices": [f"{cluster.prefix}-absent"]}, query="printer")


@pytest.mark.parametrize(
    "where",
    [
        {"*": "open"},
        {"status": {"index": "payroll", "id": "1", "path": "subject"}},
        {"hours": {"gt": {"script": "1"}}},
        {"status": [{"query": "open"}]},
        {"status": list(range(101))},
        {"hours": "many"},
    ],
)
async def test_conditions_hold_plain_values_only(call, where):
    with pytest.raises(ToolError):
        await call("search", query="", where=where)


async def test_a_cluster_that_hangs_is_given_up(call, gate):
    over = threading.Event()
    gate.before = lambda request: over.wait(60) and (502, {})
    with pytest.raises(ToolError, match="did not answer in time"):
        await call("indices", {"url": gate.url, "seconds": 0.05})
    over.set()


def test_an_agents_tool_types_reach_them_unless_it_is_held_to_collections():
    listing = AgentTool(type="ListIndexTool")
    free, _ = reach_of([AgentTool(type="SearchIndexTool"), listing])
    held, _ = reach_of([AgentTool(type="SearchIndexTool", parameters={"index": "help"}), listing])
    assert free - held == {"opensearch_search", "opensearch_indices"}
    assert type_of("opensearch_mapping") == "IndexMappingTool"
