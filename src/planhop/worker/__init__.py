"""`planhop worker`: does the jobs that Temporal hands out."""

import asyncio

from planhop.app.api import Planhop
from planhop.core.errors import missing_extra

try:
    from planhop.worker.service import running_worker
except ImportError:
    raise missing_extra("a worker", "temporal") from None

__all__ = ["work"]


async def work(planhop: Planhop, *, slots: int | None = None) -> None:
    """Takes jobs until it is cancelled. It is for a `Planhop` that has your own tools or agents."""
    async with running_worker(planhop, slots):
        await asyncio.Event().wait()
