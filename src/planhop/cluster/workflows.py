"""The workflow of a run. It holds no state: that is the journal's."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

DRIVE = "planhop.drive"

DEAD_AFTER = timedelta(seconds=8)
"""Of silence from a worker."""
UNTIL_DONE = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=5))
"""An outage may last, so the journal, not a count of tries, tells when a run is hopeless."""
LONGEST_TRY = timedelta(days=1)


@workflow.defn(name="planhop.run", sandboxed=False)
class RunWorkflow:
    @workflow.run
    async def run(self, run_id: str) -> None:
        await workflow.execute_activity(
            DRIVE,
            run_id,
            start_to_close_timeout=LONGEST_TRY,
            heartbeat_timeout=DEAD_AFTER,
            retry_policy=UNTIL_DONE,
        )
