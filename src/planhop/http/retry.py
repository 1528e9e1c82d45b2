"""The one retry loop. What is worth another try, and after how long, is for each caller to say."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


async def retrying(
    attempt: Callable[[], Awaitable[T]], pause_after: Callable[[Exception, int], float | None]
) -> T:
    """`pause_after` takes a failure and the number of retries so far. It gives seconds, or None to raise."""
    retries = 0
    while True:
        try:
            return await attempt()
        except Exception as error:
            if (pause := pause_after(error, retries)) is None:
                raise
        await asyncio.sleep(pause)
        retries += 1
