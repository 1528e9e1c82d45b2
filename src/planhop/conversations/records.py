"""What is kept of a conversation."""

import hashlib
import json
from typing import Literal

from planhop.core.answer import Status
from planhop.core.record import Record
from planhop.core.scope import Scope

State = Literal["", "approval", "draft", "ticket", "reply", "taken", "closed"]
"""Empty while the assistant has it. `reply`: the customer awaits one. `taken`: staff owe none."""
Result = Literal["resolved", "handed_over", "unanswered", "left"]
Rating = Literal["", "good", "bad"]
Channel = Literal["chat", "public"]
"""`public` is a review or a comment, whose one reply is posted for all to read."""
Deed = Literal[
    "message",
    "sent",
    "discarded",
    "approved",
    "edited",
    "declined",
    "ticket",
    "taken_over",
    "handed_back",
    "assigned",
    "closed",
    "resolved",
    "reopened",
    "undelivered",
]
"""`message` is staff's own, and `sent` a draft. `resolved` closes too. `undelivered`: an e-mail failed."""
Delivery = Literal["", "pending", "seen", "unseen", "mailing", "mailed", "failed"]
"""`unseen`: the customer has left, and there is no way to e-mail them."""


class Conversation(Record):
    id: str
    brand: str
    user: str
    name: str
    """What its runs call it, or `run RUN_ID` for a run that has none."""
    channel: Channel = "chat"
    customer: str = ""
    """Their name, once they have proved who they are."""
    contact: str = ""
    opening: str = ""
    started: float
    day: str = ""
    """On which it started, in the shop's time zone."""
    updated: float = 0.0
    asked: float = 0.0
    """When the assistant was last set to work."""
    state: State = ""
    since: float = 0.0
    """When it came into the inbox, or was closed."""
    taken: bool = False
    """Staff have it, so every reply is a draft."""
    assignee: str = ""
    ticket: str = ""
    """The one that is open."""
    handed_over: bool = False
    """It has had a ticket, or been taken over, however it ended."""
    outcome: Result = "left"
    rating: Rating = ""
    """That of the latest reply that has one."""
    agents: tuple[str, ...] = ()
    replies: int = 0
    version: int = 0
    """Greater after each change."""

    @property
    def scope(self) -> Scope:
        return Scope(brand=self.brand, user=self.user)

    @property
    def has_lone_run(self) -> bool:
        return self.name.startswith("run ")


class Miss(Record):
    """A search that found nothing, or a part of a question that what was found left open."""

    agent: str
    query: str


class Reply(Record):
    """What a run of a conversation came to."""

    run_id: str
    at: float
    day: str = ""
    asked: float
    """When it was last started or resumed."""
    events: int
    """How many of the run's events this was made from."""
    status: Status | Literal["running"]
    request: str
    answer: str = ""
    agents: tuple[str, ...] = ()
    seconds: float = 0.0
    tokens: int = 0
    rating: Rating = ""
    unanswered: bool = False
    misses: tuple[Miss, ...] = ()
    confirmed: bool = False
    """The customer confirmed a write, and it was done."""
    for_staff: bool = False
    """Whatever it says is a draft."""
    waits_for: Literal["", "approval", "draft"] = ""
    """What staff have yet to see to."""


class Entry(Record):
    """Something that staff did, or that bears on them."""

    key: str
    """An entry is made once for each key."""
    at: float
    kind: Deed
    by: str = ""
    text: str = ""
    """The message, the write, the ticket's id or the assignee."""
    run_id: str = ""
    delivery: Delivery = ""


def name_of(conversation: str | None, run_id: str) -> str:
    return conversation or f"run {run_id}"


def id_of(scope: Scope, name: str) -> str:
    """Known before anything is stored, so that a conversation can be watched from its first message."""
    return hashlib.sha256(json.dumps([scope.brand, scope.user, name]).encode()).hexdigest()[:20]


def is_shopper(scope: Scope) -> bool:
    """Whether the user is one that the shopper routes have named."""
    return scope.user.startswith(("visitor:", "customer:"))
