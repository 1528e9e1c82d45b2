"""What every job of a worker has in common."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NoReturn

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from planhop.core.errors import PlanhopError
from planhop.store.journal.holds import Claim

HEARTBEAT_SECONDS = 1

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
