"""Question files: what to ask, and what the right answers are."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.core.transcript import History, history_of

_EXAMPLE = '{"id": "1", "question": "...", "answers": ["..."]}'


class Question(Record):
    id: str
    question: str
    answers: tuple[str, ...]
    """Empty when the question should be turned away."""
    support: tuple[str, ...] = ()
    type: str = ""
    step_answers: tuple[str, ...] = ()
    history: History = ()
    why: str = ""
    """The reasoning behind the answers, for a judge."""

    @property
    def expects(self) -> Literal["answer", "refusal", "question"]:
        """Where it is not an answer, `answers` only show how a reply might be worded."""
        if self.type.lower() == "underspecified":
            return "question"
        return "answer" if self.answers and self.type.lower() != "unanswerable" else "refusal"


def parse_questions(text: str, name: str) -> list[Question]:
    """From JSON Lines or one JSON array. The first bad row is refused, before any time is spent."""
    questions: dict[str, Question] = {}
    for place, row in json_rows(text, name, _EXAMPLE):
        try:
            question = _question(row)
            if questions.setdefault(question.id, question) is not question:
                raise ValueError(f"the id {question.id!r} is already taken; give each row its own")
        except ValueError as fault:
            raise InputError(f"{name}, {place}: {fault}") from None
    if not questions:
        raise InputError(f"{name} has no questions; write one a line, as in {_EXAMPLE}")
    return list(questions.values())


def choose(questions: Sequence[Question], first: int | None, per_type: int | None) -> list[Question]:
    """The first `per_type` of each type, and of those the first `first`, in the file's order."""
    seen: Counter[str] = Counter()
    chosen = []
    for question in questions:
        seen[question.type] += 1
        if per_type is None or seen[question.type] <= per_type:
            chosen.append(question)
    return chosen[:first]


def is_named(document: str, entry: str) -> bool:
    """Whether a `support` entry names this document: in full, or as the end of its path."""
    return f"/{_path(document)}".endswith(f"/{_path(entry)}")


def file_name(name: str) -> str:
    return _path(name).rpartition("/")[2]


def _path(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def json_rows(text: str, name: str, example: str) -> Iterator[tuple[str, Any]]:
    """Each row with its place in the file. Numbers come as text."""
    whole = None
    with suppress(ValueError, RecursionError):
        whole = _load(text)
    if isinstance(whole, list | dict):
        rows = whole if isinstance(whole, list) else [whole]
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():  # files that were joined keep their byte-order marks
            try:
                yield f"line {number}", _load(line)
            except (ValueError, RecursionError):
                fault = f"it is not valid JSON; write it as in {example}"
                raise InputError(f"{name}, line {number}: {fault}") from None


def _load(text: str) -> Any:
    # Numbers stay as written, since 23.70 is more exact than 23.7. pandas writes NaN for a gap.
    return json.loads(text, strict=False, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def _question(row: Any) -> Question:
    if not isinstance(row, dict):
        raise ValueError(f"it is not a JSON object; write it as in {_EXAMPLE}")
    if not (question := _text(row.get("question"), "question")):
        raise ValueError(f'it has no "question" text; write it as in {_EXAMPLE}')
    if row.get("answers") is None:
        raise ValueError('it has no "answers"; list them, or write [] if it should be turned away')
    return Question(
        id=_text(row.get("id"), "id") or question,
        question=question,
        answers=_texts(row["answers"], "answers"),
        support=_texts(row.get("support"), "support"),
        type=_text(row.get("type"), "type"),
        step_answers=_step_answers(row),
        history=history_of(row.get("history")),
        why=" ".join(_texts(row.get("why"), "why")),
    )


def _step_answers(row: dict[str, Any]) -> tuple[str, ...]:
    try:
        found = [step["answer"] for step in row.get("steps") or ()]
        found = found or [value for _, _, value in row.get("facts") or ()]
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            'write "steps" as a list of {"answer": "..."}, or "facts" as one of [subject, relation, object]'
        ) from None
    return _texts(found, "steps")


def _texts(value: Any, field: str) -> tuple[str, ...]:
    texts = (_text(item, field) for item in (value if isinstance(value, list) else [value]))
    return tuple(dict.fromkeys(filter(None, texts)))


def _text(value: Any, field: str) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f'"{field}" holds a list or an object where text belongs; write it in quotes')
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value or "").encode(errors="replace").decode().strip()
