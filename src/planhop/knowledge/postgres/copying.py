"""Fills an empty index from knowledge.db. Nothing is read or embedded again."""

import json
from sqlite3 import Connection

import numpy as np

from planhop.knowledge.postgres import hnsw, keywords
from planhop.knowledge.sql.writes import PASSAGE_COLUMNS
from planhop.store.connections import PostgresConnection
from planhop.store.postgres import copy_rows, copy_table, go_on_numbering


def copy_index(source: Connection, target: PostgresConnection) -> dict[str, int]:
    """Gives the number of rows in each table."""
    plain = ("brands", "sources", "documents", "titles", "released", "typed_tables")
    counts = {table: copy_table(source, target, table) for table in plain}
    fields = (
        (number, brand, *pair)
        for number, brand, metadata in source.execute("SELECT id, brand, metadata FROM documents")
        for pair in json.loads(metadata).items()
    )
    copy_rows(target, "fields", fields)
    return counts | {"passages": _copy_passages(source, target), "vectors": _copy_vectors(source, target)}


def _copy_passages(source: Connection, target: PostgresConnection) -> int:
    """By way of a table that holds the words as text, since COPY can't stem them."""
    target.execute("CREATE TEMPORARY TABLE unstemmed (LIKE passages) ON COMMIT DROP")
    target.execute("ALTER TABLE unstemmed ALTER words TYPE text")
    rows = source.execute(
        f"SELECT id, {PASSAGE_COLUMNS}, heading, body FROM passages JOIN words ON words.rowid = passages.id"
    )
    copy_rows(target, "unstemmed", ((*row[:-2], *keywords.words_of(*row[-2:])) for row in rows))
    copied = target.execute(
        f"""INSERT INTO passages
        SELECT id, {PASSAGE_COLUMNS}, to_tsvector('terms', words), length FROM unstemmed"""
    ).rowcount
    go_on_numbering(target, "passages")
    return copied


def _copy_vectors(source: Connection, target: PostgresConnection) -> int:
    """Their scale was not kept, and a cosine does not depend on it."""
    rows = source.execute("SELECT brand, embedder, digest, vector FROM vectors")
    copied = copy_rows(
        target,
        "vectors",
        ((*key, hnsw.as_text(np.frombuffer(data, np.int8).tolist())) for *key, data in rows),
    )
    # A graph that fits in memory is built many times faster. A server that allows more keeps its own figure.
    target.execute(
        """SELECT set_config(name, greatest(setting::bigint, 512 * 1024)::text, true)
        FROM pg_settings WHERE name = 'maintenance_work_mem'"""
    )
    for (width,) in source.execute("SELECT DISTINCT length(vector) FROM vectors"):
        hnsw.make_graph(target, width)
    return copied
