"""The `[shop.support]` settings."""

from typing import Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from planhop.core.record import Record


class ZendeskSettings(Record):
    """Tickets are passed on to Zendesk."""

    url: str
    """Your Zendesk's address, such as `https://example.zendesk.com`."""
    client_id_env: str = "ZENDESK_CLIENT_ID"
    """The environment variable that holds the id of a confidential OAuth client."""
    client_secret_env: str = "ZENDESK_CLIENT_SECRET"
    """The environment variable that holds its secret."""
    scope: str = "read write"
    """The OAuth scope that is asked for."""
    group_id: PositiveInt | None = None
    """The group that gets the tickets."""


class ChatwootSettings(Record):
    """Tickets are passed on to Chatwoot."""

    account_id: PositiveInt
    """The account's id."""
    inbox_id: PositiveInt
    """The inbox that gets the tickets. Choose an e-mail inbox if staff are to answer from Chatwoot."""
    team_id: PositiveInt | None = None
    """The team that gets the tickets."""
    token_env: str = "CHATWOOT_TOKEN"
    """The environment variable with the token of an agent in that inbox. A bot's can't make contacts."""
    url: str = "https://app.chatwoot.com"
    """The server's address."""


class SupportSettings(Record):
    """How a conversation is handed to staff."""

    replies_within: str = ""
    """How soon staff answer a ticket, in words that follow "within". Left empty, nothing is promised."""
    zendesk: ZendeskSettings | None = None
    chatwoot: ChatwootSettings | None = None
    patience: PositiveFloat = 10
    """Seconds that anyone is kept waiting for a help desk. Sending then goes on in the background."""
    retry_seconds: PositiveFloat = 60
    """The time between tries at a help desk that is down."""

    @model_validator(mode="after")
    def _has_one_desk(self) -> Self:
        if self.zendesk and self.chatwoot:
            raise ValueError("tickets go to one help desk; drop either zendesk or chatwoot")
        return self
