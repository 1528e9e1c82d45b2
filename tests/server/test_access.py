"""Keys, roles, brands and other sites."""

import logging

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import PlanhopError
from planhop.cli import main
from planhop.server import create_app
from planhop.server.http_server import HttpServer
from planhop.server.tokens import Visit, token_for, visit_in
from tests.engine.kit import Shop
from tests.engine.team.kit import Store
from tests.server.kit import ask, bearer, key_of, keys, upload

ANN, BOB, CAT, DAN = (bearer(key_of(user)) for user in ("ann", "bob", "cat", "dan"))
PUBLIC = {"/health", "/api/shop/sessions", "/api/shop/products", "/webhooks/instagram/{brand}"}
PUBLIC |= {"/api/shop/product", "/api/sign-in", "/api/sign-in/begin", "/api/sign-in/finish"}
SITE = "https://shop.example"
SECRET = b"a secret"


@pytest.fixture
def config(monkeypatch):
    table = keys(monkeypatch, ann="admin", bob="user", cat="staff", dan=("admin", "other"))
    return {"server": {"keys": table, "hosts": ["Planhop.example"]}, "brands": {"other": {}}}


@pytest.fixture
async def client(make_app, serve, config):
    return await serve(make_app(tools=Shop().tools, config=config))


async def every_route(client):
    paths = (await client.get("/api/openapi.json")).json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


async def test_every_route_but_the_public_ones_refuses_no_key_and_a_shoppers_token(make_app, serve, config):
    config["server"]["origins"] = {"default": []}
    client = await serve(make_app(agents=Store().agents, config=config))
    shopper = bearer((await client.post("/api/shop/sessions", json={})).json()["token"])
    routes = [(method, path) for method, path in await every_route(client) if path not in PUBLIC]
    assert len(routes) > 25
    for method, path in routes:
        for headers in ({}, ANN if path.startswith("/api/shop/") else shopper):
            assert (await client.request(method, path, json={}, headers=headers)).status_code == 401, path


async def test_a_key_works_as_a_bearer_token_or_a_password_and_is_never_repeated(client, caplog):
    caplog.set_level(logging.DEBUG, "planhop")
    assert (await client.get("/api/me", headers=BOB)).json()["user"] == "bob"
    me = (await client.get("/api/me", auth=("anyone", key_of("dan")))).json()
    assert (me["brand"], me["role"], me["team"]) == ("other", "admin", False)
    for header in (
        f"Bearer {key_of('bob')}x",
        key_of("bob"),
        "Basic !!",
        "Basic /w==",
        b"Bearer \xff",
        "Bearer",
    ):
        refusal = await client.get("/api/me", headers={"Authorization": header})
        assert (refusal.status_code, refusal.headers["www-authenticate"]) == (401, "Bearer")
        assert key_of("bob") not in refusal.text + caplog.text


async def test_each_role_may_do_what_those_before_it_may(client):
    allowed = {
        path: [(await client.get(path, headers=key)).status_code for key in (BOB, CAT, ANN)]
        for path in ("/api/runs", "/api/staff/drafts", "/api/staff/tickets", "/metrics")
    }
    assert list(allowed.values()) == [[200, 200, 200], [403, 200, 200], [403, 200, 200], [403, 403, 200]]
    for method in ("POST", "DELETE"):
        assert (await client.request(method, "/api/documents?document=a", headers=CAT)).status_code == 403


async def test_a_run_is_its_users_alone(client):
    run_id = (await ask(client, plan='E1 = refund("A1")', headers=BOB))[0]["run_id"]
    bodies = {"decisions": {"type": "approve"}, "rating": {"good": True}}
    for method, path in await every_route(client):
        if "{run_id}" in path and not path.startswith("/api/shop/"):
            body = bodies.get(path.rpartition("/")[2], {})
            for other in (ANN, DAN):
                response = await client.request(method, path.format(run_id=run_id), json=body, headers=other)
                needs_a_shop = path.startswith(("/api/staff/teaching/", "/api/staff/checks/"))
                assert response.status_code == (400 if needs_a_shop else 404), path
    assert (await client.get("/api/runs", headers=ANN)).json() == []
    assert (await client.get(f"/api/runs/{run_id}", headers=BOB)).json()["status"] == "waiting"


async def test_documents_are_their_brands_alone(client):
    (name,) = (await upload(client, {"b.md": "Leave is 30 days."}, headers=ANN))[-1]["added"]
    await upload(client, {"a.md": "Leave is 14 days."}, headers=DAN)
    for key, days in ((BOB, "30"), (DAN, "14")):
        (found,) = (await client.post("/api/search", json={"query": "leave"}, headers=key)).json()
        assert days in found["text"]
    for method, path in (("GET", "/api/passages"), ("DELETE", "/api/documents")):
        assert (await client.request(method, path, params={"document": name}, headers=DAN)).status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000"},
        {"Host": "localhost.rebound.example"},
        {"Host": "[::"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
async def test_another_sites_page_reaches_nothing(make_app, serve, headers):
    client = await serve(make_app())
    for method, path in [
        ("GET", "/"),
        ("OPTIONS", "/api/runs"),
        ("POST", "/v1/x"),
        ("POST", "/api/documents"),
    ]:
        response = await client.request(method, path, headers=headers)
        assert (response.status_code, "access-control-allow-origin" in response.headers) == (403, False)


async def test_the_servers_own_pages_and_names_are_let_in_but_it_is_not_embedded(client):
    own = [{"Origin": client.address}, {"Host": "[::1]:80"}, {"Host": "localhost:1"}]
    for headers in [*own, {"Host": "planhop.example", "Origin": "https://planhop.example"}]:
        response = await client.get("/api/me", headers=ANN | headers)
        assert (response.status_code, response.headers["x-frame-options"]) == (200, "DENY")
    assert (await client.get("/api/me", headers=ANN | {"Sec-Fetch-Site": "cross-site"})).status_code == 403


async def test_a_listed_site_reaches_only_the_shopper_routes_of_its_own_brand(make_app, serve, config):
    config["server"]["origins"] = {"default": ["HTTPS://Shop.example:443/"], "other": ["https://b.example"]}
    client, site = await serve(make_app(agents=Store().agents, config=config)), {"Origin": SITE}
    preflight = await client.options("/api/shop/messages", headers=site)
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, SITE)
    refusal = await client.get("/api/shop/conversation", headers=site)
    assert (refusal.status_code, refusal.headers["access-control-allow-origin"]) == (401, SITE)
    assert (await client.post("/api/shop/sessions", json={}, headers=site)).status_code == 201
    assert (await client.post("/api/shop/sessions", json={"brand": "other"}, headers=site)).status_code == 403
    assert (await client.get("/api/runs", headers=site | ANN)).status_code == 403


async def test_behind_keys_a_team_that_is_no_shop_is_closed_to_the_public(make_app, serve, config):
    client = await serve(make_app(agents=Store().agents, config=config))
    for body in ({}, {"brand": "other"}, {"brand": "othr"}):
        refusal = await client.post("/api/shop/sessions", json=body)
        assert (refusal.status_code, "other" in refusal.text) == (404, False)


async def test_without_keys_it_neither_listens_nor_answers_beyond_its_machine(make_app, monkeypatch):
    monkeypatch.setattr("planhop.server.http_server.socket", None)  # were the check gone, still nothing binds
    app = create_app(make_app())
    with pytest.raises(PlanhopError, match="without keys"):
        HttpServer(app, "0.0.0.0", 0)
    from_afar = httpx.ASGITransport(app, client=("192.0.2.1", 1))  # in process: nothing is sent anywhere
    async with httpx.AsyncClient(transport=from_afar, base_url="http://localhost") as client:
        assert (await client.get("/api/runs")).status_code == 403


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({"keys": {"a": {"env": "NOT_SET_AT_ALL"}}}, "NOT_SET_AT_ALL, which is not set"),
        ({"keys": {"a": {"env": "SHORT"}}}, "SHORT is under 16 characters"),
        ({"keys": {"a": {"env": "LONG"}, "b": {"env": "LONG"}}}, "the same key"),
        ({"keys": {"a": {"env": "LONG", "role": "root"}}}, "server.keys.a.role is wrong"),
        ({"keys": {"a": {"env": "LONG", "brand": "othr"}}}, "did you mean 'other'"),
        ({"hosts": ["planhop.example"]}, "needs keys"),
        ({"origins": {"other": ["*"]}}, "scheme and host"),
    ],
)
async def test_a_mistaken_setting_stops_the_start(make_app, monkeypatch, server, words):
    monkeypatch.setenv("SHORT", "abc")
    monkeypatch.setenv("LONG", key_of("a"))
    with pytest.raises(PlanhopError, match=words):
        create_app(make_app(config={"server": server, "brands": {"other": {}}}))


async def test_a_taken_port_is_one_line(make_app, serve):
    port = (await serve(make_app())).base_url.port
    with pytest.raises(PlanhopError, match=r"already in use; choose another"):
        HttpServer(create_app(make_app()), "127.0.0.1", port)


def test_the_command_names_a_store_that_it_cannot_open(tmp_path, capsys):
    (tmp_path / "journal.db").write_text("not a database, though it is long enough to be taken for one" * 9)
    assert main(["serve", "--port", "0", "--store", str(tmp_path)]) == 1
    assert capsys.readouterr().err.count("\n") == 1


@given(st.text(), st.text(), st.data())
def test_a_token_holds_only_as_it_was_made(user, other, data):
    visit = Visit(brand="b", user=user, conversation="c", expires=2**40)
    token = token_for(visit, SECRET)
    at = data.draw(st.integers(0, len(token)))
    changed = token[:at] + other + token[at + 1 :]
    assert visit_in(changed, SECRET) == (visit if changed == token else None)
    assert (visit_in(token, SECRET), visit_in(token, b"another")) == (visit, None)
    assert visit_in(token_for(visit.model_copy(update={"expires": 1}), SECRET), SECRET) is None
