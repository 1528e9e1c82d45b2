"""Gathers what a message is to be read with: its conversation, and what is remembered of the user."""

from collections.abc import Sequence
from dataclasses import dataclass

from planhop.core.errors import InputError
from planhop.core.events import RunEnded, RunStarted, Understood
from planhop.core.evidence import Evidence
from planhop.core.scope import Scope
from planhop.memory.conversations import Turn, messages_of
from planhop.memory.store import Memory
from planhop.store.journal.store import Journal

FACTS_RECALLED = 8
TURNS_RECALLED = 10

_MOST_CITED = 30


@dataclass(frozen=True)
class ContextLoader:
    memory: Memory
    journal: Journal

    async def understand(self, started: RunStarted, scope: Scope) -> Understood:
        facts = await self.memory.facts.list(scope)
        if len(facts) > FACTS_RECALLED:
            facts = await self.memory.facts.relevant(scope, started.question, FACTS_RECALLED)
        turns: Sequence[Turn] = ()
        if started.conversation:
            turns = await self.memory.conversations.recent(scope, started.conversation, TURNS_RECALLED)
        history = messages_of(turns) if started.history is None else started.history
        asked = [each.content for each in history if each.role == "user"]
        return Understood(
            question=started.question,
            facts=tuple(f"{fact.subject}: {fact.text}" for fact in facts),
            history=history,
            cited=await self._cited(turns[-1], started, scope)
            if turns and asked[-1:] == [turns[-1].question]
            else (),
        )

    async def _cited(self, turn: Turn, started: RunStarted, scope: Scope) -> tuple[Evidence, ...]:
        """Only if this run may read all that the last one could."""
        try:
            first, *events = await self.journal.events(scope, turn.run_id)
        except InputError:
            return ()
        if not isinstance(first, RunStarted) or first.within != started.within:
            return ()
        answers = [event.answer for event in events if isinstance(event, RunEnded)]
        if not answers or answers[-1].status == "not_found" or not set(first.tools) <= set(started.tools):
            return ()
        return answers[-1].evidence[: min(len(answers[-1].citations), _MOST_CITED)]
