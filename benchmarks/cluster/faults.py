"""Each run pays one order; every other one first waits for approval. Faults come throughout, and overlap."""

import asyncio
import random
import signal
import sys
import time
from collections import Counter

from benchmarks.cluster.cluster import cluster_in, servers
from benchmarks.cluster.outside import Outside

CUSTOMERS, SLOTS = 48, 32
FROZEN_SECONDS = 13
"""Long enough to be given up for dead."""
LOST_AFTER = 600


class Faults:
    def __init__(self, cluster, outside, chance):
        self._cluster, self._outside, self._chance = cluster, outside, chance
        self.made = Counter()

    async def keep_coming(self, until):
        await asyncio.gather(
            self._in_turn([self.kill_worker, self.kill_worker, self.freeze_worker], 8, until),
            self._in_turn([self.kill_replica, self.kill_replica, self.crash_postgres], 6, until),
            self._in_turn([self.throttle_model, self.hang_model], 15, until),
        )

    async def _in_turn(self, kinds, mean_pause, until):
        while True:
            for fault in self._chance.sample(kinds, len(kinds)):
                await asyncio.sleep(self._chance.uniform(0, 2 * mean_pause))
                if until.done():
                    return
                self.made[fault.__name__] += 1
                await fault()

    async def kill_worker(self):
        self._cluster.workers.pop(self._chance.randrange(2)).kill()
        await self._cluster.add_worker()

    async def kill_replica(self):
        port = self._chance.choice([*self._cluster.replicas])
        self._cluster.replicas[port].kill()
        await self._cluster.add_replica(port)

    async def freeze_worker(self):
        worker = self._chance.choice(self._cluster.workers)
        worker.send_signal(signal.SIGSTOP)
        await asyncio.sleep(FROZEN_SECONDS)
        worker.send_signal(signal.SIGCONT)

    async def crash_postgres(self):
        await servers("crash", "postgres")

    async def throttle_model(self):
        await self._with_mood("throttles", 4)

    async def hang_model(self):
        await self._with_mood("hangs", 1)

    async def _with_mood(self, mood, seconds):
        self._outside.mood = mood
        await asyncio.sleep(seconds)
        self._outside.mood = "well"


async def measure(options):
    outside, orders, streamed = Outside(planning=2), iter(range(options.runs)), {}

    async def customer():
        for order in orders:
            async with asyncio.timeout(LOST_AFTER):
                run_id, events = await cluster.serve_customer(order, "refund" if order % 2 else "credit")
            streamed[run_id] = events
            if len(streamed) % 100 == 0:
                print(len(streamed), "runs", file=sys.stderr)

    async with cluster_in(outside, slots=SLOTS, seconds=30) as cluster:
        for start in (cluster.add_worker, cluster.add_replica) * 2:
            await start()
        faults, began = Faults(cluster, outside, random.Random(options.seed)), time.monotonic()
        customers = asyncio.gather(*(customer() for _ in range(CUSTOMERS)), return_exceptions=True)
        await faults.keep_coming(until=customers)
        seconds = time.monotonic() - began
        await asyncio.sleep(5)  # for any write that a thawed worker still had in hand
        return {
            "seconds": round(seconds),
            "faults": faults.made,
            "model requests that met a fault": outside.model_faults,
            "streams attached again": cluster.broken_streams,
            "customers that gave up": [repr(each) for each in await customers if each],
            **audit(await cluster.journal(), streamed, outside.payments, options.runs),
        }


def audit(journal, streamed, payments, orders):
    """Holds the journal against what the customers and the bank saw."""
    told, cut_off, differing = {}, 0, 0
    for run, events in journal:
        order = int(run.conversation.removeprefix("order-"))
        writes = [each for each in events if each.type in ("write_started", "write_ended")]
        told[order] = getattr(writes[-1], "result", "unknown") if writes else "not sent"
        turns = sum(each.type == "run_resumed" and bool(each.worker) for each in events)
        cut_off += turns > sum(each.type == "run_ended" for each in events)
        seen = [(each["sequence"], each["type"]) for each in streamed.get(run.run_id, ())]
        differing += seen != [(each.sequence, each.type) for each in events]
    return {
        "runs": len(journal),
        "orders with no run": orders - len(told),
        "statuses": Counter(run.status for run, _ in journal),
        "runs that went on after losing their driver": cut_off,
        "streams that differ from the journal": differing,
        "orders paid twice": sum(count > 1 for count in payments.values()),
        "writes, by the journal and the bank": Counter(
            f"{result}, {'paid' if payments[order] else 'not paid'}" for order, result in told.items()
        ),
    }
