"""Each tutorial is followed from its Markdown, block by block, in an empty folder.

A block after "Save this as `NAME`:" is written to that file. In a `console` block, each `$` line is run.
"""

import io
import os
import re
import runpy
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from planhop import Planhop
from planhop.app.settings import load_settings
from planhop.models.library import Models
from tests.fakes import HashEmbedder, OverlapEntailer, OverlapReader, OverlapReranker
from tests.models.fake_api import FakeApi, Says
from tests.release import commands, pages

FOLDER = pages.ROOT / "docs/tutorials"
_READERS_SERVER = "http://localhost:8080/v1"
_BLOCK = re.compile(r"(?:Save\sthis\sas\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

REPLIES = {
    "documents.md": [
        "Priya Nair leads Lantern [S1], and she works in the Lisbon office [S2].",
        "Not found: The documents do not give a budget for Lantern.",
        "E1 = Who leads Lantern?\nE2 = Which office does #E1 work in?",
        "Staff get 30 days of paid leave a year [S1].",
    ],
    "tools.md": [
        'E1 = stock(part="saddle")',
        "There are 4 saddles in stock [S1].",
        'E1 = order(part="saddle", quantity=20)',
        'E1 = order(part="bell", quantity=50)',
    ],
    "shop.md": [
        "3 return_days 14",
        'en\nask_help(question="How long does delivery take?")',
        "Delivery takes 3 to 5 business days [S1].",
        'en\nsearch_products(kind="teapots", max_price=40)',
        'en\ncancel_order(order="1001")',
    ],
}
"""What the scripted model says, in order."""

FACTS = {
    'ask "Which office': "Lisbon",
    "budget of Lantern": r"(?i)\bnot\b|\bno\b",
    'plan "Which office': "E1 = ",
    "days of paid leave": "30",
    "How many saddles": r"\b4\b",
    "Order 20 saddles": "Done",
    "Order 50 bells": "Declined",
    "cat orders.csv": r"\Asaddle,20\n\Z",
    "shop init": "Rule: returns within 14 days\n",
    "How long does delivery": "3 to 5",
    "teapots under": r"(?s)\A(?!.*Iron).*Clay Teapot",
    "cancel order 1001": "65",
    'ask "yes"': "cancelled",
}
"""By words of a command: a pattern for what it must print, however the model words it."""


def follow(page, edit):
    """Gives each command, with what the page shows and what it printed. `edit` changes a file's text."""
    for name, language, text in _BLOCK.findall((FOLDER / page).read_text("utf-8")):
        if name:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(edit(text), "utf-8")
            continue
        assert language == "console", f"this block is neither saved nor run: {text}"
        for command, shown in _COMMAND.findall(text):
            yield command, shown, printed_by(command, shown)


def printed_by(command, shown):
    if captured := re.fullmatch(r"(\w+)=\$\((.*)\)", command):
        os.environ[captured[1]] = printed_by(captured[2], "").strip()
        return ""
    match shlex.split(os.path.expandvars(command)):
        case ["export", setting]:
            os.environ.update([setting.split("=")])
            return ""
        case ["cat", file]:
            return Path(file).read_text()
        case ["planhop", *words]:
            result = commands.run(*words)
            assert result.code == 0, (command, result.err)
            return result.out
        case ["python", *words]:
            return run_script(words, shown)
    raise AssertionError(f"this test can't run `{command}`")


def run_script(words, shown):
    def type_in(prompt):
        """What the page shows after the prompt."""
        typed = shown.partition(prompt)[2].partition("\n")[0]
        print(prompt + typed)
        return typed

    with (
        patch.multiple(sys, argv=words, path=[str(Path.cwd()), *sys.path]),
        patch("builtins.input", type_in),
        redirect_stdout(io.StringIO()) as out,
    ):
        runpy.run_path(words[0], run_name="__main__")
    return out.getvalue()


def lacking(command, printed):
    return [fact for words, fact in FACTS.items() if words in command and not re.search(fact, printed)]


@pytest.fixture(params=sorted(page.name for page in FOLDER.glob("*.md")))
def page(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):
        yield request.param
    for script in tmp_path.glob("*.py"):
        sys.modules.pop(script.stem, None)


@pytest.fixture
def server(own_ports, monkeypatch):
    """Speaks OpenAI's API. It also stands in for the default model, where the settings name none."""
    make = Planhop.__init__

    def with_fakes(self, *store, config=None, model=None, **options):
        chosen = load_settings(config).models
        if "default" not in chosen.model_fields_set:
            chosen = chosen.model_copy(update={"default": api.url})
        encoders = {"embedder": HashEmbedder(), "reranker": OverlapReranker(), "reader": OverlapReader()}
        models = Models(chosen, **encoders, entailer=OverlapEntailer())
        make(self, *store, config=config, model=models, **options)

    monkeypatch.setattr(Planhop, "__init__", with_fakes)
    with FakeApi() as api:
        own_ports.add(api.server_port)
        yield api


def test_a_tutorial_prints_what_it_shows(page, server):
    server.will(*(Says(reply, read=None) for reply in REPLIES[page]))
    for command, shown, printed in follow(page, lambda text: text.replace(_READERS_SERVER, server.url)):
        assert printed == shown, command
        assert not lacking(command, printed)
    assert not server.script


def test_every_fact_has_its_command():
    text = "".join(page.read_text("utf-8") for page in FOLDER.glob("*.md"))
    assert all(any(words in command for command, _ in _COMMAND.findall(text)) for words in FACTS)


@pytest.mark.real_models
@pytest.mark.slow
def test_a_tutorial_works_with_the_default_model(page):
    """With `-s`, it prints the whole session."""
    missing = []
    for command, _, printed in follow(page, lambda text: "" if _READERS_SERVER in text else text):
        print(f"$ {command}\n{printed}", end="")
        missing += [(command, fact) for fact in lacking(command, printed)]
    assert not missing
