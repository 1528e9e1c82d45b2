"""The order agent on tau2-bench's retail shop (Sierra Research, MIT).

    python benchmarks/retail FOLDER [--part replay|forbidden|customer|talk] [--tasks N] [--show]
        [--model MODEL] [--customer MODEL]

FOLDER holds db.json, policy.md and tasks.jsonl. Each part's module describes it. `talk` needs --customer.
"""

import argparse
import asyncio
import json
import os
import secrets
import tempfile
from decimal import Decimal
from pathlib import Path

from bench import Bench
from customer import customer
from forbidden import forbidden
from replay import replay
from talk import talk

from planhop.shop.settings.orders import OrderSettings


async def main():
    parts = {"replay": replay, "forbidden": forbidden, "customer": customer, "talk": talk}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=parts, action="append")
    parser.add_argument("--tasks", type=int, help="only the first so many")
    parser.add_argument("--show", action="store_true", help="print the failed conversations")
    parser.add_argument("--model", help="the shop's; by default the local one")
    parser.add_argument("--customer", help="the model that plays the customer in `talk`")
    options = parser.parse_args()
    data = json.loads((options.folder / "db.json").read_text(), parse_float=Decimal)
    tasks = [json.loads(line) for line in (options.folder / "tasks.jsonl").read_text().splitlines()]
    os.environ[OrderSettings().token_secret_env] = secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), data, options.folder / "policy.md", options.model)
        try:
            await bench.open()
            for name in options.part or [*parts][: 4 if options.customer else 3]:
                await parts[name](bench, tasks[: options.tasks], options)
                bench.reset()
        finally:
            await bench.close()


if __name__ == "__main__":
    asyncio.run(main())
