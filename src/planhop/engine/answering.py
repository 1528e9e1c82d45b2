"""Turns the solver's statements into the answer, and tells from the journal what became of each write."""

from collections.abc import Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace

from planhop.core.answer import Answer, Status
from planhop.core.errors import PlanhopError
from planhop.core.events import RunEnded
from planhop.core.evidence import Evidence
from planhop.core.progress import StepRecord, describe_call
from planhop.core.statements import Statement
from planhop.engine.freshness import drop_outdated
from planhop.engine.run import Run
from planhop.engine.state import Write
from planhop.roles.draft import HERE, Conclusion, Draft, Piece, Prose, Table, statements_in

_HEADINGS = {"done": "Done", "failed": "Not done", "unknown": "Check before trying again"}


@dataclass(frozen=True)
class Report:
    result: str
    tool: str
    detail: str
    sources: tuple[Evidence, ...] = ()

    @property
    def done(self) -> bool:
        return self.result == "done"

    @property
    def statement(self) -> Statement:
        return Statement(f"{_HEADINGS[self.result]}: {self.detail}.", self.sources, "line")

    @property
    def bare(self) -> str:
        """For when a guardrail keeps the detail back."""
        return f"{_HEADINGS[self.result]}: {self.tool}."


def write_reports(run: Run, records: Iterable[StepRecord]) -> list[Report]:
    """Each write that was sent, and then each write of these steps that was not."""
    sent = run.state.writes.values()
    told = tuple(write.ended.outcome.note for write in sent if write.ended and write.result != "done")
    unsent = [
        Report("failed", record.step.use, detail)
        for record in records
        if run.writes(record.step)
        for detail in _unsent(record)
        if not detail.endswith(tuple(filter(None, told)))
    ]
    return [*map(_sent, sent), *unsent]


def _sent(write: Write) -> Report:
    tool, call = write.started.tool, describe_call(write.started.tool, write.started.arguments)
    if write.ended and write.result == "done":
        return Report("done", tool, call, write.ended.outcome.evidence)
    note = write.ended.outcome.note if write.ended else "it may or may not have taken effect"
    return Report(write.result, tool, f"{call}: {note}")


def _unsent(record: StepRecord) -> Iterator[str]:
    yield from record.outcome.missed
    if record.status in ("failed", "blocked", "declined") and not record.outcome.missed:
        yield f"{record.task}: {record.outcome.note}"
    elif not record.ended:
        yield f"{record.task}: the run ended before its turn"


_WAITING_FOR = {
    "plan": "Waiting for approval of this plan:\n",
    "write": "Waiting for approval: ",
    "question": "",
}


class SourceChanged(Exception):
    """Text that the answer rests on was changed or removed while the answer was being written."""


async def conclude(run: Run, cut_short: str | None) -> None:
    findings = run.task.findings(cut_short)
    writes = {record.step.id for record in findings.steps if run.writes(record.step)}
    # The solver tells of those that were declined, blocked, cut short, or missed in a `for each`.
    untold = [
        record
        for record in findings.steps
        if (record.status == "failed" and record.arguments) or not (record.ended or cut_short)
    ]
    draft = Draft()
    conclusion = Conclusion("not_found")
    async with aclosing(run.solve(findings, writes)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Conclusion):
                conclusion = piece
            else:
                await say(run, draft, piece)
    for number, report in enumerate(write_reports(run, untold)):
        await say(run, draft, replace(report.statement, layout="line" if number else "paragraph"))
    if await drop_outdated(run):
        raise SourceChanged
    await end(
        run,
        Answer(
            run_id=run.log.run_id,
            status=_status(run, conclusion.status),
            answer=draft.text,
            short_answer=await guarded(run, conclusion.short_answer),
            citations=draft.citations,
            evidence=findings.best_first(draft.cited),
            blocks=draft.blocks,
            unknown=tuple([await guarded(run, gap) for gap in conclusion.unknown]),
            cut_short=cut_short or conclusion.cut_short,
        ),
    )


def _status(run: Run, status: Status) -> Status:
    undone = any(not report.done for report in write_reports(run, run.task.steps.values()))
    return "partial" if undone and (status == "answered" or run.state.writes) else status


async def end_early(run: Run, status: Status, message: str = "") -> None:
    """However a run stops, whatever it has written is reported."""
    requests = tuple(run.state.requests.values()) if status == "waiting" else ()
    lines = [_masked(run, message), *(_WAITING_FOR[each.kind] + str(each) for each in requests)]
    for report in write_reports(run, (record for record in run.task.steps.values() if record.ended)):
        try:
            lines.append(await guarded(run, report.statement.text))
        except PlanhopError:
            lines.append(report.bare)
    text = "\n".join(filter(None, lines))
    await end(run, Answer(run_id=run.log.run_id, status=status, answer=text, requests=requests))


def _masked(run: Run, message: str) -> str:
    try:
        return run.resources.guardrails.mask(message)
    except PlanhopError as error:
        return str(error)


async def say(run: Run, draft: Draft, piece: Piece, told: str | None = None) -> None:
    async def checked(statement: Statement) -> Statement:
        return replace(statement, text=await guarded(run, statement.text))

    if isinstance(piece, Table):
        columns = tuple([await guarded(run, column) for column in piece.columns])
        piece = Table(columns, tuple([tuple([await checked(cell) for cell in row]) for row in piece.rows]))
    elif isinstance(piece, Prose):
        if (allowed := await guarded(run, piece.plain)) != piece.plain:
            piece = replace(piece, text=allowed + HERE, marks=(tuple(piece.sources),))
    elif isinstance(piece, Statement):
        piece = await checked(piece)
    elif (plain := Draft().add(piece).text) != (allowed := await guarded(run, plain)):
        piece = Statement(allowed, (), "paragraph")  # a guardrail can amend text, but not a block
    indexed = any(source.passage_id for statement in statements_in([piece]) for source in statement.sources)
    if indexed and await drop_outdated(run):
        raise SourceChanged
    await run.record(draft.add(piece).model_copy(update={"told": told}))


async def guarded(run: Run, text: str) -> str:
    return await run.resources.guardrails.on_output(text, run.log.scope) if text else text


async def end(run: Run, answer: Answer, fault: str = "") -> None:
    answer = answer.model_copy(update={"usage": run.meter.usage, "seconds": round(run.seconds, 3)})
    unreported = run.meter.usage - run.state.usage
    await run.record(RunEnded(answer=answer, usage=unreported, fault=_masked(run, fault)))
