"""What the rest of planhop lends to one brand's shop."""

from dataclasses import dataclass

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
