"""Scores the choice of tool, with the 30 tools of office_tools.py and a folder of documents registered.

    python benchmarks/tool_choice.py benchmarks/questions/tools.tune.jsonl examples/docs

Each question is planned and not run. A plan is right when the last of the office tools in it is the labelled
one, or when it has none and the label is `lookup`.
"""

import argparse
import asyncio
import json
import tempfile
import time
from pathlib import Path

from office_tools import FUNCTIONS, WRITES

from planhop import Planhop, tool
from planhop.core.errors import PlanhopError
from planhop.models.library import Models
from planhop.models.settings import ModelSettings


async def main(options):
    chosen = {"default": options.model} if options.model else {}
    models = Models(ModelSettings(reply_cache=options.reply_cache, **chosen))
    tools = {each.__name__: tool(each, writes=each.__name__ in WRITES) for each in FUNCTIONS}
    questions = [json.loads(line) for line in options.questions.read_text(encoding="utf-8").splitlines()]
    right = unasked = asking = 0
    with tempfile.TemporaryDirectory() as scratch:
        async with Planhop(options.store or scratch, config={}, model=models, tools=tools.values()) as app:
            await app.add(options.documents)
            started = time.monotonic()
            for row in questions:
                try:
                    plan = await app.plan(row["question"])
                    uses = [step.use for step in plan.steps]
                    used = next((use for use in reversed(uses) if use in tools), "lookup")
                except PlanhopError as error:
                    plan, uses, used = error, [], None
                right += used == row["tool"]
                unasked += used in WRITES and row["tool"] not in WRITES
                asking += "ask_user" in uses
                if options.show:
                    shown = str(plan).replace("\n", "\n      ")
                    print(
                        f"{'right' if used == row['tool'] else 'WRONG'} {row['question']}\n      {shown}",
                        flush=True,
                    )
            seconds = (time.monotonic() - started) / len(questions)
    print(f"{right} of {len(questions)} right; {seconds:.1f} s each")
    print(f"{unasked} planned a write that was not asked for; {asking} ask the user for an argument")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("documents", type=Path)
    parser.add_argument("--store", type=Path, help="keeps the index between runs")
    parser.add_argument("--model", help="in place of the default model")
    parser.add_argument("--reply-cache", type=Path, help="a folder that keeps the model's replies")
    parser.add_argument("--show", action="store_true", help="print each question and its plan")
    asyncio.run(main(parser.parse_args()))
