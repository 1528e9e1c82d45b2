"""What `[shop.leads]` adds to a shop."""

from collections.abc import Sequence

from planhop.roles.team.agent import Agent
from planhop.shop.additions import Connector
from planhop.shop.connectors.hubspot import HubSpot
from planhop.shop.connectors.klaviyo import Klaviyo
from planhop.shop.leads.agent import lead_generation
from planhop.shop.leads.embedded import EmbeddedLeads
from planhop.shop.leads.settings import LeadSettings
from planhop.shop.leads.store import LeadStore
from planhop.shop.orders.customers import Customers
from planhop.shop.services import Services


class Leads:
    def __init__(
        self, settings: LeadSettings, services: Services, customers: Customers, shop_name: str
    ) -> None:
        self._store: LeadStore = EmbeddedLeads(services.store)
        if settings.hubspot:
            self._store = HubSpot(settings.hubspot, services.http)
        elif settings.klaviyo:
            self._store = Klaviyo(settings.klaviyo, services.http)
        self._agent = lead_generation(self._store, customers, shop_name, settings.small_print)

    def agents(self) -> Sequence[Agent]:
        return [self._agent]

    def connectors(self) -> Sequence[Connector]:
        return [self._store] if isinstance(self._store, Connector) else []
