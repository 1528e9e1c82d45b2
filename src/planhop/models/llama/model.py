"""A local chat model. Making one is instant; it starts at its first call."""

import asyncio
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from planhop.models.background import Once
from planhop.models.chat import Prompt, Reply
from planhop.models.llama.engine import Engine
from planhop.models.llama.files import CachedGguf, GgufFile, find_gguf
from planhop.models.settings import ChatSettings
from planhop.models.thinking import ReplyStream

_CAPABLE_BILLIONS = 6.5
_CAPABLE_FILE_BYTES = 3.8e9  # seven billion weights at four bits


class LocalModel:
    """Calls run one at a time, in the order that they came."""

    def __init__(self, spec: ChatSettings, cache_dir: Path, threads: int) -> None:
        self.name = spec.name
        self.capable = _looks_capable(spec.name) if spec.capable is None else spec.capable
        self.window = spec.window or (16384 if _looks_capable(spec.name) else 8192)
        self._cache_dir, self._threads = cache_dir, threads
        self._file = Once(lambda: self.files.fetch())
        self._turns = ThreadPoolExecutor(1, "planhop-chat")
        self._lock = threading.Lock()
        self._engine: Engine | None = None

    @cached_property
    def files(self) -> GgufFile | CachedGguf:
        return find_gguf(self.name, self._cache_dir)

    async def load(self) -> Engine:
        if self._engine and self._engine.server.running:
            return self._engine
        return await asyncio.to_thread(self._start, await self._file.get())

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        engine, loop = await self.load(), asyncio.get_running_loop()
        client, stream = engine.server.connect(), ReplyStream(on_text)
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def hand_over(piece: str) -> None:
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

        work = loop.run_in_executor(self._turns, engine.complete, client, prompt, hand_over)
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                stream.add(piece)
            reply = await work
        finally:
            work.cancel()
            client.abort()
        return replace(reply, text=stream.finish())

    async def close(self) -> None:
        await asyncio.to_thread(self._stop)

    def _start(self, file: Path) -> Engine:
        with self._lock:
            if not (self._engine and self._engine.server.running):
                self._engine = Engine(file, self._cache_dir, self.window, self._threads)
                self.window = self._engine.window
            return self._engine

    def _stop(self) -> None:
        with self._lock:
            if self._engine:
                self._engine.server.stop()
            self._engine = None


def _looks_capable(name: str) -> bool:
    """By the size in its name, as in "Qwen3-8B" or "Mixtral-8x7B", or else by the size of its file."""
    path = Path(name).expanduser()
    if size := re.search(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:[._]\d)?)([bm])(?![a-z])", path.name.lower()):
        return size[3] == "b" and int(size[1] or 1) * float(size[2].replace("_", ".")) >= _CAPABLE_BILLIONS
    try:
        return path.stat().st_size >= _CAPABLE_FILE_BYTES
    except OSError:
        return False
