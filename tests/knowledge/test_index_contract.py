"""What every `Index` must do."""

import pytest

from planhop.core.errors import SettingsError
from planhop.core.scope import Scope
from planhop.knowledge.chunking import Chunk
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Place, Row, Table
from planhop.knowledge.index import Entry, NewDocument, NewPassage, Source
from planhop.knowledge.opening import open_index
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite import keywords
from planhop.knowledge.tables import typed_table
from planhop.knowledge.terms import query_terms
from planhop.knowledge.within import EVERYTHING, Within
from tests.fakes import HashEmbedder
from tests.knowledge.opensearch.cluster import forbid_own_keywords, scratch_cluster

pytestmark = pytest.mark.both_stores

SCOPE, OTHER = Scope(), Scope(brand="other")


@pytest.fixture(params=["own keywords", "opensearch"])
def settings(request, monkeypatch):
    if request.param == "own keywords":
        yield KnowledgeSettings()
        return
    with scratch_cluster() as cluster:
        forbid_own_keywords(monkeypatch)
        yield KnowledgeSettings(opensearch=cluster.keyword_index)


@pytest.fixture
async def connections(open_store, settings):
    """Two connections to one index, as two processes would have."""
    pair = [open_index(open_store(), settings) for _ in range(2)]
    yield pair
    for index in pair:
        await index.close()


@pytest.fixture
def index(connections):
    return connections[0]


def entry(name, *texts, title="", collection="default", tables=(), **metadata):
    passages = tuple(
        NewPassage(f"{name}:{text}", Chunk(text, Place(page=page)), "", digest_of(text))
        for page, text in enumerate(texts, 1)
    )
    source = Source(collection, f"/{name}", name, "/", "digest", "recipe", {}, metadata)
    return Entry(source, (NewDocument(name, title, (title,), metadata | {"path": name}, passages, tables),))


async def put(index, *entries, scope=SCOPE, embedder="hash"):
    texts = [p.chunk.text for entry in entries for document in entry.documents for p in document.passages]
    vectors = await HashEmbedder().embed(texts, "passage")
    await index.put(entries, embedder, scope)
    await index.keep_vectors([digest_of(text) for text in texts], vectors, embedder, scope)


async def by_keywords(index, query, within=EVERYTHING, scope=SCOPE, k=5):
    return [passage.document for passage in await index.by_keywords(query_terms(query), scope, within, k)]


async def by_vector(index, query, within=EVERYTHING, scope=SCOPE, k=5):
    [vector] = await HashEmbedder().embed([query], "query")
    return [passage.document for passage in await index.by_vector(vector, "hash", scope, within, k)]


async def test_what_is_put_comes_back(index):
    one = entry("a", "Zebra.", "Apple.", title="Things", year="2022")
    await put(index, one)
    assert await index.sources(SCOPE) == [one.source]
    assert [(d.name, d.title, d.passages) for d in await index.documents(SCOPE)] == [("a", "Things", 2)]
    passages = await index.passages("a", SCOPE)
    assert [(p.text, p.page, p.metadata["year"]) for p in passages] == [
        ("Zebra.", 1, "2022"),
        ("Apple.", 2, "2022"),
    ]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("She was running.", "runs"),
        ("Café Müller, Straße", "cafe"),
        ("strasse", "Straße"),
        ("ﬁnance ＡＢＣ", "abc"),
        ("公司的资本支出增加了", "资本支出是多少"),
        ("我的猫很小", "猫"),
        ("東京タワーは高い", "ﾀﾜｰの高さ"),
        ("서울은 한국의 수도이다", "한국 수도"),
        ("กรุงเทพเป็นเมืองหลวง", "เมืองหลวง"),
        ("भारत की राजधानी", "राजधानी"),
        ("Столица России", "столица"),
        ("The IT budget", "What is IT spending?"),
    ],
)
async def test_keywords_in_any_script(index, text, query):
    await put(index, entry("wanted", text), entry("other", "What is there 北京 जरा"))
    assert await by_keywords(index, query) == ["wanted"]


async def test_a_title_weighs_more_than_the_text(index):
    fillers = [entry(f"filler{n}", "Nothing here.") for n in range(4)]
    await put(
        index,
        entry("text", "Otters swim.", title="Rivers"),
        entry("title", "Rivers flow.", title="Otters"),
        *fillers,
    )
    assert await by_keywords(index, "otters") == ["title", "text"]


@pytest.mark.parametrize("search", [by_keywords, by_vector])
@pytest.mark.parametrize(
    "within",
    [
        Within(collections="rare"),
        Within(where={"Company": ["x", "ÉCLAIR"]}),
        Within(where={"date": 2022}),
        Within(where={"date": "2021-02-03..2022-03"}),
        Within(where={"date": ["..2020", "2022.."]}),
        Within(where={"path": "sub/*.md"}),
        Within(about={"kind": "memo"}),
        Within(documents="sub/wanted.md"),
        Within(without=[f"near{n}" for n in range(9)]),
    ],
)
async def test_filters_apply_before_the_best_are_taken(index, search, within):
    near = [entry(f"near{n}", "Otter.", date="2021-02-02", kind="note") for n in range(9)]
    wanted = entry(
        "sub/wanted.md", "An otter among other words.", collection="rare", company="Eclair", date="2022-03-01"
    )
    await put(index, *near[:4], wanted, *near[4:])
    assert await search(index, "otter", k=1) != ["sub/wanted.md"]
    assert await search(index, "otter", within, k=2) == ["sub/wanted.md"]
    assert await index.has_passages(SCOPE, within)
    assert not await index.has_passages(SCOPE, Within(where={"date": "202"}))


async def test_titles_give_opening_passages(index):
    await put(index, entry("a", "First.", "Second.", title="Jaws (film)"), entry("b", "Book.", title="Jaws"))
    found = await index.by_title(["jaws", "shark"], SCOPE, Within(without="b"), 5)
    assert {key: [p.text for p in passages] for key, passages in found.items()} == {"jaws": ["First."]}


async def test_no_brand_sees_another(index):
    table = typed_table(Table(("n",), (Row(("1",), 2),), name="t"), "a", "default")
    mine = entry("a", "Otter.", title="Otter", tables=(table,))
    await put(index, mine)
    await put(index, entry("b", "Badger."), scope=OTHER)
    assert await by_keywords(index, "otter", scope=OTHER) == []
    assert await by_vector(index, "otter", scope=OTHER) == ["b"]
    assert await index.by_title(["otter"], OTHER, EVERYTHING, 5) == {}
    assert await index.passages("a", OTHER) == await index.tables(OTHER) == []
    assert await index.table_rows(table.about.id, OTHER) is None
    assert await index.by_ids(["a:Otter."], OTHER) == []
    await index.put([entry("c", "Otter.")], "hash", OTHER)
    assert await index.missing_vectors([digest_of("Otter.")], "hash", OTHER)
    assert await index.unembedded("hash", SCOPE, 5, passage_ids=["c:Otter."]) == ({}, 0)
    await index.remove(OTHER, sources=[mine.source], documents=await index.documents(SCOPE))
    assert await index.table_rows(table.about.id, SCOPE) == [(2, [1])]


async def test_another_connections_changes_are_seen_at_once(connections):
    reader, writer = connections
    await put(writer, entry("a", "Otter."))
    assert await by_vector(reader, "otter") == await by_keywords(reader, "otter") == ["a"]
    before = await reader.state(SCOPE)
    await writer.remove(SCOPE, sources=await writer.sources(SCOPE))
    assert await by_vector(reader, "otter") == []
    await put(writer, entry("b", "Badger."))
    assert await by_keywords(reader, "otter") == []
    assert await by_vector(reader, "otter") == ["b"]
    assert (await reader.state(SCOPE)).version > before.version


async def test_a_refused_put_changes_nothing(index):
    await put(index, entry("a", "Otter."))
    with pytest.raises(SettingsError):
        await put(index, entry("a", "Badger."), embedder="another")
    assert await by_keywords(index, "otter") == ["a"]
    assert await index.damage() == []


async def test_no_vector_outlasts_its_text_or_is_kept_without_it(index):
    await put(index, entry("a", "Shared.", "Own."), entry("b", "Shared."))
    await index.keep_vectors(
        [digest_of("Late.")], await HashEmbedder().embed(["Late."], "passage"), "hash", SCOPE
    )
    await index.remove(SCOPE, sources=[entry("a").source])
    await index.tidy(SCOPE)
    texts = ("Shared.", "Own.", "Late.")
    await index.put([entry("c", *texts)], "hash", SCOPE)
    assert await index.missing_vectors([*map(digest_of, texts)], "hash", SCOPE) == {
        *map(digest_of, texts[1:])
    }


async def test_vectors_that_follow_are_seen_by_another_connection(connections):
    reader, writer = connections
    names = ("otter", "badger", "heron")
    await writer.put([entry(name, name) for name in names], "hash", SCOPE)
    assert (await by_keywords(reader, "otter"), await by_vector(reader, "otter")) == (["otter"], [])
    for count, name in enumerate(names, 1):
        await writer.keep_vectors(
            [digest_of(name)], await HashEmbedder().embed([name], "passage"), "hash", SCOPE
        )
        found = await by_vector(reader, name)
        assert (found[0], len(found)) == (name, count)


async def test_the_embedder_switches_only_when_every_passage_has_its_vector(index):
    await put(index, entry("a", "Otter."))
    assert await index.unembedded("new", SCOPE, 10) == ({digest_of("Otter."): "Otter."}, 1)
    assert not await index.switch_embedder("new", SCOPE)
    await index.keep_vectors(
        [digest_of("Otter.")], await HashEmbedder().embed(["Otter."], "passage"), "new", SCOPE
    )
    assert await index.switch_embedder("new", SCOPE)
    with pytest.raises(SettingsError):
        await by_vector(index, "otter")


async def test_common_words_neither_hide_a_rare_one_nor_find_nothing(index, monkeypatch):
    monkeypatch.setattr("planhop.knowledge.postgres.keywords._MOST_SCORED", 5)
    monkeypatch.setattr(keywords, "_MOST_SCORED", 5)
    monkeypatch.setattr(keywords, "_MOST_SKIMMED", 20)
    common = [entry(f"c{n}", f"common {'usual' if n < 8 else 'other'} {n}") for n in range(30)]
    await put(index, *common, entry("one", "rare thing"), entry("both", "rare usual"))
    assert await by_keywords(index, "common usual rare", k=2) == ["both", "one"]
    assert len(await by_keywords(index, "common")) == len(await by_keywords(index, "common unknown")) == 5
