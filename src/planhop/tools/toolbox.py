"""The tools that the settings ask for, built on first use."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from planhop.core.errors import SettingsError, ToolError
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.http.client import HttpClient
from planhop.knowledge.within import EVERYTHING, Within
from planhop.models.chat import ChatModel
from planhop.tools.settings import ToolSettings

if TYPE_CHECKING:
    from planhop.knowledge.tables import StoredTable
    from planhop.tools.mcp import McpServer
    from planhop.tools.opensearch import IndexTools
    from planhop.tools.sql.stored import StoredTables


class Toolbox:
    """`tables` and `table_database` are those of `Knowledge`. A brand that has tables gets a tool for them.

    Each kind of tool is imported only if it is asked for. `http` and `executor` stay the caller's to close.
    """

    def __init__(
        self,
        settings: ToolSettings,
        http: HttpClient,
        executor: ChatModel,
        *,
        tables: Callable[[Scope, Within], Awaitable[Sequence[StoredTable]]] | None = None,
        table_database: Callable[[Scope], Awaitable[Path]] | None = None,
    ) -> None:
        self._settings = settings
        self._http = http
        self._executor = executor
        self._tables = tables
        self._table_database = table_database
        self._stored: StoredTables | None = None
        self._opensearch: IndexTools | None = None
        self._configured: dict[str, list[Tool]] | None = None
        self._building = asyncio.Lock()
        self._servers: dict[str, McpServer] = {}
        self._listed: dict[str, list[Tool]] = {}
        self._down_until: dict[str, float] = {}

    async def tools(self, allows: Callable[[str], bool] = lambda _: True) -> list[Tool]:
        """`allows` takes the name of a table of the settings, such as `tools.sql.sales`.

        An MCP server that is down is left out with a warning, and tried again a minute later.
        """
        async with self._building:
            if self._configured is None:
                self._configured = await self._build()
            servers = [name for name in self._settings.mcp if allows(f"tools.mcp.{name}")]
            listed = await asyncio.gather(*map(self._server_tools, servers))
            tools = [*chain(*(own for table, own in self._configured.items() if allows(table)), *listed)]
        for name, count in Counter(["tables", *(tool.name for tool in tools)]).items():
            if count > 1:
                raise SettingsError(
                    f"two tools are named {name}; rename one in the settings, or leave it out"
                )
        return tools

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))
        if self._opensearch:
            await self._opensearch.close()

    async def _server_tools(self, name: str) -> list[Tool]:
        from planhop.tools.mcp import McpServer

        if name not in self._servers:
            self._servers[name] = McpServer(name, self._settings.mcp[name])
        if name not in self._listed and time.monotonic() >= self._down_until.get(name, 0):
            try:
                self._listed[name] = await self._servers[name].tools()
            except ToolError as error:
                self._down_until[name] = time.monotonic() + 60
                logging.getLogger(__name__).warning("%s", error)
        return self._listed.get(name, [])

    async def tables_tool(self, scope: Scope, within: Within = EVERYTHING) -> Tool | None:
        if not (self._tables and self._table_database and (tables := await self._tables(scope, within))):
            return None
        from planhop.tools.sql.stored import StoredTables

        if not self._stored:
            self._stored = StoredTables(
                self._tables, self._table_database, self._settings.tables, self._executor
            )
        return self._stored.tool(tables, within)

    async def tables_described(self, scope: Scope, within: Within, tokens: int) -> str:
        has_tables = await self.tables_tool(scope, within)
        return await self._stored.described(scope, within, tokens) if has_tables and self._stored else ""

    async def _build(self) -> dict[str, list[Tool]]:
        tools = await asyncio.to_thread(self._local_tools)
        for name, database in self._settings.sql.items():
            from planhop.tools.sql.querying import database_tool

            tools[f"tools.sql.{name}"] = [await database_tool(name, database, self._executor)]
        if self._settings.opensearch:
            from planhop.tools.opensearch import IndexTools

            self._opensearch = self._opensearch or IndexTools(self._settings.opensearch)
            tools["tools.opensearch"] = await self._opensearch.tools()
        return tools

    def _local_tools(self) -> dict[str, list[Tool]]:
        """Those that need no connection to be built. It reads files, so it blocks."""
        settings, tools = self._settings, {}
        if settings.search:
            from planhop.tools.web import search_tool

            tools["tools.search"] = [search_tool(settings.search, self._http)]
        if settings.fetch:
            from planhop.tools.web import fetch_tool

            if not self._http.settings.allow:
                raise SettingsError('tools.fetch can reach nothing; list hosts in http.allow, or "*" for all')
            tools["tools.fetch"] = [fetch_tool(self._http)]
        for name, api in settings.openapi.items():
            from planhop.tools.openapi.tools import openapi_tools

            tools[f"tools.openapi.{name}"] = openapi_tools(name, api, self._http)
        if settings.python:
            from planhop.tools.python import python_tool

            tools["tools.python"] = [python_tool(settings.python)]
        if settings.files:
            from planhop.tools.files import file_tools

            tools["tools.files"] = file_tools(settings.files)
        if settings.command:
            from planhop.tools.command import command_tool

            tools["tools.command"] = [command_tool(settings.command)]
        return tools
