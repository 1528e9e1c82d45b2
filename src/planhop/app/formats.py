"""Every format that a store holds, but for the index, whose tables differ between the two kinds of store."""

from planhop.app.sources import records as sources
from planhop.conversations import schema as conversations
from planhop.knowledge.indexing.jobs import schema as indexing
from planhop.knowledge.originals import files as originals
from planhop.memory import grids, vectors
from planhop.memory import sql as memory
from planhop.shop import carts, embedded, importing
from planhop.shop.checks import store as checks
from planhop.shop.connectors.platforms import platform
from planhop.shop.leads import store as leads
from planhop.shop.orders import bindings
from planhop.shop.reviews import posting
from planhop.shop.support import inbox
from planhop.shop.teaching import store as teaching
from planhop.shop.try_on import photos
from planhop.store import registrations, tokens
from planhop.store.journal import sql as journal

_OWNERS = (
    journal,
    memory,
    vectors,
    originals,
    grids,
    tokens,
    registrations,
    embedded,
    importing,
    bindings,
    inbox,
    leads,
    posting,
    platform,
    sources,
    conversations,
    carts,
    teaching,
    checks,
)
SCHEMAS = tuple(owner.SCHEMA for owner in _OWNERS)
TRANSIENT = (indexing.SCHEMA, photos.SCHEMA)
"""Only PostgreSQL has these, and only while processes pass things to each other. They are never copied."""
