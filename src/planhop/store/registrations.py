"""The table of the agents that clients register through OpenSearch's API."""

from planhop.store.database import Schema

_VERSION_1 = (
    """CREATE TABLE agents (brand TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (brand, id))""",
)
SCHEMA = Schema("agents", (_VERSION_1,))
