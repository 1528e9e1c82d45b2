"""The jobs of indexing."""

import asyncio
from contextlib import suppress

from temporalio import activity

from planhop.cluster.indexing import DO_PIECE, READY
from planhop.core.errors import InputError, PlanhopError, StoreError
from planhop.knowledge.jobs.indexer import Indexer
from planhop.worker.activities import attempt

MOST_TRIES = 10
"""An outage of the store is waited out. Any other fault ends the job at this try, and its caller is told."""


class IndexJobs:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer

    @activity.defn(name=READY)
    async def ready(self, job_id: str) -> list[int] | None:
        async with attempt():
            return await self._indexer.ready(job_id)

    @activity.defn(name=DO_PIECE)
    async def do_piece(self, job_id: str, piece: int) -> None:
        async with attempt() as claim:
            try:
                await self._indexer.do(piece)
            except asyncio.CancelledError:
                if activity.is_worker_shutdown():  # else we were given up for dead, perhaps for its sake
                    await self._survived(piece)
                raise
            except InputError as error:
                await self._indexer.fail(job_id, error)
            except Exception as error:
                await self._survived(piece)
                if claim.attempt >= MOST_TRIES and not isinstance(error, StoreError):
                    unknown = PlanhopError(f"a worker raised {type(error).__name__}; see its log")
                    await self._indexer.fail(job_id, error if isinstance(error, PlanhopError) else unknown)
                raise

    async def _survived(self, piece: int) -> None:
        with suppress(StoreError):
            await self._indexer.survived(piece)
