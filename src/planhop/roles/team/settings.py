"""The `[team]` settings."""

from planhop.core.paths import SettingsSource
from planhop.core.record import Record
from planhop.models.settings import ChatSettings


class AgentSettings(Record):
    """An agent of the team. For one that is declared elsewhere, lists add and the rest replace."""

    purpose: str = ""
    """What it is for, in words that end the sentence "I can help with ..."."""
    examples: tuple[str, ...] = ()
    """Requests that belong to it, from which the router learns."""
    instructions: str = ""
    """Instructions for its model."""
    model: str | ChatSettings | None = None
    """Its own chat model, in place of the executor's and the solver's."""
    tools: tuple[str, ...] = ()
    """The names of the brand's tools that it may use."""
    knowledge: tuple[str, ...] = ()
    """The collections that it may read. With none, nothing is retrieved for it."""
    handoffs: tuple[str, ...] = ()
    """The agents that it may pass a task to, beside `refusal`."""
    builds_on: tuple[str, ...] = ()
    """Agents that go before it on every task, and report to it and not to the user."""
    preapproved: tuple[str, ...] = ()
    """Those of its tools that may write without asking."""


class TeamSettings(Record):
    """A team of agents, each with its own tools and documents."""

    voice: str = ""
    """How replies are to sound, wherever a model writes them."""
    assist: bool = False
    """Makes each reply a draft for staff to send, and leaves `human_transfer` out."""
    documents: dict[str, tuple[SettingsSource, ...]] = {}
    """For each collection, its files, folders and URLs. A URL that ends in `*` is a whole site. They are
    indexed at first use.
    """
    agents: dict[str, AgentSettings] = {}
