"""`planhop worker` and `planhop serve` in processes of their own, to kill and to freeze."""

import asyncio
import json
import sys
from pathlib import Path

from planhop import Planhop, ScriptedModel, ToolContext, tool
from planhop.cli import main
from tests.fakes import fake_models

RUN = {"run": {"preapproved": ["pay", "pay_by_key"], "strategy": "rewoo"}}


def tools_in(folder, stalls=False):
    """One that `stalls` says where it has got to, and waits there until the file `go` appears."""

    async def reach(place):
        if stalls:
            print(place, flush=True)
            while not (folder / "go").exists():
                await asyncio.sleep(0.02)
            await asyncio.sleep(0.02)  # as a connection would take

    async def look() -> str:
        await reach("looking")
        return "seen"

    async def pay(amount: int) -> str:
        await reach("paying")
        with (folder / "paid").open("a") as ledger:
            ledger.write(f"{amount} ")
        return "paid"

    async def pay_by_key(amount: int, context: ToolContext) -> str:
        await reach("paying")
        (folder / f"paid-{context.idempotency_key}").write_text(str(amount))
        return "paid"

    async def was_paid(amount: int) -> str | None:
        return "paid" if str(amount) in paid(folder) else None

    return [
        look,
        tool(pay, writes=True, read_back=was_paid),
        tool(pay_by_key, writes=True, read_back=was_paid, idempotent=True),
    ]


def paid(folder):
    return [amount for file in sorted(folder.glob("paid*")) for amount in file.read_text().split()]


class Processes:
    def __init__(self, location, folder):
        self._given, self._started = [location, folder], []

    async def start(self, *command, config):
        """Its tools stall. `ready` is the first line that it printed."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", __name__, *self._given, json.dumps(config), *command),
            cwd=Path(__file__).parents[2],
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        self._started.append(process)
        process.ready = await until_it_says(process, "")
        return process

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for process in self._started:
            if process.returncode is None:
                process.kill()
            await process.wait()


async def until_it_says(process, words):
    said = []
    async for line in process.stdout:
        said.append(line.decode())
        if words in said[-1]:
            return said[-1].strip()
    raise AssertionError(f"it ended without saying {words!r}:\n{''.join(said)}")


def build(store, **_):
    tools, chat = tools_in(Path(sys.argv[2]), stalls=True), ScriptedModel(capable=False)
    return Planhop(store, config=json.loads(sys.argv[3]), model=fake_models(chat), tools=tools)


if __name__ == "__main__":
    sys.exit(main([*sys.argv[4:], "--store", sys.argv[1]], build=build))
