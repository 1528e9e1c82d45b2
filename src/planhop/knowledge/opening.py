"""Puts together the index that a store and the settings call for."""

from planhop.core.scope import NO_LIMITS, Access
from planhop.knowledge.index import Index
from planhop.knowledge.originals.files import Originals
from planhop.knowledge.privacy import PrivateIndex
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite.index import SqliteIndex
from planhop.knowledge.sqlite.schema import SCHEMA
from planhop.store.database import Schema, Store
from planhop.store.sqlite import SqliteStore


def open_index(store: Store, settings: KnowledgeSettings, access: Access = NO_LIMITS) -> Index:
    kept, schema = _kept_in(store)
    if settings.opensearch is None:
        return PrivateIndex(kept, access, store)
    from planhop.knowledge.opensearch.index import OpenSearchIndex
    from planhop.knowledge.opensearch.remote import Remote

    mirrored = OpenSearchIndex(kept, store.database(schema), Remote(store, settings.opensearch))
    return PrivateIndex(mirrored, access, store)


def open_originals(store: Store) -> Originals:
    return Originals(store, store.database(_kept_in(store)[1]))


def _kept_in(store: Store) -> tuple[Index, Schema]:
    if isinstance(store, SqliteStore):
        return SqliteIndex(store.location / "knowledge.db"), SCHEMA
    from planhop.knowledge.postgres import index, schema

    return index.PostgresIndex(store), schema.SCHEMA
