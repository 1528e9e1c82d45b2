"""A run's state, which is a fold of its events and of nothing else."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from planhop.core import events as e
from planhop.core.answer import Answer, Request
from planhop.core.findings import Findings
from planhop.core.plan import Plan
from planhop.core.progress import StepRecord, call_signature
from planhop.core.tool import Outcome
from planhop.core.usage import Usage
from planhop.core.values import Values
from planhop.engine.strategies import TEAM, Strategy, strategy_named

SUPERSEDED = "the user went on to something else"
"""The reason for a rejection that calls off the whole run."""


@dataclass
class TaskState:
    """The work on one question: the run's own, or that of a child run."""

    started: e.RunStarted
    understood: e.Understood | None = None
    plan: Plan | None = None
    plan_source: e.PlanSource | None = None
    first_plan: Plan | None = None
    """As it stood before any reviewer changed it."""
    replans: int = 0
    steps: dict[str, StepRecord] = field(default_factory=dict)
    survey: Outcome | None = None
    tried: set[str] = field(default_factory=set)
    wrote_with: set[str] = field(default_factory=set)
    outdated: set[str] = field(default_factory=set)
    unreviewed: bool = False
    """A step has ended since the reviewer last looked."""
    complete: bool = False
    gave_up: bool = False
    latest: str = ""
    told: set[str] = field(default_factory=set)
    """An agent's steps whose results the user has been told."""
    read_as: str = ""
    noted: bool = False
    """A team's message has been read for what to remember."""

    @property
    def question(self) -> str:
        return (self.understood or self.started).question

    @property
    def language(self) -> str:
        return self.read_as or self.started.language

    @property
    def strategy(self) -> Strategy:
        return TEAM if self.started.team else strategy_named(self.started.strategy)

    @property
    def is_report(self) -> bool:
        return self.strategy.opening == "outline"

    @property
    def values(self) -> Values:
        return {name: record.outcome.value for name, record in self.steps.items() if record.status == "done"}

    def has_written(self, record: StepRecord) -> bool:
        """Such a step is never run afresh, whatever becomes of its inputs."""
        return record.ended and record.arguments is not None and record.step.use in self.wrote_with

    def findings(self, cut_short: str | None = None) -> Findings:
        # A step that the budget stopped midway is as open as one that never started.
        steps = (replace(r, status="pending") if r.status == "running" else r for r in self.steps.values())
        understood = self.understood or e.Understood(question="")
        return Findings(
            self.question,
            tuple(steps),
            self.survey,
            facts=understood.facts,
            history=understood.history,
            cited=tuple(each for each in understood.cited if each.passage_id not in self.outdated),
            written_by_hand=self.plan_source in ("person", "fixed") and not self.replans,
            must_plan=self.started.approve_plan
            or (self.strategy.opening == "plan" and not self.strategy.survey),
            exploring=self.strategy.opening == "action",
            cut_short=cut_short,
            replans=self.replans,
            latest=self.latest,
            conversation=self.started.conversation,
            previous_agent=self.started.previous_agent,
            amends=self.started.amends,
            handed_by=self.started.handed_by[-1] if self.started.handed_by else "",
            reason=self.started.reason,
            run_id=self.started.run_id,
            unfinished=self.started.unfinished,
            viewing=self.started.viewing,
            language=self.language,
            calls=self.started.calls,
            section=self.started.section,
        )

    def apply(self, event: e.Event) -> None:
        match event:
            case e.Understood():
                self.understood = event
            case e.PlanMade():
                self.plan_source, self.first_plan = event.source, self.first_plan or event.plan
                self._adopt(event.plan)
                self.read_as = event.language or self.read_as
                if event.source == "person":  # or the answer could come from a step that they took out
                    self.survey = None
            case e.Remembered():
                self.noted = True
            case e.Surveyed():
                self.survey = event.outcome
            case e.StepStarted() | e.StepWaiting() | e.StepEnded():
                self._advance(self.steps[event.step], event)
            case e.Reviewed():
                self.unreviewed, self.complete = False, event.verdict == "complete"
                self.gave_up = event.gave_up
                if event.plan:
                    self.replans += 1
                    self._adopt(event.plan)
            case e.Said(told=str() as step):
                self.told.add(step)
            case e.Outdated():
                self.survey, self.complete = None, False
                self.outdated.update(event.passages)
                for name in event.steps:
                    self.steps[name] = StepRecord(self.steps[name].step)

    def _advance(self, record: StepRecord, event: e.StepStarted | e.StepWaiting | e.StepEnded) -> None:
        record.usage += event.usage
        record.seconds += event.seconds
        if isinstance(event, e.StepStarted):
            record.status, record.arguments = "running", event.arguments
            self.tried.add(call_signature(record.step.use, event.arguments))
        elif isinstance(event, e.StepWaiting):
            record.status = "waiting"
        else:
            record.status, record.outcome = event.status, event.outcome
            self.unreviewed, self.latest = True, event.step

    def _adopt(self, plan: Plan) -> None:
        """A step keeps its result if it is unchanged, and so is everything that it rests on."""
        before, self.plan, self.steps = self.steps, plan, {}
        for step in plan.steps:
            kept = before.get(step.id)
            same_inputs = all(self.steps[name] is before.get(name) for name in step.needs)
            if not (kept and kept.step == step and (same_inputs or self.has_written(kept))):
                kept = StepRecord(step)
                self.told.discard(step.id)
            self.steps[step.id] = kept


@dataclass
class Write:
    started: e.WriteStarted
    ended: e.WriteEnded | None = None

    @property
    def result(self) -> str:
        return self.ended.result if self.ended else "unknown"


@dataclass
class RunState:
    """A run with its children, and what they share: the budget, the approvals and the record of writes."""

    tasks: dict[tuple[str, ...], TaskState] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    """Those that are still open."""
    decisions: dict[str, tuple[Request, e.Decided]] = field(default_factory=dict)
    writes: dict[str, Write] = field(default_factory=dict)
    said: list[e.Said] = field(default_factory=list)
    """Since the run last gave an answer, which it also does when it waits."""
    said_before: str = ""
    """All that it had said when it last waited."""
    answer: Answer | None = None
    usage: Usage = field(default_factory=Usage)
    steps_taken: int = 0
    seconds: float = 0.0
    """Spent working: the time that a run lay waiting or interrupted does not count."""
    last_at: float = 0.0
    length: int = 0

    @classmethod
    def of(cls, events: Iterable[e.Event]) -> RunState:
        state = cls()
        for event in events:
            state.apply(event)
        return state

    @property
    def root(self) -> TaskState:
        return self.tasks[()]

    @property
    def finished(self) -> bool:
        return self.answer is not None and self.answer.status not in ("waiting", "failed")

    def apply(self, event: e.Event) -> None:
        if self.length and not isinstance(event, e.RunResumed | e.Rated | e.Sent):
            self.seconds += max(0.0, event.at - self.last_at)
        self.length, self.last_at = self.length + 1, event.at
        self.usage += event.usage
        match event:
            case e.RunStarted():
                self.tasks[event.path] = TaskState(event)
            case e.RunResumed():
                self._reopen()
            case e.Asked(request=request):
                self.requests[request.id] = request
            case e.Decided():
                self.decisions[event.request] = (self.requests.pop(event.request), event)
                if event.text == SUPERSEDED and not event.approved:
                    self.requests, self.root.complete = {}, True
            case e.WriteStarted():
                self.writes[event.key] = Write(event)
                self.tasks[event.path].wrote_with.add(event.tool)
            case e.WriteEnded():
                self.writes[event.key].ended = event
            case e.RunEnded():
                if event.answer.status == "waiting" and self.said:
                    self.said_before += "".join(each.text for each in self.said) + "\n\n"
                self.answer, self.said = event.answer, []
                self.requests = {} if self.finished else self.requests
            case _:
                self._apply_to_task(event)

    def _apply_to_task(self, event: e.Event) -> None:
        task = self.tasks[event.path]
        if isinstance(event, e.StepStarted) and task.steps[event.step].arguments is None:
            self.steps_taken += 1
        if isinstance(event, e.Said):
            self.said.append(event)
        if isinstance(event, e.StepEnded):
            self._withdraw_requests((*event.path, event.step))
        before = task.steps.copy() if isinstance(event, e.PlanMade | e.Reviewed | e.Outdated) else {}
        task.apply(event)
        for name, record in before.items():
            if task.steps.get(name) is not record:
                self._forget_step((*event.path, name))

    def _forget_step(self, path: tuple[str, ...]) -> None:
        """A step that is dropped or is to run afresh takes its child run and its open requests with it."""
        self.tasks = {key: task for key, task in self.tasks.items() if key[: len(path)] != path}
        self._withdraw_requests(path)

    def _withdraw_requests(self, path: tuple[str, ...]) -> None:
        step = ".".join(path) + "."
        self.requests = {key: r for key, r in self.requests.items() if not f"{r.step}.".startswith(step)}

    def _reopen(self) -> None:
        self.answer = None
        for task in self.tasks.values():
            for record in task.steps.values():
                if not record.ended:
                    record.status = "pending"
