"""Deletes old runs, and what is kept beside them."""

import time

from planhop.app.components import Components
from planhop.core.errors import InputError
from planhop.memory.grids import GridStore
from planhop.shop.carts import Carts

_DAY = 24 * 3600
_BATCH = 200
"""Appends wait while a batch is deleted."""


async def prune(components: Components, brand: str, days: float, *, unfinished: bool) -> int:
    if not days >= 0:
        raise InputError(f"can't keep runs for {days} days; give 0 or more")
    journal, conversations = components.journal, components.conversations
    moment, deleted = time.time() - days * _DAY, 0
    while runs := await journal.idle_before(brand, moment, _BATCH, unfinished=unfinished):
        ids = {run_id for _, run_id in runs}
        # These first, so that an interruption leaves nothing behind for good.
        await components.memory.forget_runs([*runs, *await conversations.forget_runs(brand, ids, moment)])
        await journal.delete(ids)
        deleted += len(runs)
    if messages := await conversations.forget_runless(brand, moment):
        await components.memory.forget_runs(messages)
    await GridStore(components.store).prune(brand, days)
    await Carts(components.store).prune(brand, days)
    return deleted
