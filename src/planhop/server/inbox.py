"""The inbox's work in the background, and its live streams."""

import asyncio
import json
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NoReturn

from fastapi import Request

from planhop.app.api import Internals
from planhop.app.recording import Recorder
from planhop.conversations.watching import Watcher
from planhop.core.errors import PlanhopError, StoreError
from planhop.server.problems import logger
from planhop.server.streams import frame
from planhop.shop.support.letters import mail_unseen

_LONGEST_PAUSE = 5.0


def watcher_of(request: Request) -> Watcher:
    watcher: Watcher = request.app.state.watcher
    return watcher


def changed_frame(version: int) -> str:
    return frame(json.dumps({"type": "changed", "sequence": version}), "changed", version)


async def keep_up(internals: Internals, brands: Collection[str]) -> None:
    await asyncio.gather(_catch_up(internals, brands), _keep_mailing(internals, brands))


async def _catch_up(internals: Internals, brands: Collection[str]) -> None:
    for brand in brands:
        try:
            await Recorder(internals.components, internals.teams).catch_up(brand)
        except PlanhopError as error:
            logger.warning("the earlier conversations of %s wait for the next start: %s", brand, error)


async def _keep_mailing(internals: Internals, brands: Collection[str]) -> NoReturn:
    store, settings = internals.components.conversations, internals.components.settings
    shops = {brand: shop for brand in brands if (shop := settings.of_brand(brand).shop)}
    waits = {brand: shop.support.mail_after_seconds for brand, shop in shops.items()}
    while True:
        await asyncio.sleep(min([_LONGEST_PAUSE, *waits.values()]))
        for brand, shop in shops.items():
            with suppress(StoreError):
                for id_ in await store.undelivered(brand, time.time() - waits[brand]):
                    if thread := await store.thread(brand, id_):
                        await mail_unseen(
                            store, thread, internals.teams.shop(brand).customers.mail, shop.name
                        )
