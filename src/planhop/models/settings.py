"""Which models to use. Nothing here loads one."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, StringConstraints

from planhop.core.record import Record

Role = Literal["planner", "executor", "reviewer", "solver"]
ROLES: tuple[Role, ...] = ("planner", "executor", "reviewer", "solver")

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Path = Annotated[Path, AfterValidator(Path.expanduser)]


def default_cache_dir() -> Path:
    if chosen := os.environ.get("PLANHOP_CACHE"):
        return Path(chosen).expanduser()
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return (Path(base) if base else Path.home() / ".cache") / "planhop"


class ChatSettings(Record):
    """Any chat model can be written as a table with these keys, where its name does not say enough."""

    name: str = ""
    """Any form that `--model` takes; beside `url`, the name that the server knows the model by."""
    url: str | None = None
    """The address of an OpenAI-compatible server, such as `http://localhost:8080/v1`."""
    api_key_env: str | None = None
    """The environment variable that holds the key. By default, the provider's usual one."""
    window: PositiveInt | None = None
    """Tokens of prompt and reply together. By default: for a local model 8,192, or 16,384 from about 7B
    parameters; for Ollama `OLLAMA_CONTEXT_LENGTH` or 4,096; for OpenAI, Anthropic and Google 128,000;
    otherwise 32,000.
    """
    capable: bool | None = None
    """Whether it gets the whole plan language, whole passages and long answers, or is treated as a small
    model. By default true if it is hosted, or from about 7B parameters, going by its name or file size.
    """
    temperature: NonNegativeFloat | None = None
    """For sampling by a hosted model. By default, the model's own."""
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    """For sampling by a hosted model. By default, the model's own."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """For a hosted model. Ollama and a URL get the word as it is; a provider gets its nearest setting. By
    default, the model's own.
    """
    max_tokens: PositiveInt | None = None
    """The most that a hosted model may write in one call, reasoning included. By default, the reply's room
    and 16,000 more for reasoning, within `window`.
    """
    timeout: PositiveFloat = 300
    """Seconds that a hosted model may stay silent. A server on a CPU can read for minutes first."""


class EncoderSettings(Record):
    """A reranker on a server can be written as a table with these keys."""

    name: str = ""
    """`URL#NAME` or `PROVIDER:NAME`; beside `url`, the name that the server knows the model by."""
    url: str | None = None
    """The server's address, such as `http://localhost:8080/v1`."""
    api_key_env: str | None = None
    """The environment variable that holds the key. By default, the provider's usual one, or
    `PLANHOP_MODEL_KEY` for a URL.
    """
    batch: PositiveInt = 32
    """The most texts in one request."""
    timeout: PositiveFloat = 120
    """Seconds for one request."""


class EmbedderSettings(EncoderSettings):
    """An embedder on a server can be written as a table with these keys."""

    query_prefix: str | None = None
    """What the model was trained to see before a query. By default nothing, or `query: ` for E5."""
    passage_prefix: str | None = None
    """The same for a passage: `passage: ` for E5. After changing it, run `planhop add --rebuild`."""


class ModelSettings(Record):
    """Which models to use. A chat model is given as a name that `--model` takes, or as a table."""

    default: _Name | ChatSettings = "HuggingFaceTB/SmolLM3-3B"
    """The chat model of every role below that names none."""
    planner: _Name | ChatSettings | None = None
    """The chat model that writes plans."""
    executor: _Name | ChatSettings | None = None
    """The chat model that does the work inside a step, such as writing a SQL query."""
    reviewer: _Name | ChatSettings | None = None
    """The chat model that decides whether the results are enough, or the plan must change."""
    solver: _Name | ChatSettings | None = None
    """The chat model that writes the answer."""

    embedder: _Name | EmbedderSettings = "intfloat/e5-small-v2"
    """Finds passages by their meaning: a local model, or a server's, as `URL#NAME`, `openai:NAME`,
    `ollama:NAME` or a table. After changing it, run `planhop add --rebuild`.
    """
    reranker: _Name | EncoderSettings = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """Orders the passages that were found: a local model, or a server's, as `URL#NAME`, `cohere:NAME` or a
    table.
    """
    reader: _Name = "deepset/roberta-base-squad2"
    """Guesses a value from a passage, for the next search of a chain."""
    entailer: _Name = "cross-encoder/nli-MiniLM2-L6-H768"
    """Judges sentences for `planhop verify`, and is loaded for nothing else."""

    threads: PositiveInt | None = None
    """CPU threads for local models. By default, the cores that this process may use, up to 8."""
    cache_dir: _Path = Field(default_factory=default_cache_dir)
    """Where prepared models are kept. By default, `PLANHOP_CACHE` or `~/.cache/planhop`."""
    reply_cache: _Path | None = None
    """A folder that keeps every chat reply, in plain text, and repeats it for the same prompt. It is for
    tuning; never share it between users.
    """

    def chat(self, role: Role) -> ChatSettings:
        chosen: str | ChatSettings = getattr(self, role) or self.default
        return ChatSettings(name=chosen) if isinstance(chosen, str) else chosen
