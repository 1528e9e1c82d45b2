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
    """With this table, runs and indexing go through Temporal to `planhop worker` processes."""

    url: Annotated[str, AfterValidator(_address)]
    """The Temporal server's host and port, with `https://` for TLS."""
    namespace: str = "default"
    """The Temporal namespace."""
    api_key_env: str | None = None
    """The environment variable that holds an API key. It turns TLS on, whatever `url` says. Neither keys nor
    TLS have been tried against a server that takes them.
    """
    queue: str = Field(default="planhop", pattern=r"^[\w.-]{1,100}$")
    """The start of the task queues' names, which the store's id follows. Give a restored copy of a store
    another `queue`.
    """
    slots: PositiveInt = 16
    """How many runs one worker does at once; `--slots` overrules it. Use 1 or 2 with a local chat model."""
    indexing_slots: PositiveInt = 1
    """How many pieces of indexing one worker does at once, besides. One keeps a local embedder busy."""
