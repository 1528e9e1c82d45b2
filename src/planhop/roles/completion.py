"""A model's reply while it is still arriving."""

import asyncio
from collections.abc import AsyncGenerator, Callable

from planhop.core.usage import Meter
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Prompt, Reply
from planhop.roles.sources import Sources


class Completion:
    """Whoever starts one either reads it to its end, or closes it."""

    def __init__(self, model: ChatModel, prompt: Prompt, sources: Sources, meter: Meter) -> None:
        self.prompt, self.sources = prompt, sources
        self.text = ""
        self._given = 0
        self._grown = asyncio.Event()
        self._call = asyncio.create_task(ask_text(model, prompt, meter, self._add))
        self._call.add_done_callback(lambda _: self._grown.set())

    async def until(self, enough: Callable[[str], object]) -> Reply | None:
        """The whole reply; or `None` as soon as `enough` is true of its beginning.

        Cancelled, it ends the call too.
        """
        while not self._call.done():
            if enough(self.text):
                return None
            self._grown.clear()
            try:
                await self._grown.wait()
            except asyncio.CancelledError:
                await self.close()
                raise
        reply = self._call.result()
        self.text = self.text if self._given else reply.text  # the pieces may have held its reasoning
        return reply

    async def pieces(self) -> AsyncGenerator[str]:
        """From the start, however much has been looked at already."""
        reply = None
        while reply is None:
            reply = await self.until(lambda text: len(text) > self._given)
            fresh, self._given = self.text[self._given :], len(self.text)
            yield fresh

    @property
    def truncated(self) -> bool:
        return self._call.result().truncated

    async def close(self) -> None:
        self._call.cancel()
        await asyncio.gather(self._call, return_exceptions=True)

    def _add(self, piece: str) -> None:
        self.text += piece
        self._grown.set()
