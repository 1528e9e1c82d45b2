"""Commands, their flags, and the fields that they really print."""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from planhop import Planhop
from tests.fakes import fake_models
from tests.integrations.kit import BORN
from tests.release import commands
from tests.release.full_store import ENVIRONMENT, a_review, refund, served, shop_roles

_SETTINGS = """
[brands.shop.shop]
agents = ["general_support", "human_transfer", "review_response"]
reviews.feefo = {{ merchant = "fennel&finch", url = "{}" }}
[brands.linked.shop]
agents = ["human_transfer"]
"""
_NOT_RUN = {"planhop migrate": "it needs PostgreSQL, so test_migrate.py reads its JSON"}
_FREE_FORM = ("arguments", "metadata", "details", "events", "blocks")
"""Their keys are the user's, or else differ from one to the next and are pinned as records."""


def command_pins():
    for words, command in commands.every_command().items():
        yield words
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for place, each in enumerate(arguments, 1):
            yield f"{words} argument {place}{' ...' * (each.nargs < 0)}"
        options = [each for each in command.params if each not in arguments]
        yield f"{words} needs ({', '.join(sorted(each.opts[0] for each in options if each.required))})"
        yield f"{words} needs {sum(each.required for each in arguments)} arguments"
        for each in options:
            value = "" if each.is_flag else " VALUE" + " ..." * each.multiple
            yield from (f"{words} {flag}{value}" for flag in (*each.opts, *each.secondary_opts))


def output_pins(filled, scratch):
    """`filled` is a folder with the full store, of which a copy is used."""
    folder, printed = shutil.copytree(filled, scratch / "commands"), {}

    def build(store, *, config, model):
        return Planhop(store, config=config, model=fake_models(shop_roles()), tools=[refund])

    def run(command, *arguments):
        result = commands.run(*command.split(), *arguments, "--store", "store", build=build)
        assert result.out, f"planhop {command}: {result.err}"
        printed.setdefault(f"planhop {command}", []).extend(result.rows)
        return result.rows[0]

    with served(a_review("r2", "Too small.")) as feefo, chdir(folder), patch.dict(os.environ, ENVIRONMENT):
        Path("planhop.toml").write_text(_SETTINGS.format(feefo))
        _run_each(run)
    for words, command in commands.every_command().items():
        prints_json = any("--json" in each.opts for each in command.params)
        assert words in printed | _NOT_RUN or not prints_json, f"run `{words} --json` in {__file__}"
    return (f"{words} {path}" for words, rows in printed.items() for row in rows for path in _paths(row))


def _run_each(run):
    rows = [{"id": "1", "question": BORN, "source": "It is red.", "response": "It is blue."}, {"id": "2"}]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for command in ("search", "plan", "ask"):
        run(command, BORN, "--json")
    for command in ("search", "plan", "ask", "verify"):
        run(command, "--batch", "rows.jsonl")
    run("grid", "Where was Ada Quill born?", "--where", "path=ada.md", "--json")
    Path("outline.txt").write_text(f"Birth: {BORN}")
    run("report", "A life of Ada Quill", "--outline", "outline.txt", "--yes", "--json")
    waiting = run("ask", "Refund A1", "--json")["run_id"]
    run("resume", waiting, "--approve", "--json")
    run("cancel", run("ask", "Refund A1", "--json")["run_id"], "--json")
    run("show", waiting, "--json")
    Path("notes/broken.pdf").write_text("Not a PDF.")
    run("add", "notes", "--rebuild", "--json")
    for command in ("list", "runs", "doctor"):
        run(command, "--json")
    run("memory", "--forget", run("memory", "--json")["facts"][0]["id"], "--json")

    shop, linked = ("--brand", "shop", "--json"), ("--brand", "linked", "--json")
    run("reviews", *shop)
    run("drafts", "--send", run("drafts", *shop)["drafts"][0]["run_id"], *shop)
    run("shop report", *shop)
    run("shop checks", *shop)
    run("shop check", *shop)
    run("shop import", "products.csv", *shop)
    run("shop remove", "scarf", *shop)
    run("shop leads", *shop)
    run("shop tickets", run("shop tickets", *linked)["tickets"][0]["id"], "--close", *linked)
    run("memory", "--erase", "--json")
    run("prune", "--days", "1", "--json")


def _paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from () if key in _FREE_FORM else _paths(item, f"{path}.{key}")
