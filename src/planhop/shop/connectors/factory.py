"""The connectors that the settings name. Nothing is sent until they are used."""

from planhop.http.client import HttpClient
from planhop.shop.connectors.chatwoot import Chatwoot
from planhop.shop.connectors.fashn import Fashn
from planhop.shop.connectors.feefo import Feefo
from planhop.shop.connectors.hubspot import HubSpot
from planhop.shop.connectors.image_edits import ImageEdits
from planhop.shop.connectors.instagram import Instagram
from planhop.shop.connectors.klaviyo import Klaviyo
from planhop.shop.connectors.trustpilot import Trustpilot
from planhop.shop.connectors.zendesk import Zendesk
from planhop.shop.leads.store import EmbeddedLeads, LeadStore
from planhop.shop.services import Connector, Services
from planhop.shop.settings import LeadSettings, ShopSettings, SupportSettings, TryOnSettings
from planhop.shop.support.help_desk import HelpDeskInbox
from planhop.shop.support.inbox import EmbeddedInbox, Inbox
from planhop.shop.try_on.service import ImageModel


def open_inbox(settings: SupportSettings, services: Services) -> Inbox:
    if settings.zendesk:
        return HelpDeskInbox(Zendesk(settings.zendesk, services.http), settings, services)
    if settings.chatwoot:
        return HelpDeskInbox(Chatwoot(settings.chatwoot, services.http), settings, services)
    return EmbeddedInbox(services.store)


def open_lead_store(settings: LeadSettings, services: Services) -> LeadStore:
    if settings.hubspot:
        return HubSpot(settings.hubspot, services.http)
    if settings.klaviyo:
        return Klaviyo(settings.klaviyo, services.http)
    return EmbeddedLeads(services.store)


def open_sites(settings: ShopSettings, http: HttpClient) -> dict[str, Connector]:
    """Those with reviews or comments, by name."""
    sites: dict[str, Connector] = {}
    if settings.reviews and settings.reviews.trustpilot:
        sites["trustpilot"] = Trustpilot(settings.reviews.trustpilot, http)
    if settings.reviews and settings.reviews.feefo:
        sites["feefo"] = Feefo(settings.reviews.feefo, http)
    if settings.instagram:
        sites["instagram"] = Instagram(settings.instagram, http)
    return sites


def open_image_model(settings: TryOnSettings, http: HttpClient) -> ImageModel:
    return (Fashn if settings.service == "fashn" else ImageEdits)(settings, http)
