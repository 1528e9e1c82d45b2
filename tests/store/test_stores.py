"""What both kinds of store do, and how PostgreSQL is reached."""

import asyncio
import socket
import threading
import uuid
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import Planhop, PlanhopError
from planhop.store import dialect
from planhop.store.database import Schema
from planhop.store.location import location_of
from planhop.store.tokens import kept_token
from tests.engine.kit import Shop
from tests.servers import server

NOTES = Schema(
    "notes", (("CREATE TABLE notes (id INTEGER PRIMARY KEY, user TEXT, number REAL, data BLOB)",),)
)
on_postgres = pytest.mark.parametrize("location", ["postgres"], indirect=True)


def count(db):
    return db.execute("SELECT count(*) FROM notes").fetchone()[0]


@pytest.mark.both_stores
async def test_values_come_back_as_they_went_in(store):
    database, row = (
        store.database(NOTES),
        {"user": "a\0b\uffff0 ':x?' %s $1", "number": 0.1 + 2**40, "data": b"\0"},
    )
    insert = "INSERT INTO notes (user, number, data) VALUES (:user, :number, :data)"
    await database.write(lambda db: db.execute(insert, row))
    select = "SELECT user, number, data FROM notes WHERE user = ? AND 'user?' = 'user' || '?'"
    assert dict(await database.read(lambda db: db.execute(select, [row["user"]]).fetchone())) == row


@pytest.mark.both_stores
async def test_work_that_fails_leaves_nothing(store):
    def fail(db):
        db.execute("INSERT INTO notes (user) VALUES ('ana')")
        raise KeyError

    with pytest.raises(KeyError):
        await store.database(NOTES).write(fail)
    assert await store.database(NOTES).read(count) == 0


@pytest.mark.both_stores
async def test_writes_about_one_thing_take_turns_with_each_other_and_with_all_others(open_store):
    def add_next(db):
        db.execute("INSERT INTO notes (number) VALUES (?)", [count(db)])

    databases = [open_store().database(NOTES) for _ in range(3)]
    await asyncio.gather(
        *(each.write(add_next, about=about) for each in databases for about in ["x", ""] * 5)
    )
    numbers = await databases[0].read(lambda db: [row[0] for row in db.execute("SELECT number FROM notes")])
    assert sorted(numbers) == list(range(30))


@pytest.mark.both_stores
async def test_a_kept_token_is_the_same_for_all(open_store):
    tokens = await asyncio.gather(*(kept_token(open_store(), name) for name in "aaab"))
    assert len(set(tokens[:3])) == 1 < len(set(tokens))


@pytest.mark.both_stores
async def test_pruning_takes_a_brands_old_runs_and_leaves_those_that_are_going(make_app):
    app = make_app(lambda _: "Hello.", tools=Shop().tools)
    ana, other_brand = app.for_user("ana"), app.for_user("ana", brand="other")
    for each in (app, ana, other_brand):
        plan = 'E1 = remember("home", "I live in Leeds")'
        await each.ask("Remember that I live in Leeds.", plan=plan, strategy="rewoo", conversation="c")
    await anext(going := aiter(ana.ask("Well?", plan="E1 = hang()")))
    assert (await app.prune(days=1), await app.prune(days=0)) == (0, 2)
    assert [len(await each.runs()) for each in (app, ana, other_brand)] == [0, 1, 1]
    assert await app._components.memory.conversations.list(ana._scope) == []
    assert len(await ana.facts()) == 1
    await going.aclose()
    assert [run.status for run in await ana.runs()] == ["interrupted"]
    assert (await ana.ask("Which?", plan='E1 = ask_user("Which?")')).status == "waiting"
    assert (await app.prune(days=0), await app.prune(days=0, unfinished=True)) == (0, 2)


@on_postgres
async def test_work_goes_on_over_a_new_connection_when_the_old_one_is_cut(store, open_store):
    database = store.database(NOTES)
    await database.read(count)
    cut = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid != pg_backend_pid()"""
    assert await open_store().connections.transact("BEGIN", lambda db: db.execute(cut).fetchall())
    await database.write(lambda db: db.execute("INSERT INTO notes (user) VALUES ('ana')"))
    assert await database.read(count) == 1


@on_postgres
async def test_a_writer_that_freezes_loses_its_turn_and_its_rows(open_store):
    frozen, thawed = threading.Event(), threading.Event()

    def freeze(db):
        [(usual,)] = db.execute("SHOW idle_in_transaction_session_timeout")
        db.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{usual.replace('s', '00ms')}'")
        db.executemany("INSERT INTO notes (user) VALUES (?)", [["ana"], ["bo"]])
        frozen.set()
        thawed.wait()

    writing = asyncio.create_task(open_store().database(NOTES).write(freeze))
    await asyncio.to_thread(frozen.wait, 30)
    try:
        assert await open_store().database(NOTES).write(count) == 0
    finally:
        thawed.set()
    with pytest.raises(PlanhopError, match="try again"):
        await writing


async def test_a_database_that_is_not_utf8_is_refused_before_it_is_used():
    url, name = server("postgres"), f"test_{uuid.uuid4().hex}"
    import psycopg

    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        try:
            async with Planhop(f"{url.rpartition('/')[0]}/{name}", config={}) as app:
                with pytest.raises(PlanhopError, match=r"its encoding is LATIN1.*UTF8"):
                    await app.runs()
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.parametrize("password", ["s3cret@s3cret", "s3cret/s3cret"])
def test_a_password_that_would_be_taken_for_a_host_is_refused_unseen(password):
    pytest.importorskip("psycopg")
    with pytest.raises(PlanhopError, match="PGPASSWORD") as raised:
        Planhop(f"postgresql://ana:{password}@127.0.0.1/shop", config={})
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ana:s3cret@127.0.0.1:{}/shop",
        "postgres://ana@127.0.0.1:{}/shop?password=s3cret",
        "postgresql://ana:s3cret%zz@127.0.0.1:{}/shop",
        "postgresql+psycopg://ana:s3cret@127.0.0.1:{}/shop",
    ],
)
async def test_a_store_that_cant_be_reached_is_named_without_its_password(form):
    with socket.socket() as unheard, pytest.raises(PlanhopError) as raised:
        unheard.bind(("127.0.0.1", 0))
        async with Planhop(form.format(unheard.getsockname()[1]), config={}) as app:
            await app.runs()
    assert "postgres" in str(raised.value)
    assert "s3cret" not in str(raised.value)


@given(st.text("s3:/?@&=#%", min_size=1), st.booleans())
def test_no_part_of_a_password_is_shown(password, in_options):
    url = (
        f"postgresql://ana@db/shop?password={password}"
        if in_options
        else f"postgresql://ana:{password}@db/shop"
    )
    assert str(location_of(url)) == "postgresql://ana@db/shop"
    assert "ana" not in repr(location_of(url))


@pytest.mark.parametrize("name", [".planhop", "C:/stores/a", "/data/postgresql"])
def test_anything_else_is_a_folder(name):
    assert location_of(name) == Path(name)


@given(st.text("\0\uffff01a"))
def test_any_text_is_escaped_and_comes_back(text):
    assert "\0" not in dialect.escaped(text)
    assert dialect.unescaped(dialect.escaped(text)) == text


@given(st.lists(st.sampled_from([":a", ":b", ":user", "'? :a user'", "x::text", "users"])))
def test_each_named_value_gets_one_number_and_literals_stay(words):
    statement, names = dialect.translated(" ".join(words))
    for number, name in enumerate(names, 1):
        statement = statement.replace(f"${number}", f":{name}")
    assert statement == " ".join(words)
    assert len(names) == len({word for word in words if word.startswith(":")})


@on_postgres
@pytest.mark.parametrize(("large_from", "counted"), [(10, 3), (1, 2)])
async def test_only_a_small_brand_is_counted_at_each_change(
    make_app, tmp_path, monkeypatch, large_from, counted
):
    monkeypatch.setattr("planhop.knowledge.postgres.keywords._MOST_COUNTED", large_from)
    app = make_app()
    for town in ("Leeds", "York", "Hull"):
        (file := tmp_path / f"{town}.txt").write_text(f"{town} lies on a river.")
        await app.add(file)
        assert town in (await app.search(town))[0].text
    assert app._components.index.whole._known["default"].sizes.passages == counted
