"""What a shop needs of the parts that its settings can add."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from planhop.core.scope import Scope
from planhop.roles.team.agent import Agent


@runtime_checkable
class Connector(Protocol):
    """A vendor's service."""

    async def probe(self) -> str:
        """Makes a harmless read, and says what answered: "Shopify answers as Fennel & Finch"."""


@runtime_checkable
class Closable(Protocol):
    """One that has something under way, or holds something. Most only use the store."""

    async def close(self) -> None: ...


@runtime_checkable
class Erasable(Protocol):
    """An addition that keeps something of a user's which `erasure.py` can't reach."""

    async def erase(self, scope: Scope) -> None: ...


class Addition(Protocol):
    """Agents that a table in the settings turns on. Nothing is opened until it is used."""

    def agents(self) -> Sequence[Agent]: ...

    def connectors(self) -> Sequence[Connector]: ...
