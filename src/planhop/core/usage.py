"""What a run may spend, and what it has spent."""

from __future__ import annotations

import time

from pydantic import Field, PositiveInt

from planhop.core.errors import OutOfBudgetError
from planhop.core.record import Record


class Usage(Record):
    """Chat-model work. `input_tokens` includes `cached_tokens`."""

    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0

    @property
    def uncached_tokens(self) -> int:
        """The tokens that cost time and money: read afresh, or written."""
        return self.input_tokens - self.cached_tokens + self.output_tokens

    def __sub__(self, other: Usage) -> Usage:
        return Usage(**{name: count - getattr(other, name) for name, count in self})

    def __add__(self, other: Usage) -> Usage:
        if not (other.model_calls or other.input_tokens or other.cached_tokens or other.output_tokens):
            return self  # as for most events
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class Budget(Record):
    """The most that one run may spend. When a part runs out, the run answers from what it has found."""

    steps: PositiveInt = 30
    """Steps of the plan. A `for each` is one step; skipped and blocked steps are free."""
    tokens: PositiveInt = 100_000
    """Tokens that the chat models read afresh or write. Cached tokens are free."""
    seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    """Running time. Time spent waiting for a person, or interrupted, is free."""

    def __mul__(self, times: int) -> Budget:
        return Budget(steps=self.steps * times, tokens=self.tokens * times, seconds=self.seconds * times)


class Meter:
    """Times one piece of work and counts its model calls, also for the run that it is part of."""

    def __init__(self, limit: int | None = None, parent: Meter | None = None) -> None:
        self.usage = Usage()
        self._started = time.perf_counter()
        self._limit = limit
        self._parent = parent

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def child(self) -> Meter:
        return Meter(parent=self)

    def record(self, usage: Usage) -> None:
        self.usage += usage
        if self._parent:
            self._parent.record(usage)

    @property
    def exhausted(self) -> bool:
        spent = self._limit is not None and self.usage.uncached_tokens >= self._limit
        return spent or bool(self._parent and self._parent.exhausted)

    def require_tokens(self) -> None:
        if self.exhausted:
            raise OutOfBudgetError("token")
