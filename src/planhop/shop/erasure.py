"""Erases what a shop keeps of a user in the store."""

from planhop.core.scope import Scope
from planhop.shop.leads import embedded as leads
from planhop.shop.orders import bindings
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.public import ledger
from planhop.shop.support import embedded as inbox
from planhop.store.database import Store


async def erase_stored(store: Store, scope: Scope) -> None:
    """Whatever the settings say now, since the rows were made under earlier ones. Not a vendor's copies."""
    for schema, keeper in (
        (bindings.SCHEMA, bindings.Bindings(store, OrderSettings())),
        (inbox.SCHEMA, inbox.EmbeddedInbox(store)),
        (leads.SCHEMA, leads.EmbeddedLeads(store)),
        (ledger.SCHEMA, ledger.Ledger(store, scope.brand)),
    ):
        if store.database(schema).exists:
            await keeper.erase(scope)
