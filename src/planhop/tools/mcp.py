"""The tools of an MCP server, over stdio or HTTP."""

import asyncio
import importlib
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planhop.core.errors import OutcomeUnknownError, SettingsError, ToolError, did_you_mean, missing_extra
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.http.secrets import Secrets, read_secret, read_token
from planhop.tools.results import outcome_of
from planhop.tools.schemas import identifier, self_contained
from planhop.tools.settings import McpSettings

if TYPE_CHECKING:
    from mcp import Client, types

_MOST_PAGES = 50
_LONGEST_DESCRIPTION = 1000
_REFUSED_UNREAD = (-32700, -32600, -32601, -32602)  # JSON-RPC: not parsed, no such method, bad parameters


class McpServer:
    """One session for all callers. The SDK must close it in the task that opened it, so it has its own."""

    def __init__(self, name: str, settings: McpSettings) -> None:
        self._name = name
        self._settings = settings
        self._environment = {variable: read_secret(variable) for variable in settings.env}
        self._key = read_token(settings.api_key_env) if settings.api_key_env else ""
        self._secrets = Secrets([self._key, *self._environment.values()])
        self._session: tuple[asyncio.Task[None], asyncio.Future[Client]] | None = None
        self._ending: set[asyncio.Task[None]] = set()

    async def tools(self) -> list[Tool]:
        try:
            await asyncio.to_thread(importlib.import_module, "mcp")
        except ImportError:
            raise missing_extra("tools.mcp", "mcp") from None
        client = await self._client()
        listed: dict[str, types.Tool] = {}
        cursor = None
        try:
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                listed |= {each.name: each for each in page.tools}
                if not (cursor := page.next_cursor):
                    break
        except Exception as error:
            self._drop(client)
            raise ToolError(self._about(f"did not list its tools ({_cause(error)})")) from None
        for name in (*self._settings.tools, *self._settings.reads):
            if name not in listed:
                raise SettingsError(self._about(f"has no tool {name!r}; {did_you_mean(name, listed)}"))
        return [self._tool(listed[name]) for name in self._settings.tools or listed]

    async def close(self) -> None:
        self._drop()
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _tool(self, listed: "types.Tool") -> Tool:
        hinted = self._settings.trust_hints and listed.annotations and listed.annotations.read_only_hint
        writes = not (hinted or listed.name in self._settings.reads)
        returns = self_contained(listed.output_schema) if listed.output_schema else None
        # Structured content must be an object, so servers wrap any other value in {"result": ...}.
        wrapped = returns is not None and list(returns.get("properties", ())) == ["result"]

        async def call(arguments: Arguments, context: ToolContext) -> Outcome:
            result = await self._call(listed.name, arguments, writes)
            value: Any = result.structured_content
            if value is None:
                value = _text(result)
            elif wrapped and isinstance(value, dict):
                value = value.get("result")
            if value in (None, "") and not writes:
                return Outcome(found=False, note=f"{listed.name} found nothing")
            return outcome_of(self._secrets.hide_in(value))

        description = self._secrets.hide(" ".join((listed.description or listed.name).split()))
        return Tool(
            name=f"{self._name}_{identifier(listed.name)}",
            description=description[:_LONGEST_DESCRIPTION],
            parameters=self_contained(listed.input_schema),
            call=call,
            writes=writes,
            returns=returns["properties"]["result"] if returns and wrapped else returns,
            timeout=2 * self._settings.seconds + 5,
        )

    async def _call(self, name: str, arguments: Arguments, writes: bool) -> "types.CallToolResult":
        from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

        client = await self._client()
        # A tool that reports an error may have done half of its work first.
        failure = OutcomeUnknownError if writes else ToolError
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            if isinstance(error, ConnectionClosedError | SessionNotFoundError) or not isinstance(
                error, MCPError
            ):
                self._drop(client)
            elif error.code in _REFUSED_UNREAD:
                failure = ToolError
            raise failure(self._about(f"failed in {name}: {_cause(error)}")) from None
        if result.is_error:
            raise failure(self._about(f"failed in {name}: {_text(result)}"))
        return result

    async def _client(self) -> "Client":
        if not self._session or self._session[0].done():
            ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
            self._session = asyncio.create_task(self._hold(ready)), ready
        holder, ready = self._session
        either: list[asyncio.Future[Any]] = [holder, ready]
        await asyncio.wait(either, timeout=self._settings.seconds, return_when=asyncio.FIRST_COMPLETED)
        if ready.done():
            return ready.result()
        cause = _cause(holder.exception()) if holder.done() and not holder.cancelled() else "no answer"
        if self._session and self._session[0] is holder:
            self._drop()
        raise ToolError(self._about(f"can't be reached ({cause}); check tools.mcp.{self._name}"))

    async def _hold(self, ready: "asyncio.Future[Client]") -> None:
        try:
            async with self._connect() as client:
                ready.set_result(client)
                with suppress(asyncio.CancelledError):  # the way out, which lets the SDK shut down in order
                    await asyncio.Event().wait()
        except Exception:
            if not ready.done():  # after that, each call hears of its own failure
                raise

    def _drop(self, client: "Client | None" = None) -> None:
        """Ends the session, unless another has already taken the place of `client`'s."""
        if not self._session:
            return
        holder, ready = self._session
        if client is None or (ready.done() and ready.result() is client):
            self._session = None
            self._ending.add(holder)
            holder.add_done_callback(self._ending.discard)
            holder.cancel()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator["Client"]:
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        settings = self._settings
        async with AsyncExitStack() as stack:
            transport: Any
            if settings.run:
                program, *arguments = settings.run
                server = StdioServerParameters(
                    command=program, args=arguments, env=self._environment, cwd=settings.folder
                )
                # Its log may hold the secrets that it was given.
                nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
                transport = stdio_client(server, nowhere)
            else:
                headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
                http = httpx2.AsyncClient(headers=headers, timeout=settings.seconds, trust_env=False)
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    settings.url or "", http_client=http, keep_open_on_network_error=True
                )
            yield await stack.enter_async_context(Client(transport, read_timeout_seconds=settings.seconds))

    def _about(self, fault: str) -> str:
        return " ".join(self._secrets.hide(f"the MCP server {self._name} {fault}").split())[:500]


def _cause(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _text(result: "types.CallToolResult") -> str:
    parts = (
        getattr(getattr(block, "resource", block), "text", f"[{block.type}]") for block in result.content
    )
    return "\n".join(parts)
