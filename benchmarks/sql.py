"""Scores the SQL tool on a file of questions about a SQLite database.

    python benchmarks/sql.py benchmarks/questions/chinook.tune.jsonl Chinook_Sqlite.sqlite

An answer is right when the query gives one distinct row, and that row, or one cell of it, is an accepted
answer. A number is right when it rounds to the accepted one.
"""

import argparse
import asyncio
import json
import time
from pathlib import Path

from planhop.core.errors import PlanhopError
from planhop.core.quantities import parse_number
from planhop.core.text import words
from planhop.core.tool import ToolContext
from planhop.models.library import Models
from planhop.models.settings import ModelSettings
from planhop.tools.settings import DatabaseSettings
from planhop.tools.sql.querying import database_tool


def is_right(value, answers):
    rows = value if isinstance(value, list) else [value]
    if any(row != rows[0] for row in rows):
        return False
    cells = list(rows[0].values()) if isinstance(rows[0], dict) else [rows[0]]
    return any(same(given, answer) for given in (*cells, " ".join(map(str, cells))) for answer in answers)


def same(given, answer):
    number = parse_number(answer)
    if number is None or not isinstance(given, int | float):
        return words(str(given)) == words(answer)
    return abs(given - float(number)) <= 0.5 * 10 ** number.as_tuple().exponent


async def main(options):
    chosen = {"default": options.model} if options.model else {}
    models = Models(ModelSettings(reply_cache=options.reply_cache, **chosen))
    tool = await database_tool("data", DatabaseSettings(file=options.database), models.chat("executor"))
    questions = [json.loads(line) for line in options.questions.read_text(encoding="utf-8").splitlines()]
    context, right, started = ToolContext(), 0, time.monotonic()
    try:
        for row in questions:
            try:
                outcome = await tool.call({"question": row["question"]}, context)
                good = outcome.found and is_right(outcome.value, row["answers"])
                query = (outcome.evidence or outcome.seen)[0].text.splitlines()[0]
                shown = f"{query}\n      {str(outcome.value)[:100]}"
            except PlanhopError as error:
                good, shown = False, str(error)
            right += good
            if options.show:
                print(f"{'right' if good else 'WRONG'} {row['question']}\n      {shown}", flush=True)
    finally:
        await models.close()
    seconds, tokens = time.monotonic() - started, context.meter.usage.uncached_tokens
    count = len(questions)
    print(f"{right} of {count} right; {seconds / count:.1f} s and {tokens / count:.0f} uncached tokens each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("database", type=Path)
    parser.add_argument("--model", help="in place of the default model")
    parser.add_argument("--reply-cache", type=Path, help="a folder that keeps the model's replies")
    parser.add_argument("--show", action="store_true", help="print each question, query and value")
    asyncio.run(main(parser.parse_args()))
