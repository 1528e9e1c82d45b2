"""Every format that a store holds, but for the index, whose tables differ between the two kinds of store."""

from planhop.knowledge.indexing.jobs import schema as indexing
from planhop.memory import sql as memory
from planhop.memory import vectors
from planhop.shop import stocking
from planhop.shop.connectors.platforms import store as platform
from planhop.shop.embedded import shop
from planhop.shop.leads import embedded as leads
from planhop.shop.orders import bindings
from planhop.shop.public import ledger
from planhop.shop.support import embedded as inbox
from planhop.shop.try_on import shared_photos as shared_photos
from planhop.store import registrations, tokens
from planhop.store.journal import sql as journal

_OWNERS = (
    journal,
    memory,
    vectors,
    tokens,
    registrations,
    shop,
    stocking,
    bindings,
    inbox,
    leads,
    ledger,
    platform,
)
SCHEMAS = tuple(owner.SCHEMA for owner in _OWNERS)
TRANSIENT = (indexing.SCHEMA, shared_photos.SCHEMA)
"""Only PostgreSQL has these, and only while processes pass things to each other. They are never copied."""
