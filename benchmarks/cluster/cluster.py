"""The servers and the processes, and a client that keeps to whichever replica answers."""

import asyncio
import json
import os
import random
import socket
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import httpx
import uvicorn

from planhop import Planhop

ROOT = Path(__file__).parents[2]


async def servers(*arguments):
    environment = os.environ | {"PLANHOP_SERVERS_NAME": "benchmark", "PLANHOP_FSYNC": "on"}
    process = await asyncio.create_subprocess_exec(
        "bash", ROOT / ".ci/servers", *arguments, env=environment, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await process.communicate()
    assert process.returncode == 0, f".ci/servers {' '.join(arguments)} failed"
    return [line.partition("=")[2] for line in printed.decode().splitlines()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, config, http, log):
        self.config, self._http, self._log = config, http, log
        self.workers, self.replicas, self._all = [], {}, []
        self.broken_streams = 0

    async def add_worker(self):
        self.workers.append(worker := await self._start("worker"))
        return worker

    async def add_replica(self, port=None):
        port = port or free_port()
        self.replicas[port] = await self._start("serve", "--port", str(port))

    async def _start(self, *command):
        """As a supervisor would, it tries again if the process ends before it is ready."""
        for _ in range(20):
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "benchmarks.cluster.node", json.dumps(self.config), *command),
                cwd=ROOT,
                stdout=asyncio.subprocess.PIPE,
                stderr=self._log,
            )
            self._all.append(process)
            if ready := await process.stdout.readline():
                process.name = ready.decode().split()[1]
                return process
        raise RuntimeError(f"{command[0]} does not start; see {self._log.name}")

    async def stop(self):
        for process in self._all:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def serve_customer(self, order, use):
        """Asks, follows and approves. Gives the run's id and the events that were streamed."""
        run_id, events = await self._ask(order, use), []
        while True:
            try:
                await self._read_stream(run_id, events)
                ending = events[-1]["answer"] if events and events[-1]["type"] == "run_ended" else None
                if ending and ending["status"] != "waiting":
                    return run_id, events
                if ending:
                    await self._call("POST", f"/{run_id}/decisions", json={"type": "approve"})
                    continue
            except httpx.HTTPError:
                pass
            self.broken_streams += 1
            await asyncio.sleep(0.2)

    async def _ask(self, order, use):
        """After a failure it looks before it asks again, as the run may have been stored."""
        place, has_tried = {"conversation": f"order-{order}"}, False
        while True:
            with suppress(httpx.HTTPError):
                if has_tried and (stored := await self._call("GET", "", params=place)):
                    return stored[0]["run_id"]
                has_tried = True
                asking = {"question": f"Please {use} order {order}.", **place}
                return (await self._call("POST", "", json=asking))["run_id"]
            await asyncio.sleep(0.2)

    async def _read_stream(self, run_id, events):
        after = {"Last-Event-ID": str(events[-1]["sequence"])} if events else {}
        async with self._http.stream("GET", self._url(f"/{run_id}/events"), headers=after) as stream:
            stream.raise_for_status()
            async for line in stream.aiter_lines():
                if line.startswith("data: ") and "sequence" in (event := json.loads(line[6:])):
                    events.append(event)

    async def _call(self, method, path, **options):
        return (await self._http.request(method, self._url(path), **options)).raise_for_status().json()

    def _url(self, path):
        return f"http://127.0.0.1:{random.choice([*self.replicas])}/api/runs{path}"

    async def journal(self):
        """Every run, with its events, as a new process finds them."""
        async with Planhop(self.config["store"], config={}) as app:
            return [(run, await app.events(run.run_id)) for run in await app.runs()]


@asynccontextmanager
async def cluster_in(outside, *, slots, seconds=60):
    """`seconds` is a run's time budget."""
    async with AsyncExitStack() as stack:
        await servers("stop")
        stack.push_async_callback(servers, "stop")
        postgres, temporal = await servers("start", "postgres", "temporal")
        settings = uvicorn.Config(outside.app, port=free_port(), log_level="critical", timeout_keep_alive=600)
        world, address = uvicorn.Server(settings), f"http://127.0.0.1:{settings.port}"
        stack.push_async_callback(asyncio.wait, [asyncio.create_task(world.serve())])
        stack.callback(setattr, world, "should_exit", True)
        config = {
            "bank": address,
            "store": postgres,
            "temporal": {"url": temporal, "slots": slots},
            "models": {"default": {"url": f"{address}/v1", "name": "scripted", "window": 32000}},
            "run": {"preapproved": ["credit"], "budget": {"seconds": seconds}},
            "server": {"limits": {"requests_a_minute": 10**6}},
        }
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        http = await stack.enter_async_context(
            httpx.AsyncClient(trust_env=False, verify=False, timeout=60, limits=limits)
        )
        log_file = Path(tempfile.mkdtemp(prefix="planhop-"), "log")
        log = stack.enter_context(log_file.open("w"))
        print(f"The processes log to {log.name}", file=sys.stderr)
        cluster = Cluster(config, http, log)
        stack.push_async_callback(cluster.stop)
        yield cluster
