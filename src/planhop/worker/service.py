"""The one place where a worker is put together."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from temporalio.worker import Worker

from planhop.app.api import Internals, Planhop
from planhop.cluster.queue import indexing_queue
from planhop.cluster.workflows import IndexWorkflow, RunWorkflow
from planhop.core.errors import SettingsError
from planhop.knowledge.indexing.jobs.indexer import Indexer
from planhop.worker.activities import HEARTBEAT_SECONDS, IndexJobs, RunJobs

GRACE = timedelta(seconds=20)
"""How long a worker that is told to stop goes on with its jobs, before it hands them back."""


@asynccontextmanager
async def running_worker(
    planhop: Planhop, slots: int | None = None, grace: timedelta = GRACE
) -> AsyncIterator[str]:
    """Takes jobs meanwhile. It gives the worker's name, which the journal records and users may see."""
    internals, name = Internals.of(planhop), secrets.token_hex(4)
    components, queue = internals.components, internals.components.queue
    if queue is None:
        raise SettingsError("a worker needs a queue; add a [temporal] table with its url to the settings")
    await queue.workers()  # so that a wrong namespace or key is told in one line
    await internals.runner(internals.scope).get_ready()
    client, task_queue = await queue.connection()
    worker = partial(
        Worker,
        client,
        identity=f"{client.identity} {name}",
        max_cached_workflows=0,  # or a dead worker's workflows would wait for it
        max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
        graceful_shutdown_timeout=grace,
    )
    runs = worker(
        task_queue=task_queue,
        workflows=[RunWorkflow],
        activities=[RunJobs(internals, name).drive],
        max_concurrent_activities=slots or queue.settings.slots,
    )
    jobs = IndexJobs(Indexer(components.store, components.index, components.models.embedder))
    indexing = worker(
        task_queue=indexing_queue(task_queue),
        workflows=[IndexWorkflow],
        activities=[jobs.ready, jobs.do_piece],
        max_concurrent_activities=queue.settings.indexing_slots,
    )
    async with _running(runs, indexing):
        yield name


@asynccontextmanager
async def _running(*workers: Worker) -> AsyncIterator[None]:
    """They stop side by side."""
    async with asyncio.TaskGroup() as group:
        for worker in workers:
            group.create_task(worker.run())
        try:
            await asyncio.sleep(0)  # one that has not started can't be shut down
            yield
        finally:
            await asyncio.gather(*(worker.shutdown() for worker in workers))
