"""The seam between planhop and any chat model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from planhop.core.usage import Usage


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model is told of it, for native tool calls."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    """Those that an assistant's message made. A tool's message has the one that it answers."""


@dataclass(frozen=True)
class Prompt:
    """One request. Sampling is always greedy where the provider allows it."""

    messages: tuple[Message, ...]
    max_tokens: int = 256
    stable: int = 0
    """How many leading messages are the same on every call of this kind, and so are worth caching."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema for the reply. A server may ignore it, so callers go through `ask_json`."""
    grammar: str | None = None
    """A GBNF grammar for the reply. Only llama.cpp holds a model to it; others never see it."""
    stop: tuple[str, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    """Those that the reply may call."""


@dataclass(frozen=True)
class Reply:
    text: str
    """The reply itself, with any reasoning taken out."""
    usage: Usage
    truncated: bool = False
    """The reply hit `max_tokens`."""
    calls: tuple[ToolCall, ...] = ()


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def window(self) -> int:
        """Tokens of prompt and reply together."""

    @property
    def capable(self) -> bool:
        """Whether it can use the whole plan language, read whole passages and write long answers."""

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        """Raises `ModelError`. `on_text` gets the reply's pieces as they come, on the caller's loop."""

    async def close(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """A little above what common tokenizers give, so that text budgeted with it fits."""
    return len(text.encode()) // 3 + 1
