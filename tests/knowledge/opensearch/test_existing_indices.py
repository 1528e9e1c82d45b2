"""The user's own indices as knowledge."""

import httpx
import pytest

from planhop import Within
from planhop.core.errors import InputError, SettingsError, StoreError
from planhop.core.scope import Scope

SCOPE = Scope()
FILLER = " ".join(f"Sentence {n} is about the weather." for n in range(200))
PAGES = {
    "otter": {
        "name": "Otters",
        "page": {"body": "Otters swim in the river Tay."},
        "team": "a",
        "pay": "secret",
    },
    "a/b c?": {"name": "Herons", "page": {"body": [FILLER, "Herons nest in March.", FILLER]}, "team": "a"},
    "draft": {"name": "Otter drafts", "page": {"body": "Otters may also fly."}, "team": "b"},
    "empty": {"name": "Otter stub"},
}


@pytest.fixture
def wiki(cluster):
    return cluster.fill("wiki", PAGES)


@pytest.fixture
def open_app(make_app, cluster, wiki):
    def open_it(*model, **more):
        settings = {"url": cluster.url, "index": wiki, "text": ["page.body"], "title": "name"} | more
        return make_app(*model, config={"knowledge": {"indices": {"wiki": settings}}})

    return open_it


async def names(app, query, **within):
    return [p.document.partition("/")[2] for p in await app.search(query, within=Within(**within))]


async def test_a_lookup_reads_and_cites_them_with_an_empty_store(open_app, wiki, cluster):
    app = open_app(["Otters swim in the river Tay [S1]."])
    answer = await app.ask("Where do otters swim?", plan='E1 = lookup("Where do otters swim?")')
    [citation] = answer.citations
    assert (citation.document, citation.quote in "Otters swim in the river Tay.") == (f"{wiki}/otter", True)
    assert await app.documents() == [] and list(cluster.indices()) == [wiki]
    assert await app._components.knowledge.check(SCOPE) == []


async def test_they_are_reranked_with_the_store(open_app, tmp_path):
    (path := tmp_path / "notes.txt").write_text("Otters eat fish.")
    await (app := open_app()).add(path)
    assert (await app.search("otters eat fish"))[0].text == "Otters eat fish."
    assert (await app.search("otters swim river"))[0].collection == "wiki"
    assert {p.collection for p in await app.search("otters", within=Within(collections="default"))} == {
        "default"
    }


async def test_the_fitting_part_of_a_long_document_is_found(open_app):
    [best, *_] = await open_app().search("When do herons nest?", k=2)
    assert "Herons nest in March." in best.text and len(best.text) < 1200


async def test_filters_hold(open_app, wiki):
    app = open_app()
    assert sorted(await names(app, "otters", collections="wiki")) == ["draft", "otter"]
    assert await names(app, "otters", documents=f"{wiki}/draft") == ["draft"]
    assert await names(app, "otters", without=[f"{wiki}/draft", "*/otter"]) == ["otter"]
    assert await names(app, "otters", where={"Title": "otter DRAFTS"}) == ["draft"]
    assert await names(app, "otters", where={"year": 2022}) == await names(app, "otters", documents="x") == []
    assert len(await names(app, "otters", about={"year": 2022})) == 2
    assert await names(app, "secret") == await names(app, "pay:sec* AND (") == []
    with pytest.raises(InputError, match="did you mean 'wiki'"):
        await names(app, "otters", collections="wikki")


async def test_no_other_brand_reads_them(open_app, wiki):
    app, other = open_app(brand="other"), Scope(brand="other")
    knowledge = app._components.knowledge
    [found] = await knowledge.search("river", other)
    assert await knowledge.is_empty(SCOPE)
    assert await knowledge.passages(found.document, SCOPE) == []
    assert await knowledge.current([found.id], SCOPE) == set()


async def test_only_what_the_settings_name_can_be_read(open_app, cluster, wiki):
    private = cluster.fill("private", {"otter": {"page": {"body": "Not for you."}}})
    cluster.call("PUT", f"{wiki}/_alias/{cluster.prefix}-a", {"filter": {"term": {"team": "a"}}})
    app = open_app(index=f"{cluster.prefix}-a")
    assert await names(app, "otters") == ["otter"]
    for name in (f"{private}/otter", f"{wiki}/draft", "*/otter", "_all/otter", f"{cluster.prefix}-a/otter"):
        assert await app._components.knowledge.passages(name, SCOPE) == []


async def test_a_passage_is_current_until_it_changes_or_goes(open_app, cluster, wiki):
    ids = {p.document.partition("/")[2]: p.id for p in await open_app().search("otters herons nest", k=3)}
    knowledge = open_app()._components.knowledge
    assert await knowledge.current([*ids.values(), "junk.%%", "é.é"], SCOPE) == set(ids.values())
    cluster.fill("wiki", {"otter": {"name": "Otters", "page": {"body": "Otters swim in the Spey."}}})
    cluster.call("DELETE", f"{wiki}/_doc/draft?refresh")
    assert await knowledge.current(ids.values(), SCOPE) == {ids["a/b c?"]}


async def test_the_page_gets_the_text_around_a_passage(open_app):
    from planhop.server import create_app

    app = open_app()
    [best] = await app.search("When do herons nest?", k=1)
    transport = httpx.ASGITransport(create_app(app))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
        reply = await http.get(
            "/api/passages", params={"document": best.document, "around": best.id, "limit": 3}
        )
    assert [passage["id"] == best.id for passage in reply.json()["passages"]] == [False, True, False]


async def test_a_mistake_or_an_outage_is_named(open_app, cluster, gate):
    [finding] = await open_app(text=["bodi"])._components.knowledge.check(SCOPE)
    assert "has no field bodi" in finding.problem
    for index in (f"{cluster.prefix}-none", f"{cluster.prefix}-none*"):
        assert len(await open_app(index=index)._components.knowledge.check(SCOPE)) == 1
        with pytest.raises(StoreError, match=r"no such index.*knowledge\.indices\.wiki"):
            await open_app(index=index).search("otters")
    gate.before = lambda request: (502, {})
    with pytest.raises(StoreError, match="HTTP 502"):
        await open_app(url=gate.url).search("otters")
    with pytest.raises(SettingsError, match="name one index"):
        open_app(index="a,_all")


async def test_a_filter_finds_what_many_better_hits_bury(open_app, cluster):
    loud = {f"n{n}": {"name": f"Note {n}", "page": {"body": "Otters, otters."}} for n in range(10_050)}
    index = cluster.fill(
        "big", loud | {"last": {"name": "River Survey", "page": {"body": f"Otters. {FILLER}"}}}
    )
    app = open_app(index=index)
    for where in ({"title": "river survey"}, {"path": f"{index}/last"}, {"path": "last"}):
        assert set(await names(app, "otters", where=where)) == {"last"}
    assert set(await names(app, "otters", about={"title": "River Survey"})) == {"last"}
    assert await names(app, "otters", where={"title": "river"}) == []
    assert await names(app, "otters", where={"path": "notes/a.txt"}) == []
    with pytest.raises(StoreError, match="too many to filter"):
        await names(app, "otters", where={"path": "la*"})


async def test_their_dates_are_filtered_as_the_stores_are(open_app, cluster, monkeypatch):
    days = {"old": "2020-12-31T23:30:00-05:00", "mid": "2021-06-15", "new": "2023-01-01", "none": None}
    index = cluster.fill(
        "log", {key: {"page": {"body": f"Otter {key}"}, "on": day} for key, day in days.items()}
    )
    app = open_app(index=index, date="on")
    monkeypatch.setattr("planhop.knowledge.opensearch.existing._FIRST_SIFTED", 1)  # as in a large index
    assert await names(app, "otter", where={"date": "..2020"}) == ["old"]
    assert sorted(await names(app, "otter", where={"date": "2021-06.."})) == ["mid", "new"]
    assert sorted(await names(app, "otter", about={"date": "2021"})) == ["mid", "none"]


async def test_their_collection_can_be_limited_to_groups(make_app, cluster, wiki):
    indices = {"wiki": {"url": cluster.url, "index": wiki, "text": ["page.body"]}}
    app = make_app(config={"knowledge": {"indices": indices}, "access": {"wiki": ["staff"]}})
    [best, *_] = await app.for_user("ann", groups=["staff"]).search("otters swim")
    knowledge = app._components.knowledge
    assert await knowledge.is_empty(SCOPE)
    assert await knowledge.passages(best.document, SCOPE) == await knowledge.containing("Otters", SCOPE) == []
    assert await knowledge.current([best.id], SCOPE) == set()
