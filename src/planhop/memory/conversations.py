"""What was asked and answered, so that a follow-up can be understood."""

from collections.abc import Sequence
from typing import Protocol

from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.core.transcript import HistoryMessage


class Turn(Record):
    run_id: str
    question: str
    """As the user typed it. Empty where staff wrote unasked."""
    standalone_question: str
    """As it was run, with whatever it took from earlier turns spelled out."""
    answer: str
    short_answer: str = ""
    agent: str = ""
    """In a team, the one that had the last word."""
    about: tuple[str, ...] = ()
    """The ids of the cards that it showed, and then the documents that it cited."""


def messages_of(turns: Sequence[Turn]) -> tuple[HistoryMessage, ...]:
    messages = []
    for turn in turns:
        messages += [HistoryMessage(role="user", content=turn.question)] * bool(turn.question)
        messages += [HistoryMessage(role="assistant", content=turn.answer)] * bool(turn.answer)
    return tuple(messages)


class Conversation(Record):
    id: str
    title: str
    """Its first question."""
    turns: int


class Conversations(Protocol):
    async def append(self, scope: Scope, conversation: str, turn: Turn) -> None:
        """A run has one turn: appended again after a resume, it keeps its place and takes the new text."""

    async def recent(self, scope: Scope, conversation: str, limit: int) -> Sequence[Turn]:
        """The last `limit` turns, oldest first."""

    async def list(self, scope: Scope) -> Sequence[Conversation]:
        """The most recently continued comes first."""
