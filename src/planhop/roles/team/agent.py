"""An agent is a declaration, with the typed calls that a model may make of it. The loop knows no agent."""

from collections.abc import AsyncIterable, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from planhop.core.errors import InputError, ToolError
from planhop.core.events import Event
from planhop.core.plan import Plan
from planhop.core.scope import Scope
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.conversations import Turn
from planhop.memory.lessons import ReplyDraft
from planhop.models.chat import ChatModel
from planhop.models.settings import ChatSettings

REFUSAL = "refusal"
"""The agent that every team has, for what is out of scope and for when the others are out of options."""
HUMAN_TRANSFER = "human_transfer"
REQUEST, CALLS = "request", "calls"
"""The arguments of an agent's step: its task in words, and what a model has read that into."""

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
    likely: Sequence[str] = ()
    """Actions that a small model may call, whatever the message is like."""


@dataclass(frozen=True)
class Task:
    """What an agent is asked, for an agent that plans in code."""

    request: str
    scope: Scope
    conversation: str | None = None
    turns: Sequence[Turn] = ()
    """The conversation's latest, oldest first."""
    facts: Sequence[str] = ()
    """All that is remembered of the user."""
    amends: str = ""
    """The request whose confirmation this message answered with a change."""
    handed_by: str = ""
    reason: str = ""
    """Why it was handed over."""
    capable: bool = False
    """Whether the agent's model could write the plan and the reply by itself."""
    run_id: str = ""
    earlier: Sequence[Call] = ()
    """The tools that agents called in the last few turns, oldest first."""
    replies: Sequence[str] = ()
    """What the user has answered to this task's questions, where it is being read again for that."""
    viewing: str = ""
    """The id of the product on whose page the user is."""
    turns_on_page: int = 0
    """How many of the latest `turns` were written on that same page."""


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


@dataclass(frozen=True)
class Writer:
    """An agent's own model, for a tool that words the reply."""

    model: ChatModel
    manner: Callable[[str], Awaitable[str]]
    """For a request: the team's voice, the agent's instructions, and how staff have answered its like."""


@dataclass(frozen=True)
class Delivery:
    """A draft that staff are sending."""

    scope: Scope
    """Of the user whom it answers."""
    draft: ReplyDraft
    text: str
    run: Callable[[str], AsyncIterable[Event]]
    """Gives the draft's request to its agent again, in the conversation named."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    """A specialist in a team. It sees its own tools and documents, and no others."""

    name: str
    """Letters, digits and underscores."""
    purpose: str
    """What it is for, in words that end the sentence "I can help with ..."."""
    examples: Sequence[str] = ()
    """Requests that belong to it, from which the router learns."""
    instructions: str = ""
    """Instructions for its model."""
    model: str | ChatSettings | ChatModel | None = None
    """Its own chat model, in place of the executor's and the solver's."""
    tools: Sequence[str | Tool | Callable[..., Any]] = ()
    """Names of the brand's tools, or functions and tools of its own."""
    knowledge: Sequence[str] = ()
    """The collections that it may read. With none, nothing is retrieved for it."""
    handoffs: Sequence[str] = ()
    """The agents that it may pass a task to, beside `refusal`."""
    builds_on: Sequence[str] = ()
    """Agents that go before it on every task, and report to it and not to the user."""
    preapproved: Sequence[str] = ()
    """Those of its tools that may write without asking."""
    plan: Callable[[Task], Awaitable[Plan | None]] | None = None
    """Plans its steps in code. Where it gives `None`, the agent's model plans."""
    menu: Menu | None = None
    """For planhop's own shop agents: the typed calls that a message is read into."""
    writing_tools: Callable[[Writer], Sequence[Tool]] | None = None
    """Makes tools that get the agent's own model, with the team's voice and staff's edits."""
    listed: bool = True
    """`False` leaves it out when users are told "I can help with ..."."""
    direct: bool = False
    """It is reached only by `agent=NAME`. No message is routed or handed to it, it hands none on, and users
    are not told of it.
    """
    deliver: Callable[[Delivery], Awaitable[str]] | None = None
    """Takes a draft to its reader, and gives the text that arrived. If it raises, the draft stays unsent."""
    claims: Callable[[str], Awaitable[bool]] | None = None
    """Says whether a message is wholly its own, so that neither the router nor a model is asked."""
    screen: Callable[[str, ToolContext], Awaitable[str]] | None = None
    """Sees each message to its team before it is stored, and gives it back without a secret meant for it."""

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise InputError(f"{self.name!r} can't be an agent's name; use letters, digits and underscores")
        for name in ("examples", "tools", "knowledge", "handoffs", "builds_on", "preapproved"):
            if isinstance(getattr(self, name), str):
                raise InputError(f"the {name} of the agent {self.name} must be a list; put it in [brackets]")


def declared_tool(name: str, description: str, parameters: Mapping[str, Any]) -> Tool:
    """An agent or an action, so that it is described, parsed and checked as any tool is."""

    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        raise ToolError(f"{name} runs only in its team")

    return Tool(name, description, parameters, call)
