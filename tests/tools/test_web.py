import pytest

from planhop.core.errors import ToolError
from planhop.core.tool import ToolContext
from planhop.http.client import HttpClient
from planhop.http.settings import HttpSettings
from planhop.tools.settings import SearchSettings
from planhop.tools.web import fetch_tool, search_tool
from tests.loopback import Reply, redirect, to_loopback

pytestmark = pytest.mark.usefixtures("own_ports")

HIT = {"url": "https://news.test/a", "title": "Tea &amp; cake"}
FOUND = [{"title": "Tea & cake", "url": "https://news.test/a", "snippet": "Tea is up."}]


async def search(provider, server, query="tea & cake?"):
    tool = search_tool(SearchSettings(provider=provider, url=server.url), HttpClient(resolver=to_loopback))
    return await tool.call({"query": query}, ToolContext())


async def fetch(url):
    http = HttpClient(HttpSettings(allow=["*"], private=["a.test"]), to_loopback)
    return await fetch_tool(http).call({"url": url}, ToolContext())


async def test_searxng(serve):
    server = await serve(Reply({"results": [{**HIT, "content": "Tea is up."}, {"title": "no URL"}]}))
    outcome = await search("searxng", server)
    assert outcome.value == FOUND
    assert [(each.kind, each.document, each.text) for each in outcome.evidence] == [
        ("passage", HIT["url"], "Tea is up.")
    ]
    assert (server.requests[0].path, server.requests[0].query) == (
        "/search",
        {"q": ["tea & cake?"], "format": ["json"]},
    )


@pytest.mark.parametrize(
    ("reply", "mend"),
    [
        (Reply(status=403), "search.formats"),
        (Reply({"results": [], "unresponsive_engines": [["one", "timeout"]]}), "did not answer"),
        (Reply("<html>"), "JSON"),
        (Reply([1]), "not from searxng"),
    ],
)
async def test_a_failed_search_is_not_an_empty_one(serve, reply, mend):
    with pytest.raises(ToolError, match=mend):
        await search("searxng", await serve(reply))


async def test_brave(serve, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "brave-key")
    server = await serve(
        Reply({"web": {"results": [{**HIT, "description": "<strong>Tea</strong> is up."}]}}), Reply({})
    )
    assert (await search("brave", server, "tea " * 99)).value == FOUND
    request = server.requests[0]
    assert (request.path, request.headers["x-subscription-token"]) == ("/res/v1/web/search", "brave-key")
    assert len(request.query["q"][0].split()) == 50
    assert not (await search("brave", server)).found


async def test_tavily_is_retried_although_it_posts(serve, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tavily-key")
    server = await serve(Reply(status=429), Reply({"results": [{**HIT, "content": "Tea is up."}]}))
    assert (await search("tavily", server)).value == FOUND
    assert server.requests[1].json == {"query": "tea & cake?", "max_results": 5}
    assert server.requests[1].headers["authorization"] == "Bearer tavily-key"


async def test_a_query_that_tavily_would_refuse_is_shortened(serve, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tavily-key")
    server = await serve(Reply({"results": []}))
    await search("tavily", server, "green  tea " * 99)
    assert server.requests[0].json["query"] == "green tea " * 40


async def test_fetch_gives_a_pages_text_under_its_final_url(serve):
    page = "<title>Tea</title><script>hidden()</script><h2>Prices</h2><p>Tea costs £3.</p>"
    server = await serve(redirect("/tea"), Reply(page, headers={"Content-Type": "text/html; charset=utf-8"}))
    outcome = await fetch(server.at("a.test"))
    assert "Tea costs £3." in outcome.value
    assert "hidden" not in outcome.value
    assert (outcome.evidence[-1].document, outcome.evidence[-1].location) == (
        server.at("a.test", "/tea"),
        "Prices",
    )


async def test_fetch_of_a_missing_long_or_damaged_page(serve):
    long = Reply("A line of text.\n\n" * 5000, headers={"Content-Type": "text/plain"})
    server = await serve(Reply(status=404), long, Reply("no", headers={"Content-Type": "application/pdf"}))
    assert not (await fetch(server.at("a.test"))).found
    assert "cut" in (await fetch(server.at("a.test"))).note
    with pytest.raises(ToolError, match="can't be read"):
        await fetch(server.at("a.test"))
