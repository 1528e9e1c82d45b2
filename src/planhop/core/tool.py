"""A tool, what it is told about its step, and what it gives back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue

from planhop.core.blocks import Block
from planhop.core.evidence import Evidence
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.core.statements import Statement
from planhop.core.usage import Meter

Arguments = dict[str, JsonValue]


class ReplyNeeded(BaseException):
    """Unwinds a tool that asked the user something. Not an error, so `except Exception` lets it by."""

    def __init__(self, question: str, choices: Sequence[str] = ()) -> None:
        super().__init__(question)
        self.choices = tuple(choices)


class Outcome(Record):
    """What a tool may return in place of a bare value, to give its sources or the words of the reply."""

    value: JsonValue = None
    found: bool = True
    """False when the tool worked but has no answer; `note` then says why."""
    confidence: float = 1.0
    subject: str = ""
    """What the value is about, such as the person whose birth date it is. Comparisons answer with it."""
    evidence: tuple[Evidence, ...] = ()
    """What supports the value. Left empty, the engine records the value itself as the tool's result."""
    seen: tuple[Evidence, ...] = ()
    """What else was read on the way, best first."""
    rivals: tuple["Outcome", ...] = ()
    """Other values that other sources give for the same thing."""
    missed: tuple[str, ...] = ()
    """For a step that ran for each item of a list: why some of them gave nothing."""
    note: str = ""
    cut: bool = False
    """The value lacks rows, items or text that there was no room for; `note` says which."""
    reply: tuple[Statement, ...] = ()
    """In a team: the result in words, which are said as they are. No model rewords them."""
    blocks: tuple[Block, ...] = ()
    """Shown after `reply`."""
    handoff: str = ""
    """The agent that is to take the task over; `note` says why."""
    instead: str = ""
    """Where `subject` has fallen through: the request that would find later tasks a stand-in for it."""


@dataclass(frozen=True)
class Preview:
    """A write as the person who confirms it sees it."""

    text: str
    details: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolContext:
    """What planhop tells a tool about its call. A tool gets it by declaring a parameter of this type.

    Nothing in it comes from a model.
    """

    scope: Scope = field(default_factory=Scope)
    """Its `user` and `brand` say whose run this is."""
    run_id: str = ""
    step: str = ""
    question: str = ""
    """The run's whole question."""
    inputs: Mapping[str, tuple[Outcome, ...]] = field(default_factory=dict)
    """For each argument, the outcomes of the steps that it refers to, in order."""
    meter: Meter = field(default_factory=Meter)
    feeds: tuple[str, ...] = ()
    """The tools of the later steps that take this one's value."""
    for_each: bool = False
    """This call is one of a `for each`."""
    idempotency_key: str = ""
    """For a write: the same on every attempt of it, and on no other write."""
    replies: Mapping[str, str] = field(default_factory=dict)
    """What the user has replied to this step's questions so far."""
    conversation: str | None = None
    retrieved: tuple[Evidence, ...] = ()
    """For an agent: what a search of its knowledge for `question` gave, best first."""
    given: tuple[Evidence, ...] = ()
    """For an agent: what those before it found."""
    consent: str = ""
    """For a write: the message that confirmed it. Empty if a button did, or nobody had to."""

    def ask(self, question: str, choices: Sequence[str] = ()) -> str:
        """The user's reply. Until there is one the run waits, and the tool is then called afresh."""
        if question not in self.replies:
            raise ReplyNeeded(question, choices)
        return self.replies[question]


@dataclass(frozen=True)
class Tool:
    """Something that a step can use.

    `call` raises `ToolError` when it failed and changed nothing. Any other failure of a write leaves its
    outcome unknown: the engine then asks `read_back`, which gives the outcome if the write took effect and
    `None` if it surely did not. Without `read_back`, such a write is reported and never sent again.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of type object. The order of its properties is the order of positional arguments."""
    call: Callable[[Arguments, ToolContext], Awaitable[Outcome]]
    writes: bool = False
    read_back: Callable[[Arguments, ToolContext], Awaitable[Outcome | None]] | None = None
    preview: Callable[[Arguments, ToolContext], Awaitable[Preview]] | None = None
    """Words a write for approval, or raises `NotAllowedError`. It is sent only while that still holds."""
    returns: Mapping[str, Any] | None = None
    """A JSON Schema of the value, which tells the planner the fields that it can refer to."""
    examples: tuple[str, ...] = ()
    """Requests that this tool fits, for the shortlist that the planner is shown."""
    timeout: float = 120.0
    offered: bool = True
    """False for a tool that the engine and people may use, but that no model is told of."""
    built_in: bool = False
    """One of those that every run has, and that the prompts themselves teach."""
    idempotent: bool = False
    """However late and often a write arrives with one key, it takes effect once."""
    always_asks: bool = False
    """For a write that records a person's consent: no `preapproved` covers it."""

    @property
    def parameter_names(self) -> list[str]:
        return list(self.parameters.get("properties", {}))
