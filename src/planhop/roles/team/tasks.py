"""Gathers what an agent is told of its task."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from planhop.core.errors import InputError
from planhop.core.events import Event, PlanMade, RunStarted, StepStarted
from planhop.core.findings import Findings
from planhop.core.scope import Scope
from planhop.memory.store import Memory
from planhop.roles.context import TURNS_RECALLED
from planhop.roles.team.agent import Call, Task
from planhop.store.journal.store import Journal

_TURNS_OF_CALLS = 4


@dataclass(frozen=True)
class Tasks:
    memory: Memory
    journal: Journal

    async def of(self, findings: Findings, scope: Scope, *, capable: bool) -> Task:
        conversation = findings.conversation
        turns = (
            await self.memory.conversations.recent(scope, conversation, TURNS_RECALLED)
            if conversation
            else ()
        )
        turns = [turn for turn in turns if turn.run_id != findings.run_id]
        earlier: list[Call] = []
        on_page = 0
        for turn in turns[-_TURNS_OF_CALLS:]:
            with suppress(InputError):  # it has been pruned
                earlier += _calls_in(events := await self.journal.events(scope, turn.run_id))
                stayed = isinstance(events[0], RunStarted) and events[0].viewing == findings.viewing
                on_page = on_page + 1 if stayed else 0
        found = findings.survey.evidence if findings.survey else ()
        return Task(
            findings.question,
            scope,
            conversation,
            turns=turns,
            facts=[fact.text for fact in await self.memory.facts.list(scope)],
            amends=findings.amends,
            handed_by=findings.handed_by,
            reason=findings.reason,
            capable=capable,
            run_id=findings.run_id,
            earlier=earlier,
            replies=[each.text for each in found if each.document == "user"],
            viewing=findings.viewing,
            turns_on_page=on_page,
        )


def _calls_in(events: Sequence[Event]) -> Iterator[Call]:
    uses: dict[tuple[str, ...], str] = {}
    for event in events:
        if isinstance(event, PlanMade) and event.path:
            uses |= {(*event.path, step.id): step.use for step in event.plan.steps}
        elif isinstance(event, StepStarted) and (use := uses.get((*event.path, event.step))):
            yield Call(use, event.arguments)
