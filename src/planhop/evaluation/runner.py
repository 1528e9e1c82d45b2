"""Puts a file's questions to a system, and keeps each result at once."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from planhop.core.answer import Answer
from planhop.core.errors import InputError, PlanhopError, SettingsError, StoreError
from planhop.evaluation.columns import VERSION, Column, ColumnFile, Result, history_digest
from planhop.evaluation.jobs import for_each
from planhop.evaluation.metrics import in_words
from planhop.evaluation.questions import Question, choose, file_name, is_named
from planhop.evaluation.systems import Attempt, System, digest
from planhop.knowledge.index import Source, StoredDocument
from planhop.knowledge.within import EVERYTHING, Within

_TEXTS, _CODE = "the documents' contents", "planhop's workings"


@dataclass(frozen=True)
class _Task:
    question: Question
    hidden: tuple[str, ...] = ()
    """The documents to leave out."""


class Runner:
    """`tell` gets each line of progress. `jobs` questions are asked at once. `judged`: a judge will grade."""

    def __init__(
        self,
        folder: Path,
        questions: Sequence[Question],
        documents: Sequence[StoredDocument],
        tell: Callable[[str], None],
        within: Within = EVERYTHING,
        *,
        jobs: int = 1,
        judged: bool = False,
        sources: Sequence[Source] = (),
    ) -> None:
        self._jobs, self._judged = jobs, judged
        self._folder, self._questions, self._tell, self._within = folder, questions, tell, within
        readable = [each for each in documents if not within.documents or each.name in within.documents]
        self._documents = digest(sorted((each.name, each.passages) for each in readable))
        files = {(each.collection, each.metadata.get("path")) for each in readable}
        self._texts = digest(sorted(each.digest for each in sources if (each.collection, each.name) in files))
        self._by_file_name = defaultdict(list)
        for each in readable:
            self._by_file_name[file_name(each.name)].append(each.name)

    def unknown_support(self) -> list[str]:
        entries = dict.fromkeys(entry for question in self._questions for entry in question.support)
        return [entry for entry in entries if not self._named([entry])]

    async def measure(
        self, system: System, *, first: int | None, without_gold: bool, per_type: int | None = None
    ) -> int:
        """Asks what the column still lacks, and counts the runs that failed."""
        file = ColumnFile.named(self._folder, system.name)
        setup = {**system.setup, "the documents": self._documents}
        setup |= {_TEXTS: self._texts, _CODE: version("planhop")}
        with file.held():
            column = await asyncio.to_thread(file.read, self._questions)
            if column:
                _require_same(column, setup, file)
            kept = {key for key, result in column.results.items() if not result.failed} if column else set()
            tasks = self._tasks(choose(self._questions, first, per_type), without_gold)
            left = [task for task in tasks if (task.question.id, bool(task.hidden)) not in kept]
            if column and column.outdated:
                self._tell(f"{system.name}: {column.outdated} set aside, as their questions have changed")
            self._tell(f"{system.name}: {len(tasks) - len(left)} already done, {len(left)} to ask")
            if not left:
                return 0
            if self._jobs == 1:  # otherwise nothing is timed
                await system.warm(self._within)
            await system.tidy()
            if column is None:
                await asyncio.to_thread(file.begin, system.name, setup)
            return await self._ask_all(system, left, file)

    def _tasks(self, chosen: Sequence[Question], without_gold: bool) -> list[_Task]:
        """Intact questions come first, so that none is timed on a cache that its twin has filled."""
        answerable = (each for each in chosen if without_gold and each.expects == "answer")
        twins = [_Task(each, self._named(each.support)) for each in answerable]
        return [*map(_Task, chosen), *(task for task in twins if task.hidden)]

    def _named(self, entries: Sequence[str]) -> tuple[str, ...]:
        found = self._by_file_name
        return tuple(name for e in entries for name in found.get(file_name(e), ()) if is_named(name, e))

    async def _ask_all(self, system: System, tasks: Sequence[_Task], file: ColumnFile) -> int:
        failures, done, began, writing = 0, 0, time.perf_counter(), asyncio.Lock()

        async def one(task: _Task) -> None:
            nonlocal failures, done
            try:
                result = await self._ask(system, task)
                async with writing:
                    await asyncio.to_thread(file.append, result)
            finally:
                await system.tidy()
            failures, done = failures + result.failed, done + 1
            minutes = (time.perf_counter() - began) / done * (len(tasks) - done) / 60
            answer = result.attempt.answer
            ended = in_words(task.question, result, {} if self._judged else None)
            parts = [
                f"{system.name} {done}/{len(tasks)}",
                task.question.id[:40] + " without gold" * bool(task.hidden),
                ended + f": {answer.answer}" * result.failed,
                "" if result.seconds is None else f"{result.seconds:.1f} s",
                f"about {minutes:.0f} min left" * (minutes >= 1),
            ]
            self._tell("  ".join(filter(None, parts)))

        await for_each(tasks, one, self._jobs)
        return failures

    async def _ask(self, system: System, task: _Task) -> Result:
        question = task.question
        within = self._within.model_copy(update={"without": (*self._within.without, *task.hidden)})
        began = time.perf_counter()
        try:
            attempt = await system.attempt(question.question, within, question.history)
        except (SettingsError, StoreError):
            raise
        except PlanhopError as error:
            attempt = Attempt(answer=Answer(run_id="", status="failed", answer=str(error)))
        return Result(
            id=question.id,
            question=question.question,
            history=history_digest(question),
            without=question.support if task.hidden else (),
            attempt=attempt,
            seconds=round(time.perf_counter() - began, 3) if self._jobs == 1 else None,
        )


def _require_same(column: Column, setup: dict[str, str], file: ColumnFile) -> None:
    before = {
        name: setup[name] for name in (_TEXTS, _CODE)
    } | column.heading.setup  # where it has recorded them
    if before.get("the documents") != setup["the documents"]:
        before[_TEXTS] = setup[_TEXTS]  # it goes without saying
    if column.heading.version < VERSION:
        before[_CODE] = ""
    if changed := sorted(name for name in before | setup if before.get(name) != setup.get(name)):
        raise InputError(
            f"{' and '.join(changed)} have changed since {column.heading.name} was measured; "
            f"give another --out, or delete {file.path} to measure it afresh"
        )
