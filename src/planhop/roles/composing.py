"""An answer put together in code: the value, the sentences that it rests on, and what stayed open."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from planhop.core.answer import Status
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import LOOKUP, Step
from planhop.core.progress import StepRecord
from planhop.core.statements import Statement
from planhop.roles import caveats
from planhop.roles.brief.comparison import comparison
from planhop.roles.brief.papers import papers_in
from planhop.roles.brief.summary import summary
from planhop.roles.draft import Conclusion, Piece, as_sentence, statements_in
from planhop.roles.quoting import best_sentences, quoted
from planhop.roles.showing import in_words, is_short, labelled, shown
from planhop.roles.weighing import is_unranked, survey_suffices, weak_link

READ = "read"
SEARCH = "search"
BEST_SENTENCES = 4

_CHOOSERS = ("filter", "best")


@dataclass(frozen=True)
class Composition:
    """A whole answer, in parts, so that a model's text can take the place of `body`."""

    steps: Sequence[StepRecord]
    """The finished steps that it rests on."""
    exact: Sequence[Piece]
    """The result of a comparison or calculation, when that is the answer."""
    body: Sequence[Piece]
    caveats: Sequence[Piece]
    conclusion: Conclusion

    @property
    def pieces(self) -> list[Piece | Conclusion]:
        return [*self.exact, *self.body, *self.caveats, self.conclusion]


def compose(findings: Findings, writes: Collection[str]) -> Composition:
    if findings.survey and survey_suffices(findings):
        step = Step("E1", LOOKUP, {"question": findings.question})
        surveyed = StepRecord(step, "done", {"question": findings.question}, findings.survey)
        findings = replace(findings, steps=(surveyed,), cut_short=None)
    results = [record for record in findings.results if record.step.id not in writes]
    steps = [r for r in findings.leading_to(results) if r.status == "done" and r.step.id not in writes]
    conclusion = _conclusion(findings, results)
    owned_up = list(_caveats(findings, steps, writes))
    if conclusion.status == "answered" and (weak := weak_link(steps)):
        conclusion = replace(conclusion, status="partial")
        owned_up.insert(0, caveats.doubt(weak))
    elif conclusion.status == "answered" and any(map(is_unranked, results)):
        conclusion = replace(conclusion, status="partial")
        owned_up.insert(0, caveats.not_compared())
    exact: list[Piece] = []
    body: list[Piece] = []
    if len(results) == 1 and conclusion.short_answer and _speaks_for_itself(results[0]):
        lead = Statement(as_sentence(conclusion.short_answer), _sources(results[0], findings), "paragraph")
        (exact if _is_worked_out(results[0]) else body).append(lead)
    else:
        others = [record for record in results if record.step.use != READ]
        body += [piece for record in others for piece in _result(record, findings, len(results) > 1)]
        body += _brief(findings.question, [record for record in results if record.step.use == READ])
    said = {statement.text for statement in statements_in(body)}
    body += [statement for statement in _grounds(steps) if statement.text not in said]
    return Composition(steps, exact, body, owned_up, conclusion)


def _conclusion(findings: Findings, results: Sequence[StepRecord]) -> Conclusion:
    unknown = tuple(record.task for record in findings.gaps)
    unknown += tuple(reason for record in findings.done for reason in record.outcome.missed)
    values = [record.outcome.value for record in results if not _is_text(record)]
    short = len(values) == len(results) and all(map(is_short, values))
    settled = not findings.gaps and not (findings.exploring and findings.cut_short)
    short_answer = "; ".join(map(in_words, values)) if short and settled else ""
    if findings.results and not unknown and not findings.cut_short:
        return Conclusion("answered", short_answer)
    stopped = any(record.status == "declined" for record in findings.steps)
    status: Status = "partial" if findings.done or stopped else "not_found"
    return Conclusion(status, short_answer, unknown, findings.cut_short)


def _caveats(findings: Findings, steps: Sequence[StepRecord], writes: Collection[str]) -> Iterator[Piece]:
    yield from caveats.disagreements([record.outcome for record in steps])
    yield from caveats.shortfalls([r for r in findings.done if r in steps or r.outcome.missed])
    yield from (undone := list(caveats.left_undone(findings, writes)))
    reported = [r for r in findings.gaps if r.step.id in writes and r.status == "failed" and r.arguments]
    gaps = [caveats.gap_in_words(record) for record in findings.gaps if record not in reported]
    unfinished = not findings.results or (findings.exploring and findings.cut_short)
    yield from caveats.unknowns(
        gaps or [findings.question] * bool(unfinished and not undone and not reported)
    )
    if findings.cut_short:
        yield caveats.cut_short(findings.cut_short)


def _result(record: StepRecord, findings: Findings, one_of_many: bool) -> Iterator[Piece]:
    value, sources = record.outcome.value, _sources(record, findings)
    calls = caveats.calls_of(record)
    if _is_text(record):
        yield from quoted(best_sentences(findings.question, record.outcome.evidence, BEST_SENTENCES))
    elif _is_worked_out(record) and not record.step.each and "\n" not in record.outcome.evidence[0].text:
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
        yield from shown(_label(record), value, sources, findings.question)


def _brief(question: str, readings: Sequence[StepRecord]) -> Iterator[Piece]:
    if papers := papers_in([source for record in readings for source in record.outcome.evidence]):
        yield from comparison(question, papers) if papers[1:] else summary(question, papers[0])


def _label(record: StepRecord) -> str:
    given = record.arguments or {}
    if record.step.use not in _CHOOSERS or record.step.each:
        return "result" if _is_worked_out(record) else caveats.task_of(record)
    if record.step.use == "best":
        return f"the one with the {given['pick']} {given['field'] or 'value'}"
    return f"those with {given['field'] or 'a value'} {given['test']} {in_words(given['value'])}"


def _speaks_for_itself(record: StepRecord) -> bool:
    """A lookup's value answers the question as it stands. A tool's needs to be told what it is."""
    return not record.step.each and (record.step.use == LOOKUP or _is_worked_out(record))


def _is_worked_out(record: StepRecord) -> bool:
    return any(source.kind == "calculation" for source in record.outcome.evidence[:1])


def _is_text(record: StepRecord) -> bool:
    """Whether the step gave passages to read, as a search or a fetched page does, and not a value."""
    evidence = record.outcome.evidence
    whole = bool(evidence) and all(source.kind == "passage" and not source.span for source in evidence)
    return record.step.use in (READ, SEARCH) or (whole and record.step.use != LOOKUP)


def _sources(record: StepRecord, findings: Findings) -> tuple[Evidence, ...]:
    """A value that code worked out or chose is cited by what went into it."""
    if not _is_worked_out(record) and record.step.use not in _CHOOSERS:
        return record.outcome.evidence
    inputs = [
        source
        for earlier in findings.leading_to([record])
        if earlier.step.use not in _CHOOSERS
        for source in earlier.outcome.evidence[: BEST_SENTENCES if _is_text(earlier) else None]
        if source.kind != "calculation"
    ]
    return (*inputs, *(record.outcome.evidence[:1] if _is_worked_out(record) or not inputs else ()))


def _grounds(steps: Sequence[StepRecord]) -> Iterator[Statement]:
    """The sentences that the values came from, and then the working."""
    sources = [source for record in steps if not _is_text(record) for source in record.outcome.evidence]
    yield from quoted(s for s in sources if s.kind in ("passage", "row") and (s.span or s.passage_id))
    workings = [source for source in sources if source.kind == "calculation"]
    for source in workings:
        if "\n" in source.text:
            yield Statement("Worked out by this program:", (source,), "paragraph")
            yield Statement(source.text, (), "code")
    yield from quoted(source for source in workings if "\n" not in source.text)
