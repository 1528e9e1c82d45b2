"""One command's hold on the `Planhop` object, and the one place where its failures become a line."""

from __future__ import annotations

import os
import shlex
import signal
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from planhop.cli.terminal import Terminal
from planhop.core.errors import InputError, PlanhopError

if TYPE_CHECKING:
    from asyncio import Runner

    from planhop.app.api import Planhop
    from planhop.app.settings import Settings
    from planhop.store.location import Location

T = TypeVar("T")
Build = Callable[..., "Planhop"]
"""Called as `Planhop` is: with the store, `config` and `model`."""

INTERRUPTED = 130
PIPE_CLOSED = 141


class Session:
    def __init__(self, given: dict[str, str | None], build: Build | None) -> None:
        """`given` are the options store, config, user, brand and model."""
        self.terminal = Terminal()
        self.after_interrupt = ""
        """How to go on, should Ctrl-C come now."""
        self.exit_code = 0
        self._given = given
        self.build = build
        self._open = ExitStack()
        self._tables: Mapping[str, Any] | None = None

    @cached_property
    def app(self) -> Planhop:
        from planhop.app.api import Internals, Planhop, with_scope

        given = self._given
        app = (self.build or Planhop)(
            given["store"], config=self._tables or given["config"], model=given["model"]
        )
        if not self._tables:
            self._open.enter_context(self._runner)
        self._open.callback(lambda: self.wait(app.close()))
        components = Internals.of(app).components
        if not given["user"]:
            return with_scope(app, components.access.operator(self.brand))
        key = components.settings.server.keys.get(self.user)
        groups = key.groups if key and key.brand == self.brand else ()
        return app.for_user(self.user, brand=self.brand, groups=groups)

    def reopen(self, tables: Mapping[str, Any]) -> None:
        """From now on, `app` has these settings in place of the file's."""
        if opened := vars(self).pop("app", None):
            self.wait(opened.close())
        elif not self._tables:
            self._open.enter_context(self._runner)
        self._tables = tables

    @property
    def settings_file(self) -> Path:
        return Path(self._given["config"] or "planhop.toml")

    @property
    def user(self) -> str:
        return self._given["user"] or "default"

    @property
    def brand(self) -> str:
        return self._given["brand"] or "default"

    @property
    def has_team(self) -> bool:
        settings = self.settings.of_brand(self.brand)
        return bool(settings.shop or settings.team.agents)

    @cached_property
    def settings(self) -> Settings:
        from planhop.app.settings import load_settings

        return load_settings(self._given["config"])

    @cached_property
    def _runner(self) -> Runner:
        from asyncio import Runner

        return Runner()

    def wait(self, work: Awaitable[T]) -> T:
        """Ctrl-C cancels the work, lets it tidy up, and is then raised here."""

        async def result() -> T:
            return await work

        return self._runner.run(result())

    @property
    def store(self) -> Location:
        from planhop.store.location import location_of

        configured, given = self.settings.store, self._given["store"]
        return location_of(given) if given else configured

    @property
    def has_store(self) -> bool:
        """Opening a store makes one, so a command that would only read it looks first."""
        store = self.store
        return not isinstance(store, Path) or os.path.exists(store)  # noqa: PTH110 (`Path` may raise)

    def require_store(self, *, unless_tools: bool = False) -> None:
        other_sources = self.has_team or self.settings.of_brand(self.brand).tools.model_fields_set
        if not (self.has_store or self.settings.knowledge.indices or (unless_tools and other_sources)):
            raise InputError(
                f"the store is empty: there is no folder {self.store}; "
                "run `planhop add PATH` first, or name another with --store"
            )

    def command(self, *words: str, with_model: bool = True) -> str:
        """A command to copy, with the options that lead back to this store."""
        given = self._given if with_model else self._given | {"model": None}
        if given["store"] and not isinstance(self.store, Path):
            given = given | {"store": str(self.store)}  # without its password
        options = [word for name, value in given.items() if value for word in (f"--{name}", value)]
        return shlex.join(["planhop", *words, *options])

    def fail(self, message: str) -> None:
        """Reports a failure. The command goes on, but will not exit with 0."""
        self.exit_code = 1
        self.terminal.error(message)

    def perform(self, command: Callable[[], None]) -> int:
        """Runs a command, closes what it opened, and gives the exit code."""
        code = self._reporting(self._require_values) or self._reporting(command)
        # Closing waits for any thread that is still computing. Ctrl-C now ends the process at once.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            closing_code = self._reporting(self._open.close)
        finally:
            signal.signal(signal.SIGINT, handler)
        return code or closing_code

    def _reporting(self, work: Callable[[], None]) -> int:
        try:
            work()
        except PlanhopError as error:
            self.fail(str(error))
        except KeyboardInterrupt:
            if self.terminal.err.is_tty:
                self.terminal.err.write("")  # past the ^C that the terminal has echoed
            self.terminal.error("; ".join(filter(None, ["interrupted", self.after_interrupt])))
            return INTERRUPTED
        except BrokenPipeError:
            self._abandon_output("the output was closed before all of it was written")
            return PIPE_CLOSED
        except OSError as error:
            self._abandon_output(str(error))
            return 1
        return self.exit_code

    def _require_values(self) -> None:
        for name, value in self._given.items():
            if value is not None and not value.strip():  # as from an unset shell variable
                raise InputError(f"--{name} is empty; give it a value, or leave it out")

    def _abandon_output(self, message: str) -> None:
        with suppress(OSError):
            self.terminal.error(message)
        for stream in (self.terminal.out, self.terminal.err):
            try:
                stream.file.flush()
            except OSError:  # Python would try again at exit, and complain
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.file.fileno())
