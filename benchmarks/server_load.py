"""What the server adds to a run under load, and how soon it answers a health check while it indexes.

    python benchmarks/server_load.py runs      # 200 streaming runs at once
    python benchmarks/server_load.py health    # needs the default encoders

`planhop serve` is one process with a SQLite store, and the clients are another.

`runs`: a scripted model waits 1.5 s to plan and 2.2 s to answer, and the plan's two tools wait 0.3 s side by
side. Encoders answer at once, so this measures the server and the engine, not retrieval. A run's added time
is from sending its POST to reading the end of its event stream, less those 4 s. In `steady`, the clients
start evenly over 4 s and each asks again as soon as it has its answer. In `burst`, all ask at the same
instant. An error is any status but 202 and 200, a gap in the events, or an answer that is not the scripted
one.
"""

import argparse
import asyncio
import gc
import json
import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np

from planhop.models.encoders import Entailment

PLANNING, TOOL, ANSWERING = 1.5, 0.3, 2.2
WAITS = PLANNING + TOOL + ANSWERING
PLAN = 'E1 = order_status("A1")\nE2 = stock_of("raincoat")'
ANSWER = "Order A1 has left the warehouse in Leeds [S1]. The raincoat is in stock in every size [S2]."
EXAMPLES = Path(__file__).parent.parent / "examples"


async def order_status(order: str) -> str:
    """Where an order is."""
    await asyncio.sleep(TOOL)
    return f"Order {order} has left the warehouse in Leeds."


async def stock_of(product: str) -> str:
    """Whether a product is in stock."""
    await asyncio.sleep(TOOL)
    return f"The {product} is in stock in every size."


class Instant:
    """Every encoder."""

    name = "instant"

    async def embed(self, texts, kind):
        return np.full((len(texts), 4), 0.5, dtype=np.float32)

    async def score(self, query, texts):
        return [0.0] * len(texts)

    async def judge(self, pairs):
        return [Entailment(1.0, 0.0, 0.0)] * len(pairs)


def scripted_models():
    from planhop import ScriptedModel
    from planhop.models.library import Models

    def saying(text, seconds):
        model = ScriptedModel(lambda _: model.prompts.clear() or asyncio.sleep(seconds, text))
        return model

    planner, solver = saying(PLAN, PLANNING), saying(ANSWER, ANSWERING)
    chat = {"planner": planner, "reviewer": solver, "executor": ScriptedModel(), "solver": solver}
    return Models(chat=chat, embedder=Instant(), reranker=Instant(), entailer=Instant())


def serve(store: str, scripted: bool) -> None:
    from planhop import Planhop
    from planhop.cli import main

    config = {"server": {"limits": {"requests_a_minute": 10**6, "runs": 10**4}}}
    options = {"model": scripted_models(), "tools": [order_status, stock_of]} if scripted else {}
    main(["serve", "--port", "0"], build=lambda *_, **__: Planhop(store, config=config, **options))


@asynccontextmanager
async def server_process(kind: str):
    with tempfile.TemporaryDirectory() as store:
        command = (sys.executable, __file__, kind, "--serve", store)
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        try:
            yield int((await process.stdout.readline()).rpartition(b":")[2])
        finally:
            process.terminate()
            await process.wait()


class Client:
    """One connection of plain HTTP/1.1. A library's pool would add more time than the server does."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    @asynccontextmanager
    async def to(cls, port: int):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            yield cls(reader, writer)
        finally:
            writer.close()

    async def request(self, line: str, body: bytes = b"", kind: str = "application/json") -> str:
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
        self._writer.write(f"{head}\r\n\r\n".encode() + body)
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        if length := re.search(r"content-length: (\d+)", head):
            content = await self._reader.readexactly(int(length[1]))
        else:
            content = b""
            while size := int(await self._reader.readline(), 16):
                content += (await self._reader.readexactly(size + 2))[:-2]
            await self._reader.readline()
        if head.split()[1] not in ("200", "202"):
            raise ValueError(content.decode())
        return content.decode()


async def added_to_one_run(client: Client) -> float:
    question = json.dumps({"question": "Where is order A1, and is the raincoat in stock?"}).encode()
    began = time.perf_counter()
    run_id = json.loads(await client.request("POST /api/runs", question))["run_id"]
    stream = await client.request(f"GET /api/runs/{run_id}/events")
    added = time.perf_counter() - began - WAITS
    numbers = [int(number) for number in re.findall(r"^id: (\d+)$", stream, re.MULTILINE)]
    answer = json.loads(stream.rpartition("data: ")[2])["answer"]
    if numbers != list(range(len(numbers))) or answer["answer"] != ANSWER.replace("[S", "[") or added < 0:
        raise ValueError(f"events {numbers}, answer {answer['answer']!r}, {added:.3f} s added")
    return added


async def crowd(port: int, clients: int, rounds: int, spread: float) -> tuple[list[float], list[Exception]]:
    added, errors = [], []

    async def one(delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            async with asyncio.timeout(120), Client.to(port) as client:
                added.extend([await added_to_one_run(client) for _ in range(rounds)])
        except (OSError, EOFError, ValueError, KeyError) as error:
            errors.append(error)

    await asyncio.gather(*(one(spread * number / clients) for number in range(clients)))
    return added, errors


async def cpu_seconds(port: int) -> float:
    async with Client.to(port) as client:
        found = re.search(r"^process_cpu_seconds_total (.+)$", await client.request("GET /metrics"), re.M)
    return float(found[1]) if found else float("nan")  # only Linux reports it


def percentiles(seconds: list[float]) -> str:
    if len(seconds) < 2:
        return "too few to say"
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    figures = {"p50": cuts[49], "p95": cuts[94], "max": max(seconds)}
    return ", ".join(f"{name} {1000 * value:.0f} ms" for name, value in figures.items())


async def runs(options: argparse.Namespace) -> None:
    async with server_process("runs") as port:
        await crowd(port, 2, 1, 0)  # to warm up
        for name, rounds, spread in (("steady", options.rounds, WAITS), ("burst", 1, 0)):
            before = await cpu_seconds(port)
            added, errors = await crowd(port, options.clients, rounds, spread)
            cpu = 1000 * (await cpu_seconds(port) - before) / max(len(added), 1)
            print(
                f"{name}: {options.clients} at once, {len(added)} runs, {len(errors)} errors; "
                f"added {percentiles(added)}; server CPU {cpu:.1f} ms a run",
                *map(repr, errors[:3]),
            )


def upload_of(notes: int) -> bytes:
    """The example filings and handbook, and notes of about ten passages each, in shuffled words."""
    files = {file.name: file.read_bytes() for file in [*EXAMPLES.glob("filings/*"), *EXAMPLES.glob("docs/*")]}
    words, dice = (EXAMPLES / "docs/history.md").read_text().split(), random.Random(0)
    for number in range(notes):
        paragraphs = (" ".join(dice.choices(words, k=130)) for _ in range(10))
        files[f"note-{number}.txt"] = "\n\n".join(paragraphs).encode()
    part = '--edge\r\nContent-Disposition: form-data; name="files"; filename="{}"\r\n\r\n'
    return b"".join(part.format(name).encode() + data + b"\r\n" for name, data in files.items()) + b"--edge--"


async def probe_during(port: int, name: str, work) -> str:
    began, waits, working = time.perf_counter(), [], asyncio.create_task(work)
    async with Client.to(port) as client:
        while not working.done():
            asked = time.perf_counter()
            await client.request("GET /health")
            waits.append(time.perf_counter() - asked)
            await asyncio.sleep(0.02)
    print(f"{name} for {time.perf_counter() - began:.0f} s: {len(waits)} checks, {percentiles(waits)}")
    return working.result()


async def health(options: argparse.Namespace) -> None:
    """From a cold start, so loading the models counts too."""

    async def asking(client: Client) -> str:
        question = {"question": "Who founded the company?", "strategy": "oneshot"}
        run_id = json.loads(await client.request("POST /api/runs", json.dumps(question).encode()))["run_id"]
        return await client.request(f"GET /api/runs/{run_id}/events")

    async with server_process("health") as port, Client.to(port) as client:
        form = upload_of(options.notes), "multipart/form-data; boundary=edge"
        stream = await probe_during(port, "indexing", client.request("POST /api/documents", *form))
        print(len(json.loads(stream.rpartition("data: ")[2])["added"]), "files were added")
        if options.chat:
            stream = await probe_during(port, "the local chat model", asking(client))
            print(json.loads(stream.rpartition("data: ")[2])["answer"]["usage"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["runs", "health"])
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=5, help="runs for each client, in `steady`")
    parser.add_argument("--notes", type=int, default=100, help="files to index besides the examples")
    parser.add_argument("--chat", action="store_true", help="also probe while the local chat model answers")
    parser.add_argument("--serve", metavar="STORE", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        serve(given.serve, given.kind == "runs")
    else:
        gc.disable()  # a pause in the clients would be counted against the server
        asyncio.run({"runs": runs, "health": health}[given.kind](given))
