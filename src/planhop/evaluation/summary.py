"""From scores to means, intervals and paired differences. `Summary` is results.json."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np

from planhop.core.record import Record
from planhop.evaluation.columns import Column
from planhop.evaluation.judge import Judge, Verdicts
from planhop.evaluation.metrics import METRICS, Metric, Scores, score
from planhop.evaluation.outcomes import OUTCOMES, Outcome
from planhop.evaluation.questions import Question

RESAMPLES = 2000

COUNT_HEADINGS = ("type", "questions", *OUTCOMES.values())


class Estimate(Record):
    """A mean over `n` questions, with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float
    n: int


class Difference(Estimate):
    """The first column less the second, with the mean of each on those same questions."""

    first: float
    second: float


class ColumnSummary(Record):
    name: str
    outcomes: dict[Outcome, int]
    outcomes_by_type: dict[str, dict[Outcome, int]]
    ungraded: int
    """The answers that the judge has yet to grade, which have no outcome."""
    metrics: dict[str, Estimate]
    by_type: dict[str, dict[str, Estimate]]
    questions: dict[str, Scores]


class Pair(Record):
    first: str
    second: str
    shared: int
    differences: dict[str, Difference]


class Summary(Record):
    version: int = 1
    file: str
    judge: str | None
    columns: tuple[ColumnSummary, ...]
    pairs: tuple[Pair, ...]


def summarise(
    file: str, questions: Sequence[Question], columns: Sequence[Column], judge: Judge | None = None
) -> Summary:
    summaries = tuple(_column(questions, column, judge.verdicts if judge else None) for column in columns)
    pairs = tuple(_pair(*two) for two in combinations(summaries, 2))
    return Summary(file=file, judge=judge.name if judge else None, columns=summaries, pairs=pairs)


def estimate(values: Sequence[float]) -> Estimate:
    """Seeded anew for each figure, so that adding a column moves no other column's interval."""
    sample, random = np.array(values), np.random.default_rng(0)
    size = (RESAMPLES // 20, len(sample))  # in batches, to bound the memory that a long file takes
    means = [sample[random.integers(len(sample), size=size)].mean(axis=1) for _ in range(20)]
    low, high = np.percentile(means, [2.5, 97.5]).round(6)
    return Estimate(mean=round(float(sample.mean()), 6), low=float(low), high=float(high), n=len(sample))


def _column(questions: Sequence[Question], column: Column, verdicts: Verdicts | None) -> ColumnSummary:
    scores: dict[str, Scores] = {}
    types: dict[str, list[Scores]] = {}
    for question in questions:
        results = [column.results.get((question.id, without)) for without in (False, True)]
        if own := {key: value for r in results if r for key, value in score(question, r, verdicts).items()}:
            scores[question.id] = own
            types.setdefault(question.type, []).append(own)
    outcomes = _outcomes(scores.values())
    return ColumnSummary(
        name=column.heading.name,
        outcomes=outcomes,
        outcomes_by_type={name: _outcomes(types[name]) for name in sorted(types) if name},
        ungraded=sum(not without for _, without in column.results) - sum(outcomes.values()),
        metrics=_estimates(scores.values()),
        by_type={name: _estimates(types[name]) for name in sorted(types) if name},
        questions=scores,
    )


def _outcomes(scores: Collection[Scores]) -> dict[Outcome, int]:
    return {name: sum(bool(each.get(name)) for each in scores) for name in OUTCOMES}


def _estimates(scores: Collection[Scores]) -> dict[str, Estimate]:
    values = {metric.key: [each[metric.key] for each in scores if metric.key in each] for metric in METRICS}
    return {key: estimate(found) for key, found in values.items() if found}


def _pair(first: ColumnSummary, second: ColumnSummary) -> Pair:
    shared = [(ours, second.questions[id]) for id, ours in first.questions.items() if id in second.questions]
    differences = {}
    for key in (metric.key for metric in METRICS):
        if both := [(a[key], b[key]) for a, b in shared if key in a and key in b]:
            one, other = np.mean(both, axis=0).round(6)
            gap = estimate([a - b for a, b in both])
            differences[key] = Difference(**dict(gap), first=float(one), second=float(other))
    return Pair(first=first.name, second=second.name, shared=len(shared), differences=differences)


def count_rows(
    outcomes: Mapping[Outcome, int], by_type: Mapping[str, Mapping[Outcome, int]]
) -> list[list[str]]:
    """All questions, and then each type, under `COUNT_HEADINGS`."""
    return [
        [label, *(f"{count:,}" for count in (sum(counts.values()), *(counts[name] for name in OUTCOMES)))]
        for label, counts in (("all", outcomes), *by_type.items())
    ]


def shown(metric: Metric, value: float, *, signed: bool = False) -> str:
    """Shares are points out of 100."""
    digits = {"percent": 1, "count": 1, "tokens": 0, "seconds": 1 if abs(value) >= 1 else 2}[metric.unit]
    number = round(value * 100 if metric.unit == "percent" else value, digits)
    sign = "−" if number < 0 else "+" if signed and number else ""
    return f"{sign}{abs(number):,.{digits}f}"


def interval(metric: Metric, estimate: Estimate, *, signed: bool = False) -> str:
    """Empty when every question scored the same, which leaves a bootstrap with nothing to say."""
    if estimate.low == estimate.high:
        return ""
    return " to ".join(shown(metric, end, signed=signed) for end in (estimate.low, estimate.high))
