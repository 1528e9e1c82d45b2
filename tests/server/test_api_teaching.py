"""A shop's help pages under Documents, and who may teach it."""

import asyncio

import pytest

from tests.server.kit import bearer, key_of, keys, upload
from tests.shop.taught_kit import EXPRESS, RETURNS, models, shop_in


async def names(client, **params):
    listed = (await client.get("/api/files", params=params)).json()
    return listed["total"], [each["name"].rpartition("/")[2] for each in listed["files"]]


@pytest.mark.both_stores
async def test_an_upload_replaces_its_namesake_and_a_removal_lasts(make_app, serve, tmp_path):
    config = shop_in(tmp_path)
    client = await serve(app := make_app(models(), config=config))

    async def correct(days):
        page = {"returns.md": f"# Returns\n\nReturns are free for {days} days."}
        return (await upload(client, page, collection="help"))[-1]

    assert "Shoppers now get your returns.md" in (await correct(60))["warnings"][0]
    assert "60 days" in (await app.ask(RETURNS)).answer
    await app.teaching.edit_page("returns.md", "Returns are free for 70 days.")
    await correct(80)
    delivery = str(tmp_path / "help/delivery.md")
    assert (await client.delete("/api/documents", params={"document": delivery})).status_code == 204

    client = await serve(app := make_app(models(), config=config))
    assert [each.text for each in await app.search(RETURNS)] == ["Returns are free for 80 days."]
    assert (await app.ask(EXPRESS)).status == "not_found"
    assert (await names(client), await names(client, offset=1)) == ((1, ["returns.md"]), (1, []))
    await client.delete("/api/staff/teaching/change", params={"name": "returns.md"})
    assert [each.text for each in await app.search(RETURNS)] == ["Returns are free for 30 days."]


async def test_roles_and_brands_hold(make_app, serve, tmp_path, monkeypatch):
    holders = keys(monkeypatch, ann=("admin", "a"), sam=("staff", "a"), uma=("user", "a"), bo=("admin", "b"))
    app = make_app(
        models(), config={"brands": dict.fromkeys("ab", shop_in(tmp_path)), "server": {"keys": holders}}
    )
    client, run = await serve(app), (await app.for_user("visitor", brand="a").ask(EXPRESS)).run_id

    async def call(user, method, path, body=None):
        return await client.request(method, f"/api/staff/{path}", json=body, headers=bearer(key_of(user)))

    answer = {
        "question": "How much is express delivery?",
        "answer": "Express delivery costs $15.",
        "run_id": run,
    }
    taught = (await call("ann", "POST", "teaching/answers", answer)).json()
    check = (await call("sam", "POST", "checks", {"run_id": run})).json()
    trial = (await call("sam", "POST", "checks/run", {})).json()
    while (await call("sam", "GET", "checks")).json()["run"]["state"] == "running":
        await asyncio.sleep(0.05)
    paths = (await client.get("/api/openapi.json", headers=bearer(key_of("ann")))).json()["paths"]
    for path, methods in paths.items():
        for method in (name for name, each in methods.items() if each["tags"] == ["teaching"]):
            assert (await call("uma", method, path.removeprefix("/api/staff/"), {})).status_code == 403
    by_id = [
        ("DELETE", f"teaching/items/{taught['id']}"),
        ("POST", f"checks/{check['id']}/accept", {"run": trial["id"]}),
        ("DELETE", f"checks/{check['id']}"),
        ("POST", "teaching/answers", answer),
    ]
    of_pages = [("POST", "teaching/page", {}), ("DELETE", "teaching/page"), ("DELETE", "teaching/change")]
    for request in (*by_id, *of_pages, ("POST", "teaching/guidance", {})):
        assert (await call("sam", *request)).status_code == 403
    of_runs = [
        ("GET", f"teaching/runs/{run}"),
        ("GET", f"checks/runs/{run}"),
        ("POST", "checks", {"run_id": run}),
    ]
    for request in (*by_id, *of_runs):
        assert (await call("bo", *request)).status_code == 400
    assert (await call("bo", "GET", "checks")).json() == {"checks": [], "run": None}
    assert "$12" in (await app.for_user("visitor", brand="b").ask(EXPRESS)).answer
    for body in ({"pages": str(tmp_path)}, {"model": "a.gguf"}, {"against": "other.toml"}):
        assert (await call("ann", "POST", "checks/run", body)).status_code == 422
    for request in by_id[:3]:
        assert (await call("ann", *request)).status_code == 204


async def test_staff_reach_their_own_questions_on_the_ask_screen_and_no_colleagues(
    make_app, serve, tmp_path, monkeypatch
):
    holders = keys(monkeypatch, ann="admin", sam="staff")
    client = await serve(app := make_app(models(), config=shop_in(tmp_path) | {"server": {"keys": holders}}))
    run = (await app.for_user("ann").ask(EXPRESS, conversation="mine", internal=True)).run_id
    for user, status in (("ann", 200), ("sam", 400)):
        headers = bearer(key_of(user))
        tries = [
            await client.get(f"/api/staff/teaching/runs/{run}", headers=headers),
            await client.get(f"/api/staff/checks/runs/{run}", headers=headers),
            await client.post("/api/staff/checks", json={"run_id": run}, headers=headers),
        ]
        assert [each.status_code for each in tries] == [status] * 3
