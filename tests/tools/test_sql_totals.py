"""A total across currencies, or over rows that a join repeats, gives no figure."""

import sqlite3
from contextlib import closing

import pytest

from planhop.core.errors import ToolError
from planhop.core.tool import ToolContext
from planhop.models.scripted import ScriptedModel
from planhop.tools.settings import DatabaseSettings
from planhop.tools.sql.querying import database_tool
from tests.tools.test_sql import ask, fleet_file, source  # noqa: F401

SHEETS = """
CREATE TABLE sales (id INTEGER, region TEXT, amount REAL, weight REAL, amount_currency TEXT, weight_unit TEXT);
INSERT INTO sales VALUES (1, 'US', 10, 1, '$', 'kg'), (2, 'US', 10, 2, '$', 'kg'), (3, 'EU', 30, 500, '€', 'g');
CREATE TABLE lines (sale INTEGER, quantity INTEGER);
INSERT INTO lines VALUES (1, 1), (1, 2), (2, 3), (3, 4);
CREATE TABLE rates (currency TEXT, rate REAL);
INSERT INTO rates VALUES ('$', 1), ('€', 2);
CREATE TABLE fees (days INTEGER, fee INTEGER, currency TEXT);
INSERT INTO fees VALUES (1, 5, 'USD'), (2, 700, 'JPY');
"""  # noqa: E501
MIXED, REPEATED = "several currencies or units.*GROUP BY", "the join repeats rows of"
JOINED = "FROM sales s JOIN lines l ON l.sale = s.id"


@pytest.fixture
def query(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sheets.db")) as db:
        db.executescript(SHEETS)

    async def query(text, mended=None):
        settings = DatabaseSettings(file=tmp_path / "sheets.db")
        tool = await database_tool("sheets", settings, ScriptedModel(mended or text))
        return (await tool.call({"question": text}, ToolContext())).value

    return query


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("SELECT SUM(amount) FROM sales", MIXED),
        ("SELECT ROUND(AVG(Weight), 1) FROM Sales", MIXED),
        ("SELECT TOTAL(amount) FROM sales WHERE amount_currency IN ('$', '€')", MIXED),
        ("SELECT amount_currency, SUM(amount) FROM sales", MIXED),
        ("SELECT SUM(amount) OVER () FROM sales", MIXED),
        ("WITH a AS (SELECT * FROM sales) SELECT SUM(amount) FROM a", MIXED),
        ("SELECT SUM(t) FROM (SELECT SUM(amount) AS t FROM sales GROUP BY amount_currency)", MIXED),
        ("SELECT SUM(a) FROM (SELECT amount a FROM sales UNION ALL SELECT amount FROM sales)", MIXED),
        ("SELECT id FROM sales WHERE amount > (SELECT AVG(amount) FROM sales)", MIXED),
        (f"SELECT SUM(amount * quantity) {JOINED}", MIXED),
        ("SELECT SUM(fee) FROM fees", MIXED),
        (f"SELECT region, SUM(amount) {JOINED} GROUP BY 1", REPEATED),
        (f"SELECT SUM(DISTINCT amount) {JOINED} WHERE region = 'US'", REPEATED),
        (f"WITH j AS (SELECT amount {JOINED} WHERE region = 'US') SELECT AVG(amount) FROM j", REPEATED),
        (f"SELECT SUM(CASE WHEN region = 'US' AND quantity > 0 THEN amount ELSE 0 END) {JOINED}", REPEATED),
        ("SELECT SUM(quantity) FROM lines, rates", REPEATED),
    ],
)
async def test_a_wrong_total_is_refused_with_its_mend(query, text, why):
    with pytest.raises(ToolError, match=why):
        await query(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("SELECT SUM(amount) FROM sales GROUP BY amount_currency ORDER BY 1", [20, 30]),
        ("SELECT SUM(amount) FROM sales WHERE region = 'US'", 20),
        ("SELECT SUM(amount) FILTER (WHERE amount_currency = '€') FROM sales", 30),
        ("SELECT SUM(CASE WHEN region = 'EU' THEN amount ELSE 0 END) FROM sales", 30),
        ("SELECT SUM(weight / CASE weight_unit WHEN 'g' THEN 1000 ELSE 1 END) FROM sales", 3.5),
        ("SELECT SUM(amount * rate) FROM sales JOIN rates ON currency = amount_currency", 80),
        ("SELECT SUM(amount) OVER (PARTITION BY region) FROM sales ORDER BY id", [20, 20, 30]),
        ("SELECT (SELECT SUM(amount) FROM sales WHERE amount_currency = r.currency) FROM rates r", [20, 30]),
        ("SELECT SUM(days) FROM fees", 3),
        (f"SELECT SUM(quantity) {JOINED}", 10),
        (f"SELECT SUM(amount * quantity) {JOINED} WHERE region = 'US'", 60),
        (f"SELECT SUM(amount) {JOINED} WHERE quantity IN (2, 3)", 20),
        (f"SELECT SUM(CASE WHEN region = 'US' THEN 1 ELSE 0 END) {JOINED}", 3),
        ("SELECT SUM((SELECT amount FROM sales WHERE id = sale)) FROM lines WHERE sale < 3", 30),
    ],
)
async def test_a_right_total_runs(query, text, value):
    assert await query(text) == value


async def test_the_mended_query_answers(query):
    mended = "SELECT SUM(amount) FROM sales WHERE region = 'US' AND id IN (SELECT sale FROM lines)"
    assert await query(f"SELECT SUM(amount) {JOINED} WHERE region = 'US'", mended) == 20


@pytest.mark.parametrize("ships", ["ship", "(SELECT DISTINCT id, length_metres FROM ship)"])
async def test_a_database_with_keys_is_held_to_it_too(source, ships):  # noqa: F811
    joined = f"FROM {ships} s JOIN voyage v ON v.ship_id = s.id"
    wrong = f"SELECT SUM(length_metres) {joined}"
    with pytest.raises(ToolError, match=REPEATED):
        await ask(source, wrong, ScriptedModel(wrong))
    assert (await ask(source, f"{wrong} WHERE v.id > 1")).value == 130
    assert (await ask(source, f"SELECT SUM(fee) {joined}")).value == 10.2
