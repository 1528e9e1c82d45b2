"""The seam between planhop and any chat model."""

import json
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
    """One request."""

    messages: tuple[Message, ...]
    max_tokens: int = 256
    """The room wanted for the visible reply. A model that reasons is given more."""
    stable: int = 0
    """How many leading messages are the same on every call of this kind, and so are worth caching."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema for the reply. A server may ignore it, so callers go through `ask_json`."""
    grammar: str | None = None
    """A GBNF grammar for the reply. Only llama.cpp holds a model to it; others never see it."""
    stop: tuple[str, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    """Those that the reply may call."""
    leaning: tuple[str, float] | None = None
    """A word, and the log-odds that it gains among the reply's first tokens. Only llama.cpp heeds it."""


@dataclass(frozen=True)
class Reply:
    text: str
    """The reply itself, with any reasoning taken out."""
    usage: Usage
    truncated: bool = False
    """The reply was cut for lack of room."""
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
    return len(text.encode(errors="replace")) // 3 + 1


def estimate_prompt(prompt: Prompt) -> int:
    calls = [call for message in prompt.messages if message.role != "tool" for call in message.calls]
    shapes = [*map(vars, (*prompt.tools, *calls)), *filter(None, [prompt.schema])]
    texts = [json.dumps(shape, ensure_ascii=False, default=dict) for shape in shapes]
    return sum(map(estimate_tokens, [*texts, *(message.text for message in prompt.messages)]))


def well_formed(text: str) -> str:
    """Joins the halves of surrogate pairs, and replaces a lone one, which UTF-8 can't hold."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
