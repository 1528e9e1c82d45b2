"""Every format that a store holds, but for the index, whose tables differ between the two kinds of store."""

from planhop.journal import sql as journal
from planhop.knowledge.jobs import schema as indexing
from planhop.memory import sql as memory
from planhop.memory import vectors
from planhop.server.opensearch import agents
from planhop.shop import stocking
from planhop.shop.embedded import shop
from planhop.shop.leads import embedded as leads
from planhop.shop.orders import bindings
from planhop.shop.platforms import store as platform
from planhop.shop.public import ledger
from planhop.shop.support import embedded as inbox
from planhop.shop.try_on import shared_locker
from planhop.storage import tokens

_OWNERS = (
    journal,
    memory,
    vectors,
    tokens,
    agents,
    shop,
    stocking,
    bindings,
    inbox,
    leads,
    ledger,
    platform,
)
SCHEMAS = tuple(owner.SCHEMA for owner in _OWNERS)
TRANSIENT = (indexing.SCHEMA, shared_locker.SCHEMA)
"""Only PostgreSQL has these, and only while processes pass things to each other. They are never copied."""
