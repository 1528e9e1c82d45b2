"""A run as a terminal shows it: the plan filling in, then the answer as it is said, then its sources."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from planhop.cli.footer import Footer, footer
from planhop.cli.markdown import MarkdownStream
from planhop.cli.terminal import Stream, Terminal, one_line, styled
from planhop.cli.wording import cost, say_sources, status_of, style_of
from planhop.core import events as e
from planhop.core.answer import Answer
from planhop.core.outcomes import in_brief
from planhop.core.progress import StepRecord
from planhop.engine.state import RunState

_MARKS = {"pending": "○", "waiting": "?", "done": "✓", "skipped": "–"}


@contextmanager
def showing_run(terminal: Terminal, history: Sequence[e.Event]) -> Iterator[Callable[[e.Event], None]]:
    with footer(terminal, "Starting") as shown:
        view = _RunView(terminal.err, shown, history)
        try:
            yield view.apply
        finally:
            view.settle()


class _RunView:
    """What can still change stands in the footer. The rest is printed above it, and scrolls."""

    def __init__(self, stream: Stream, shown: Footer, history: Sequence[e.Event]) -> None:
        self._stream = stream
        self._footer = shown
        self._state = RunState.of(history)
        self._spinner = Spinner("dots", style="cyan")
        self._said = ""
        self._answer = MarkdownStream()

    def apply(self, event: e.Event) -> None:
        state = self._state
        if isinstance(event, e.Reviewed) and event.plan and not event.path:
            self._replanned(event)
        state.apply(event)
        match event:
            case e.Understood(question=question) if question != state.root.started.question:
                self._stream.say((f"Understood as: {one_line(question)}", "dim"))
            case e.Said():
                self._say(event.text)
            case e.RunResumed() if self._said and not state.root.started.team:
                self._start_again()
            case e.RunEnded():
                self._end(event.answer)
            case _ if self._said:
                pass  # the footer holds the end of the answer
            case _ if state.root.steps:
                self._footer.body, self._footer.doing = self._steps(), self._doing()
            case _:
                self._footer.doing = "Planning" if state.root.plan is None else "Writing the answer"

    def settle(self) -> None:
        """Moves what the footer holds into the terminal's own lines."""
        body, self._footer.body, self._answer = self._footer.body, None, MarkdownStream()
        if body:
            self._stream.console.print(body)

    def _replanned(self, review: e.Reviewed) -> None:
        if self._state.root.strategy.opening != "action":  # there, each action is a new plan
            self.settle()
            reason = f": {one_line(review.reason)}" if review.reason else ""
            self._stream.say(("↻ Replanned", "magenta"), (reason, "dim"))

    def _start_again(self) -> None:
        """Another worker has the run. A team goes on from what it has said, and any other run does not."""
        self.settle()
        self._stream.say(("↻ The answer starts again", "magenta"))
        self._said = ""

    def _doing(self) -> str:
        task = self._state.root
        if not all(record.ended for record in task.steps.values()):
            return "Working"
        return "Writing the answer" if task.complete else "Weighing the results"

    def _steps(self, path: tuple[str, ...] = ()) -> Table:
        table = Table.grid(Column(), Column(style="dim"), Column(overflow="fold"), padding=(0, 1))
        for name, record in self._state.tasks[path].steps.items():
            agent = f"{record.step.use}: " if self._state.tasks[path].started.team else ""
            task = (
                one_line(agent + record.task, 300),
                "dim" if record.status in ("pending", "skipped") else "",
            )
            lines: list[RenderableType] = [styled(task)]
            if (*path, name) in self._state.tasks and not record.ended:
                lines.append(self._steps((*path, name)))
            if record.ended:
                lines.append(_result(record))
            mark = styled((_MARKS.get(record.status, "✗"), style_of(record.status)))
            table.add_row(self._spinner if record.status == "running" else mark, styled(name), Group(*lines))
        return table

    def _say(self, piece: str) -> None:
        if not self._said and self._footer.body:
            self.settle()
            self._stream.say()
        self._said += piece
        self._footer.doing = "Writing the answer"
        final, self._footer.body = self._answer.add(piece)
        if final:
            self._stream.console.print(final)

    def _end(self, answer: Answer) -> None:
        if answer.status not in ("waiting", "failed") and answer.answer != self._said:
            self._say(f"\n\n{answer.answer}" if self._said else answer.answer)
        self.settle()
        if answer.status in ("waiting", "failed"):
            return
        self._stream.say()
        if answer.citations:
            say_sources(self._stream, answer.citations)
            self._stream.say()
        spent = f" · {cost(answer.usage, answer.seconds)} · run {answer.run_id}"
        self._stream.say(status_of(answer.status), (spent, "dim"))


def _result(record: StepRecord) -> Text:
    outcome = record.outcome
    if record.status == "done":
        return styled(("→ ", "dim"), (one_line(in_brief(outcome), 160), "bold"))
    note = f": {one_line(outcome.note, 200)}" if outcome.note else ""
    return styled(("→ ", "dim"), status_of(record.status), (note, "dim"))
