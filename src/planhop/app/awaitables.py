"""One set of methods for blocking and async callers alike."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextlib import aclosing, suppress
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from planhop.core.answer import Answer
from planhop.core.events import Event, RunEnded

T = TypeVar("T")
P = ParamSpec("P")


class Background:
    """An event loop on a thread of its own, so that blocking calls work anywhere, notebooks included."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_serve, args=(self._loop,), name="planhop", daemon=True).start()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C

    def stop(self) -> None:
        with self._starting:
            if self._loop:
                self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    with suppress(asyncio.CancelledError):
        loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


class Call(Generic[T]):
    """Work that starts when you `await` it, or when you call `wait()`."""

    def __init__(self, work: Coroutine[Any, Any, T], background: Background) -> None:
        self._work = work
        self._background = background

    def __await__(self) -> Generator[Any, None, T]:
        return self._work.__await__()

    def wait(self) -> T:
        return self._background.run(self._work)


class RunCall(Call[Answer]):
    """A call that gives an `Answer`; or, with `async for`, the run's events as they happen."""

    def __init__(self, events: AsyncGenerator[Event], background: Background) -> None:
        super().__init__(_last_word(events), background)
        self._events = events

    def __aiter__(self) -> AsyncGenerator[Event]:
        self._work.close()
        return _ending_last(self._events)


async def _ending_last(events: AsyncGenerator[Event]) -> AsyncGenerator[Event]:
    """Holds `RunEnded` back until the run is let go of, so that whoever sees it can resume at once."""
    ending = []
    async with aclosing(events):
        async for event in events:
            if isinstance(event, RunEnded):
                ending.append(event)
            else:
                yield event
    for event in ending:
        yield event


async def _last_word(events: AsyncGenerator[Event]) -> Answer:
    async with aclosing(events):
        endings = [event.answer async for event in events if isinstance(event, RunEnded)]
    return endings[-1]


class _HasBackground(Protocol):
    @property
    def _background(self) -> Background: ...


Owner = TypeVar("Owner", bound=_HasBackground)


def call(
    method: Callable[Concatenate[Owner, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Owner, P], Call[T]]:
    @wraps(method)
    def start(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> Call[T]:
        return Call(method(self, *args, **kwargs), self._background)

    return start


def run_call(
    method: Callable[Concatenate[Owner, P], AsyncGenerator[Event]],
) -> Callable[Concatenate[Owner, P], RunCall]:
    @wraps(method)
    def start(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> RunCall:
        return RunCall(method(self, *args, **kwargs), self._background)

    return start
