"""`serve`, `worker` and `mcp`: the commands that go on until they are stopped."""

import gc
import signal
from contextlib import suppress
from typing import Annotated

import typer

from planhop.cli import options
from planhop.cli.session import Session


def serve(
    session: Session,
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. Any but loopback needs keys.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on; 0 takes a free one.")
    ] = 8000,
    model: options.Model = None,
) -> None:
    """Serve the web page, the shop widget and the HTTP API."""
    from planhop.server import create_app
    from planhop.server.http_server import HttpServer

    def announce() -> None:
        _freeze_imports()
        session.terminal.out.write(f"Serving on {server.url}")
        session.terminal.note("Ctrl-C stops it. Unfinished runs go on at the next start.")

    server = HttpServer(create_app(session.app), host, port, announce)
    session.wait(server.listen())


def worker(
    session: Session,
    slots: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="How many runs to do at once.  [default: temporal.slots]"),
    ] = None,
    model: options.Model = None,
) -> None:
    """Drive the runs, and index the files, that Temporal hands out."""
    import asyncio

    from planhop.worker.service import running_worker

    app = session.app

    async def work() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # on Windows
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running_worker(app, slots) as name:
            session.terminal.out.write(f"Worker {name} is ready")
            session.terminal.note("Ctrl-C stops it. What it has not finished by then goes to another.")
            await stop.wait()

    session.wait(work())


def mcp(session: Session, model: options.Model = None) -> None:
    """Serve search and ask to an MCP client, over standard input and output."""
    from planhop.integrations.mcp import mcp_server

    session.require_store(unless_tools=True)
    session.wait(mcp_server(session.app).run_stdio_async())


def _freeze_imports() -> None:
    """A full collection stops every run while it walks all that was imported, so put that out of its way."""
    gc.freeze()
    gc.set_threshold(10_000)
