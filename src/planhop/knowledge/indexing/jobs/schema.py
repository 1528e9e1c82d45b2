"""What is handed over, until it is indexed. Only a store in PostgreSQL has these tables."""

from planhop.store.database import Schema

_VERSION_1 = (
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY, brand TEXT NOT NULL, embedder TEXT NOT NULL, settings TEXT NOT NULL,
        heard_at timestamptz NOT NULL DEFAULT now(), error_kind TEXT, error TEXT)""",
    """CREATE TABLE pieces (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL, job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        kind TEXT NOT NULL, texts TEXT, done boolean NOT NULL DEFAULT false,
        passages bigint NOT NULL DEFAULT 0, remaining bigint NOT NULL DEFAULT 0,
        spread boolean NOT NULL DEFAULT false,
        deaths integer NOT NULL DEFAULT 0, alone boolean NOT NULL DEFAULT false)""",
    "CREATE INDEX pieces_of_job ON pieces (job)",
    # A file without an outcome is awaited. A brand awaits one version of a source at most.
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY, brand TEXT NOT NULL, job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        piece bigint NOT NULL, collection TEXT NOT NULL, key TEXT NOT NULL,
        source TEXT NOT NULL, file_name TEXT NOT NULL, outcome TEXT)""",
    "CREATE INDEX files_of_job ON files (job)",
    "CREATE INDEX awaited_of_piece ON files (piece) WHERE outcome IS NULL",
    "CREATE INDEX awaited_by_key ON files USING hash (key) WHERE outcome IS NULL",
    """CREATE TABLE contents (
        brand TEXT NOT NULL, file bigint REFERENCES files ON DELETE CASCADE, start bigint,
        bytes BLOB NOT NULL, PRIMARY KEY (file, start))""",
)

SCHEMA = Schema("indexing", (_VERSION_1,))
