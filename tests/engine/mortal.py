"""Forks a child for each line on stdin. The child approves a run's write, and is killed where it is told.

The child's process id is printed first, and then its exit status. A job that is run here, to warm up,
spares each later child the imports.
"""

import asyncio
import gc
import itertools
import json
import os
import signal
import ssl
import sys
import threading

import httpx

from planhop import Approve, Planhop, ScriptedModel, ToolContext, tool
from tests.fakes import fake_models

_NO_ROOTS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # plain HTTP needs none, and they are slow to load


def open_app(store, url, kind, spec):
    """`kind` is "function" or "openapi", with " read_back" after it or without."""

    async def shop_refund(order: str, context: ToolContext) -> dict:
        async with httpx.AsyncClient(trust_env=False, verify=_NO_ROOTS) as client:
            headers = {"Idempotency-Key": context.idempotency_key}
            return (await client.post(f"{url}/refunds/{order}", headers=headers)).json()

    async def find_refund(order: str) -> dict | None:
        async with httpx.AsyncClient(trust_env=False, verify=_NO_ROOTS) as client:
            reply = await client.get(f"{url}/refunds/{order}")
            return None if reply.status_code == 404 else reply.json()

    model, reads_back = fake_models(ScriptedModel(capable=False)), "read_back" in kind
    if "function" in kind:
        refund = tool(shop_refund, writes=True, read_back=find_refund if reads_back else None)
        return Planhop(store, config={}, model=model, tools=[refund])
    api = {"file": spec, "url": url, "read_back": {"refund": "findRefund"} if reads_back else {}}
    return Planhop(store, config={"tools": {"openapi": {"shop": api}}}, model=model)


async def approve(run_id, boundary, **options):
    """Boundaries are counted from 0: before the first append, after it, before the second, and so on."""
    app, passed = open_app(**options), itertools.count()
    journal = app._components.journal
    append = journal.append

    def pass_boundary():
        if next(passed) == boundary:
            os.kill(os.getpid(), signal.SIGKILL)

    async def mortal_append(scope, *events, **hold):
        pass_boundary()
        await append(scope, *events, **hold)
        pass_boundary()

    journal.append = mortal_append
    async with app:
        await app.resume(run_id, Approve())


def warm_up(job):
    asyncio.run(approve(**job))
    gc.collect()  # ends the app's idle threads, which a fork must not meet
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(5)
    gc.freeze()


if __name__ == "__main__":
    for job in map(json.loads, sys.stdin):
        if job["boundary"] == "warm up":
            warm_up(job)
            print(os.getpid(), 0, sep="\n", flush=True)
            continue
        if not (child := os.fork()):
            asyncio.run(approve(**job))
            os._exit(0)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
