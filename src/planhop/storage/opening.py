"""From a location to its store."""

from pathlib import Path

from planhop.core.errors import missing_extra
from planhop.storage.database import Store
from planhop.storage.location import Location
from planhop.storage.sqlite import SqliteStore


def open_store(location: Location) -> Store:
    """Nothing is made or connected to until it is used."""
    if isinstance(location, Path):
        return SqliteStore(location)
    try:
        from planhop.storage.postgres import PostgresStore
    except ImportError:
        raise missing_extra("a store in PostgreSQL", "postgres") from None
    return PostgresStore(location)
