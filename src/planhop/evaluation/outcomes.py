"""Whether an answer is the gold one, and the five ways in which a question can end."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from planhop.core.answer import Answer
from planhop.core.dates import find_dates
from planhop.core.quantities import Quantity, find_quantities, parse_number
from planhop.core.text import content_words, words
from planhop.evaluation.columns import Column
from planhop.evaluation.judge import Verdict, Verdicts, case_key
from planhop.evaluation.questions import Question

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")

Outcome = Literal["right", "declined", "wrong_answered", "wrong_partial", "failed"]
OUTCOMES: dict[Outcome, str] = {
    "right": "right",
    "declined": "declined",
    "wrong_answered": "wrong but answered",
    "wrong_partial": "wrong, marked partial",
    "failed": "failed",
}


def _tokens(text: str) -> list[str]:
    """SQuAD's normalisation, quirks and all, so that figures compare with published ones."""
    return _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str, gold: str) -> bool:
    return bool(answer.strip()) and _tokens(answer) == _tokens(gold)


def token_f1(answer: str, gold: str) -> float:
    given, wanted = _tokens(answer), _tokens(gold)
    if not (given and wanted):
        return float(exact_match(answer, gold))
    return 2 * (Counter(given) & Counter(wanted)).total() / (len(given) + len(wanted))


def states(answer: str, gold: str) -> bool:
    """Unlike SQuAD's measures, this tells -5 from 5 and 1.5 from 15, and takes $1.2bn for $1,200 million."""
    if words(gold) in (["yes"], ["no"]):
        return words(answer)[:1] == words(gold)
    dates = find_dates(gold)
    if len(dates) == 1 and dates[0].precision != "year" and not _words_beside(gold, dates[0].span):
        return any(date.within(dates[0]) for date in find_dates(answer)) or _holds_words(answer, gold)
    wanted, given = _quantities(gold), _quantities(answer)
    if not all(any(_agree(one, each) for one in given) for each in wanted):
        return False
    only_a_number = len(wanted) == 1 and set(_words_beside(gold, wanted[0].span)) <= {wanted[0].label}
    return only_a_number or exact_match(answer, gold) or _holds_words(answer, gold)


def _words_beside(text: str, span: tuple[int, int]) -> list[str]:
    return content_words(f"{text[: span[0]]} {text[span[1] :]}")


def _holds_words(answer: str, gold: str) -> bool:
    given, wanted = (" ".join(_tokens(" ".join(words(text)))) for text in (answer, gold))
    return bool(wanted) and f" {wanted} " in f" {given} " and f" not {wanted} " not in f" {given} "


def _quantities(text: str) -> list[Quantity]:
    found, cell = find_quantities(text), parse_number(text)
    if len(found) == 1 and cell is not None and cell < 0 < found[0].amount:  # "(1,450)", as accounts write it
        return [Quantity(cell, found[0].unit, step=found[0].step, span=found[0].span)]
    return found


def _agree(given: Quantity, gold: Quantity) -> bool:
    """It rounds to the gold number, or is that number rounded by no more than 1%."""
    if given.unit and gold.unit:
        if given.dimension != gold.dimension:
            return False
        given = given.to(gold.unit)
    if given.amount * gold.amount < 0:
        return False
    gap = abs(given.amount - gold.amount)
    if given.step <= gold.step:
        return gap <= gold.step / 2
    return gap <= min(given.step / 2, abs(gold.amount) / 100)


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
