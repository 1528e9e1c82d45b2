"""What a person can say to a waiting run. `request` is needed only when several are open."""

from dataclasses import dataclass

from planhop.core.tool import Arguments

NOT_CONFIRMED = (
    "I have changed nothing, as that takes a clear yes. If you want it after all, please ask me again."
)


@dataclass(frozen=True)
class Approve:
    """Lets a waiting plan or write go ahead.

    In this and the other decisions, `request` is needed only if several are open.
    """

    request: str | None = None
    said: str = ""
    """The message that was read as a yes, if it was no button."""


@dataclass(frozen=True)
class Edit:
    """Approves with a change: a plan's new text, or the arguments of a write that are to differ."""

    change: str | Arguments
    request: str | None = None


@dataclass(frozen=True)
class Reject:
    """Turns down a waiting plan, write or question."""

    reason: str = ""
    request: str | None = None


@dataclass(frozen=True)
class Reply:
    """Answers the question that a run has asked."""

    text: str
    request: str | None = None


Decision = Approve | Edit | Reject | Reply
