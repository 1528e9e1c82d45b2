"""The real command line, run in this process."""

import io
import sys
from unittest.mock import patch

import typer

from planhop.cli import main
from tests.cli.conftest import Result


def run(*arguments, build=None, typed=""):
    streams = [
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", write_through=True) for text in (typed, "", "")
    ]
    with patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        code = main([*map(str, arguments)], build=build)
    return Result(code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))


def every_command():
    """By its words, as "planhop shop import"."""
    with patch.object(typer.main, "get_command", wraps=typer.main.get_command) as made:
        run("--version")
    found, waiting = {}, [("planhop", typer.main.get_command(made.call_args.args[0]))]
    while waiting:
        words, command = waiting.pop()
        found[words] = command
        waiting += [(f"{words} {name}", each) for name, each in getattr(command, "commands", {}).items()]
    return found
