"""What the rest of planhop lends to one brand's shop, and what the shop asks of its own parts."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.knowledge.base import Knowledge
from planhop.memory.store import Memory
from planhop.models.chat import ChatModel
from planhop.models.library import Models
from planhop.store.database import Store


@dataclass(frozen=True)
class Services:
    brand: str
    store: Store
    """All brands share it. Every row in it carries its brand."""
    knowledge: Knowledge
    memory: Memory
    models: Models
    """For the encoders. Chat goes through `writer`, which masks and traces."""
    writer: ChatModel
    http: HttpClient
    voice: str = ""

    @property
    def scope(self) -> Scope:
        return Scope(brand=self.brand)


@runtime_checkable
class Connector(Protocol):
    """A vendor's service."""

    async def probe(self) -> str:
        """Makes a harmless read, and says what answered: "Shopify answers as Fennel & Finch"."""


@runtime_checkable
class Closable(Protocol):
    """One that has something under way, or holds something. Most only use the store."""

    async def close(self) -> None: ...
