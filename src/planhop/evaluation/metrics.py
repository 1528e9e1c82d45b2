"""Every figure of a report, as a score for one question. One that does not apply is left out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from planhop.core.answer import Answer
from planhop.evaluation.columns import Result
from planhop.evaluation.judge import Verdicts
from planhop.evaluation.outcomes import OUTCOMES, exact_match, outcome, states, token_f1
from planhop.evaluation.questions import Question, is_named

Scores = dict[str, float]


@dataclass(frozen=True)
class Metric:
    key: str
    group: str
    label: str
    unit: Literal["percent", "count", "tokens", "seconds"] = "percent"
    better: Literal[1, 0, -1] = 1
    """The direction in which a difference is a gain; 0 for neither."""


METRICS = (
    Metric("f1", "Answers", "F1"),
    Metric("exact_match", "Answers", "exact match"),
    Metric("right", "Answers", "right"),
    Metric("declined", "Answers", "declined", better=-1),
    Metric("wrong_answered", "Answers", OUTCOMES["wrong_answered"], better=-1),
    Metric("wrong_partial", "Answers", OUTCOMES["wrong_partial"], better=-1),
    Metric("failed", "Answers", "runs that failed", better=-1),
    Metric("recall_at_5", "Retrieval", "recall@5"),
    Metric("plan_valid", "Plans", "valid at first try"),
    Metric("steps", "Plans", "steps", "count", 0),
    Metric("replans", "Plans", "replans", "count", 0),
    Metric("gold_steps", "Plans", "gold steps found"),
    Metric("cited", "Citations", "answers with a citation"),
    Metric("exact_quotes", "Citations", "quotes that are exact"),
    Metric("cited_support", "Citations", "citations from support"),
    Metric("turned_away", "Abstention", "turned away, intact", better=-1),
    Metric("turned_away_without_gold", "Abstention", "turned away, gold removed"),
    Metric("turned_away_unanswerable", "Abstention", "turned away, unanswerable"),
    Metric("seconds", "Cost", "seconds", "seconds", -1),
    Metric("uncached_tokens", "Cost", "uncached tokens", "tokens", -1),
    Metric("tokens", "Cost", "all tokens", "tokens", -1),
    Metric("model_calls", "Cost", "model calls", "count", -1),
)


def score(question: Question, result: Result, verdicts: Verdicts | None = None) -> Scores:
    if result.without:
        return {"turned_away_without_gold": float(_turned_away(result.attempt.answer))}
    ended = outcome(question, result.attempt.answer, verdicts)
    scores = {
        **{str(name): name == ended for name in OUTCOMES if ended},
        **_answers(question, result.attempt.answer),
        **_sources(question, result.attempt.answer),
        **_plans(question, result),
        **_cost(result),
    }
    return {key: float(value) for key, value in scores.items() if value is not None}


def in_words(question: Question, result: Result, verdicts: Verdicts | None) -> str:
    """How one run ended."""
    answer = result.attempt.answer
    if result.without and not result.failed:
        return "right" if _turned_away(answer) else "not turned away"
    ended = outcome(question, answer, verdicts)
    return OUTCOMES[ended] if ended else f"{answer.status}, not yet graded"


def _turned_away(answer: Answer) -> bool:
    return answer.status in ("not_found", "partial")


def _best(measure: Callable[[str, str], float], question: Question, answer: Answer) -> float:
    return max(measure(answer.short_answer, gold) for gold in question.answers)


def _share(checks: list[bool]) -> float | None:
    return sum(checks) / len(checks) if checks else None


def _answers(question: Question, answer: Answer) -> dict[str, float | None]:
    away = _turned_away(answer)
    if question.expects != "answer":
        return {"turned_away_unanswerable": away if question.expects == "refusal" else None}
    return {
        "f1": _best(token_f1, question, answer),
        "exact_match": _best(exact_match, question, answer),
        "turned_away": away,
    }


def _sources(question: Question, answer: Answer) -> dict[str, float | None]:
    support, top = question.support, answer.evidence[:5]
    worked_out = {source.document for source in answer.evidence if source.kind == "calculation"}
    documents = [c.document for c in answer.citations if support and c.document not in worked_out]
    exact = [
        bool(c.quote) and any(s.document == c.document and c.quote in s.text for s in answer.evidence)
        for c in answer.citations
    ]
    return {
        "recall_at_5": _share([any(is_named(source.document, entry) for source in top) for entry in support]),
        "cited": bool(answer.citations) if answer.status == "answered" else None,
        "exact_quotes": _share(exact),
        "cited_support": _share([any(is_named(name, entry) for entry in support) for name in documents]),
    }


def _plans(question: Question, result: Result) -> dict[str, float | None]:
    if (planning := result.attempt.planning) is None:
        return {}
    by_model = planning.source in ("model", "repaired", "fallback")
    found = [any(states(value, gold) for value in planning.values) for gold in question.step_answers]
    return {
        "plan_valid": planning.source == "model" if by_model else None,
        "steps": planning.steps,
        "replans": planning.replans,
        "gold_steps": _share(found),
    }


def _cost(result: Result) -> dict[str, float | None]:
    if result.failed:  # failing early must not look cheap
        return {}
    usage = result.attempt.answer.usage
    return {
        "seconds": result.seconds,
        "uncached_tokens": usage.uncached_tokens,
        "tokens": usage.input_tokens + usage.output_tokens,
        "model_calls": usage.model_calls,
    }
