"""A service that the settings name, a request to it, and a reply."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypedDict

from pydantic import JsonValue

from planhop.core.errors import ToolError
from planhop.http.secrets import Secrets

Files = Sequence[tuple[str, tuple[str, bytes, str]]]
"""The parts of a multipart body: each a field, with a file's name, bytes and content type."""


@dataclass(frozen=True)
class Service:
    """A base URL from the settings, which needs no place in `allow`. Credentials go to its origin alone."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    may_be_private: bool = True
    sign: Callable[[str, str], Mapping[str, str]] | None = field(default=None, repr=False)
    """Headers for a method and a whole URL, made anew for every try."""


class Options(TypedDict, total=False):
    """What a request may have besides its method and path."""

    query: Mapping[str, Any] | None
    headers: Mapping[str, str] | None
    json: Any
    form: Mapping[str, Any] | None
    files: Files
    writes: bool | None
    """Unless this says otherwise, any method but GET and HEAD does."""


@dataclass(frozen=True)
class Response:
    url: str
    """Where the reply came from, after redirects."""
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    secrets: Secrets = field(default_factory=Secrets, repr=False)

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def text(self) -> str:
        header = Message()
        header["content-type"] = self.content_type
        try:
            text = self.body.decode(header.get_content_charset("utf-8"), "replace")
        except (LookupError, ValueError):
            text = self.body.decode(errors="replace")
        return self.secrets.hide(text.removeprefix("\ufeff"))

    @property
    def retry_after(self) -> float:
        value = self.headers.get("retry-after", "")
        try:
            date = parsedate_tz(value)
            return mktime_tz(date) - time.time() if date else float(value)
        except (ValueError, OverflowError):
            return 0

    def json(self) -> JsonValue:
        try:
            return self.secrets.hide_in(json.loads(self.body))
        except (ValueError, RecursionError):
            raise ToolError(f"{self.url} did not answer with JSON; check the service's URL") from None


class StatusError(ToolError):
    """The server refused a request."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response, self.status = response, response.status
