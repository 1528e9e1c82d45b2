"""The lines at the foot of a terminal that are redrawn while work goes on."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from planhop.cli.terminal import Stream, Terminal, styled


class Footer:
    """A `body`, and below it a spinner with what is being done. Another thread draws them."""

    def __init__(self, stream: Stream, doing: str) -> None:
        self.body: RenderableType | None = None
        self.doing = doing
        self.asides = _Asides(stream)
        self._spinner = Spinner("dots", style="cyan")
        self._started = time.monotonic()

    def __rich__(self) -> RenderableType:
        seconds = time.monotonic() - self._started
        self._spinner.update(text=styled(self.doing, (f"  {seconds:.0f} s" if seconds >= 1 else "", "dim")))
        lines = [self.body, self._spinner]
        if bar := self.asides.bar:
            lines.append(styled((bar, "dim")))
        return Group(*filter(None, lines))


@contextmanager
def footer(terminal: Terminal, doing: str) -> Iterator[Footer]:
    """Drawn on standard error if that is a terminal, and gone afterwards."""
    shown = Footer(terminal.err, doing)
    if not terminal.err.is_tty:
        yield shown
        return
    live = Live(
        shown,
        console=terminal.err.console,
        transient=True,
        refresh_per_second=6,  # the local model wants the cores
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with live, redirect_stderr(shown.asides):
        yield shown


class _Asides(io.StringIO):
    """Stands in for standard error, so that the bar of a model's download is drawn in the footer."""

    encoding = "utf-8"

    def __init__(self, stream: Stream) -> None:
        super().__init__()
        self.bar = ""
        self._stream = stream
        self._unfinished = ""

    def write(self, text: str) -> int:
        written = text.replace("\x1b[A", "")  # how one bar moves up to another
        if "\r" in written:
            room = self._stream.console.width - len("^C ")  # an echo that wraps would upset the redrawing
            self.bar = written.rpartition("\r")[2].strip()[:room]
        else:
            *lines, self._unfinished = (self._unfinished + written).split("\n")
            for line in filter(str.strip, lines):
                self._stream.say((line, "dim"))
        return len(text)

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.file.fileno()
