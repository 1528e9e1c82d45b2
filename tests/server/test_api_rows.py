"""The rows behind a cited query."""

import pytest

from tests.server.kit import ask, upload

FILES = {
    "pay.csv": "name,team,salary\nAda,ops,100\nBo,ops,250\nCy,dev,70\n",
    "teams.csv": "team,site\nops,Ulm\ndev,Pau\n",
}
TOTAL = "SELECT SUM(salary) AS n FROM pay WHERE team = 'ops'\nn\n350"


@pytest.fixture
async def client(make_app, serve):
    await upload(client := await serve(make_app()), FILES)
    return client


def read(client, text, document="uploads/pay.csv"):
    return client.post("/api/rows", json={"document": document, "text": text})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (TOTAL, ["Ada", "Bo"]),
        (
            "SELECT team, COUNT(*) AS n FROM pay GROUP BY team ORDER BY n LIMIT 1\nteam | n\ndev | 1",
            ["Ada", "Bo", "Cy"],
        ),
        ("SELECT SUM(p.salary) AS n FROM pay AS p JOIN teams USING (team) WHERE site = 'Pau'\nn\n70", ["Cy"]),
        ("SELECT COUNT(*) AS n FROM pay WHERE salary > (SELECT AVG(salary) FROM pay)\nn\n1", ["Bo"]),
        ("WITH low AS (SELECT * FROM pay WHERE salary < 99) SELECT COUNT(*) AS n FROM low\nn\n1", ["Cy"]),
        ("SELECT name FROM pay WHERE salary = 70 UNION SELECT name FROM pay WHERE 0\nname\nCy", []),
    ],
)
async def test_they_are_those_that_pass_its_conditions(client, text, names):
    found = (await read(client, text)).json()
    assert (found["changed"], found["total"], [row[1] for row in found["rows"]]) == (False, len(names), names)


async def test_a_file_that_has_changed_or_gone_gives_none(client):
    await upload(client, {"pay.csv": FILES["pay.csv"] + "Di,ops,5\n"})
    assert (await read(client, TOTAL)).json() == {"changed": True, "total": 0, "columns": [], "rows": []}
    assert (await read(client, TOTAL, "uploads/gone.csv")).status_code == 404


@pytest.mark.parametrize("text", ["DELETE FROM pay", "SELECT * FROM sqlite_master", "SELECT ("])
async def test_nothing_else_is_run(client, text):
    assert (await read(client, text)).json()["rows"] == []
    assert (await read(client, TOTAL)).json()["total"] == 2


async def test_a_runs_own_evidence_leads_to_its_rows(make_app, serve):
    client = await serve(make_app(lambda _: "It is 350."))
    await upload(client, {"pay.csv": FILES["pay.csv"] + "Di,dev,TBD\n" + "Ed,dev,1\n" * 20})
    events = await ask(
        client, "Total?", plan="E1 = tables(\"SELECT SUM(salary) FROM pay WHERE team = 'ops'\")"
    )
    (source,) = next(each for each in events if each["type"] == "step_ended")["outcome"]["evidence"]
    found = (await read(client, source["text"], source["document"])).json()
    assert [row[1:4] for row in found["rows"]] == [["Ada", "ops", "100"], ["Bo", "ops", "250"]]
