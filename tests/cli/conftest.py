import asyncio
import io
import json
import signal
import sys
from dataclasses import dataclass

import pytest

from planhop import Planhop, ScriptedModel, tool
from planhop.cli import main
from planhop.models.settings import ROLES
from tests.fakes import fake_models
from tests.integrations.kit import answer_from


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def error(self):
        """The one line of a command that failed."""
        assert self.code != 0
        (line,) = self.err.splitlines()
        return line


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


class Cli:
    """Runs commands in this process, on word-overlap encoders.

    `replies` are the planner's, which with `alone` is the solver too.
    """

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.tools = []
        self.models = []

    def __call__(self, *arguments, replies=(), typed="", terminal=False, alone=False):
        def build(store, *, config, model):
            self.models.append(model)
            silent = dict.fromkeys(ROLES, ScriptedModel(lambda _: "", capable=False))
            planner = ScriptedModel(replies)
            solver = planner if alone else ScriptedModel(answer_from, capable=False)
            models = fake_models(silent | {"planner": planner, "solver": solver})
            return Planhop(store, config=config, model=models, tools=self.tools)

        wrap = Terminal if terminal else io.TextIOWrapper
        out = wrap(io.BytesIO(), encoding="utf-8")
        err = out if terminal else wrap(io.BytesIO(), encoding="utf-8")
        with self.monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", wrap(io.BytesIO(typed.encode()), encoding="utf-8"))
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            code = main(arguments, build=build)
        out.flush()
        err.flush()
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """In a folder of its own, with two documents under docs/ and no store yet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/mill.md").write_text("Ada Quill founded Harbour Mill.\n")
    (tmp_path / "docs/ada.md").write_text("Ada Quill was born in Leeds.\n")
    return Cli(monkeypatch)


@pytest.fixture
def stocked(cli):
    assert cli("add", "docs").code == 0
    return cli


@pytest.fixture
def refunds(stocked):
    """The refunds that a write tool has sent."""
    sent = []

    @tool(writes=True)
    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        sent.append((order, amount))
        return "refunded"

    stocked.tools.append(refund)
    return sent


@pytest.fixture
def press_ctrl_c():
    """Stands in for any slow async call, during which the user gives up."""

    async def press(*_):
        signal.raise_signal(signal.SIGINT)
        await asyncio.Event().wait()

    # A job that a shell starts in the background inherits an order to ignore Ctrl-C.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press
    signal.signal(signal.SIGINT, inherited)
