"""The workflow of an indexing job. It knows the numbers of its pieces, and the store knows the rest."""

import asyncio
from datetime import timedelta
from typing import Any

from temporalio import workflow

from planhop.cluster.queue import CALL_LIMIT, TASK_LIMIT, Queue
from planhop.cluster.workflows import DEAD_AFTER, LONGEST_TRY, UNTIL_DONE

READY = "planhop.ready_pieces"
DO_PIECE = "planhop.do_piece"

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 15.0


@workflow.defn(name="planhop.index", sandboxed=False)
class IndexWorkflow:
    @workflow.run
    async def run(self, job_id: str, pause: float) -> None:
        """One round of pieces. The next starts afresh, so that no job outgrows a workflow's history."""
        pieces: list[int] | None = await _activity(READY, job_id)
        if pieces is None:
            return
        if pieces:
            await asyncio.gather(*(_activity(DO_PIECE, job_id, piece) for piece in pieces))
        else:
            await workflow.sleep(timedelta(seconds=pause))
        workflow.continue_as_new(args=[job_id, _SHORTEST_PAUSE if pieces else min(2 * pause, _LONGEST_PAUSE)])


async def _activity(name: str, *ids: str | int) -> Any:
    return await workflow.execute_activity(
        name,
        args=ids,
        start_to_close_timeout=LONGEST_TRY,
        heartbeat_timeout=DEAD_AFTER,
        retry_policy=UNTIL_DONE,
    )


def indexing_queue(of_runs: str) -> str:
    return f"{of_runs}-indexing"


class IndexingQueue:
    """A `JobQueue`."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    async def put_job(self, job_id: str) -> None:
        client, name = await self._queue.connection()
        with self._queue.reaching():
            await client.start_workflow(
                IndexWorkflow.run,
                args=[job_id, _SHORTEST_PAUSE],
                id=f"index-{job_id}",
                task_queue=indexing_queue(name),
                task_timeout=TASK_LIMIT,
                rpc_timeout=CALL_LIMIT,
            )

    async def workers(self) -> int:
        """Each worker serves both queues."""
        return await self._queue.workers()
