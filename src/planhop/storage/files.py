"""Files that are the store's own, such as uploads, so that every machine can read them."""

from planhop.storage.database import Schema

_VERSION_1 = (
    """CREATE TABLE files (
        brand TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (brand, name))""",
)
SCHEMA = Schema("files", (_VERSION_1,))
