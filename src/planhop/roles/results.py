"""A run's results as they are, for when no model words them."""

from collections.abc import Collection, Iterator, Sequence

from planhop.core.answer import Status
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import REMEMBER
from planhop.core.progress import StepRecord
from planhop.core.statements import Statement
from planhop.roles import caveats
from planhop.roles.draft import Conclusion, Piece, as_sentence
from planhop.roles.formatting import in_words, is_short, labelled, shown

_CHOOSERS = ("filter", "best")
_QUOTES_AN_INPUT = 4


def is_value(record: StepRecord) -> bool:
    """Whether the step gave a result, as against passages that still have to be read."""
    return not any(source.kind == "passage" or source.passage_id for source in record.outcome.evidence)


def results_as_they_are(findings: Findings, writes: Collection[str]) -> Iterator[Piece | Conclusion]:
    results = [record for record in findings.results if record.step.id not in writes]
    values = [record for record in results if is_value(record)]
    steps = [r for r in findings.leading_to(results) if r.status == "done" and r.step.id not in writes]
    conclusion = _conclusion(findings, results, steps)
    if (
        len(results) == 1
        and conclusion.short_answer
        and _is_worked_out(results[0])
        and not results[0].step.each
    ):
        yield Statement(as_sentence(conclusion.short_answer), _sources(results[0], findings), "paragraph")
        yield from _workings(steps)
    else:
        yield from (piece for record in values for piece in _result(record, findings, len(results) > 1))
    yield from caveats.shortfalls([r for r in findings.done if r in steps or r.outcome.missed])
    yield from (undone := list(caveats.left_undone(findings, writes)))
    reported = [r for r in findings.gaps if r.step.id in writes and r.status == "failed" and r.arguments]
    gaps = [caveats.gap_in_words(record) for record in findings.gaps if record not in reported]
    unfinished = values != results or not findings.results or (findings.exploring and findings.cut_short)
    yield from caveats.unknowns(
        gaps or [findings.question] * bool(unfinished and not undone and not reported)
    )
    yield from caveats.nearest(findings) if unfinished else ()
    yield from caveats.cut_short(findings.cut_short)
    yield conclusion


def _conclusion(findings: Findings, results: Sequence[StepRecord], steps: Sequence[StepRecord]) -> Conclusion:
    unknown = tuple(record.task for record in findings.gaps)
    unknown += tuple(reason for record in findings.done for reason in record.outcome.missed)
    values = [record.outcome.value for record in results if is_value(record)]
    short = len(values) == len(results) and all(map(is_short, values))
    settled = not findings.gaps and not (findings.exploring and findings.cut_short)
    short_answer = "; ".join(map(in_words, values)) if short and settled else ""
    is_whole = all(is_value(record) and not record.outcome.cut for record in steps)
    if findings.results and is_whole and not unknown and not findings.cut_short:
        return Conclusion("answered", short_answer)
    stopped = any(record.status == "declined" for record in findings.steps)
    status: Status = "partial" if findings.done or stopped else "not_found"
    return Conclusion(status, short_answer, unknown, findings.cut_short)


def _result(record: StepRecord, findings: Findings, one_of_many: bool) -> Iterator[Piece]:
    value, sources = record.outcome.value, _sources(record, findings)
    calls = caveats.calls_of(record)
    if _is_worked_out(record) and not record.step.each and "\n" not in record.outcome.evidence[0].text:
        working = as_sentence(record.outcome.evidence[0].text)
        yield Statement(working, sources, "bullet" if one_of_many else "paragraph")
    elif (
        record.step.each
        and isinstance(value, list)
        and 0 < len(value) == len(calls)
        and all(map(is_short, value))
    ):
        own = record.outcome.evidence
        for n, (call, item) in enumerate(zip(calls, value, strict=True)):
            text = labelled(caveats.worded(record.step.use, call), in_words(item))
            yield Statement(text, own[n : n + 1] if len(own) == len(calls) else sources, "bullet")
    elif one_of_many and is_short(value):
        yield Statement(labelled(_label(record), in_words(value)), sources, "bullet")
    else:
        yield from shown(_label(record), value, sources)


def _label(record: StepRecord) -> str:
    given = record.arguments or {}
    if record.step.use == REMEMBER:
        return "remembered"
    if record.step.use not in _CHOOSERS or record.step.each:
        return "result" if _is_worked_out(record) else caveats.task_of(record)
    if record.step.use == "best":
        return f"the one with the {given['pick']} {given['field'] or 'value'}"
    return f"those with {given['field'] or 'a value'} {given['test']} {in_words(given['value'])}"


def _is_worked_out(record: StepRecord) -> bool:
    return any(source.kind == "calculation" for source in record.outcome.evidence[:1])


def _sources(record: StepRecord, findings: Findings) -> tuple[Evidence, ...]:
    """A value that code worked out or chose is cited by what went into it."""
    if not _is_worked_out(record) and record.step.use not in _CHOOSERS:
        return record.outcome.evidence
    inputs = [
        source
        for earlier in findings.leading_to([record])
        if earlier.step.use not in _CHOOSERS
        for source in earlier.outcome.evidence[: _QUOTES_AN_INPUT if is_value(earlier) else 1]
        if source.kind != "calculation"
    ]
    return (*inputs, *(record.outcome.evidence[:1] if _is_worked_out(record) or not inputs else ()))


def _workings(steps: Sequence[StepRecord]) -> Iterator[Statement]:
    for source in (
        each for record in steps for each in record.outcome.evidence if each.kind == "calculation"
    ):
        if "\n" in source.text:
            yield Statement("Worked out by this program:", (source,), "paragraph")
            yield Statement(source.text, (), "code")
        else:
            yield Statement(as_sentence(source.text), (source,), "paragraph")
