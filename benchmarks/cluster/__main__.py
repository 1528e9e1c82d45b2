"""planhop on PostgreSQL and Temporal, with replicas and workers as processes on this machine.

    python -m benchmarks.cluster faults      # runs with writes, while everything is killed in turn
    python -m benchmarks.cluster failover    # how soon a killed worker's runs go on
    python -m benchmarks.cluster scaling     # the runs that one worker finishes, and that two do

It starts and stops servers of its own with `.ci/servers`. The chat model is a script behind an OpenAI-style
API, and the encoders answer at once, so this measures the engine and not the answers.
"""

import argparse
import asyncio
import json

from benchmarks.cluster import faults, speed

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("what", choices=["faults", "failover", "scaling"])
parser.add_argument("--runs", type=int, default=1000, help="for faults")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

measure = {"faults": faults.measure, "failover": speed.failover, "scaling": speed.scaling}[options.what]
print(json.dumps(asyncio.run(measure(options)), indent=2))
