"""What a model may ask of an agent, in typed calls, and what it is told so that it can."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from planhop.core.plan import Plan
from planhop.core.tool import Arguments

if TYPE_CHECKING:
    from planhop.roles.team.agent import Task

TEXT: Mapping[str, Any] = {"type": "string"}
TEXTS: Mapping[str, Any] = {"type": "array", "items": TEXT}
NUMBER: Mapping[str, Any] = {"type": "number"}
"""A small model can give only one that the user has said."""
FLAG: Mapping[str, Any] = {"type": "boolean"}
SUBJECT: Mapping[str, Any] = {"type": "string", "x-refers": True}
"""Text, or what an earlier call of the same message turns out to be about."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Arguments = field(default_factory=dict)


@dataclass(frozen=True)
class Action:
    name: str
    description: str
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """A JSON Schema for each. A small model is told no description, and of none marked `x-capable`.

    `x-small` is another name, by which a small model gets it right more often.
    """
    required: Sequence[str] = ()
    capable: bool | None = None
    """If set, only capable models are offered it, or only small ones."""
    waits: bool = False
    """It may stop to ask the user, so the message's other requests are served first."""
    near: Sequence[str] = ()
    """Other agents, whose examples a request for it may be like. It is shortlisted with them."""

    def offered_to(self, capable: bool) -> Mapping[str, Mapping[str, Any]]:
        if capable:
            return self.parameters
        shown = ((name, each) for name, each in self.parameters.items() if not each.get("x-capable"))
        return {each.get("x-small", name): each for name, each in shown}


@dataclass(frozen=True)
class Brief:
    """How things stand for one message."""

    notes: str = ""
    """For the model. A small one pays for each word with time."""
    choices: Mapping[str, Mapping[str, Sequence[str]] | None] = field(default_factory=dict)
    """For a small model's grammar, by action: all that a parameter can be, or `None` if it is no use now."""


@dataclass(frozen=True)
class Menu:
    actions: Sequence[Action]
    steps: Callable[[Sequence[Call], Task], Awaitable[Plan]]
    """The agent's plan for these calls. They fit their schemas, and may otherwise hold anything."""
    brief: Callable[[Task], Awaitable[Brief]] | None = None
    shortcut: Callable[[Task], Awaitable[Call | None]] | None = None
    """The call for a task that comes with none, where that takes no reading."""
    routed: bool = False
    """It only reads, so the router's word is enough to send it a message."""
    examples: Sequence[tuple[str, str]] = ()
    """What a small model is shown, and should reply."""
