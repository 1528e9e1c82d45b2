"""What every answer must own up to, whoever writes the rest. It comes from the run's record alone."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.progress import StepRecord
from planhop.core.statements import Statement
from planhop.core.tool import Arguments
from planhop.roles.draft import as_sentence
from planhop.roles.formatting import SHORT, in_words, spaced
from planhop.roles.sources import label_of

MOST_REASONS = 5
MOST_PLACES = 3


def calls_of(record: StepRecord) -> list[Arguments]:
    """One call, or one for each item of a list. None for a step that never started."""
    each = (record.arguments or {}).get("each") if record.step.each else [record.arguments]
    return [call for call in each if isinstance(call, dict)] if isinstance(each, list) else []


def worded(use: str, arguments: Arguments) -> str:
    """A call as a reader would say it: its question, or "order status (order id: 7)"."""
    if isinstance(question := arguments.get("question"), str):
        return question
    if use == "read" and isinstance(topic := arguments.get("topic"), str):
        return f"what is in {topic}"
    given = in_words(arguments)
    return f"{spaced(use)} ({given})" if arguments and len(given) <= SHORT else spaced(use)


def task_of(record: StepRecord) -> str:
    calls = calls_of(record)
    if len(calls) == 1:
        return worded(record.step.use, calls[0])
    return f"{spaced(record.step.use)}, for each of {len(calls)} items" if calls else record.task


def shortfalls(records: Sequence[StepRecord]) -> Iterator[Statement]:
    """Of steps that finished: the items that gave nothing, and results that were cut."""
    said: set[str] = set()
    for record in records:
        outcome = record.outcome
        if outcome.missed:
            total = len(calls_of(record)) or len(outcome.missed)
            text = f"There is no result for {len(outcome.missed)} of the {total} items:"
            yield Statement(text, (), "paragraph")
            for reason, count in Counter(outcome.missed).most_common(MOST_REASONS):
                yield Statement(as_sentence(reason + f" ({count} times)" * (count > 1)), (), "bullet")
        elif notes := [each for each in outcome.note.split("; ") if each and each not in said]:
            said.update(notes)
            yield Statement(as_sentence(f"Note: {'; '.join(notes)}"), (), "paragraph")


def left_undone(findings: Findings, writes: Collection[str]) -> Iterator[Statement]:
    """A skipped read goes unsaid when the other branch of its condition was taken."""
    taken = {record.step.when.left.step for record in findings.done if record.step.when}
    lines = []
    for record in findings.steps:
        condition, note = record.step.when, re.sub(r"#E\d+\.", "", record.outcome.note)
        if record.status == "declined":
            lines.append(f"Declined: {task_of(record)}" + f" ({note})" * bool(note))
        elif record.status == "skipped":
            if record.step.id in writes or (condition and condition.left.step not in taken):
                lines.append(f"Skipped: {task_of(record)}, as {note}")
        elif record.status == "blocked" and (record.step.id in writes or not findings.gaps):
            lines += [] if findings.exploring else [f"Not done: {task_of(record)}, as {note}"]
    for index, line in enumerate(lines):
        yield Statement(as_sentence(line), (), "line" if index else "paragraph")


def gap_in_words(record: StepRecord) -> str:
    note = record.outcome.note
    return f"{task_of(record)} ({note})" if note else task_of(record)


def unknowns(gaps: Sequence[str]) -> Iterator[Statement]:
    if gaps:
        yield Statement("I could not find out:", (), "paragraph")
        yield from (Statement(gap, (), "bullet") for gap in gaps)


def unread(records: Sequence[StepRecord]) -> Iterator[Statement]:
    for record in records:
        text = f"Note: the model had room for only a part of the result of {record.task}"
        yield Statement(as_sentence(text), (), "paragraph")


def nearest(findings: Findings) -> Iterator[Statement]:
    """Where a reader might look, when the passages that were found give no answer."""
    places: dict[str, Evidence] = {}
    for source in (each for each in findings.best_first() if each.passage_id):
        places.setdefault(label_of(source), source)
    if places:
        yield Statement("Nearest places to look:", (), "paragraph")
    for label, source in list(places.items())[:MOST_PLACES]:
        yield Statement(label, (source,), "bullet")


def cut_short(budget: str | None) -> Iterator[Statement]:
    if budget:
        yield Statement(f"This answer is cut short: the {budget} budget ran out.", (), "paragraph")
