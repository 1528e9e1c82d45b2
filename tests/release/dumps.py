"""Stores as SQL text and back, and a look inside them that goes around planhop."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from planhop.app import formats
from planhop.knowledge.postgres import schema as shared_index
from planhop.knowledge.sqlite import schema as local_index

FIXTURES = Path(__file__).with_name("fixtures")
RELEASES = sorted(folder.name for folder in FIXTURES.glob("[0-9]*"))
SCHEMAS = {
    "folder": (*formats.SCHEMAS, local_index.SCHEMA),
    "postgres": (*formats.SCHEMAS, *formats.TRANSIENT, shared_index.SCHEMA),
}
# Without the tables that FTS5 keeps for itself.
_OURS = """
    SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL
    AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY rowid"""
_TABLES = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname LIKE 'planhop%' ORDER BY 1, 2"
_LAYOUT = """
    SELECT concat_ws(' ', table_schema, table_name, ordinal_position, column_name, udt_name, is_nullable,
        column_default, is_identity) FROM information_schema.columns WHERE table_schema LIKE 'planhop%'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname LIKE 'planhop%' AND indexdef NOT LIKE '%hnsw%'"""


def kind_of(location):
    return "folder" if isinstance(location, Path) else "postgres"


def connected(place):
    """To a SQLite file, or to a PostgreSQL URL. Each statement commits."""
    if isinstance(place, Path):
        return closing(sqlite3.connect(place, isolation_level=None))
    import psycopg

    return psycopg.connect(place, autocommit=True)


def execute(location, name, sql):
    """In one format's own tables."""
    with connected(location / f"{name}.db" if isinstance(location, Path) else location) as db:
        if not isinstance(location, Path):
            db.execute(f"SET search_path = planhop_{name}, public")
        db.execute(sql)


def set_version(location, name, version):
    sql = "PRAGMA user_version" if isinstance(location, Path) else "UPDATE format SET version"
    execute(location, name, f"{sql} = {version}")


def contents(location):
    """The rows of each format and table. A format's version is in its table `format`."""
    found = {}
    if isinstance(location, Path):
        for file in sorted(location.glob("*.db")):
            with connected(file) as db:
                found[file.stem, "format"] = db.execute("PRAGMA user_version").fetchall()
                for kind, table, _ in db.execute(_OURS).fetchall():
                    if kind == "table":
                        found[file.stem, table] = db.execute(f'SELECT * FROM "{table}"').fetchall()
    else:
        with connected(location) as db:
            for schema, table in db.execute(_TABLES).fetchall():
                rows = db.execute(f'SELECT * FROM {schema}."{table}"').fetchall()
                found[schema.removeprefix("planhop_"), table] = rows
    return {key: sorted(rows, key=repr) for key, rows in found.items()}


def layout(location):
    """Its columns and indexes."""
    if not isinstance(location, Path):
        with connected(location) as db:
            return {line for (line,) in db.execute(_LAYOUT)}
    found = set()
    for file in location.glob("*.db"):
        with connected(file) as db:
            found |= {(file.stem, "".join(sql.split())) for *_, sql in db.execute(_OURS)}
    return found


def dump(location, folder):
    folder.mkdir(parents=True)
    if isinstance(location, Path):
        for file in location.glob("*.db"):
            (folder / f"{file.stem}.sql").write_text(
                "".join(f"{line};\n" for line in _statements(file)), "utf-8"
            )
        return
    command = [_pg_dump(), "--inserts", "--no-owner", "--no-privileges", "--no-comments", location]
    text = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    unportable = r"^(--.*|\\(un)?restrict .*|SET (default_table\w+|\w+_timeout) = .*|)\n(?=[-\\\nA-Z]|\Z)"
    (folder / "database.sql").write_text(re.sub(unportable, "", text, flags=re.MULTILINE), "utf-8")


def restore(release, location):
    folder = FIXTURES / release / kind_of(location)
    for file in folder.glob("*.sql"):
        if isinstance(location, Path):
            location.mkdir(exist_ok=True)
            with connected(location / f"{file.stem}.db") as db:
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {file.read_text('utf-8')} COMMIT;")
        else:
            with connected(location) as db:
                db.execute(file.read_text("utf-8"))
    return folder


def _statements(file):
    with connected(file) as db:
        yield f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}"
        for kind, name, sql in db.execute(_OURS).fetchall():
            yield sql
            if kind == "table":
                columns = [f'"{column}"' for _, column, *_ in db.execute(f'PRAGMA table_info("{name}")')]
                columns = ["rowid", *columns] if "VIRTUAL" in sql else columns
                values = " || ', ' || ".join(f"quote({column})" for column in columns)
                into = f"{name} ({', '.join(columns)})" if "VIRTUAL" in sql else name
                for (row,) in db.execute(f'SELECT {values} FROM "{name}" NOT INDEXED'):
                    yield f"INSERT INTO {into} VALUES ({row})"


def _pg_dump():
    """That of `.ci/servers` comes first, as it must be no older than the server."""
    caches = ("/var/cache", os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    homes = (os.environ.get("PLANHOP_SERVERS_HOME"), *(f"{cache}/planhop/servers" for cache in caches))
    return shutil.which("pg_dump", path=os.pathsep.join(f"{home}/bin" for home in homes if home)) or "pg_dump"
