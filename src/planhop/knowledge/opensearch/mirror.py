"""Brings OpenSearch in line with the store.

The two are compared, and no list of changes is kept. So there is one mend for a kill, an outage, a lost index
and a restored backup, and any number of processes may be making it at once.
"""

from collections.abc import AsyncIterator, Mapping
from functools import partial

from planhop.knowledge.digests import digest_of
from planhop.knowledge.opensearch import rows
from planhop.knowledge.opensearch.remote import Remote
from planhop.knowledge.opensearch.rows import Stamps, Tally
from planhop.knowledge.sql import reads
from planhop.store.database import Database

_BATCH = 500
_PASSES = 3


class Mirror:
    def __init__(self, database: Database, remote: Remote) -> None:
        self._database = database
        self._remote = remote

    async def is_in_step(self, brand: str, version: int) -> bool:
        """Without reading the store's passages: the mark says what they came to at that version."""
        remote = self._remote
        mark = await remote.mark(brand) if await remote.exists() else None
        if not mark or mark["version"] != version:
            return False
        return bool(mark == _mark(version, await remote.tallies(brand)))

    async def catch_up(self, brand: str) -> None:
        """If the store changed meanwhile, it may have undone another process's work, and so goes again."""
        if not await self._remote.exists():
            await self._remote.create()
        for _ in range(_PASSES):
            version = await self._version(brand)
            wanted: dict[int, Tally] = {}
            async for block, stamps, differs in self._compared(brand):
                if stamps:
                    wanted[block] = _tally(stamps)
                if differs:
                    await self._mend(brand, block, stamps)
            await self._remote.refresh()
            if await self._version(brand) == version:
                await self._remote.set_mark(brand, _mark(version, wanted))
                return

    async def differences(self, brand: str) -> tuple[int, int]:
        """How many passages OpenSearch lacks, and how many it has that the store has not."""
        lacking = stale = 0
        async for block, stamps, differs in self._compared(brand):
            if differs:
                held = await self._remote.stamps_in(brand, block)
                lacking += len(stamps.items() - held.items())
                stale += len(held.items() - stamps.items())
        return lacking, stale

    async def _compared(self, brand: str) -> AsyncIterator[tuple[int, Stamps, bool]]:
        """Each block that either side has, with the store's stamps, and whether OpenSearch's differ."""
        await self._remote.refresh()
        held = await self._remote.tallies(brand)
        for block in sorted(held.keys() | await self._database.read(partial(rows.blocks, brand=brand))):
            stamps = await self._database.read(partial(rows.stamps_in, brand=brand, block=block))
            yield block, stamps, held.get(block, (0, 0)) != _tally(stamps)

    async def _mend(self, brand: str, block: int, stamps: Stamps) -> None:
        held = await self._remote.stamps_in(brand, block)
        await self._remote.delete(brand, held.keys() - stamps.keys())
        lacking = sorted(row for row, _ in stamps.items() - held.items())
        for start in range(0, len(lacking), _BATCH):
            read = partial(rows.documents, brand=brand, numbers=lacking[start : start + _BATCH])
            await self._remote.put(brand, await self._database.read(read))

    async def _version(self, brand: str) -> int:
        return (await self._database.read(partial(reads.state, brand=brand))).version


def _tally(stamps: Stamps) -> Tally:
    return Tally(len(stamps), sum(stamps.values()))


def _mark(version: int, tallies: Mapping[int, Tally]) -> dict[str, int | str]:
    plain = sorted((block, *tally) for block, tally in tallies.items())
    return {"version": version, "tallies": digest_of(plain).hex()}
