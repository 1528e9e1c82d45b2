"""A column's results on disk: JSON Lines, a heading and then one line for each attempt."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.evaluation.questions import Question
from planhop.evaluation.systems import Attempt, digest

VERSION = 2

Key = tuple[str, bool]
"""A question's id, and whether its gold documents were left out."""


class Heading(Record):
    version: int = VERSION
    name: str
    setup: dict[str, str]
    begun: float


class Result(Record):
    """Unscored, so that mending a gold answer needs no new run."""

    id: str
    question: str
    history: str = ""
    """A digest of the messages that came before it."""
    without: tuple[str, ...] = ()
    """The `support` entries that were left out."""
    attempt: Attempt
    seconds: float | None = None
    """None if other questions were being asked at the same time."""

    @property
    def key(self) -> Key:
        return self.id, bool(self.without)

    @property
    def failed(self) -> bool:
        return self.attempt.answer.status == "failed"

    def is_for(self, question: Question) -> bool:
        asked = (self.question, self.history) == (question.question, history_digest(question))
        return asked and self.without in ((), question.support)


@dataclass(frozen=True)
class Column:
    heading: Heading
    results: dict[Key, Result]
    """The latest for each question, as the question file now stands."""
    outdated: int
    """How many are for questions that have since been changed or removed."""


class ColumnFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def named(cls, folder: Path, name: str) -> "ColumnFile":
        return cls(folder / "columns" / f"{file_stem(name)}.jsonl")

    @classmethod
    def all_in(cls, folder: Path) -> list["ColumnFile"]:
        return [cls(path) for path in sorted((folder / "columns").glob("[!.]*.jsonl"))]

    def read(self, questions: Sequence[Question]) -> Column | None:
        """None until there is a result."""
        first, *lines = (self.path.read_bytes() if self.path.exists() else b"").split(b"\n")
        if not lines:
            return None
        heading = self._heading(first)
        by_id = {question.id: question for question in questions}
        results, others = {}, set()
        for line in lines:
            with suppress(ValidationError):  # torn by a kill, so its question is asked again
                result = Result.model_validate_json(line)
                if result.id in by_id and result.is_for(by_id[result.id]):
                    results[result.key] = result
                else:
                    others.add(result.key)
        return Column(heading, results, len(others - results.keys())) if results or others else None

    @contextmanager
    def held(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path.with_name(f".{self.path.stem}.lock")).acquire(timeout=0)
        except Timeout:
            raise InputError(f"another evaluation is writing {self.path}; wait for it to end") from None
        with lock:
            yield

    def begin(self, name: str, setup: Mapping[str, str]) -> None:
        heading = Heading(name=name, setup=dict(setup), begun=time.time())
        self.path.write_bytes(heading.model_dump_json().encode() + b"\n")

    def append(self, result: Result) -> None:
        append_line(self.path, result.model_dump_json(exclude_defaults=True))

    def _heading(self, line: bytes) -> Heading:
        try:
            if json.loads(line)["version"] > VERSION:
                raise InputError(f"{self.path} is from a newer planhop; upgrade, or give another --out")
            return Heading.model_validate_json(line)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path} is not a column of results; move it away") from None


def read_columns(folder: Path, questions: Sequence[Question]) -> list[Column]:
    """Those that have results, in the order in which they were begun."""
    found = (each.read(questions) for each in ColumnFile.all_in(folder))
    return sorted((each for each in found if each and each.results), key=lambda each: each.heading.begun)


def history_digest(question: Question) -> str:
    return digest(question.history) if question.history else ""


def file_stem(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return name if plain == name else f"{plain}-{digest(name)[:6]}"


def append_line(path: Path, line: str) -> None:
    """On a line of its own, also after one that a kill has torn."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        ending = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(ending + line.encode() + b"\n")
