"""The workflows of a run and of an indexing job. They know only ids: the state is in the store."""

import asyncio
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy

DRIVE = "planhop.drive"
READY = "planhop.ready_pieces"
DO_PIECE = "planhop.do_piece"

SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 15.0
DEAD_AFTER = timedelta(seconds=8)
"""Of silence from a worker."""
UNTIL_DONE = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=5))
"""An outage may last, so the journal, not a count of tries, tells when a run is hopeless."""
LONGEST_TRY = timedelta(days=1)


@workflow.defn(name="planhop.run", sandboxed=False)
class RunWorkflow:
    @workflow.run
    async def run(self, run_id: str) -> None:
        await _activity(DRIVE, run_id)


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
        workflow.continue_as_new(args=[job_id, SHORTEST_PAUSE if pieces else min(2 * pause, _LONGEST_PAUSE)])


async def _activity(name: str, *ids: str | int) -> Any:
    return await workflow.execute_activity(
        name,
        args=ids,
        start_to_close_timeout=LONGEST_TRY,
        heartbeat_timeout=DEAD_AFTER,
        retry_policy=UNTIL_DONE,
    )
