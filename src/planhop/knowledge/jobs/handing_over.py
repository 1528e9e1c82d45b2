"""An `add` that decides what has changed, and leaves the rest to the workers."""

from collections.abc import Sequence
from dataclasses import dataclass

from planhop.knowledge.adding import Adding
from planhop.knowledge.entries import Change
from planhop.knowledge.files import Found
from planhop.knowledge.index import Source
from planhop.knowledge.jobs.job import Job, Workers
from planhop.knowledge.jobs.staged import Outcome
from planhop.knowledge.report import Skipped

_PIECE_FILES = 32
_PIECE_BYTES = 250_000
_OVERTAKEN = "a later add or remove took its place"


@dataclass
class HandingOver(Adding):
    workers: Workers

    async def _index_all(self, files: Sequence[Found]) -> None:
        job = Job(self.workers, self.embedder.name, self.settings, self.scope, self.on_progress)
        batch: list[Change] = []
        for done, found in enumerate(files):
            await job.tell(done - len(batch), len(files), found.name)
            if change := await self._read(found):
                batch.append(change)
            if len(batch) >= _PIECE_FILES or sum(len(each.data) for each in batch) >= _PIECE_BYTES:
                await self._hand_over(batch, job)
                batch = []
        await self._hand_over(batch, job)
        for source, outcome in await job.outcomes(len(files)):
            self._note(source, outcome)

    async def _hand_over(self, batch: Sequence[Change], job: Job) -> None:
        await self._drop(self._origins([change.source for change in batch]))
        await job.hand_over(batch)

    def _note(self, source: Source, outcome: Outcome) -> None:
        self._awaited.pop(source.key, None)
        if outcome.overtaken:
            self._skipped[source.key] = Skipped(name=source.name, reason=_OVERTAKEN, failed=False)
        elif outcome.unreadable:
            if outcome.outdated:
                self._stored.pop(source.key, None)
            self._skip(source.key, source.name, outcome.unreadable)
        else:
            self._stored[source.key], self._warnings[source.name] = source, [*outcome.warnings]
