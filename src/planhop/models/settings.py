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
    """One chat model, for when its name alone does not say enough."""

    name: str = ""
    """Any form that `--model` takes; beside `url`, the name that the server knows the model by."""
    url: str | None = None
    api_key_env: str | None = None
    """The environment variable that holds the key. The key itself never goes in settings."""
    window: PositiveInt | None = None
    capable: bool | None = None
    temperature: NonNegativeFloat | None = None
    """This and the rest are for hosted models. What is not set is left to the model."""
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    max_tokens: PositiveInt | None = None
    """The most that one call may write, reasoning included."""
    timeout: PositiveFloat = 300
    """Seconds of silence. A server on a CPU can read for minutes before its first token."""


class ModelSettings(Record):
    default: _Name | ChatSettings = "HuggingFaceTB/SmolLM3-3B"
    planner: _Name | ChatSettings | None = None
    executor: _Name | ChatSettings | None = None
    reviewer: _Name | ChatSettings | None = None
    solver: _Name | ChatSettings | None = None

    embedder: _Name = "intfloat/e5-small-v2"
    reranker: _Name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reader: _Name = "deepset/roberta-base-squad2"
    entailer: _Name = "cross-encoder/nli-MiniLM2-L6-H768"

    threads: PositiveInt | None = None
    """For local models. By default, the cores that this process may use, up to 8."""
    cache_dir: _Path = Field(default_factory=default_cache_dir)
    reply_cache: _Path | None = None
    """A folder that keeps every chat reply and gives it again for the same prompt. For tuning."""

    def chat(self, role: Role) -> ChatSettings:
        chosen: str | ChatSettings = getattr(self, role) or self.default
        return ChatSettings(name=chosen) if isinstance(chosen, str) else chosen
