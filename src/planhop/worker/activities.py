"""A worker's jobs: taking a run to its end, and indexing."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import NoReturn

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from planhop.app.api import Internals
from planhop.cluster.workflows import DO_PIECE, DRIVE, READY
from planhop.core.errors import InputError, PlanhopError, StoreError
from planhop.core.events import RunEnded, RunResumed
from planhop.engine.state import RunState
from planhop.knowledge.indexing.jobs.indexer import Indexer
from planhop.store.journal.holds import Claim

HEARTBEAT_SECONDS = 1
MOST_TRIES = 10
"""An outage of the store is waited out. Any other fault ends the job at this try, and its caller is told."""

logger = logging.getLogger("planhop.worker")


@asynccontextmanager
async def attempt() -> AsyncIterator[Claim]:
    """Tells Temporal that we live. Of a failure it learns only the kind, as a message may quote a user."""
    info, beating = activity.info(), asyncio.create_task(_keep_beating())
    try:
        yield Claim(f"{info.workflow_run_id}/{info.activity_id}", info.attempt)
    except Exception as error:
        trace = None if isinstance(error, PlanhopError) else error
        logger.warning("%s is to be tried again: %s", info.workflow_id, error, exc_info=trace)
        raise _failure(type(error).__name__) from None
    except asyncio.CancelledError:
        logger.warning("%s goes to another worker: this one is stopping, or fell silent", info.workflow_id)
        raise _failure("Stopped") from None
    finally:
        beating.cancel()


def _failure(kind: str) -> ApplicationError:
    """Benign only so that the SDK does not log it a second time, with a traceback."""
    category = ApplicationErrorCategory.BENIGN
    return ApplicationError("the worker's log has the cause", type=kind, category=category)


async def _keep_beating() -> NoReturn:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT_SECONDS)


class RunJobs:
    def __init__(self, internals: Internals, worker: str) -> None:
        self._internals, self._worker = internals, worker

    @activity.defn(name=DRIVE)
    async def drive(self, run_id: str) -> None:
        journal = self._internals.components.journal
        # The hold comes first: whoever made the job has it until the run is stored.
        async with attempt() as claim, journal.holding(run_id, claim) as hold:
            if (scope := await journal.owner(run_id)) is None:
                return
            runner = self._internals.runner(scope)
            history = await journal.events(scope, run_id) if claim.attempt > 1 else []
            if history and isinstance(history[-1], RunEnded):  # the last worker may have died just then
                await runner.remember(RunState.of(history))
                return
            async with aclosing(runner.take_up(hold, RunResumed(queued=True, worker=self._worker))) as events:
                async for _ in events:
                    pass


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
