"""The `[temporal]` settings."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from planhop.core.record import Record


def _address(text: str) -> str:
    if not re.fullmatch(r"(https?://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}/?", text):
        raise ValueError(
            "it should be a host and port, as in http://localhost:7233, or with https:// for TLS"
        )
    return text.rstrip("/")


class TemporalSettings(Record):
    url: Annotated[str, AfterValidator(_address)]
    namespace: str = "default"
    api_key_env: str | None = None
    queue: str = Field(default="planhop", pattern=r"^[\w.-]{1,100}$")
    """The start of the task queues' names. The store's id follows, so that no job reaches a stranger."""
    slots: PositiveInt = 16
    """How many runs one worker drives at once."""
    indexing_slots: PositiveInt = 1
    """How many pieces of indexing one worker does at once, besides. One keeps a local embedder busy."""
