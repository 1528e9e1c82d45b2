"""The job of driving one run."""

from contextlib import aclosing

from temporalio import activity

from planhop.app.api import Internals
from planhop.cluster.workflows import DRIVE
from planhop.core.events import RunEnded, RunResumed
from planhop.engine.state import RunState
from planhop.worker.activities import attempt


class RunJobs:
    def __init__(self, internals: Internals, worker: str) -> None:
        self._backstage, self._worker = internals, worker

    @activity.defn(name=DRIVE)
    async def drive(self, run_id: str) -> None:
        journal = self._backstage.components.journal
        # The hold comes first: whoever made the job has it until the run is stored.
        async with attempt() as claim, journal.driving(run_id, claim) as hold:
            if (scope := await journal.owner(run_id)) is None:
                return
            driver = self._backstage.runner(scope)
            history = await journal.events(scope, run_id) if claim.attempt > 1 else []
            if history and isinstance(history[-1], RunEnded):  # the last worker may have died just then
                await driver.remember(RunState.of(history))
                return
            async with aclosing(driver.take_up(hold, RunResumed(queued=True, worker=self._worker))) as events:
                async for _ in events:
                    pass
