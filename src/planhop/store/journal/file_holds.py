"""Holds on one machine: file locks, which the system frees when their process dies."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from planhop.core.errors import StoreError
from planhop.store.database import Connection
from planhop.store.journal.holds import Claim, Hold, taken

_TRIES, _PAUSE = 25, 0.02


class FileHolds:
    """No claim can take one from a living process, so none is ever lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @asynccontextmanager
    async def holding(self, name: str, claim: Claim) -> AsyncIterator[Hold]:
        lock = await self._take(name)
        try:
            yield Hold(name)
        finally:
            # Before the release, so that whoever had opened this file finds it gone, and makes another.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    def held(self, db: Connection, names: Collection[str]) -> set[str]:
        return set(filter(self._is_held, names))

    def require(self, db: Connection, hold: Hold) -> None:
        pass

    async def _take(self, name: str) -> FileLock:
        """Waits a moment, for a stream that was just abandoned or a listing that is testing the lock."""
        lock = self._lock(name)
        for _ in range(_TRIES):
            try:
                self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)  # the store's own
                lock.acquire()
            except Timeout:
                await asyncio.sleep(_PAUSE)
            except OSError as error:
                raise StoreError(
                    f"can't write to {self._folder}: {error.strerror}; choose another --store"
                ) from error
            else:
                return lock
        raise taken(name)

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._folder / name.encode().hex(), blocking=False, thread_local=False)

    def _is_held(self, name: str) -> bool:
        lock = self._lock(name)
        if not Path(lock.lock_file).exists():
            return False
        try:
            with lock:
                return False
        except Timeout:
            return True
