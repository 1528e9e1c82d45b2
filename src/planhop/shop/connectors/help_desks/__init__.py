"""Help desks, each behind the embedded inbox's interface."""

from planhop.shop.connectors.help_desks.chatwoot import Chatwoot
from planhop.shop.connectors.help_desks.relay import Relay
from planhop.shop.connectors.help_desks.zendesk import Zendesk
from planhop.shop.services import Services
from planhop.shop.support.embedded import EmbeddedInbox
from planhop.shop.support.inbox import Inbox
from planhop.shop.support.settings import SupportSettings


def open_inbox(settings: SupportSettings, services: Services) -> Inbox:
    if settings.zendesk:
        return Relay(Zendesk(settings.zendesk, services.http), settings, services)
    if settings.chatwoot:
        return Relay(Chatwoot(settings.chatwoot, services.http), settings, services)
    return EmbeddedInbox(services.store)
