"""From a location to its store."""

from pathlib import Path

from planhop.core.errors import missing_extra
from planhop.store.database import Store
from planhop.store.location import Location
from planhop.store.sqlite import SqliteStore


def open_store(location: Location) -> Store:
    """Nothing is made or connected to until it is used."""
    if isinstance(location, Path):
        return SqliteStore(location)
    try:
        from planhop.store.postgres import PostgresStore
    except ImportError:
        raise missing_extra("a store in PostgreSQL", "postgres") from None
    return PostgresStore(location)
