"""Deletes old runs."""

import time

from planhop.conversations.store import ConversationStore
from planhop.core.errors import InputError
from planhop.memory.store import Memory
from planhop.store.journal.store import Journal

_DAY = 24 * 3600
_BATCH = 200
"""Appends wait while a batch is deleted."""


async def prune(
    journal: Journal,
    memory: Memory,
    conversations: ConversationStore,
    brand: str,
    days: float,
    *,
    unfinished: bool,
) -> int:
    if not days >= 0:
        raise InputError(f"can't keep runs for {days} days; give 0 or more")
    moment, deleted = time.time() - days * _DAY, 0
    while runs := await journal.idle_before(brand, moment, _BATCH, unfinished=unfinished):
        ids = {run_id for _, run_id in runs}
        # These first, so that an interruption leaves nothing behind for good.
        await memory.forget_runs([*runs, *await conversations.forget_runs(brand, ids, moment)])
        await journal.delete(ids)
        deleted += len(runs)
    return deleted
