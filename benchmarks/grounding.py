"""Scores the grounding check on rows of {"source", "response", "unsupported": [[start, end]]}.

    python benchmarks/grounding.py test.jsonl
    python benchmarks/grounding.py train.jsonl --fit

With --scores FILE the entailment model's scores are kept, so a run that is stopped goes on where it was.
"""

import argparse
import asyncio
import json
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np

from planhop.core.evidence import Evidence
from planhop.core.text import sentence_spans
from planhop.guards.verify.grounder import WEIGHTS, Case, Grounder, examine
from planhop.guards.verify.statements import Sources, statements_of
from planhop.models.encoders import Entailment
from planhop.models.library import Models
from planhop.models.settings import ModelSettings


class KeptScores:
    """An entailer that judges each pair once."""

    def __init__(self, entailer, path):
        self.entailer, self.path = entailer, path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.scores = {tuple(pair): Entailment(*scores) for pair, scores in map(json.loads, lines)}
        self.asked = self.judged = self.seconds = 0

    async def judge(self, pairs):
        self.asked += len(pairs)
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self.scores]:
            started = time.perf_counter()
            self.scores.update(zip(new, await self.entailer.judge(new), strict=True))
            self.seconds += time.perf_counter() - started
            self.judged += len(new)
            if self.path:
                with self.path.open("a") as file:
                    file.writelines(json.dumps([pair, astuple(self.scores[pair])]) + "\n" for pair in new)
        return [self.scores[pair] for pair in pairs]


def is_wrong(span, row):
    return any(start < span[1] and span[0] < end for start, end in row["unsupported"])


def scores(flagged, wrong):
    """Precision, recall and F1."""
    hits = (flagged & wrong).sum()
    return 100 * hits / np.maximum([flagged.sum(), wrong.sum(), (flagged.sum() + wrong.sum()) / 2], 1)


def report(name, rows, found):
    flagged = np.array([bool(spans) for spans in found])
    wrong = np.array([bool(row["unsupported"]) for row in rows])
    samples = np.random.default_rng(0).integers(len(rows), size=(1000, len(rows)))
    low, high = np.percentile([scores(flagged[each], wrong[each])[2] for each in samples], [2.5, 97.5])
    dropped = {True: [], False: []}
    for row, spans in zip(rows, found, strict=True):
        for span in sentence_spans(row["response"]):
            dropped[is_wrong(span, row)].append(span in spans)
    precision, recall, f1 = scores(flagged, wrong)
    print(
        f"{name}: {len(rows)} responses, precision {precision:.1f}, recall {recall:.1f}, "
        f"F1 {f1:.1f} ({low:.1f} to {high:.1f}), flagging everything {scores(flagged | True, wrong)[2]:.1f}; "
        f"sentences dropped: right {np.mean(dropped[False]):.1%}, wrong {np.mean(dropped[True]):.1%}"
    )


async def measure(rows, entailer):
    grounder = Grounder(entailer)
    started = time.perf_counter()
    found = [await grounder.unsupported(row["source"], row["response"]) for row in rows]
    rules = time.perf_counter() - started - entailer.seconds
    report("all", rows, found)
    for task in sorted({row["task"] for row in rows if "task" in row}):
        picked = [n for n, row in enumerate(rows) if row.get("task") == task]
        report(task, [rows[n] for n in picked], [found[n] for n in picked])
    sentences = sum(len(sentence_spans(row["response"])) for row in rows)
    print(f"{sentences} sentences, {1000 * rules / sentences:.1f} ms each for the rules")
    print(f"{entailer.asked} pairs, {1000 * entailer.seconds / max(entailer.judged, 1):.0f} ms for a new one")


async def fit(rows, entailer):
    """Logistic regression over the sentences that the rules leave open, then the limit with the best F1."""
    features, labels, owners, by_rule = [], [], [], np.zeros(len(rows), dtype=bool)
    for n, row in enumerate(rows):
        sources = Sources(statements_of(Evidence(document="source", text=row["source"])))
        findings = {
            span: examine(row["response"][slice(*span)], sources) for span in sentence_spans(row["response"])
        }
        cases = {span: each for span, each in findings.items() if isinstance(each, Case)}
        by_rule[n] = any(not each.supported for span, each in findings.items() if span not in cases)
        judged = await entailer.judge([case.pair for case in cases.values()])
        for (span, case), entailment in zip(cases.items(), judged, strict=True):
            by_rule[n] |= case.refuted(entailment)
            features.append([case.features(entailment)[name] for name in WEIGHTS])
            labels.append(is_wrong(span, row))
            owners.append(n)
    weights = logistic(np.array(features), np.array(labels)).round(2)
    doubt = np.full(len(rows), -np.inf)
    np.maximum.at(doubt, owners, np.array(features) @ weights)
    wrong = np.array([bool(row["unsupported"]) for row in rows])
    limits = np.arange(-1, doubt.max(), 0.05)
    f1 = [scores(by_rule | (doubt > limit), wrong)[2] for limit in limits]
    best = np.convolve(f1, np.ones(5), "same").argmax()  # the middle of a plateau, not a lucky spike
    print(f"WEIGHTS = {dict(zip(WEIGHTS, weights.tolist(), strict=True))}\nDOUBT_LIMIT = {limits[best]:.2f}")
    print(f"F1 {f1[best]:.1f}; without the sum {scores(by_rule, wrong)[2]:.1f}")


def logistic(features, labels):
    """Newton's method, with a little ridge. The intercept is left out of the result."""
    x = np.column_stack([features, np.ones(len(features))])
    weights = np.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * p * (1 - p)) @ x + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, x.T @ (p - labels) + weights)
    return weights[:-1]


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--fit", action="store_true", help="print the weights and limit for grounder.py")
    parser.add_argument("--first", type=int, help="use only so many rows")
    parser.add_argument("--scores", type=Path, help="where to keep the entailment scores")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.rows.read_text(encoding="utf-8").splitlines()]
    models = Models(ModelSettings())
    try:
        run = fit if arguments.fit else measure
        await run(rows[: arguments.first], KeptScores(models.entailer, arguments.scores))
    finally:
        await models.close()


if __name__ == "__main__":
    asyncio.run(main())
