"""The index's tables. Names and keys have hash indexes, as a B-tree refuses a long one."""

from planhop.store.database import Schema

_VERSION_1 = (
    "CREATE EXTENSION IF NOT EXISTS vector SCHEMA public",
    # Terms arrive folded and spaced, and stopwords are the query's to drop, so this only stems.
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION terms (COPY = simple)",
    "ALTER TEXT SEARCH CONFIGURATION terms ALTER MAPPING FOR asciiword WITH stems",
    "CREATE TABLE brands (brand TEXT PRIMARY KEY, version bigint NOT NULL, embedder TEXT NOT NULL)",
    """CREATE TABLE sources (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        collection TEXT COLLATE "C" NOT NULL, key TEXT COLLATE "C" NOT NULL,
        name TEXT NOT NULL, root TEXT NOT NULL, digest TEXT NOT NULL, recipe TEXT NOT NULL,
        given TEXT NOT NULL, fields TEXT NOT NULL)""",
    "CREATE INDEX sources_of_brand ON sources (brand, collection)",
    "CREATE INDEX sources_by_key ON sources USING hash (key)",
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        source bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
        name TEXT COLLATE "C" NOT NULL, title TEXT NOT NULL, metadata TEXT NOT NULL)""",
    "CREATE INDEX documents_by_source ON documents (source)",
    "CREATE INDEX documents_by_name ON documents USING hash (name)",
    """CREATE TABLE titles (
        document bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
        key TEXT NOT NULL, brand TEXT NOT NULL)""",
    "CREATE INDEX titles_by_document ON titles (document)",
    "CREATE INDEX titles_by_key ON titles USING hash (key)",
    # Each document's metadata again, to filter by.
    """CREATE TABLE fields (
        document bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
        brand TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL)""",
    "CREATE INDEX fields_by_document ON fields (document)",
    "CREATE INDEX fields_by_key ON fields (brand, key)",
    # A document's passages have rising ids in reading order.
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        document bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
        public_id TEXT NOT NULL, digest BLOB, page integer, location TEXT NOT NULL, unit TEXT NOT NULL,
        cells TEXT NOT NULL, context TEXT NOT NULL, text TEXT NOT NULL,
        words tsvector NOT NULL, length integer NOT NULL) WITH (toast_tuple_target = 8160)""",
    "CREATE INDEX passages_by_document ON passages (document, id)",
    "CREATE INDEX passages_by_public_id ON passages (public_id)",
    "CREATE INDEX passages_by_digest ON passages (brand, digest)",
    "CREATE INDEX passages_by_word ON passages USING gin (words) WITH (gin_pending_list_limit = 256)",
    # The HNSW graph needs a width, so it is made when the first vector comes. The key starts with
    # the digest, so that no plan can walk a brand's vectors once for each passage.
    """CREATE TABLE vectors (
        brand TEXT NOT NULL, embedder TEXT NOT NULL, digest BLOB NOT NULL, vector halfvec NOT NULL,
        PRIMARY KEY (digest, brand, embedder))""",
    # The vectors that may have lost their last passage.
    "CREATE TABLE released (brand TEXT, digest BLOB, PRIMARY KEY (brand, digest))",
    """CREATE FUNCTION release() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO planhop_knowledge.released SELECT brand, digest FROM gone WHERE digest IS NOT NULL
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER passages_deleted AFTER DELETE ON passages
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION release()""",
    """CREATE TABLE typed_tables (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        document bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
        public_id TEXT NOT NULL, description TEXT NOT NULL, rows TEXT NOT NULL)""",
    "CREATE INDEX typed_tables_by_document ON typed_tables (document)",
    "CREATE INDEX typed_tables_by_public_id ON typed_tables (brand, public_id)",
    # Until it is counted, a new brand or collection is taken to have one row, and is scanned for each lookup.
    # By default that would last until it was a tenth of the table.
    *(
        f"ALTER TABLE {table} SET (autovacuum_analyze_scale_factor = 0, autovacuum_analyze_threshold = 200)"
        for table in ("sources", "documents", "fields", "passages", "vectors")
    ),
)

SCHEMA = Schema("knowledge", (_VERSION_1,))
