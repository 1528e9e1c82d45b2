"""Keeps replies on disk, so that tuning one part does not pay again for the calls of the others."""

import asyncio
import json
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from planhop.core.errors import StoreError
from planhop.models.cache import digest
from planhop.models.chat import ChatModel, Prompt, Reply

_FORMAT = 1


class CachedReplies:
    """A repeated prompt gets the first reply again, with the usage that it had then.

    `sampling` stands for any settings that change the model's replies.
    """

    def __init__(self, model: ChatModel, folder: Path, sampling: str = "") -> None:
        self._model, self._folder, self._sampling = model, folder, sampling

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def window(self) -> int:
        return self._model.window

    @property
    def capable(self) -> bool:
        return self._model.capable

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        key = digest(_FORMAT, self.name, self._sampling, json.dumps(prompt, default=_plain))
        file = self._folder / f"{key}.json"
        if reply := await asyncio.to_thread(_read, file):
            if on_text and reply.text:
                on_text(reply.text)
            return reply
        reply = await self._model.complete(prompt, on_text)
        await asyncio.to_thread(_write, file, reply)
        return reply

    async def close(self) -> None:
        await self._model.close()


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else vars(value)


def _read(file: Path) -> Reply | None:
    try:
        return TypeAdapter(Reply).validate_json(file.read_bytes())
    except (OSError, ValueError):
        return None


def _write(file: Path, reply: Reply) -> None:
    partial = file.with_suffix(f".{secrets.token_hex(4)}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(TypeAdapter(Reply).dump_json(reply))
        partial.replace(file)
    except OSError as error:
        raise StoreError(f"can't write to {file.parent}: {error.strerror}; change reply_cache") from error
