import asyncio
import io

import docx
import pytest

from planhop.core.errors import ModelError
from planhop.engine.grids import RowReader
from planhop.server.fills import MOST_A_USER
from tests.app.test_grids import FILES, MANAGER, RENT, reading
from tests.scripts import citing
from tests.server.kit import ask, bearer, events_in, key_of, keys, serving

pytestmark = pytest.mark.both_stores


@pytest.fixture
def held_up(monkeypatch):
    """York's row waits until `go` is set."""
    go, waiting, cells = asyncio.Event(), asyncio.Event(), RowReader.cells

    async def slowly(reader, questions):
        if reader.document.name == "york.md":
            waiting.set()
            await go.wait()
        async for each in cells(reader, questions):
            yield each

    monkeypatch.setattr(RowReader, "cells", slowly)
    return go, waiting


async def make(client, *questions, **options):
    response = await client.post("/api/grids", json={"questions": questions}, **options)
    assert response.status_code == 202, response.text
    return f"/api/grids/{response.json()['id']}"


async def filled(client, path):
    events = events_in((await client.get(f"{path}/events")).text)
    rows = {at: row for event in events for at, row in event["rows"].items()}
    return events[-1], [[cell["value"] or cell["status"] for cell in row["cells"]] for row in rows.values()]


async def test_a_grid_is_made_changed_saved_charted_and_deleted(over, serve):
    app, model = await over(FILES, *[reading] * 4)
    client = await serve(app)
    path = await make(client, RENT)
    assert (await filled(client, path))[1] == [["4,000 euros"], ["2,500 euros"]]
    await client.post(path, json={"questions": [MANAGER, RENT]})
    assert (await filled(client, path))[1] == [["Omar Haddad", "4,000 euros"], ["not_found", "2,500 euros"]]
    assert len(model.prompts) == 4
    assert 'york.md,not stated,"2,500 euros"' in (await client.get(f"{path}/file?format=csv")).text
    [chart] = (await client.get(f"{path}/charts?column=1")).json()["charts"]
    assert (chart["unit"], chart["series"][0]["values"]) == ("€", [4000, 2500])
    assert (await client.get(f"{path}/charts?column=2")).status_code == 404
    assert (await client.post(path, json={"questions": ["?"] * 31})).status_code == 422
    assert [each["questions"] for each in (await client.get("/api/grids")).json()] == [[MANAGER, RENT]]
    assert (await client.delete(path)).status_code == 204
    assert (await client.get(f"{path}/events")).status_code == 404


async def test_another_server_follows_a_fill_and_goes_on_when_the_first_has_gone(over, serve, held_up):
    (go, waiting), (app, _) = held_up, await over(FILES, *[reading] * 4)
    other = await serve(app)
    async with serving(app) as first:
        path = await make(first, RENT)
        await waiting.wait()
        async with other.stream("GET", f"{path}/events") as stream:
            assert '"state":"filling"' in await anext(stream.aiter_text())
    go.set()
    last, rows = await filled(other, path)
    assert (last["state"], rows) == ("done", [["4,000 euros"], ["2,500 euros"]])


async def test_a_failure_is_told_and_can_be_tried_again(over, serve):
    is_down = True

    def model(prompt):
        if is_down:
            raise ModelError("the model is down")
        return reading(prompt)

    client = await serve((await over(FILES, *[model] * 8))[0])
    path = await make(client, RENT)
    last, _ = await filled(client, path)
    assert (last["state"], last["why"]) == ("failed", "the model is down")
    is_down = False
    await client.post(f"{path}/fill")
    assert (await filled(client, path))[1] == [["4,000 euros"], ["2,500 euros"]]


async def test_grids_are_their_users_own_and_only_a_few_fill_at_once(over, serve, held_up, monkeypatch):
    config = {"server": {"keys": keys(monkeypatch, ann="user", bob="admin")}}
    client = await serve((await over({"york.md": FILES["york.md"]}, config=config))[0])
    ann, bob = (bearer(key_of(user)) for user in ("ann", "bob"))
    paths = [await make(client, RENT, headers=ann) for _ in range(MOST_A_USER)]
    assert (await client.post("/api/grids", json={"questions": [RENT]}, headers=ann)).status_code == 429
    await make(client, RENT, headers=bob)
    for route in ("", "/events", "/file?format=csv", "/charts?column=0"):
        assert (await client.get(paths[0] + route, headers=bob)).status_code == 404
    assert (await client.delete(paths[0], headers=bob)).status_code == 404
    await client.delete(paths[0], headers=ann)
    async with asyncio.timeout(30):  # deleting one stops its fill
        while (await client.post("/api/grids", json={"questions": [RENT]}, headers=ann)).status_code == 429:
            await asyncio.sleep(0.2)


async def test_an_answer_is_saved_and_its_table_charted(over, serve):
    table = "| Depot | Rent |\n|---|---|\n| Hull | 4,000 euros {4,000} |\n| York | 2,500 euros {2,500} |"
    client = await serve((await over(FILES, citing(table)))[0])
    path = f"/api/runs/{(await ask(client, RENT))[0]['run_id']}"
    document = docx.Document(io.BytesIO((await client.get(f"{path}/file?format=docx")).content))
    assert (document.paragraphs[0].text, document.tables[0].cell(2, 1).text) == (RENT, "2,500 euros [2]")
    [found] = (await client.get(f"{path}/charts")).json()
    assert found["charts"][0]["series"] == [{"name": "Rent", "values": [4000, 2500]}]
