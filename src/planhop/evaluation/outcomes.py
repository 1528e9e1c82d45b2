"""The five ways in which a question can end."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from planhop.core.answer import Answer
from planhop.evaluation.columns import Column
from planhop.evaluation.judge import Verdict, Verdicts, case_key
from planhop.evaluation.matching import states
from planhop.evaluation.questions import Question

Outcome = Literal["right", "declined", "wrong_answered", "wrong_partial", "failed"]
OUTCOMES: dict[Outcome, str] = {
    "right": "right",
    "declined": "declined",
    "wrong_answered": "wrong but answered",
    "wrong_partial": "wrong, marked partial",
    "failed": "failed",
}


def outcome(question: Question, answer: Answer, verdicts: Verdicts | None) -> Outcome | None:
    """With no `verdicts`, the short answer is matched. None while a verdict that is needed is missing."""
    if _declines(answer):
        return "declined" if question.expects == "answer" else "right"
    if answer.status not in ("answered", "partial"):
        return "failed"
    if verdicts is None or not _needs_verdict(question, answer):
        right = question.expects == "answer" and any(states(answer.short_answer, g) for g in question.answers)
    elif verdict := verdict_on(question, answer, verdicts):
        right = verdict.right if question.expects == "answer" else verdict.declined
    else:
        return None
    return "right" if right else "wrong_partial" if answer.status == "partial" else "wrong_answered"


def verdict_on(question: Question, answer: Answer, verdicts: Verdicts) -> Verdict | None:
    return verdicts.get(case_key(question, answer.answer))


def to_be_judged(questions: Sequence[Question], columns: Iterable[Column]) -> Iterator[tuple[Question, str]]:
    """The replies whose status does not settle their outcome."""
    for column in columns:
        for question in questions:
            result = column.results.get((question.id, False))
            if result and _needs_verdict(question, result.attempt.answer):
                yield question, result.attempt.answer.answer


def _declines(answer: Answer) -> bool:
    asks = answer.status == "waiting" and any(request.kind == "question" for request in answer.requests)
    return asks or answer.status in ("not_found", "refused")


def _needs_verdict(question: Question, answer: Answer) -> bool:
    return answer.status in ("answered", "partial") and question.expects != "refusal"
