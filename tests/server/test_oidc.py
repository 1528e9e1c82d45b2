"""Sign-in and bearer tokens, against a provider that a test can make misbehave."""

import asyncio
import json
import time

import pytest
from joserfc.jwk import OctKey

from planhop.core.errors import SettingsError
from planhop.server import create_app, oidc
from planhop.server.tokens import Visit, token_for
from tests.app.test_access import ACCESS, saying, stocked
from tests.server.kit import bearer, key_of, keys
from tests.server.provider import SECRET, Provider, encoded, new_key

PAGE = "https://planhop.example/"


@pytest.fixture
async def provider():
    await (server := Provider()).start(None)
    yield server
    await server.stop()


@pytest.fixture
def start(make_app, serve, provider, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", SECRET)

    async def start_one(server=(), tools=(), **changes):
        settings = {"issuer": provider.url, "client_id": "planhop", "client_secret_env": "CLIENT_SECRET"}
        settings |= {"roles": {"user": ["hr", "all"], "admin": ["it"]}, **changes}
        config = {"access": ACCESS, "server": {"oidc": settings, **dict(server)}}
        return await serve(await stocked(make_app(saying, config=config, tools=tools)))

    return start_one


async def me(client, token):
    response = await client.get("/api/me", headers=bearer(token))
    return (response.json()["user"], response.json()["role"]) if response.is_success else response.status_code


async def collections(client, token):
    return [
        each["collection"] for each in (await client.get("/api/files", headers=bearer(token))).json()["files"]
    ]


async def signing_in(client, provider, **claims):
    begun = (await client.post("/api/sign-in/begin", json={"redirect_uri": PAGE})).json()
    return {
        "redirect_uri": PAGE,
        "verifier": begun["verifier"],
        "code": provider.authorize(begun["url"], **claims),
    }


async def test_claims_give_the_user_the_groups_and_the_role(start, provider):
    client = await start()
    assert await me(client, provider.token()) == ("oidc:ann", "user")
    assert await collections(client, provider.token()) == ["help", "pay"]
    assert await me(client, admin := provider.token(groups="it")) == ("oidc:ann", "admin")
    assert await collections(client, admin) == ["help"]
    for roleless in (None, [], ["other"], {"it": True}, [["it"]]):
        assert await me(client, provider.token(groups=roleless)) == 403


async def test_other_claims_can_be_named(start, provider):
    client = await start(
        user_claim="email", groups_claim="https://a.example/g", roles_claim="realm.roles", audience="api"
    )
    claims = {
        "email": "a@b.example",
        "https://a.example/g": ["directors"],
        "realm": {"roles": ["it"]},
        "aud": ["x", "api"],
    }
    assert await me(client, token := provider.token(**claims, email_verified=True)) == (
        "oidc:a@b.example",
        "admin",
    )
    assert await collections(client, token) == ["board", "help", "pay"]
    assert await me(client, provider.token(**claims)) == 403
    assert await me(client, provider.token(**claims | {"aud": "planhop"}, email_verified=True)) == 401


async def test_a_token_that_is_wrong_in_any_way_is_refused(start, provider):
    client, now = await start(), int(time.time())
    head, claims, signature = provider.token().split(".")
    wrong = [
        *(provider.token(iss=each) for each in (None, "", f"{provider.url}/", [provider.url])),
        *(provider.token(aud=each) for each in (None, [], "another", "planhop2")),
        *(provider.token(exp=each) for each in (None, now - 120, "never")),
        provider.token(nbf=now + 600),
        provider.token(new_key("first")),
        provider.token(new_key("unknown")),
        provider.token(OctKey.import_key(json.dumps(provider.key.as_dict(private=False)), {"kid": "first"})),
        ".".join([encoded(b'{"alg":"none","kid":"first"}'), claims, ""]),
        *(
            ".".join([encoded(each), claims, signature])
            for each in (
                b'{"alg":"RS256","kid":"first"}',
                b'{"alg":[]}',
                b'{"a":1}',
                b'{"alg":"ES256","crit":1}',
            )
        ),
        ".".join([head, provider.token(groups=["it"]).split(".")[1], signature]),
        provider.token(filler="x" * 16_000),
        "ey.a.b",
        "o1.e30.00",
        "no-token",
    ]
    assert [await me(client, token) for token in wrong] == [401] * len(wrong)
    assert (await client.get("/api/me")).status_code == 401  # with OIDC alone, this machine is no admin
    assert await me(client, provider.token(sub=None)) == 403
    assert await me(client, provider.token()) == ("oidc:ann", "user")


async def test_new_keys_are_fetched_sparingly_and_withdrawn_ones_lapse(start, provider, monkeypatch):
    client, old = await start(), provider.token()
    assert await me(client, old) == ("oidc:ann", "user")
    provider.key = new_key("second")
    monkeypatch.setattr(oidc, "_KEYS_PAUSE", 200)
    assert [await me(client, provider.token()) for _ in range(3)] == [401] * 3
    assert len(provider.requests) == 2
    monkeypatch.setattr(oidc, "_KEYS_PAUSE", 0)
    assert (await me(client, second := provider.token()), await me(client, old)) == (
        ("oidc:ann", "user"),
        401,
    )
    provider.is_down = True
    assert await me(client, second) == ("oidc:ann", "user")
    monkeypatch.setattr(oidc, "_KEYS_KEPT", 0)
    assert await me(client, second) == 503


@pytest.mark.both_stores
async def test_a_sign_in_begun_on_one_replica_ends_on_another_and_holds_on_both(start, provider):
    one, other = await start(), await start()
    body = await signing_in(one, provider, groups=["hr", *(f"group-{n}" for n in range(2000))])
    finished = await other.post("/api/sign-in/finish", json=body)
    assert "set-cookie" not in finished.headers and len(token := finished.json()["token"]) < 500
    assert await collections(one, token) == await collections(other, token) == ["help", "pay"]
    assert (await one.post("/api/sign-in/finish", json=body)).status_code == 401
    assert await me(await start(roles={"user": ["it"]}), token) == 403


async def test_a_sign_in_is_refused_unless_it_is_the_one_that_was_begun(start, provider, caplog):
    client = await start()
    mine = await signing_in(client, provider)
    bodies = [
        await signing_in(client, provider, **each)
        for each in ({"nonce": "other"}, {"nonce": None}, {"aud": "x"})
    ]
    for body in (*bodies, await signing_in(client, provider) | {"verifier": mine["verifier"]}):
        assert (await client.post("/api/sign-in/finish", json=body)).status_code == 401
    elsewhere = await client.post(
        "/api/sign-in/finish", json=mine, headers={"Origin": "https://other.example"}
    )
    assert elsewhere.status_code == 403 and SECRET not in caplog.text


async def test_a_sign_in_ends(start, provider):
    client = await start(session_hours=1e-9)
    finished = await client.post("/api/sign-in/finish", json=await signing_in(client, provider))
    assert await me(client, finished.json()["token"]) == 401


async def test_nobody_who_signs_in_is_a_keys_user_or_a_shopper(start, provider, monkeypatch):
    monkeypatch.setenv("SIGNING", signing := "a long secret that signs")
    client = await start({"keys": keys(monkeypatch, ann="admin"), "secret_env": "SIGNING"})
    assert await me(client, key_of("ann")) == ("ann", "admin")
    assert await me(client, provider.token(sub="customer:7")) == ("oidc:customer:7", "user")
    visit = token_for(
        Visit(brand="default", user="oidc:ann", conversation="c", expires=2**40), signing.encode()
    )
    assert [await me(client, each) for each in (visit, visit.replace("s1.", "o1."))] == [401, 401]
    with pytest.raises(SettingsError, match="someone who signs in"):
        await start({"keys": {"oidc:ann": {"env": "KEY_OF_ann"}}})


async def test_a_run_under_way_is_not_followed_by_whoever_has_lost_its_group(start, provider):
    door = asyncio.Event()

    async def wait() -> str:
        return str(await door.wait())

    client, member = await start(tools=[wait]), bearer(provider.token())
    started = await client.post("/api/runs", json={"question": "Go", "plan": "E1 = wait()"}, headers=member)
    events = f"/api/runs/{started.json()['run_id']}/events"
    assert (await client.get(events, headers=bearer(provider.token(groups=["all"])))).status_code == 404
    door.set()
    assert (
        "run_ended"
        in (await client.get(events, headers=bearer(provider.token(groups=["hr", "directors"])))).text
    )


async def test_settings_that_would_be_unsafe_are_refused(make_app, start, provider, caplog):
    good = {"issuer": "https://id.example", "client_id": "planhop", "roles": {"user": "everyone"}}
    create_app(make_app(config={"server": {"oidc": good, "hosts": ["planhop.example"]}}))
    for change, said in (({"issuer": "http://id.example"}, "https://"), ({"roles": {}}, "roles is wrong")):
        with pytest.raises(SettingsError, match=said):
            make_app(config={"server": {"oidc": good | change}})
    assert await me(await start(issuer=f"{provider.url}/"), provider.token()) == 503
    assert "write server.oidc.issuer just so" in caplog.text
