"""Commands and terminal output.

`--help` loads every module that declares a command, so those import anything heavy inside the command.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from planhop.cli import (
    checks,
    documents,
    evaluate,
    grids,
    history,
    maintenance,
    questions,
    reports,
    serving,
    shop,
)
from planhop.cli.options import with_session
from planhop.cli.session import Build
from planhop.cli.terminal import Terminal

COMMANDS: dict[str, Callable[..., None]] = {
    "ask": questions.ask,
    "chat": questions.chat,
    "grid": grids.grid,
    "report": reports.report,
    "plan": questions.plan,
    "search": documents.search,
    "add": documents.add,
    "remove": documents.remove,
    "list": documents.list_documents,
    "runs": history.runs,
    "show": history.show,
    "resume": questions.resume,
    "cancel": history.cancel,
    "rate": history.rate,
    "memory": history.memory,
    "verify": questions.verify,
    "eval": evaluate.evaluate,
    "doctor": maintenance.doctor,
    "drafts": shop.drafts,
    "reviews": shop.reviews,
    "serve": serving.serve,
    "mcp": serving.mcp,
    "worker": serving.worker,
    "migrate": maintenance.migrate,
    "prune": maintenance.prune,
}


def main(arguments: Sequence[str] | None = None, *, build: Build | None = None) -> int:
    """Runs one command and gives its exit code. `build` makes the `Planhop` object in place of its class."""
    cli = typer.Typer(add_completion=False, rich_markup_mode=None)
    cli.callback()(_root)
    for name, command in COMMANDS.items():
        cli.command(name)(with_session(command))
    of_shop = typer.Typer(add_completion=False, rich_markup_mode=None, help="Look after the shop.")
    for name, command in (shop.COMMANDS | checks.COMMANDS).items():
        of_shop.command(name)(with_session(command))
    cli.add_typer(of_shop, name="shop")
    if arguments is None and not sys.argv[1:]:
        arguments = ["--help"]
    try:
        code = typer.main.get_command(cli).main(
            arguments, "planhop", standalone_mode=False, obj=build, help_option_names=["--help", "-h"]
        )
    except typer.TyperException as mistake:
        path = getattr(getattr(mistake, "ctx", None), "command_path", "planhop")
        Terminal().error(f"{mistake.format_message().rstrip('.')} (see `{path} --help`)")
        return mistake.exit_code
    return int(code or 0)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("planhop", version("planhop"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Multi-step questions over your documents: planned, checked and cited.

    Start with: planhop ask "QUESTION" --docs FOLDER
    """
