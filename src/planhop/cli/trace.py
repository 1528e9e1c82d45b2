"""`show`: a run's journal, read out in order, with each step as it was planned and as it went."""

import json
from collections.abc import Sequence

from planhop.cli.terminal import Part, Stream, counted, one_line
from planhop.cli.wording import cost, moment, quoted, say_sources, status_of
from planhop.core import events as e
from planhop.core.answer import place_of
from planhop.core.outcomes import in_brief, only_fetched
from planhop.core.plan import SEARCH, format_step
from planhop.core.progress import StepRecord, describe_call
from planhop.core.tool import Outcome
from planhop.core.values import as_text
from planhop.engine.state import RunState

_AUTHORS = {
    "model": "by the model",
    "repaired": "by the model, after a repair",
    "fallback": "a plain search, since the model's plan was invalid",
    "learned": "reused from an earlier run",
    "person": "by a person",
    "fixed": "made without the model",
}
_EVIDENCE_SHOWN = 5


class Trace:
    def __init__(self, out: Stream) -> None:
        self._out = out
        self._state = RunState()
        self._path: tuple[str, ...] = ()

    def tell(self, events: Sequence[e.Event]) -> None:
        for event in events:
            self._state.apply(event)
            self._path = event.path
            self._about_work(event)
            self._about_groundwork(event)
            self._about_people_and_writes(event)
        for path, task in self._state.tasks.items():
            self._path = path
            for record in task.steps.values():
                if not record.ended:
                    self._step(record)
        self._path = ()
        if self._state.answer is None:
            self._head("Not finished", (f"  {cost(self._state.usage, self._state.seconds)} so far", "dim"))

    def _about_work(self, event: e.Event) -> None:
        spent = (f"  {cost(event.usage, event.seconds)}", "dim")
        match event:
            case e.RunStarted(path=()):
                self._out.say((f"Run {event.run_id}", "bold"), (f"  {moment(event.at)}", "dim"))
                self._field("question", event.question)
                self._field("strategy", event.strategy)
                self._field("within", json.dumps(event.within, ensure_ascii=False) if event.within else "")
            case e.RunStarted():
                child = f"Agent {event.agent}" if event.agent else f"Child run of {'.'.join(event.path)}"
                self._head(child, f": {one_line(event.question)}")
                self._field(
                    "handoff", f"from {event.handed_by[-1]}: {event.reason}" if event.handed_by else ""
                )
            case e.Understood():
                self._context(event)
            case e.PlanMade() if self._answered_at_once():
                self._head("No plan needed", ": the model answered after the first search", spent)
            case e.StepEnded() | e.Reviewed() if self._answered_at_once():
                pass  # they only repeat that search
            case e.PlanMade():
                self._head("Plan", f", {_AUTHORS.get(event.source, event.source)}", spent)
                self._text(str(event.plan) or "no steps, as nothing had to be fetched")
                self._field("note", event.note)
            case e.StepEnded():
                self._step(self._state.tasks[event.path].steps[event.step])
            case e.Reviewed():
                self._head("Review", ": ", (event.verdict, "magenta"), spent)
                self._field("reason", event.reason)
                self._text(str(event.plan or ""))
            case e.Outdated():
                self._head("Sources changed", f", so these run again: {', '.join(event.steps) or 'none'}")
            case e.RunEnded(answer=answer):
                self._head(
                    "Result",
                    ": ",
                    status_of(answer.status),
                    (f"  {cost(answer.usage, answer.seconds)}", "dim"),
                )
                self._field("fault", event.fault)
                self._text(answer.answer)
                if answer.citations:
                    self._out.say()
                say_sources(self._out, answer.citations, indent=2)

    def _context(self, event: e.Understood) -> None:
        self._head("Context")
        if event.question != self._state.tasks[event.path].started.question:
            self._field("restated", event.question)
        if event.history:
            self._field("history", counted(len(event.history), "earlier message"))
        self._field("cited", "; ".join(dict.fromkeys(map(place_of, event.cited))))
        for fact in event.facts:
            self._field("recalled", fact)

    def _answered_at_once(self) -> bool:
        task = self._state.tasks[self._path]
        uses = [record.step.use for record in task.steps.values()]
        return task.plan_source == "fixed" and task.survey is not None and uses == [SEARCH]

    def _about_groundwork(self, event: e.Event) -> None:
        spent = (f"  {cost(event.usage, event.seconds)}", "dim")
        if isinstance(event, e.Surveyed):
            self._head("First search", spent)
            self._outcome(event.outcome)
        elif isinstance(event, e.Retrieved):
            self._head(f"Retrieved for {event.agent}", f": {one_line(event.query)}", spent)
            self._field("found", "; ".join(event.documents))
        elif isinstance(event, e.Remembered):
            self._head("Remembered", f": {one_line('; '.join(event.facts)) or 'nothing'}", spent)
            self._field("fault", event.fault)

    def _about_people_and_writes(self, event: e.Event) -> None:
        match event:
            case e.Asked(request=request):
                self._head(f"Request {request.id}", f": {request.kind}")
                self._text(str(request))
            case e.RunResumed():
                self._head(
                    f"Taken up by worker {event.worker}" if event.worker else "Resumed",
                    (f"  {moment(event.at)}", "dim"),
                )
            case e.Decided():
                request, _ = self._state.decisions[event.request]
                agreed = "answered" if request.kind == "question" else "approved"
                self._head(f"Request {request.id}", f": {agreed if event.approved else 'rejected'}")
                self._field("said", event.text)
                if event.arguments not in (None, request.arguments):
                    self._field("edited", json.dumps(event.arguments, ensure_ascii=False))
            case e.WriteStarted():
                self._head("Write sent", f": {one_line(describe_call(event.tool, event.arguments))}")
            case e.WriteEnded():
                self._head("Write ended", ": ", status_of(event.result))
                self._field("note", event.outcome.note)
            case e.Rated():
                self._head("Rated", {True: " up", False: " down", None: ": taken back"}[event.good])

    def _step(self, record: StepRecord) -> None:
        spent = f"  {cost(record.usage, record.seconds)}" if record.arguments is not None else ""
        name = ".".join((*self._path, record.step.id))
        self._head(f"Step {name}", ": ", status_of(record.status), (spent, "dim"))
        self._field("planned", format_step(record.step).partition(" = ")[2])
        self._field("ran", record.task if record.arguments is not None else "")
        if record.ended:
            self._outcome(record.outcome)

    def _outcome(self, outcome: Outcome) -> None:
        if outcome.found:
            self._field("found" if only_fetched(outcome) else "value", in_brief(outcome), "bold")
        self._field("note", outcome.note or ("" if outcome.found else "nothing found"))
        for source in outcome.evidence[:_EVIDENCE_SHOWN]:
            self._field("evidence", f"{place_of(source)}: {quoted(source.quote)}")
        if (more := len(outcome.evidence) - _EVIDENCE_SHOWN) > 0:
            self._field("evidence", f"{more:,} more, which --json has")
        for rival in outcome.rivals:
            self._field("rival", f"{as_text(rival.value)} ({'; '.join(map(place_of, rival.evidence))})")
        if not outcome.found:
            self._field("read", "; ".join(dict.fromkeys(map(place_of, outcome.seen))))

    def _head(self, title: str, *rest: Part) -> None:
        self._out.say()
        self._out.say((title, "bold"), *rest, indent=4 * len(self._path))

    def _text(self, text: str) -> None:
        if text:
            self._out.say(text, indent=4 * len(self._path) + 2)

    def _field(self, name: str, text: str, style: str = "") -> None:
        if text:
            label = (f"{name:<10}", "dim")
            self._out.labelled(label, (one_line(text, 600), style), indent=4 * len(self._path) + 2)
