"""Which tools a run has beyond its documents. Nothing here starts one."""

from dataclasses import replace
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.core.tool import Tool
from planhop.knowledge.opensearch.settings import ClusterSettings, IndexPattern


def _service_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write the URL like https://example.com/api")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "a service's URL takes no password or query; name an environment variable for its key"
        )
    return url


_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
_Url = Annotated[str, AfterValidator(_service_url)]
_Command = Annotated[tuple[str, ...], Field(min_length=1)]


class QueryLimits(Record):
    max_rows: PositiveInt = 200
    seconds: PositiveFloat = 10


class DatabaseSettings(QueryLimits):
    url: str | None = None
    """A SQLAlchemy URL without its password."""
    file: SettingsPath | None = None
    """A SQLite file, in place of `url`."""
    password_env: str | None = None
    description: str = ""
    tables: tuple[str, ...] = ()
    """The only tables and views that may be read. By default, all in the default schema."""
    read_only_account: bool = False
    """Says that the account can't write. Needed where a connection can't be made read-only."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.url is None) == (self.file is None):
            raise ValueError("give either url or file")
        return self


class SearchSettings(Record):
    provider: Literal["searxng", "brave", "tavily"]
    url: _Url | None = None
    api_key_env: str | None = None
    """By default BRAVE_API_KEY or TAVILY_API_KEY."""
    results: Annotated[int, Field(ge=1, le=20)] = 5

    @model_validator(mode="after")
    def _has_a_url(self) -> Self:
        if self.provider == "searxng" and not self.url:
            raise ValueError("searxng needs the url of your server")
        return self


class OpenSearchSettings(ClusterSettings):
    indices: Annotated[tuple[IndexPattern, ...], Field(min_length=1)]
    """The only indices, aliases and data streams that may be read."""
    description: str = ""
    results: Annotated[int, Field(ge=1, le=100)] = 10


class ApiSettings(Record):
    file: SettingsPath
    """An OpenAPI 3 file, in JSON or YAML."""
    url: _Url | None = None
    """By default, the file's first server."""
    api_key_env: str | None = None
    operations: tuple[str, ...] = ()
    """The operations to offer. By default, all."""
    reads: tuple[str, ...] = ()
    """Operations that change nothing although they are not GET."""
    read_back: dict[str, str] = {}
    """For a write, the read that answers 404 until the write has taken effect."""


class PythonSettings(Record):
    seconds: PositiveFloat = 5
    megabytes: PositiveInt = 100


class FileSettings(Record):
    folder: SettingsPath
    writable: bool = True


class CommandSettings(Record):
    run: _Command
    """The program and its arguments. No shell reads them."""
    description: str = ""
    folder: SettingsPath | None = None
    env: tuple[str, ...] = ()
    """The environment variables that it is given, beyond PATH, HOME and the like."""
    seconds: PositiveFloat = 300
    writes: bool = True


class McpSettings(Record):
    run: _Command | None = None
    """The program and arguments of a server that speaks over stdio."""
    folder: SettingsPath | None = None
    env: tuple[str, ...] = ()
    url: _Url | None = None
    api_key_env: str | None = None
    tools: tuple[str, ...] = ()
    """The tools to offer. By default, all."""
    reads: tuple[str, ...] = ()
    """The tools that change nothing. Every other one is a write."""
    trust_hints: bool = False
    """Whether to believe the server when it marks a tool as read-only."""
    seconds: PositiveFloat = 60

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.run is None) == (self.url is None):
            raise ValueError("give either run or url")
        return self


class ToolSettings(Record):
    timeout: PositiveFloat = Tool.timeout
    """Seconds for one call of a tool that has no time-out of its own."""
    tables: QueryLimits = QueryLimits()
    """Limits on SQL over the store's own tables."""
    sql: dict[_Name, DatabaseSettings] = {}
    search: SearchSettings | None = None
    fetch: bool = False
    opensearch: OpenSearchSettings | None = None
    openapi: dict[_Name, ApiSettings] = {}
    python: PythonSettings | None = None
    files: FileSettings | None = None
    command: CommandSettings | None = None
    mcp: dict[_Name, McpSettings] = {}

    def timed(self, tool: Tool) -> Tool:
        return replace(tool, timeout=self.timeout) if tool.timeout == Tool.timeout != self.timeout else tool
