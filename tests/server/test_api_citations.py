"""What a citation opens, and what there is to choose a scope from."""

import io

import openpyxl
import pytest

from planhop.knowledge.originals import pages
from tests.knowledge.readers.test_pdf import PROSE, drawn
from tests.server.kit import bearer, key_of, keys, upload

REPORT = drawn([(72, 100, PROSE)], [(72, 100, "Sales rose in Lindau.")], [(72, 100, "That is all.")])
CITED = {"number": 1, "document": "uploads/report.pdf", "page": 2, "quote": "rose in Lindau"}


@pytest.mark.both_stores
async def test_a_citation_opens_its_page_on_any_replica_until_the_file_is_replaced(make_app, serve):
    await upload(await serve(make_app()), {"report.pdf": REPORT})
    client = await serve(make_app())
    place = (await client.post("/api/citations", json=CITED)).json()
    assert (place["has_pages"], place["span"], place["after"]) == (True, [6, 20], "That is all.")
    page = (await client.post("/api/pages", json={"citation": CITED, "width": 300})).json()
    assert (page["page"], page["pages"], page["width"], len(page["marks"])) == (2, 3, 300, 1)
    await upload(client, {"report.pdf": drawn([(72, 100, PROSE)], [(72, 100, "Sales fell.")])})
    assert (await client.post("/api/pages", json={"citation": CITED})).status_code == 404


async def test_a_page_that_stalls_or_crashes_its_process_is_refused(make_app, serve, monkeypatch):
    await upload(client := await serve(make_app()), {"report.pdf": REPORT})
    for program, seconds, fault in (
        ("import os; os._exit(9)", 30, "damaged"),
        ("while 1: pass", 0.2, "within"),
    ):
        monkeypatch.setattr(pages, "_DRAW", program)
        monkeypatch.setattr(pages, "_SECONDS", seconds)
        assert fault in (await client.post("/api/pages", json={"citation": CITED})).json()["error"]
    assert (await client.post("/api/pages", json={"citation": CITED, "width": 10**6})).status_code == 422


async def test_a_file_is_an_attachment_and_only_for_those_who_may_read_it(
    make_app, serve, monkeypatch, tmp_path
):
    table = keys(monkeypatch, ann="admin", bob="admin", eve=("admin", "other"))
    client = await serve(make_app(config={"server": {"keys": table}}))
    ann, bob, eve = (bearer(key_of(user)) for user in table)
    content = b"<script>alert(1)</script><p>Otters swim.</p>"
    await upload(client, {"né; x.html": content, "r.pdf": REPORT}, ann, collection="private:ann")
    name, cited = "uploads (private:ann)/né; x.html", CITED | {"document": "uploads (private:ann)/r.pdf"}
    response = await client.get("/api/original", params={"document": name}, headers=ann)
    assert (response.content, response.headers["content-type"]) == (content, "application/octet-stream")
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''n%C3%A9%3B%20x.html"
    cited["passage_id"] = (await client.post("/api/citations", json=cited, headers=ann)).json()["passage"][
        "id"
    ]
    for other in (bob, eve):
        assert (
            await client.get("/api/original", params={"document": name}, headers=other)
        ).status_code == 404
        assert (await client.post("/api/citations", json=cited, headers=other)).status_code == 404
        assert (await client.post("/api/pages", json={"citation": cited}, headers=other)).status_code == 404
        assert "ann" not in (await client.post("/api/scope", json={}, headers=other)).text
    (file := tmp_path / "never added.txt").write_text("No.")
    assert (await client.get("/api/original", params={"document": str(file)}, headers=ann)).status_code == 404
    assert (await client.get("/api/original", params={"document": name})).status_code == 401


async def test_a_row_stands_among_those_of_its_own_sheet_with_its_gaps(make_app, serve):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, factor in ((book.active, 1), (book.create_sheet("Later"), 7)):
        sheet.append(["town", "note", "sales"])
        for number in range(2, 40):
            sheet.append([f"Town {number}", "new" if number == 4 else None, factor * number])
    book.save(file)
    await upload(client := await serve(make_app()), {"s.xlsx": file.getvalue()})
    cited = {"document": "uploads/s.xlsx", "location": "sheet Later, row 3", "quote": "21"}
    table = (await client.post("/api/citations", json=cited)).json()["table"]
    assert (table["columns"], table["quoted"]) == (["town", "note", "sales"], [2])
    assert [row["number"] for row in table["rows"]] == [*range(2, 14)]
    assert [row["cells"] for row in table["rows"] if row["cited"]] == [["Town 3", "", "21"]]


async def test_a_row_keeps_to_its_own_table_and_its_values_to_their_columns(make_app, serve):
    head = "| sales | % | costs | % |\n|---|---|---|---|\n"
    text = f"{head}| 1 | 2 | 3 | 4 |\n| 5 | | 7 | 8 |\n\n{head}| 11 | 12 | 13 | 14 |\n| 15 | 16 | 17 | 18 |\n"
    await upload(client := await serve(make_app()), {"a.md": text})

    async def rows(quote):
        place = await client.post("/api/citations", json={"document": "uploads/a.md", "quote": quote})
        return [" ".join(row["cells"]) for row in place.json()["table"]["rows"]]

    assert await rows("17") == ["11 12 13 14", "15 16 17 18"]
    assert await rows("7") == ["1 2 3 4", "5  7 8"]


@pytest.mark.both_stores
async def test_choices_follow_the_scope_and_the_search(make_app, serve, tmp_path):
    client = await serve(app := make_app())
    for name, year, collection in (
        ("Álder", 2021, "filings"),
        ("birch", 2022, "filings"),
        ("cedar", 2022, "mail"),
    ):
        (file := tmp_path / f"{name}.txt").write_text("Sales rose.")
        await app.add(file, collection=collection, metadata={"year": year, "by": name})

    async def choices(**body):
        return (await client.post("/api/scope", json=body)).json()

    everything = await choices(limit=1)
    assert (everything["collections"], everything["total"]) == ({"filings": 2, "mail": 1}, 3)
    assert everything["date_fields"] == [{"name": "year", "documents": 3, "first": "2021", "last": "2022"}]
    found = await choices(query="ALDER.t", within={"collections": "filings"})
    assert ([each["title"] for each in found["documents"]], found["in_scope"]) == (["Álder"], 2)
    assert (await choices(within={"collections": "filings", "where": {"year": "2022.."}}))["in_scope"] == 1
    assert "ends before" in (await choices(within={"where": {"year": "2022..2021"}}))["error"]
