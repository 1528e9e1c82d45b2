"""The tables of knowledge.db. Deleting a source deletes all that came from it, but for the vectors."""

from planhop.store.database import Schema

_VERSION_1 = (
    "CREATE TABLE brands (brand TEXT PRIMARY KEY, version INTEGER NOT NULL, embedder TEXT NOT NULL)",
    """CREATE TABLE sources (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL, collection TEXT NOT NULL, key TEXT NOT NULL,
        name TEXT NOT NULL, root TEXT NOT NULL, digest TEXT NOT NULL, recipe TEXT NOT NULL,
        given TEXT NOT NULL, fields TEXT NOT NULL,
        UNIQUE (brand, collection, key))""",
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        name TEXT NOT NULL, title TEXT NOT NULL, metadata TEXT NOT NULL)""",
    "CREATE INDEX documents_by_source ON documents (source)",
    "CREATE INDEX documents_by_name ON documents (brand, name)",
    """CREATE TABLE titles (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        key TEXT NOT NULL, brand TEXT NOT NULL,
        PRIMARY KEY (document, key)) WITHOUT ROWID""",
    "CREATE INDEX titles_by_key ON titles (brand, key)",
    # A document's passages have rising ids in reading order.
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        public_id TEXT NOT NULL, digest BLOB, page INTEGER, location TEXT NOT NULL, unit TEXT NOT NULL,
        cells TEXT NOT NULL, context TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE INDEX passages_by_document ON passages (document)",
    "CREATE INDEX passages_by_public_id ON passages (public_id)",
    "CREATE INDEX passages_by_digest ON passages (brand, digest, document)",
    # Terms arrive folded and spaced, so the tokenizer only stems. The rowid is the passage's id.
    "CREATE VIRTUAL TABLE words USING fts5 (heading, body, tokenize = 'porter ascii')",
    """CREATE TABLE vectors (
        brand TEXT NOT NULL, embedder TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL,
        UNIQUE (brand, embedder, digest))""",
    # The vectors that may have lost their last passage.
    "CREATE TABLE released (brand TEXT, digest BLOB, PRIMARY KEY (brand, digest)) WITHOUT ROWID",
    """CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
        DELETE FROM words WHERE rowid = old.id;
        INSERT INTO released SELECT old.brand, old.digest WHERE old.digest IS NOT NULL ON CONFLICT DO NOTHING;
    END""",
    """CREATE TABLE typed_tables (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        public_id TEXT NOT NULL, description TEXT NOT NULL, rows TEXT NOT NULL)""",
    "CREATE INDEX typed_tables_by_document ON typed_tables (document)",
    "CREATE INDEX typed_tables_by_public_id ON typed_tables (brand, public_id)",
)

SCHEMA = Schema("knowledge", (_VERSION_1,))
