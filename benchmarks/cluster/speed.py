"""Failover and throughput. The model waits 1.5 s to plan, as a hosted one might; code reports the write."""

import asyncio
import itertools
import os
import random
import statistics
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg

from benchmarks.cluster.cluster import cluster_in
from benchmarks.cluster.outside import Outside

SLOTS = 8
WARM_UP_SECONDS, WINDOW_SECONDS = 12, 60
KILLS = 6


@asynccontextmanager
async def busy(customers, slots):
    """Each customer asks again as soon as they have their answer."""
    orders = itertools.count()

    async def customer():
        for order in orders:
            await cluster.serve_customer(order, "credit")

    async with cluster_in(Outside(planning=1.5), slots=slots) as cluster:
        await asyncio.gather(cluster.add_replica(), cluster.add_worker())
        asking = [asyncio.create_task(customer()) for _ in range(customers)]
        try:
            yield cluster
        finally:
            for task in asking:
                task.cancel()


async def scaling(_):
    """There are always more customers than slots."""
    windows = []
    async with busy(3 * SLOTS, SLOTS) as cluster:
        for workers in (1, 2):
            if len(cluster.workers) < workers:
                await cluster.add_worker()
            await asyncio.sleep(WARM_UP_SECONDS)
            windows.append(time.time())
            before = cpu_seconds(cluster)
            await asyncio.sleep(WINDOW_SECONDS)
        spent = cpu_seconds(cluster) - before
        endings = [events[-1] for _, events in await cluster.journal() if events[-1].type == "run_ended"]
    one, two = (sum(0 <= each.at - start < WINDOW_SECONDS for each in endings) for start in windows)
    return {
        f"runs in {WINDOW_SECONDS} s": {"one worker": one, "two workers": two},
        "ratio": round(two / one, 2),
        "statuses": Counter(each.answer.status for each in endings),
        "CPU ms a run, with two": {name: round(1000 * seconds / two) for name, seconds in spent.items()},
    }


def cpu_seconds(cluster):
    """So far, by kind of process. It reads Linux's /proc."""
    with psycopg.connect(cluster.config["store"]) as connection:
        postgres = [pid for (pid,) in connection.execute("SELECT pid FROM pg_stat_activity")]
    port = f"--port\0{cluster.config['temporal']['url'].rpartition(':')[2]}\0".encode()
    pids = {
        "workers": [each.pid for each in cluster.workers],
        "replica": [each.pid for each in cluster.replicas.values()],
        "PostgreSQL": postgres,
        "Temporal": [
            each.name for each in Path("/proc").glob("[0-9]*") if port in of_process(each.name, "cmdline")
        ],
    }

    def ticks(pid):
        return sum(map(int, of_process(pid, "stat").rpartition(b")")[2].split()[11:13]))

    return Counter({name: sum(map(ticks, each)) / os.sysconf("SC_CLK_TCK") for name, each in pids.items()})


def of_process(pid, file):
    try:
        return Path(f"/proc/{pid}/{file}").read_bytes()
    except OSError:  # it has ended
        return b""


async def failover(options):
    """From each kill until another worker records that it has the run. That worker has slots to spare."""
    chance, killed = random.Random(options.seed), {}
    async with busy(SLOTS, 2 * SLOTS) as cluster:
        await cluster.add_worker()
        for _ in range(KILLS):
            await asyncio.sleep(chance.uniform(12, 16))
            (worker := cluster.workers.pop(0)).kill()
            killed[worker.name] = time.time()
            await cluster.add_worker()
        await asyncio.sleep(20)
        journal = await cluster.journal()
    waits, queued = [], []
    for _, events in journal:
        turns = [each for each in events if each.type == "run_resumed"]
        waits += [later.at - killed[earlier.worker] for earlier, later in itertools.pairwise(turns)]
        queued += [first.at - events[0].at for first in turns[:1]]
    return {
        "kills": KILLS,
        "runs cut off": len(waits),
        "seconds until they went on": {
            "median": round(statistics.median(waits), 1),
            "most": round(max(waits), 1),
        },
        "seconds from asking until a worker had it": {
            "median": round(statistics.median(queued), 2),
            "most": round(max(queued), 1),
        },
    }
