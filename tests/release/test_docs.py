"""The examples of the README and the docs are run. A new one is found by itself.

The models are scripted, and an example can connect only to the servers that its test has started.
"""

import ast
import asyncio
import inspect
import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from unittest.mock import patch

import pytest

from planhop import Planhop, ScriptedModel
from planhop.app.settings import load_settings
from planhop.cli.session import Session
from planhop.core.plan_parse import parse_plan
from tests.engine.team.kit import everywhere
from tests.fakes import fake_models
from tests.release import commands, pages
from tests.release.examples import ASSUMED, NOT_RUN, PRINTS, SAMPLES, Stage, scripted

_PLACEHOLDERS = {"N": "1", "NAME": "oneshot"}


def each_of(blocks):
    blocks = list(blocks)
    assert blocks
    return pytest.mark.parametrize("block", blocks, ids=str)


def about(table, block):
    """The entries for this block. Each key is a page, and words of one of its examples."""
    return [value for (page, words), value in table.items() if page == block.page and words in block.text]


def why_not(text):
    return next((reason for pattern, reason in NOT_RUN.items() if re.search(pattern, text)), None)


def commands_in(block):
    """Each `planhop` command, from its name on, with the file that its output goes to."""
    for line in block.text.replace("\\\n", " ").splitlines():
        for found in re.finditer(
            r"(?:^|\$ |\$\(|&& |\| |/bin/|=\S+ )planhop (.*?)(?= && | \| |\)$| &$|$)", line
        ):
            words = shlex.split(re.sub(r"\[(--[^]]*)\]", r"\1", found[1]), comments=True)
            to = words[-1] if words[-2:-1] == [">"] else None
            yield [_PLACEHOLDERS.get(word, word) for word in words[: -2 if to else None]], to


@pytest.fixture
def folder(tmp_path, monkeypatch, own_ports):
    """To work in: as a clone is, with the files that the examples suppose, and with scripted models."""
    for name in ("examples", "benchmarks/questions"):
        shutil.copytree(pages.ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns(".*"))
    for name, text in SAMPLES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    made, make = [], Planhop.__init__

    def with_fakes(self, *store, model=None, **options):
        chat = everywhere(model) if isinstance(model, ScriptedModel) else scripted()
        make(self, *store, model=fake_models(chat), **options)
        made.append(self)

    monkeypatch.setattr(Planhop, "__init__", with_fakes)
    return made


@each_of(pages.blocks("python"))
def test_python_runs(block, folder, own_ports, monkeypatch, capsys, recwarn):
    with Stage(block.text, own_ports, monkeypatch, folder) as stage:
        for assume in about(ASSUMED, block):
            assume(stage)
        if reason := why_not(stage.code.replace(stage.own_url, "")):
            pytest.skip(reason)
        source = "\n" * block.line + stage.code
        code = compile(source, block.page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(result := eval(code, stage.names)):
            asyncio.run(result)
        for check in stage.checks:
            assert check(stage.names)
    assert not [each for each in recwarn if "never awaited" in str(each.message)], "a call lacks .wait()"
    printed = capsys.readouterr().out
    said_to_print = re.findall(r"^# (.*)", block.text.partition("print(")[2], re.MULTILINE)
    for text in (*about(PRINTS, block), *said_to_print):
        assert text in printed


def test_every_note_on_an_example_still_has_its_example():
    for page, words in (*ASSUMED, *PRINTS):
        assert any(block.page == page and words in block.text for block in pages.blocks()), (page, words)


@each_of(pages.blocks("toml"))
def test_settings_load(block, tmp_path):
    """A line `# or` parts two choices. A key that is commented out must load too."""
    for choice in block.text.split("\n# or\n"):
        for text in (choice, re.sub(r"^# (?=\w+ = )", "", choice, flags=re.MULTILINE)):
            (file := tmp_path / "planhop.toml").write_text(text)
            assert load_settings(file).model_fields_set == tomllib.loads(text).keys() != set()


@each_of(block for block in pages.blocks("", "text") if re.search(r"^E\d+ = ", block.text, re.MULTILINE))
def test_a_plan_parses(block):
    steps = [step.id for step in parse_plan(block.text).steps]
    assert steps == re.findall(r"^(E\d+) = ", block.text, re.MULTILINE)


@each_of(pages.blocks("json"))
def test_json_parses(block):
    assert json.loads(block.text)


@each_of(block for block in pages.blocks("", "sh", "bash", "console") if any(commands_in(block)))
def test_commands_parse_and_run(block, folder, own_ports, monkeypatch):
    with Stage(block.text, own_ports, monkeypatch, folder) as stage:
        for assume in about(ASSUMED, block):
            assume(stage)
        printed = ""
        for words, to in commands_in(block):
            with patch.object(Session, "perform", return_value=0):
                parsed = commands.run(*words)
            assert parsed.code == 0, parsed.err
            words = stage.filled(words)
            if not why_not(" ".join(["planhop", *words]).replace(stage.own_url, "")):
                result = commands.run(*words, typed="What is your refund policy?\n")
                assert result.code == 0, (words, result.err)
                printed += result.out
                if to:
                    Path(to).write_text(result.out)
    for text in about(PRINTS, block):
        assert text in printed


def test_the_commands_and_flags_that_the_prose_names_exist():
    known, wrong = commands.every_command(), []
    named = [(page, span) for page, span in pages.spans() if re.match(r"planhop [a-z-]", span)]
    for page, span in named:
        command = max((name for name in known if f"{span} ".startswith(f"{name} ")), key=len)
        rest = span.removeprefix(command).strip()
        flags = {"--help", *(flag for each in known[command].params for flag in each.opts)}
        is_unknown = hasattr(known[command], "commands") and rest[:1].islower()
        if is_unknown or not flags.issuperset(re.findall(r"(?<!\S)--?[a-z][\w-]*", rest)):
            wrong.append((page, span))
    assert named and not wrong
