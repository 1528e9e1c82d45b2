"""Weighs what the plan found: by itself, and against what one lookup of the whole question found."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import LOOKUP, Plan
from planhop.core.progress import StepRecord
from planhop.core.text import words
from planhop.core.values import as_text

_LEAST = 0.4
_LEAD = 0.15
_DOUBTFUL = 0.12
EVIDENCE_KEPT = 20
_SUPERLATIVE = r"\b(?:\w{3,}est|best|most|least)\b"
_RANKS = re.compile(rf"\bwhich (?:one )?of\b.*{_SUPERLATIVE}", re.IGNORECASE)


def can_be_overruled(plan: Plan) -> bool:
    """Only a single chain of lookups can: one lookup is no stand-in for a sum, a write or two questions."""
    return all(step.use == LOOKUP and not step.each for step in plan.steps) and len(plan.ends) == 1


def survey_suffices(findings: Findings) -> bool:
    """Whether the whole-question lookup is the better answer, as when the question needed no splitting."""
    survey = findings.survey
    if not (survey and survey.found and can_be_overruled(Plan(tuple(r.step for r in findings.steps)))):
        return False
    if any(words(as_text(record.outcome.value)) == words(as_text(survey.value)) for record in findings.done):
        return False  # it agrees with the plan, or has stopped a hop short
    weakest = min(record.outcome.confidence if record.status == "done" else 0 for record in findings.steps)
    return survey.confidence >= max(_LEAST, weakest + _LEAD)


def weak_link(steps: Sequence[StepRecord]) -> StepRecord | None:
    """The least sure step, if doubts along any chain of these steps add up to too much."""
    chained: dict[str, float] = {}
    for record in steps:
        inputs = min((chained.get(name, 1.0) for name in record.step.needs), default=1.0)
        chained[record.step.id] = inputs * record.outcome.confidence
    if min(chained.values(), default=1.0) >= _DOUBTFUL:
        return None
    return min(steps, key=lambda record: record.outcome.confidence)


def is_unranked(record: StepRecord) -> bool:
    """A lookup was asked which of several comes first, and its passage speaks of one, with no such word."""
    sources = record.outcome.evidence
    return (
        record.step.use == LOOKUP
        and bool(_RANKS.search(str((record.arguments or {}).get("question"))))
        and all(each.kind == "passage" and not re.search(_SUPERLATIVE, each.quote) for each in sources)
    )


def evidence_best_first(cited: Sequence[Evidence], findings: Findings) -> tuple[Evidence, ...]:
    """What is cited, then what each step read in turn. A document's second passage waits for all firsts."""
    outcomes = [record.outcome for record in findings.steps] + ([findings.survey] if findings.survey else [])
    supporting = [source for outcome in outcomes for source in outcome.evidence]
    seen = [
        source for row in zip_longest(*(outcome.seen for outcome in outcomes)) for source in row if source
    ]
    passages: dict[tuple[str, str], Evidence] = {}
    for source in (*cited, *supporting, *seen):
        passages.setdefault((source.document, source.text), source)
    firsts = {source.document: source for source in reversed(passages.values())}

    def rank(source: Evidence) -> tuple[bool, bool]:
        return source.kind == "calculation", firsts[source.document] is not source and source not in cited

    return tuple(sorted(passages.values(), key=rank)[: max(EVIDENCE_KEPT, len(cited))])
