"""`planhop ask` as a new process, against the same question in a warm one. Linux only.

    python benchmarks/cold_start.py "A TWO-HOP QUESTION" --store STORE

The models and their prompt prefixes are put on disk first, by a run that is not timed. The warm process
answers another question before each timed one, so that it holds the prefixes but not this question's own
prompts. Memory is the peak, sampled five times a second,
of the resident sizes of the process and all its descendants; pages that they share count for each.
"""

import argparse
import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from planhop import Planhop
from planhop.evaluation.systems import WARM_UP


def resident_bytes(pid):
    total = 0
    with suppress(OSError):  # it has just ended
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            total += int(line.split()[1]) * 1024 if line.startswith("VmRSS:") else 0
    return total


def tree_bytes(root):
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree += children.get(pid, ())
    return sum(map(resident_bytes, tree))


def cold(options, user):
    command = [sys.executable, "-m", "planhop", "ask", options.question, "--json", "--user", user]
    command += ["--store", options.store, *(["--config", options.config] if options.config else [])]
    with tempfile.TemporaryFile() as output:
        began, peak = time.perf_counter(), 0
        with subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, tree_bytes(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(f"planhop ask ended with {process.returncode}")
        output.seek(0)
        return seconds, peak, json.load(output)["short_answer"]


async def warm(user, question):
    await user.ask(WARM_UP)
    await user.erase()
    began = time.perf_counter()
    answer = await user.ask(question)
    return time.perf_counter() - began, answer.short_answer


async def measure(options):
    name = f"cold-start-{secrets.token_hex(4)}"
    async with Planhop(options.store, config=options.config) as app:
        user, colds, warms = app.for_user(name), [], []
        try:
            for _ in range(options.runs + 1):  # no model is loaded in this process yet
                colds.append(await asyncio.to_thread(cold, options, name))
                await user.erase()
            await user.ask(options.question)  # loads every model that the question needs
            for _ in range(options.runs):
                warms.append(await warm(user, options.question))
        finally:
            await user.erase()
    return colds[1:], warms


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("question")
    parser.add_argument("--store", required=True)
    parser.add_argument("--config")
    parser.add_argument("--runs", type=int, default=3)
    colds, warms = asyncio.run(measure(parser.parse_args()))
    for label, runs in (("new process", colds), ("warm process", warms)):
        each = ", ".join(f"{run[0]:.1f}" for run in runs)
        print(f"{label}: median {median(run[0] for run in runs):.1f} s ({each}); answer {runs[-1][-1]!r}")
    print(f"ratio: {median(run[0] for run in colds) / median(run[0] for run in warms):.2f}")
    print(f"peak memory of a new process: {max(run[1] for run in colds) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
