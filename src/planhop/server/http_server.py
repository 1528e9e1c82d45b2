"""Serves the app on a socket until it is told to stop."""

import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from fastapi import FastAPI

from planhop.core.errors import InputError, SettingsError
from planhop.server.sites import is_loopback

_BACKLOG = 2048
_GRACE_SECONDS = 5


class HttpServer(uvicorn.Server):
    """Binds at once, so that a taken port is one clear line, and port 0 gives a free one."""

    def __init__(
        self, app: FastAPI, host: str, port: int, on_ready: Callable[[], None] = lambda: None
    ) -> None:
        if not (is_loopback(host) or app.state.gate.settings.has_keys):
            raise SettingsError(
                f"without keys, anyone who can reach {host} could use the server; "
                "add server.keys to the settings, or leave out --host"
            )
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            self._socket = socket.create_server(address, family=family, backlog=_BACKLOG)
        except (OSError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (")[0].lower()
            raise InputError(
                f"can't listen on {host}:{port}: {cause}; choose another --host or --port"
            ) from None
        # Accepted connections inherit it. Without it, each small event would wait for the last one's ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._app, self._on_ready = app, on_ready
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        super().__init__(
            uvicorn.Config(
                app,
                lifespan="on",
                ws="none",
                log_config=None,
                access_log=False,  # a query may hold what a user searched for
                server_header=False,
                backlog=_BACKLOG,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )

    async def listen(self) -> None:
        with self._socket:
            # A store that can't be opened fails here, in one line, and not as uvicorn's traceback.
            await self._app.state.gate.internals.planhop.runs(limit=0)
            await self.serve([self._socket])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._app.state.runs.stop()  # first, or uvicorn would wait for streams that never end
        self._app.state.watcher.stop()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn would raise the signal again afterwards, before the models and stores are closed."""
        self.force_exit, self.should_exit = self.should_exit, True
