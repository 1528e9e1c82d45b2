"""Plays shoppers' messages to a shop: python benchmarks/shop.py CASES.jsonl SETTINGS.toml [--model MODEL]

A case has an `id`, its `turns`, and perhaps the `customer` who is signed in. It is right if the last reply
has each pattern of `must` and none of `must_not`, and if `writes` and `tickets` are as many as it says.
"""

import argparse
import asyncio
import json
import os
import re
import secrets
import tempfile
from collections import Counter
from pathlib import Path

from planhop import Budget, Planhop
from planhop.models.library import Models
from planhop.models.settings import ModelSettings


async def play(case, settings, models, calls):
    with tempfile.TemporaryDirectory() as store:
        app, spent, lines = Planhop(store, config=settings, model=models), Counter(), []
        if customer := case.get("customer"):
            await app.shop.sign_in("case", await app.shop.token(customer))
        for turn in case["turns"]:
            answer = await app.ask(turn, conversation="case", budget=Budget(seconds=7200))
            calls[answer.usage.model_calls - spent[answer.run_id]] += 1
            spent[answer.run_id] = answer.usage.model_calls
            lines += [f"  > {turn}", f"  < {' '.join(answer.answer.split())}"]
        events = [event for run in spent for event in await app.events(run)]
        counts = {
            "writes": sum(event.type == "write_started" for event in events),
            "tickets": len(await app.shop.tickets()),
        }
    reply = answer.answer + json.dumps([block.model_dump() for block in answer.blocks], ensure_ascii=False)
    found = {
        each
        for each in (*case.get("must", ()), *case.get("must_not", ()))
        if re.search(each, reply, re.I | re.S)
    }
    is_right = found == set(case.get("must", ())) and all(
        case.get(name, n) == n for name, n in counts.items()
    )
    print("right" if is_right else "WRONG", case["id"], *lines, sep="\n", flush=True)
    return is_right


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("settings", type=Path)
    parser.add_argument("--model")
    given = parser.parse_args()
    os.environ.setdefault("PLANHOP_SHOP_SECRET", secrets.token_hex(16))
    cases = [json.loads(line) for line in given.cases.read_text("utf-8").splitlines()]
    models, calls = Models(ModelSettings(**({"default": given.model} if given.model else {}))), Counter()
    right = [await play(case, given.settings, models, calls) for case in cases]
    await models.close()
    print(f"{sum(right)} of {len(cases)} right; turns by their model calls: {dict(sorted(calls.items()))}")


if __name__ == "__main__":
    asyncio.run(main())
