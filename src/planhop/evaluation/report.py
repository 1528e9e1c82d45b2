"""Writes results.json and report.html from every column in a folder."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from math import ceil, floor, log10
from pathlib import Path

from planhop.evaluation.columns import Column, Result, read_columns
from planhop.evaluation.judge import Judge, Verdicts
from planhop.evaluation.metrics import METRICS, Metric, in_words
from planhop.evaluation.outcomes import verdict_on
from planhop.evaluation.questions import Question
from planhop.evaluation.summary import (
    COUNT_HEADINGS,
    RESAMPLES,
    ColumnSummary,
    Difference,
    Estimate,
    Pair,
    Summary,
    count_rows,
    interval,
    shown,
    summarise,
)

COLOURS = 8
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 496, 26, 276
_LINE = 14

_BY_KEY = {metric.key: metric for metric in METRICS}
_BY_TYPE = ("f1", "right", "recall_at_5", "seconds", "uncached_tokens")
_NONE = '<td class="none">–</td>'


def plot(columns: Sequence[ColumnSummary], quality: Metric, cost: Metric) -> str:
    points = [
        (number, column.name, column.metrics[cost.key], column.metrics[quality.key])
        for number, column in enumerate(columns)
        if cost.key in column.metrics and quality.key in column.metrics
    ]
    if not points:
        return ""
    ticks = _ticks(max(spent.high for _, _, spent, _ in points))

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / ticks[-1], 1)

    def y(share: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)

    parts = [f'<text class="axis" x="{_LEFT - 30}" y="12">{quality.label}</text>']
    for level in range(0, 101, 20):
        parts.append(f'<path class="grid" d="M{_LEFT} {y(level / 100)}H{_RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 10}" y="{y(level / 100) + 4}" text-anchor="end">{level}</text>')
    parts += [f'<text x="{x(at)}" y="{_BOTTOM + 18}" text-anchor="middle">{at:,g}</text>' for at in ticks]
    parts.append(f'<text class="axis" x="270" y="316" text-anchor="middle">{cost.label} a question</text>')
    labels: list[tuple[float, float, float]] = []
    for number, name, spent, scored in sorted(points, key=lambda point: -point[3].mean):
        across, down = x(spent.mean), y(scored.mean)
        label = name if len(name) <= 30 else f"{name[:14]}…{name[-15:]}"
        start, baseline = _place(across, down, 6.6 * len(label), labels)
        hint = (
            f"{name}: {shown(quality, scored.mean)} {quality.label}, {shown(cost, spent.mean)} {cost.label}"
        )
        bars = f"M{x(spent.low)} {down}H{x(spent.high)}M{across} {y(scored.low)}V{y(scored.high)}"
        parts.append(
            f'<g class="c{number % COLOURS}"><title>{escape(hint)}</title><path class="bars" d="{bars}"/>'
            f'<circle cx="{across}" cy="{down}" r="5"/>'
            f'<text x="{start:.1f}" y="{baseline:.1f}">{escape(label)}</text></g>'
        )
    about = f"{quality.label} against {cost.label}"
    return f'<svg viewBox="0 0 520 324" role="img" aria-label="{about}">{"".join(parts)}</svg>'


def _ticks(largest: float) -> list[float]:
    """Round numbers from zero to at least `largest`."""
    largest = largest or 5
    power = 10.0 ** floor(log10(largest / 5))
    step = next(power * times for times in (1, 2, 5, 10) if power * times * 6 >= largest)
    return [step * n for n in range(ceil(largest / step) + 1)]


def _place(x: float, y: float, width: float, taken: list[tuple[float, float, float]]) -> tuple[float, float]:
    """Beside its point, and below any label that is already there."""
    start, baseline = x + 9 if x + 9 + width < _RIGHT + 20 else x - 9 - width, y - 7
    while any(
        start < right and left < start + width and abs(baseline - at) < _LINE for left, right, at in taken
    ):
        baseline += _LINE / 2
    taken.append((start, start + width, baseline))
    return start, baseline


def write_report(
    folder: Path, file: str, questions: Sequence[Question], judge: Judge | None = None
) -> Summary:
    columns, verdicts = read_columns(folder, questions), judge.verdicts if judge else None
    summary = summarise(file, questions, columns, judge)
    if columns:
        _replace(folder / "results.json", summary.model_dump_json(indent=1))
        _replace(folder / "report.html", _page(summary, questions, columns, verdicts))
    return summary


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(text + "\n", encoding="utf-8")
    partial.replace(path)


def _page(
    summary: Summary, questions: Sequence[Question], columns: Sequence[Column], verdicts: Verdicts | None
) -> str:
    by_f1 = not summary.judge and any("f1" in each.metrics for each in summary.columns)
    quality = _BY_KEY["f1" if by_f1 else "right"]
    plots = "".join(plot(summary.columns, quality, _BY_KEY[key]) for key in ("seconds", "uncached_tokens"))
    misses = "\n".join(_misses(n, questions, column, verdicts) for n, column in enumerate(columns))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(summary.file)}: planhop eval</title>
<style>{files(__package__).joinpath("report.css").read_text(encoding="utf-8")}</style>
<h1>{escape(summary.file)}</h1>
<p>Each figure is a mean over questions, with its 95% bootstrap interval ({RESAMPLES:,} resamples).
Shares are out of 100. Where a figure rests on only some of a column's questions, n says how many.</p>
<h2>How the questions ended</h2>
{_outcomes(summary)}
<h2>Quality against cost</h2>
<p>Higher and further left is better. The bars are the intervals.</p>
<div class="plots">{plots}</div>
<h2>Results</h2>
{_results(summary)}
{_pairs(summary)}
{_types(summary)}
<h2>Questions that went wrong</h2>
<p>Open one to read its trace.</p>
{misses}
</html>"""


def _named(number: int, name: str) -> str:
    return f'<span class="dot c{number % COLOURS}">{escape(name)}</span>'


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    body = "\n".join(rows)
    return f'<div class="scroll"><table><thead><tr><th>{head}</thead><tbody>{body}</tbody></table></div>'


def _group(title: str, columns: int) -> str:
    return f'<tr class="group"><th colspan="{columns + 1}">{escape(title)}</th></tr>'


def _row(label: str, cells: Iterable[str]) -> str:
    return f'<tr><th scope="row">{escape(label)}</th>{"".join(cells)}</tr>'


def _metric_rows(columns: Sequence[tuple[Mapping[str, Estimate], int]]) -> Iterator[str]:
    """Each column comes with its number of questions. A metric that none of them has gets no row."""
    present = (metric for metric in METRICS if any(metric.key in figures for figures, _ in columns))
    for group, metrics in groupby(present, lambda metric: metric.group):
        yield _group(group, len(columns))
        for metric in metrics:
            yield _row(metric.label, (_cell(metric, each.get(metric.key), size) for each, size in columns))


def _cell(metric: Metric, figure: Estimate | None, size: int) -> str:
    if figure is None:
        return _NONE
    spread = interval(metric, figure, signed=isinstance(figure, Difference))
    note = ", ".join(filter(None, [spread, f"n={figure.n}" * (figure.n != size)]))
    if not isinstance(figure, Difference):
        return f"<td>{shown(metric, figure.mean)}<small>{note}</small></td>"
    clear = figure.n >= 10 and figure.low * figure.high > 0
    gain = figure.mean * metric.better * clear
    return (
        f'<td class="{"gain" if gain > 0 else "loss" if gain < 0 else ""}">'
        f"{shown(metric, figure.mean, signed=True)}"
        f"<small>{note}</small>"
        f"<small>{shown(metric, figure.first)} against {shown(metric, figure.second)}</small></td>"
    )


def _outcomes(summary: Summary) -> str:
    rows = []
    for column in summary.columns:
        ungraded = f" ({column.ungraded:,} more not yet graded)" * bool(column.ungraded)
        rows.append(_group(column.name + ungraded, len(COUNT_HEADINGS) - 1))
        for label, *counts in count_rows(column.outcomes, column.outcomes_by_type):
            rows.append(_row(label, (f"<td>{count}</td>" for count in counts)))
    how = f"by the judge {escape(summary.judge)}" if summary.judge else "by matching their short answers"
    return f"<p>Numbers of questions. Answers are graded {how}.</p>{_table(COUNT_HEADINGS[1:], rows)}"


def _results(summary: Summary) -> str:
    columns = summary.columns
    headings = (f"{_named(n, c.name)}<small>n={len(c.questions):,}</small>" for n, c in enumerate(columns))
    uneven = len({frozenset(column.questions) for column in columns}) > 1
    note = "<p>These columns answered different questions: compare them by their paired differences.</p>"
    return note * uneven + _table(headings, _metric_rows([(c.metrics, len(c.questions)) for c in columns]))


def _pairs(summary: Summary) -> str:
    numbers = {column.name: number for number, column in enumerate(summary.columns)}

    def against(name: str, pairs: Sequence[Pair]) -> str:
        headings = (f"{_named(numbers[p.second], p.second)}<small>n={p.shared:,}</small>" for p in pairs)
        table = _table(headings, _metric_rows([(pair.differences, pair.shared) for pair in pairs]))
        title = f"<summary><b>{_named(numbers[name], name)}</b> minus each of these</summary>"
        return f"<details{' open' * (numbers[name] == 0)}>{title}{table}</details>"

    if not summary.pairs:
        return ""
    return (
        "<h2>Paired differences</h2><p>On the questions that both columns answered. A "
        '<span class="gain">gain</span> or a <span class="loss">loss</span> is marked where its interval '
        "leaves out zero, on ten questions or more.</p>"
    ) + "\n".join(against(name, list(pairs)) for name, pairs in groupby(summary.pairs, lambda p: p.first))


def _types(summary: Summary) -> str:
    columns = summary.columns
    tables: list[str] = []
    types = sorted({name for column in columns for name in column.by_type})
    for metric in (_BY_KEY[key] for key in _BY_TYPE):
        figures = {name: [c.by_type.get(name, {}).get(metric.key) for c in columns] for name in types}
        rows = [_row(name, (_cell(metric, f, 0) for f in row)) for name, row in figures.items() if any(row)]
        if rows:
            table = _table((_named(number, column.name) for number, column in enumerate(columns)), rows)
            tables.append(f"<details{' open' * (not tables)}><summary><b>{metric.label}</b></summary>{table}")
    return "<h2>By type of question</h2>" + "".join(f"{each}</details>" for each in tables) if tables else ""


def _misses(number: int, questions: Sequence[Question], column: Column, verdicts: Verdicts | None) -> str:
    by_id = {question.id: question for question in questions}
    asked = [(by_id[result.id], result) for result in column.results.values()]
    missed = [_miss(*each, verdicts) for each in asked if in_words(*each, verdicts) != "right"]
    title = f"<b>{_named(number, column.heading.name)}</b>: {len(missed):,} of {len(asked):,} runs"
    return f"<details><summary>{title}</summary>{''.join(missed)}</details>"


def _miss(question: Question, result: Result, verdicts: Verdicts | None) -> str:
    answer = result.attempt.answer
    instead = "a question" if question.expects == "question" else "no answer"
    expected = (
        " or ".join(question.answers) if question.expects == "answer" and not result.without else instead
    )
    verdict = verdict_on(question, answer, verdicts) if verdicts and not result.without else None
    given = answer.short_answer or answer.status.replace("_", " ")
    facts = {
        "id": question.id,
        "type": question.type,
        "left out" if result.without else "support": ", ".join(question.support),
        "top five": ", ".join(source.document for source in answer.evidence[:5]),
        "gold steps": "; ".join(question.step_answers),
        "judge": verdict.reason if verdict else "",
    }
    about = "\n".join(f"{name:<12}{text}" for name, text in facts.items() if text)
    tag = in_words(question, result, verdicts) + ", gold removed" * bool(result.without)
    return (
        f'<details><summary><span class="tag">{tag}</span> {escape(question.question)}'
        f"<small>expected {escape(expected)} · got {escape(given)}</small></summary>"
        f"<pre>{escape(about)}\n\n{escape(result.attempt.trace or answer.answer)}</pre></details>\n"
    )
