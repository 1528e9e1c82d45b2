"""OpenSearch keeps in step with the store. What it finds is tested by the index's contract."""

import asyncio
import base64
import shutil
import ssl
import subprocess
import sys
import threading

import pytest

from planhop import Planhop, ScriptedModel, Within
from planhop.app.doctor import examine
from planhop.core.errors import SettingsError, StoreError
from planhop.knowledge.opensearch.rows import label
from tests.fakes import fake_models
from tests.knowledge.opensearch.cluster import forbid_own_keywords, gate_before

DOWN = 502, {}


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (path := tmp_path / f"{name}.txt").write_text(text)
        return path

    return write_file


@pytest.fixture
def open_app(make_app, cluster):
    return lambda **more: make_app(config={"knowledge": {"opensearch": cluster.keyword_index | more}})


def held(cluster, word):
    """How many passages OpenSearch itself has with `word`."""
    body = {"query": {"match": {"words": word}}}
    return cluster.call("POST", f"{cluster.prefix}-own*/_count?expand_wildcards=all", body)["count"]


async def problems(app):
    checks = await examine(app._components, app._scope)
    return [f"{check.text}; {check.mend}" for check in checks if check.state == "problem"]


async def texts(app, query, **options):
    return [passage.text for passage in await app.search(query, **options)]


@pytest.mark.both_stores
async def test_changed_and_removed_text_is_deleted_there(open_app, cluster, write, monkeypatch):
    forbid_own_keywords(monkeypatch)
    monkeypatch.setattr("planhop.knowledge.opensearch.mirror._BATCH", 1)
    app = open_app()
    await app.add([write("a", "Otters swim."), write("b", "Badgers dig.")])
    assert (await texts(app, "otter swim"))[0] == "Otters swim."
    await app.add(write("a", "Herons wade."))
    await app.remove(str(write("b", "Badgers dig.")))
    assert [held(cluster, word) for word in ("otter", "badger", "heron")] == [0, 0, 1]
    assert await texts(app, "otter badger heron") == ["Herons wade."]
    assert await problems(app) == []
    [index] = cluster.indices().values()
    assert index["settings"]["index"]["number_of_shards"] == "2"


async def test_a_full_store_is_sent_in_blocks_and_only_once(make_app, open_app, gate, write, monkeypatch):
    for module in ("rows", "remote"):
        monkeypatch.setattr(f"planhop.knowledge.opensearch.{module}.BLOCK", 4)
    await make_app().add([write(f"f{n}", f"Otter number {n}.") for n in range(10)])
    app = open_app(url=gate.url)
    [problem] = await problems(app)
    assert "OpenSearch has no index" in problem and "planhop add --rebuild" in problem
    await app.rebuild()
    assert held(gate.scratch, "otter") == 10 and await problems(app) == []
    paths = []
    gate.before = lambda request: paths.append(request.path)
    await app.add(write("late", "Heron."))
    assert sum("_bulk" in path for path in paths) == 2  # the passage, and the mark
    assert sum("_search" in path for path in paths) == 2  # the tallies, and the one block that differs


async def test_a_deleted_index_comes_back_with_searches(open_app, cluster, write, monkeypatch):
    app = open_app()
    await app.add(write("a", "Otters swim."))
    await app.search("otter")
    cluster.delete_all()
    assert await texts(app, "otter") == ["Otters swim."]
    forbid_own_keywords(monkeypatch)
    assert await texts(app, "otter") == ["Otters swim."]
    assert held(cluster, "otter") == 1


async def test_passages_lost_there_are_noticed_by_a_new_process(open_app, cluster, write, monkeypatch):
    await open_app().add([write("a", "Otters swim."), write("b", "Badgers dig.")])
    [name] = cluster.indices()
    cluster.call("POST", f"{name}/_delete_by_query?refresh", {"query": {"match": {"words": "otter"}}})
    assert "lacking: 1, outdated: 0" in (await problems(open_app()))[0]
    forbid_own_keywords(monkeypatch)
    await open_app().search("otter")
    assert held(cluster, "otter") == 1


async def test_an_outage_loses_nothing_and_shows_no_old_text(open_app, gate, write, caplog, monkeypatch):
    app = open_app(url=gate.url)
    await app.add(write("a", "Otters swim."))
    gate.before = lambda request: DOWN
    await app.add(write("a", "Herons wade."))
    assert await texts(app, "otter heron") == ["Herons wade."]
    assert "The change is stored" in caplog.text and "the store's own keywords" in caplog.text
    assert "HTTP 502" in (await problems(app))[0]
    gate.before = lambda request: None
    assert "lacking: 1, outdated: 1" in (await problems(app))[0]
    assert (await app.add(write("a", "Herons wade."))).unchanged
    assert (held(gate.scratch, "otter"), await problems(app)) == (0, [])
    forbid_own_keywords(monkeypatch)
    assert await texts(app, "heron") == ["Herons wade."]


@pytest.mark.parametrize("requests", range(1, 8))
async def test_a_writer_may_stop_after_any_request(open_app, gate, write, monkeypatch, requests):
    await open_app().add([write("a", "Otters swim."), write("b", "Badgers dig.")])
    allowed = iter(range(requests))
    gate.before = lambda request: DOWN if next(allowed, None) is None else None
    await open_app(url=gate.url).add(write("a", "Herons wade."))
    forbid_own_keywords(monkeypatch)
    assert sorted(await texts(open_app(), "otter heron badger")) == ["Badgers dig.", "Herons wade."]
    assert [held(gate.scratch, word) for word in ("otter", "heron")] == [0, 1]


async def test_a_slow_writer_can_not_bring_removed_text_back(open_app, gate, write):
    arrived, go_on = threading.Event(), threading.Event()

    def hold_back(request):
        if "_bulk" in request.path:
            arrived.set()
            go_on.wait(60)

    gate.before = hold_back
    slow = asyncio.ensure_future(open_app(url=gate.url).add(path := write("a", "Otters swim.")))
    await asyncio.to_thread(arrived.wait, 60)
    await open_app().remove(str(path))
    go_on.set()
    await slow
    assert held(gate.scratch, "otter") == 0


@pytest.mark.both_stores
async def test_several_writers_at_once(open_app, cluster, write):
    async def work(writer):
        app = open_app()
        for turn in range(3):
            await app.add(write(f"w{writer}", f"Otter turn{turn} of {writer}."))

    await asyncio.gather(*map(work, range(3)))
    await open_app().search("otter")
    assert await problems(open_app()) == []
    assert held(cluster, "otter") == held(cluster, "turn2") == 3


async def test_a_hit_that_is_not_the_stores_is_never_given(open_app, cluster, write):
    app = open_app()
    await app.add(write("a", "Otters swim."), collection="open")
    await app.for_user("u", brand="other").add(write("b", "Otters hide."))
    await app.search("otter")
    [name] = cluster.indices()
    script = {
        "source": "ctx._source.row = 2; ctx._source.words = 'otter'; ctx._source.labels = params.labels"
    }
    script["params"] = {"labels": [label("brand", "default"), label("collection", "open")]}
    cluster.call(
        "POST", f"{name}/_update_by_query?refresh", {"query": {"term": {"row": 1}}, "script": script}
    )
    assert await texts(app, "otter", within=Within(collections="open")) == ["Otters swim."]


async def test_two_stores_share_a_cluster(open_app, cluster, write, tmp_path, monkeypatch):
    forbid_own_keywords(monkeypatch)
    config = {"knowledge": {"opensearch": cluster.keyword_index}}
    async with Planhop(tmp_path / "second", config=config, model=fake_models(ScriptedModel([]))) as second:
        await (first := open_app()).add(write("a", "Otters swim."))
        await second.add(write("b", "Otters dive."))
        assert (await texts(first, "otter"), await texts(second, "otter")) == (
            ["Otters swim."],
            ["Otters dive."],
        )
    assert len(cluster.indices()) == 2


async def test_a_newer_format_is_refused(open_app, cluster, write):
    await open_app().add(write("a", "Otters swim."))
    [name] = cluster.indices()
    cluster.call("PUT", f"{name}/_mapping", {"_meta": {"format": 2}})
    app = open_app()
    for use in (app.search("otter"), app.add(write("a", "Herons wade."))):
        with pytest.raises(StoreError, match=r"has format 2.*upgrade planhop"):
            await use
    assert held(cluster, "otter") == 1
    assert "format 2" in (await problems(app))[0]


async def test_the_password_is_sent_and_never_shown(open_app, gate, write, monkeypatch):
    names = {"url": gate.url, "username_env": "SEARCH_USER", "password_env": "SEARCH_PASSWORD"}
    with pytest.raises(SettingsError, match="SEARCH_USER"):
        await open_app(**names).add(write("a", "Otters swim."))
    monkeypatch.setenv("SEARCH_USER", "reader")
    monkeypatch.setenv("SEARCH_PASSWORD", "open:sesame")
    right = "Basic " + base64.b64encode(b"reader:open:sesame").decode()
    gate.before = lambda request: None if request.headers["Authorization"] == right else (401, {})
    await (app := open_app(**names)).rebuild()
    assert await problems(app) == []
    assert "refused the account" in (await problems(open_app(url=gate.url)))[0]
    gate.before = lambda request: (500, {"error": {"type": "x", "root_cause": [{"reason": "open:sesame"}]}})
    assert "([secret])" in (await problems(app))[0]
    with pytest.raises(SettingsError, match="password_env") as refusal:
        open_app(url="https://reader:sesame@127.0.0.1")
    assert "sesame" not in str(refusal.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl to make a certificate with")
async def test_a_certificate_must_be_trusted(open_app, cluster, write, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with gate_before(cluster, tls) as gate:
        await open_app(url=gate.url, ca_file=certificate).add(write("a", "Otters swim."))
        assert held(cluster, "otter") == 1
        assert "not trusted" in (await problems(open_app(url=gate.url)))[0]
        assert "can't read certificates" in (await problems(open_app(url=gate.url, ca_file=key)))[0]


async def test_the_extra_is_named(open_app, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(SettingsError, match="`opensearch` extra"):
        await open_app().add(write("a", "Otters swim."))
