"""What the baselines share: their options, and the runner and scorer of `planhop eval`."""

import argparse
import asyncio
import sys
from pathlib import Path

from planhop import Planhop
from planhop.app.settings import load_settings
from planhop.cli.evaluate import report
from planhop.cli.inputs import read_text
from planhop.cli.terminal import Terminal
from planhop.core.errors import PlanhopError
from planhop.evaluation.questions import parse_questions
from planhop.evaluation.runner import Runner
from planhop.evaluation.systems import setup_of
from planhop.models.library import Models


def main(description, system_class):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", help="the question file")
    parser.add_argument("--out", type=Path, required=True, help="the folder that gets this column")
    parser.add_argument("--store", help="a store that already holds the documents")
    parser.add_argument("--config")
    parser.add_argument("--first", type=int)
    parser.add_argument("--without-gold", action="store_true")
    try:
        sys.exit(1 if asyncio.run(measure(parser.parse_args(), system_class)) else 0)
    except PlanhopError as error:
        sys.exit(str(error))


async def measure(options, system_class):
    screen, settings = Terminal(), load_settings(options.config)
    questions = parse_questions(read_text(options.file), options.file)
    models = Models(settings.models)
    async with Planhop(options.store, config=options.config, model=models) as app:
        system = system_class(app, models)
        system.setup = setup_of(settings)
        runner = Runner(options.out, questions, await app.documents(), screen.note)
        failures = await runner.measure(system, first=options.first, without_gold=options.without_gold)
    report(screen, options.out, options.file, questions)
    return failures
