"""Which tools a run has beyond its documents. Nothing here starts one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.core.tool import Tool
from planhop.knowledge.settings import ClusterSettings, IndexPattern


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
    """Limits on SQL over the CSV files and sheets in the store."""

    max_rows: PositiveInt = 200
    """The most rows that a query gives."""
    seconds: PositiveFloat = 10
    """The time allowed for one query."""


class DatabaseSettings(QueryLimits):
    """A database that the model may query, and never change."""

    url: str | None = None
    """A SQLAlchemy URL without its password."""
    file: SettingsPath | None = None
    """A SQLite file, in place of `url`."""
    password_env: str | None = None
    """The environment variable that holds the password."""
    description: str = ""
    """What the database holds, for the planner."""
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
    """Turns on the `web_search` tool."""

    provider: Literal["searxng", "brave", "tavily"]
    """The search service."""
    url: _Url | None = None
    """The service's address. It is required for SearXNG, which needs `json` in its `search.formats`."""
    api_key_env: str | None = None
    """The environment variable that holds the key. By default, `BRAVE_API_KEY` or `TAVILY_API_KEY`."""
    results: Annotated[int, Field(ge=1, le=20)] = 5
    """How many results a search gives."""

    @model_validator(mode="after")
    def _has_a_url(self) -> Self:
        if self.provider == "searxng" and not self.url:
            raise ValueError("searxng needs the url of your server")
        return self


class OpenSearchSettings(ClusterSettings):
    """Turns on the `opensearch_indices`, `opensearch_mapping` and `opensearch_search` tools."""

    indices: Annotated[tuple[IndexPattern, ...], Field(min_length=1)]
    """The only indices, aliases, data streams and patterns that may be read."""
    description: str = ""
    """What the indices hold, for the planner."""
    results: Annotated[int, Field(ge=1, le=100)] = 10
    """How many hits a search gives."""


class ApiSettings(Record):
    """An HTTP API, each of whose operations becomes a tool. All but GET and HEAD are writes."""

    file: SettingsPath
    """An OpenAPI 3 file, in JSON or YAML."""
    url: _Url | None = None
    """The API's address. By default, the file's first server."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    operations: tuple[str, ...] = ()
    """The operations to offer, by id or as `POST /search`. By default, all."""
    reads: tuple[str, ...] = ()
    """Operations that change nothing although they are not GET."""
    read_back: dict[str, str] = {}
    """For a write, the read that answers 404 until the write has taken effect."""


class PythonSettings(Record):
    """Turns on the `python` tool, which runs the model's code in a sandbox. It needs the `python` extra."""

    seconds: PositiveFloat = 5
    """The time allowed for one piece of code."""
    megabytes: PositiveInt = 100
    """The memory allowed for it."""


class FileSettings(Record):
    """Turns on the `read_file`, `list_files` and `write_file` tools."""

    folder: SettingsPath
    """The only folder that they can reach."""
    writable: bool = True
    """`false` leaves `write_file` out."""


class CommandSettings(Record):
    """Turns on the `run_command` tool, which runs one fixed command."""

    run: _Command
    """The program and its arguments. No shell reads them."""
    description: str = ""
    """What the command does, for the planner."""
    folder: SettingsPath | None = None
    """Where it runs. By default, the current folder."""
    env: tuple[str, ...] = ()
    """The environment variables that it is given, beyond PATH, HOME and the like."""
    seconds: PositiveFloat = 300
    """The time allowed for it."""
    writes: bool = True
    """`false` says that it changes nothing, so that it runs without approval."""


class McpSettings(Record):
    """An MCP server whose tools the model may use. It needs the `mcp` extra."""

    run: _Command | None = None
    """The program and arguments of a server that speaks over stdio."""
    folder: SettingsPath | None = None
    """Where that program runs."""
    env: tuple[str, ...] = ()
    """The environment variables that the program is given, beyond PATH, HOME and the like."""
    url: _Url | None = None
    """The address of a server that speaks over HTTP, in place of `run`."""
    api_key_env: str | None = None
    """The environment variable with a key for `url`, which is sent as a bearer token."""
    tools: tuple[str, ...] = ()
    """The tools to offer. By default, all."""
    reads: tuple[str, ...] = ()
    """The tools that change nothing. Every other one is a write."""
    trust_hints: bool = False
    """Whether to believe the server when it marks a tool as read-only, with `readOnlyHint`."""
    seconds: PositiveFloat = 60
    """The time allowed for one call."""

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.run is None) == (self.url is None):
            raise ValueError("give either run or url")
        return self


class ToolSettings(Record):
    """The tools that a run has, beyond searching its documents."""

    timeout: PositiveFloat = Tool.timeout
    """Seconds for one call of a tool that has no time-out of its own."""
    tables: QueryLimits = QueryLimits()
    """Limits on SQL over the store's own tables."""
    sql: dict[_Name, DatabaseSettings] = {}
    search: SearchSettings | None = None
    fetch: bool = False
    """Turns on the `fetch` tool, which reads pages from the hosts in `http.allow`."""
    opensearch: OpenSearchSettings | None = None
    openapi: dict[_Name, ApiSettings] = {}
    python: PythonSettings | None = None
    files: FileSettings | None = None
    command: CommandSettings | None = None
    mcp: dict[_Name, McpSettings] = {}

    def each(self) -> Iterator[tuple[str, "ToolSettings"]]:
        """Each table that turns tools on: its name, such as `tools.sql.sales`, and settings with it alone."""
        for kind, value in self:
            if isinstance(value, dict):
                for name, one in value.items():
                    yield f"tools.{kind}.{name}", ToolSettings().model_copy(update={kind: {name: one}})
            elif value and kind not in ("tables", "timeout"):
                yield f"tools.{kind}", ToolSettings().model_copy(update={kind: value})

    def timed(self, tool: Tool) -> Tool:
        return replace(tool, timeout=self.timeout) if tool.timeout == Tool.timeout != self.timeout else tool
