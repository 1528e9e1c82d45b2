"""Puts together the index that a store and the settings call for."""

from planhop.http.client import HttpClient
from planhop.knowledge.index import Index
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite.index import SqliteIndex
from planhop.storage.database import Store
from planhop.storage.sqlite import SqliteStore


def open_index(store: Store, settings: KnowledgeSettings, http: HttpClient) -> Index:
    return _kept_in(store)


def _kept_in(store: Store) -> Index:
    if isinstance(store, SqliteStore):
        return SqliteIndex(store.location / "knowledge.db")
    from planhop.knowledge.postgres.index import PostgresIndex

    return PostgresIndex(store)
