"""Past a limit, the answer is quick and says when to come back."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from planhop.server.problems import Problem
from planhop.server.rates import Rate
from tests.engine.kit import Shop
from tests.engine.team.kit import Store
from tests.server.kit import bearer, key_of, keys, upload

JSON = {"Content-Type": "application/json"}


def limited(server=(), **limits):
    return {"server": {"limits": limits, **dict(server)}}


async def pieces(*parts):
    for part in parts:
        yield part


async def test_a_body_that_says_it_is_too_long_is_refused_before_it_is_sent(make_app, serve):
    client = await serve(make_app())
    reader, writer = await asyncio.open_connection("127.0.0.1", client.base_url.port)
    writer.write(b"POST /api/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000001\r\n\r\n")
    assert (await reader.readline()).startswith(b"HTTP/1.1 413")
    writer.close()


async def test_a_chunked_body_is_counted_and_uploads_have_their_own_limit(make_app, serve, tmp_path):
    client = await serve(make_app(config=limited(body_bytes=100, upload_bytes=1000)))
    response = await client.post("/api/runs", content=pieces(*[b" " * 60] * 2), headers=JSON)
    assert (response.status_code, "body_bytes" in response.json()["error"]) == (413, True)
    opening = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.md"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    response = await client.post("/api/documents", content=pieces(opening, b"a" * 1000), headers=form)
    assert (response.status_code, "upload_bytes" in response.json()["error"]) == (413, True)
    assert (await client.get("/api/documents")).json()["total"] == 0
    assert (await upload(client, {"a.md": "word " * 100}))[-1]["added"]


async def test_each_key_has_its_own_rate_and_health_has_none(make_app, serve, monkeypatch):
    table = keys(monkeypatch, ann="user", bob="user")
    client = await serve(make_app(config=limited({"keys": table}, requests_a_minute=2)))
    responses = [await client.get("/api/me", headers=bearer(key_of(u))) for u in ("ann", "ann", "ann", "bob")]
    assert [each.status_code for each in responses] == [200, 200, 429, 200]
    assert 1 <= int(responses[2].headers["retry-after"]) <= 30
    assert {(await client.get("/health")).status_code for _ in range(3)} == {200}


async def test_a_new_session_does_not_buy_a_shopper_a_new_rate(make_app, serve):
    client = await serve(make_app(agents=Store().agents, config=limited(shopper_requests_a_minute=2)))
    token = [(await client.post("/api/shop/sessions", json={})).json()["token"] for _ in range(2)][-1]
    assert (await client.get("/api/shop/conversation", headers=bearer(token))).status_code == 429


async def test_runs_past_the_limit_are_refused_until_one_ends(make_app, serve):
    client = await serve(make_app(tools=Shop().tools, config=limited(runs=2)))
    asking = {"question": "go", "plan": "E1 = hang()"}
    responses = await asyncio.gather(*(client.post("/api/runs", json=asking) for _ in range(4)))
    first, _, *refused = sorted(responses, key=lambda each: each.status_code)
    refused += [await client.post("/api/plans", json={"question": "go"}), await client.post("/api/documents")]
    assert [(each.status_code, each.headers["retry-after"]) for each in refused] == [(429, "1")] * 4
    assert len((await client.get("/api/runs")).json()) == 2
    await client.post(f"/api/runs/{first.json()['run_id']}/cancel")
    assert (await client.post("/api/runs", json=asking)).status_code == 202


@given(st.integers(1, 20), st.lists(st.tuples(st.floats(0, 70), st.sampled_from("ab")), max_size=60))
def test_a_rate_is_never_exceeded_and_its_retry_after_holds(a_minute, calls):
    now, allowed = 0.0, {"a": [], "b": []}
    rate = Rate(a_minute, lambda: now)
    for pause, caller in calls:
        now += pause / 20
        try:
            rate.count(caller)
        except Problem as problem:
            now += int(problem.headers["Retry-After"]) + 1e-6
            rate.count(caller)
        allowed[caller].append(now)
        for count, since in enumerate(reversed(allowed[caller]), 1):
            assert count <= a_minute * (1 + (now - since) / 60) + 1e-6
