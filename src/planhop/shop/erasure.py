"""Erases what a shop keeps of a user in the store."""

from planhop.core.scope import Scope
from planhop.shop import carts
from planhop.shop.checks import store as checks
from planhop.shop.leads import store as leads
from planhop.shop.orders import bindings
from planhop.shop.reviews import posting
from planhop.shop.settings.orders import OrderSettings
from planhop.shop.support import inbox
from planhop.store.database import Store


async def erase_stored(store: Store, scope: Scope) -> None:
    """Whatever the settings say now, since the rows were made under earlier ones. Not a vendor's copies."""
    for schema, keeper in (
        (bindings.SCHEMA, bindings.Bindings(store, OrderSettings())),
        (carts.SCHEMA, carts.Carts(store)),
        (checks.SCHEMA, checks.CheckStore(store, scope.brand)),
        (inbox.SCHEMA, inbox.EmbeddedInbox(store)),
        (leads.SCHEMA, leads.EmbeddedLeads(store)),
        (posting.SCHEMA, posting.Ledger(store, scope.brand)),
    ):
        if store.database(schema).exists:
            await keeper.erase(scope)
