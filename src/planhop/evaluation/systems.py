"""The system that is being measured, and what it reports of one question."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress

from planhop.app.api import Planhop
from planhop.app.settings import Settings
from planhop.core.answer import Answer
from planhop.core.errors import StoreError
from planhop.core.events import Event, PlanMade, StepEnded
from planhop.core.outcomes import only_fetched
from planhop.core.record import Record
from planhop.core.transcript import History
from planhop.core.values import as_text
from planhop.engine.state import RunState
from planhop.knowledge.within import Within

WARM_UP = "Where was the author of the first report born?"
"""Asked once, untimed. A question from the file would leave its own prompts in the model's cache."""


class Planning(Record):
    source: str
    """As the planner of that day named it."""
    model_calls: int
    """For the first plan."""
    steps: int
    replans: int
    values: tuple[str, ...] = ()
    """What the steps found."""


class Attempt(Record):
    answer: Answer
    planning: Planning | None = None
    trace: str = ""


class System(ABC):
    """One column of the report."""

    name: str
    setup: dict[str, str]
    """Digests of all that its results depend on. A column never mixes results of two setups."""

    @abstractmethod
    async def attempt(self, question: str, within: Within, history: History = ()) -> Attempt:
        """This alone is timed."""

    async def warm(self, within: Within) -> None:
        await self.attempt(WARM_UP, within)

    async def tidy(self) -> None:  # noqa: B027 (most keep nothing)
        """Called before the first attempt and after each, also one that was interrupted."""


class StrategySystem(System):
    """One of our strategies. Each attempt has one of `users` to itself, who is erased before the next."""

    def __init__(
        self,
        name: str,
        users: Sequence[Planhop],
        strategy: str,
        settings: Settings,
        narrate: Callable[[Sequence[Event]], str],
    ) -> None:
        self.name, self.setup = name, setup_of(settings)
        self._strategy, self._run, self._narrate = strategy, settings.run, narrate
        self._free: list[Planhop] = []
        self._used = list(users)  # perhaps by an evaluation that was killed

    async def attempt(self, question: str, within: Within, history: History = ()) -> Attempt:
        user = self._free.pop()
        try:
            answer = await user.ask(question, strategy=self._strategy, within=within, history=history)
            events = await user.events(answer.run_id)
        finally:
            self._used.append(user)
        answer = _with_all_cited(answer, events)
        return Attempt(answer=answer, planning=_planning(events), trace=self._narrate(events))

    async def warm(self, within: Within) -> None:
        user, budget = self._used[0], self._run.budget.model_copy(update={"steps": 2})
        await user.ask(WARM_UP, strategy=self._strategy, within=within, budget=budget)
        await user.verify("The shop opens at nine.", "Business starts in the morning.")

    async def tidy(self) -> None:
        while self._used:
            user = self._used.pop()
            # Another's reading can keep old copies in the log. The rows are gone, which is enough here.
            with suppress(StoreError):
                await user.erase()
            self._free.append(user)


def setup_of(settings: Settings) -> dict[str, str]:
    """Only what differs from the defaults counts, so that a new setting does not outdate old results."""
    tables = settings.model_dump(mode="json", exclude_defaults=True, exclude={"store"})
    for table, name in (("models", "cache_dir"), ("run", "strategy")):  # a column names its own strategy
        tables.get(table, {}).pop(name, None)
    return {f"the [{name}] settings": digest(table) for name, table in tables.items() if table}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _with_all_cited(answer: Answer, events: Sequence[Event]) -> Answer:
    """An answer keeps only its best evidence, and a quote from the rest must be checkable too."""
    cited = {citation.document for citation in answer.citations}
    found = (source for event in events if isinstance(event, StepEnded) for source in event.outcome.evidence)
    rest = [s for s in found if s.document in cited and s not in answer.evidence]
    return (
        answer.model_copy(update={"evidence": (*answer.evidence, *rest)}) if answer.evidence[4:] else answer
    )


def _planning(events: Sequence[Event]) -> Planning | None:
    state, values = RunState(), []
    for event in events:
        state.apply(event)
        if isinstance(event, StepEnded) and event.status == "done" and not only_fetched(event.outcome):
            values.append(as_text(event.outcome.value))
    if state.answer and state.answer.short_answer:
        values.append(state.answer.short_answer)  # a chain's last step only fetches it
    first = next((event for event in events if isinstance(event, PlanMade) and not event.path), None)
    if first is None or state.root.strategy.opening == "search":
        return None
    return Planning(
        source=first.source,
        model_calls=first.usage.model_calls,
        steps=state.steps_taken,
        replans=state.root.replans,
        values=tuple(values),
    )
