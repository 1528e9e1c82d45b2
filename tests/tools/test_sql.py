import sqlite3
import uuid
from contextlib import closing, suppress

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import ToolError
from planhop.core.tool import ToolContext
from planhop.models.scripted import ScriptedModel
from planhop.tools.settings import DatabaseSettings, QueryLimits
from planhop.tools.sql.check import checked, parse
from planhop.tools.sql.database import Database, QueryError
from planhop.tools.sql.prompts import query_prompt
from planhop.tools.sql.querying import database_tool
from tests.servers import server

FLEET = """
CREATE TABLE "Port" ("PortId" INTEGER PRIMARY KEY, "Name" TEXT);
CREATE TABLE ship (id INTEGER PRIMARY KEY, name TEXT, port_id INTEGER REFERENCES "Port" ("PortId"), length_metres INTEGER);
CREATE TABLE voyage (id INTEGER PRIMARY KEY, ship_id INTEGER REFERENCES ship (id), sailed DATE, fee NUMERIC(8, 2));
CREATE TABLE wages (amount INTEGER);
INSERT INTO "Port" VALUES (1, 'Oslo'), (2, 'St John''s'), (3, 'Tromsø');
INSERT INTO ship VALUES (1, 'Ada', 1, 90), (2, 'Bea', 1, NULL), (3, 'Ada', 2, 40);
INSERT INTO voyage VALUES (1, 1, '2020-03-01', 0.1), (2, 1, '2021-03-01', 0.2), (3, 2, '2021-04-01', 5), (4, 3, '2021-05-01', 4.9);
"""  # noqa: E501
OFFERED = ["Port", "ship", "voyage"]


@pytest.fixture(scope="module")
def fleet_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("sql") / "fleet #1?.db"
    with closing(sqlite3.connect(file)) as db:
        db.executescript(FLEET)
    return file


@pytest.fixture(scope="module")
def schema(fleet_file):
    return Database.from_file(fleet_file, QueryLimits(), OFFERED).schema()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def source(request, fleet_file):
    """The settings that name the database."""
    if request.param == "sqlite":
        yield {"file": fleet_file}
        return
    url, name = sa.make_url(server("postgres")), f"fleet_{uuid.uuid4().hex}"
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as admin, pytest.MonkeyPatch.context() as patch:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        with sa.create_engine(url.set(database=name), poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql(FLEET)
        patch.setenv("FLEET_PASSWORD", url.password or "unused")
        bare = sa.URL.create(url.drivername, url.username, None, url.host, url.port, name)
        yield {"url": str(bare), "password_env": "FLEET_PASSWORD"}
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


async def ask(source, question, model=None, context=None, **limits):
    tool = await database_tool(
        "fleet", DatabaseSettings(**source, tables=OFFERED, **limits), model or ScriptedModel()
    )
    return await tool.call({"question": question}, context or ToolContext())


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT SUM(fee) FROM voyage WHERE id < 3;", 0.3),
        ("select name from ship where name like 'B%' or name = ':x' -- note", "Bea"),
        ("SELECT sailed FROM voyage WHERE id < 3 ORDER BY id", ["2020-03-01", "2021-03-01"]),
        ("SELECT a.id, b.id FROM ship a, ship b WHERE a.id = 1 AND b.id = 2", [{"id": 1, "id_2": 2}]),
        ("WITH p AS (SELECT PortId FROM Port) SELECT COUNT(*) FROM p", 3),
        ("SELECT id FROM ship WHERE id = 1 UNION SELECT 2 ORDER BY 1", [1, 2]),
    ],
)
async def test_a_select_runs_without_a_model(source, query, value):
    assert (await ask(source, query)).value == value


async def test_the_model_sees_the_schema_and_the_evidence_holds_query_and_rows(source):
    model, context = ScriptedModel(["```sql\nSELECT COUNT(*) AS ships FROM ship\n```"] * 2), ToolContext()
    outcome = await ask(source, "Select ships from Oslo", model, context)
    [evidence] = outcome.evidence
    assert (evidence.document, evidence.location) == ("fleet", "ship")
    assert evidence.text == "SELECT COUNT(*) AS ships FROM ship\nships\n3"
    assert context.meter.usage.model_calls == 1
    await ask(source, "How many ships?", model)
    first, second = model.prompts
    assert (first.stable, first.messages[0]) == (1, second.messages[0])
    assert "REFERENCES Port (PortId)" in first.messages[0].text
    assert "wages" not in first.messages[0].text
    assert "Port.Name = 'Oslo'" in first.messages[1].text


async def test_a_failed_query_is_mended_once(source):
    model = ScriptedModel(["SELECT nam FROM ship", "SELECT name FROM ship WHERE id = 2"])
    assert (await ask(source, "Name ship 2", model)).value == "Bea"
    assert "nam" in model.prompts[1].messages[-1].text
    with pytest.raises(ToolError, match="did you mean 'ship'"):
        await ask(source, "Name ship 2", ScriptedModel(["DELETE FROM ship", "SELECT * FROM ships"]))


async def test_a_quoted_name_that_is_no_column_is_not_summed_as_text(fleet_file):
    model = ScriptedModel(['SELECT SUM("Fee") AS "a" FROM voyage WHERE sailed < "2021-01" ORDER BY "a"'])
    assert (await ask({"file": fleet_file}, 'SELECT SUM("Fee (€)") FROM voyage', model)).value == 0.1
    assert "there is no column 'Fee (€)'" in model.prompts[0].messages[-1].text


async def test_no_rows_is_not_found_and_too_many_says_so(source):
    assert not (await ask(source, "SELECT SUM(fee) FROM voyage WHERE id > 9")).found
    outcome = await ask(source, "SELECT id FROM voyage ORDER BY id", max_rows=2)
    assert (outcome.value, outcome.note) == ([1, 2], "only the first 2 of 4 rows are given")


async def test_a_small_model_is_told_of_a_name_in_lower_case_only_if_it_takes_it_for_one(source):
    count = "SELECT count(*) FROM ship"
    model = ScriptedModel(
        [count, f"{count} WHERE name = 'ada'", f"{count} WHERE name = 'Ada'"], capable=False
    )
    assert (await ask(source, "How many ships, as ada asks?", model)).value == 3
    assert (await ask(source, "How many ships are called ada?", model)).value == 2
    assert ["'Ada'" in each.messages[-1].text for each in model.prompts] == [False, False, True]


def test_time_is_capped(source):
    database = Database.from_settings("fleet", DatabaseSettings(**source, seconds=0.2))
    with pytest.raises(QueryError, match=r"over 0\.2 s"):
        database.run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n")


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM voyage",
        "DROP TABLE voyage",
        "SELECT 1; COMMIT; DELETE FROM voyage; COMMIT",
        "CREATE TEMP TABLE t (a INT)",
    ],
)
def test_the_connection_alone_refuses_a_write(source, statement):
    database = Database.from_settings("fleet", DatabaseSettings(**source))
    with pytest.raises(QueryError):
        database.run(statement)
    assert database.run("SELECT COUNT(*) FROM voyage").rows == [(4,)]


def test_the_connection_is_read_only(source, tmp_path):
    database = Database.from_settings("fleet", DatabaseSettings(**source))
    if "url" in source:
        assert database.run("SELECT current_setting('transaction_read_only')").rows == [("on",)]
        return
    for statement in (f"ATTACH '{tmp_path}/a.db' AS a", f"VACUUM INTO '{tmp_path}/a.db'"):
        with pytest.raises(QueryError):
            database.run(statement)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "UPDATE ship SET name = 'x'",
        "SELECT 1; DELETE FROM ship",
        "WITH gone AS (DELETE FROM ship RETURNING id) SELECT * FROM gone",
        "SELECT * INTO copied FROM ship",
        "SELECT * FROM ship FOR UPDATE",
        "SELECT * FROM wages",
        "SELECT * FROM other.ship",
        "SELECT (SELECT MAX(amount) FROM wages) FROM ship",
        "WITH wages AS (SELECT * FROM wages) SELECT * FROM wages",
        "SELECT 1 WHERE 5 IN wages",
        "SELECT * FROM pragma_table_info('wages')",
        "SELECT pg_catalog.pg_read_file('notes.txt')",
        "SELECT ('notes.txt'::text).pg_read_file",
        "SELECT n.pg_sleep FROM generate_series(1, 1) n",
        "SELECT query_to_xml('SELECT * FROM wages', true, true, '')",
        "SELECT " + "(" * 3000 + "1" + ")" * 3000,
    ],
    ids=lambda text: text[:50],
)
def test_the_parser_alone_refuses_all_but_a_read_of_the_offered_tables(schema, text):
    with pytest.raises(QueryError):
        checked(parse(text, "postgres"), schema)


@given(st.lists(st.sampled_from("* FROM ship wages , ( ) SELECT WITH AS ; ' -- 1 JOIN . DELETE".split(" "))))  # noqa: SIM905
def test_any_text_is_refused_or_reads_only_offered_tables(schema, words):
    with suppress(QueryError):
        assert set(checked(parse(" ".join(["SELECT", *words]), "sqlite"), schema)[1]) <= set(OFFERED)


async def test_a_small_model_writes_a_whole_select_under_a_grammar(source):
    query = "SELECT SUM(fee) FROM voyage JOIN ship ON ship.id = ship_id WHERE ship.name = 'Bea';"
    model = ScriptedModel([query], capable=False)
    assert (await ask(source, "What did Bea earn?", model)).value == 5
    assert model.prompts[0].grammar


def test_the_model_is_shown_the_values_that_a_question_names(schema):
    hint = query_prompt("How many ships has oslo?", schema, ScriptedModel()).messages[-1].text
    assert "= 'Oslo'" in hint


@given(
    st.lists(
        st.text(max_size=5) | st.sampled_from(['"', "Oslo", "2021", "most", "not", "how many", "\\", "5"])
    )
)
def test_no_question_changes_the_grammar_or_the_prefix(schema, words):
    model = ScriptedModel(capable=False)
    plain, prompt = query_prompt("Why?", schema, model), query_prompt(" ".join(words), schema, model)
    assert prompt.messages[: prompt.stable] == plain.messages[:-1]
    assert prompt.grammar == plain.grammar


def test_of_a_large_schema_the_relevant_tables_are_shown(tmp_path):
    with closing(sqlite3.connect(tmp_path / "big.db")) as db:
        db.executescript(
            "BEGIN;"
            + "".join(f"CREATE TABLE filler{n} (a TEXT, b TEXT);" for n in range(60))
            + FLEET
            + "COMMIT;"
        )
    schema = Database.from_file(tmp_path / "big.db", QueryLimits()).schema()
    shown = query_prompt("The voyages from Oslo?", schema, ScriptedModel(window=900)).messages[0].text
    assert all(f"TABLE {name} " in shown for name in OFFERED)
    assert shown.count("filler") < 20


@pytest.mark.real_models
async def test_the_default_model_answers_under_the_grammar(fleet_file):
    from planhop.models.library import Models

    models = Models()
    try:
        outcome = await ask({"file": fleet_file}, "How many voyages sailed in 2021?", models.chat("executor"))
    finally:
        await models.close()
    assert outcome.value == 3
