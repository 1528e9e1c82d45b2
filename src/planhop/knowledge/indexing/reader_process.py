"""Reads files in a process of its own, so that none can hold up or bring down the one that asked."""

import asyncio
import os
import pickle
import subprocess
import sys
from contextlib import suppress

from planhop.core.errors import UnreadableFileError
from planhop.core.scope import Scope
from planhop.knowledge.index import Entry
from planhop.knowledge.indexing.entries import Change, make_entry
from planhop.knowledge.settings import KnowledgeSettings

_SLIGHT_BYTES = 10_000
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def is_slight(data: bytes) -> bool:
    """A short text, which can't unpack into more and is read sooner than a process starts."""
    return len(data) <= _SLIGHT_BYTES and b"\0" not in data and not data.startswith(b"%PDF")


class ReaderProcess:
    """One file at a time. Its process starts with the first, and again after one that ended it."""

    def __init__(self, settings: KnowledgeSettings, scope: Scope) -> None:
        self._settings, self._scope = settings, scope
        self._process: subprocess.Popen[bytes] | None = None

    async def make_entry(self, change: Change, seconds: float) -> tuple[Entry, list[str]]:
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _SERVE, *sys.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        try:
            async with asyncio.timeout(seconds):
                result = await asyncio.to_thread(self._exchange, self._process, change)
        except TimeoutError:
            await self.close()
            raise UnreadableFileError(
                f"it was not read within {seconds:g} s; split it, or raise server.limits.reading_seconds"
            ) from None
        except (EOFError, OSError, pickle.UnpicklingError):
            await self.close()
            raise UnreadableFileError(
                "its reader crashed or ran out of memory; split it or save it again"
            ) from None
        if isinstance(result, str):
            raise UnreadableFileError(result)
        return result

    async def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            await asyncio.to_thread(_reap, process)

    def _exchange(self, process: subprocess.Popen[bytes], change: Change) -> tuple[Entry, list[str]] | str:
        assert process.stdin and process.stdout
        pickle.dump((change, self._settings, self._scope), process.stdin)
        process.stdin.flush()
        result: tuple[Entry, list[str]] | str = pickle.load(process.stdout)
        return result


def _reap(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def serve() -> None:
    """The other end. It ends with its input."""
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a result
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            asked = pickle.load(sys.stdin.buffer)
            try:
                pickle.dump(make_entry(*asked), results)
            except UnreadableFileError as error:
                pickle.dump(str(error), results)
            results.flush()
