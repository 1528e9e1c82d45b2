"""What planhop writes and reads again outside the store's tables.

A plan's text has the version of the format that holds it. A cache has its version in its files' names, so
another version's entries are not read, and are made again.
"""

import hmac
import json
import shutil

import pytest

from planhop import ScriptedModel
from planhop.core.errors import InputError, UnreadableFileError
from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.evaluation import columns
from planhop.evaluation.questions import parse_questions
from planhop.evaluation.report import write_report
from planhop.knowledge import table_database
from planhop.knowledge.sqlite.index import SqliteIndex
from planhop.models import reply_cache
from planhop.models.cache import CacheEntry
from planhop.models.chat import Message, Prompt
from planhop.server.tokens import Visit, token_for, visit_in
from tests.release.dumps import FIXTURES, RELEASES
from tests.release.full_store import app_on, settings
from tests.release.remake import EVERY_FORM, QUESTIONS

every_release = pytest.mark.parametrize("release", RELEASES)


@every_release
def test_a_released_plan_text_is_read_as_the_same_plan(release):
    plan = parse_plan((FIXTURES / release / "plan.txt").read_text())
    assert plan == parse_plan(EVERY_FORM)
    assert [sorted(step.needs) for step in plan.steps] == [[], ["E1"], ["E1", "E2"], ["E2", "E3"]]


@every_release
def test_released_evaluation_results_are_scored_and_newer_ones_are_refused(release, tmp_path):
    [file] = shutil.copytree(FIXTURES / release / "columns", tmp_path / "columns").iterdir()
    questions = parse_questions(QUESTIONS, "questions.jsonl")
    [column] = write_report(tmp_path, "questions.jsonl", questions).columns
    assert column.metrics["f1"].mean == 1

    heading, _, results = file.read_text().partition("\n")
    file.write_text(
        newer := f"{json.dumps(json.loads(heading) | {'version': columns.VERSION + 1})}\n{results}"
    )
    with pytest.raises(InputError, match="newer planhop; upgrade"):
        write_report(tmp_path, "questions.jsonl", questions)
    assert file.read_text() == newer


async def test_a_reply_that_another_version_cached_is_neither_used_nor_lost(tmp_path, monkeypatch):
    model = reply_cache.CachedReplies(ScriptedModel(["theirs", "ours"]), tmp_path)
    prompt, replies, ours = Prompt((Message("user", "Well?"),)), [], reply_cache._FORMAT
    for version in (ours + 1, ours, ours + 1):
        monkeypatch.setattr(reply_cache, "_FORMAT", version)
        replies.append((await model.complete(prompt)).text)
    assert replies == ["theirs", "ours", "theirs"]


def test_a_model_that_another_version_prepared_is_not_used(tmp_path):
    ours, theirs = (CacheEntry.of(tmp_path, "chat", version, "model") for version in (1, 2))
    theirs.ensure(lambda folder: (folder / "weights").touch())
    assert (ours.ready, theirs.ready) == (False, True)


async def test_a_copy_of_the_tables_that_another_version_made_is_not_used(full_folder, monkeypatch):
    index = SqliteIndex(full_folder / "knowledge.db")
    ours = await table_database.table_database(index, Scope())
    monkeypatch.setattr(table_database, "_FORMAT", table_database._FORMAT + 1)
    assert await table_database.table_database(index, Scope()) != ours
    await index.close()


def test_a_shoppers_token_of_another_version_is_refused_though_its_signature_holds():
    visit = Visit(brand="b", user="u", conversation="c", expires=2**40)
    claims = token_for(visit, b"secret").split(".")[1]

    def signed(text):
        return f"{text}.{hmac.new(b'secret', text.encode(), 'sha256').hexdigest()}"

    assert [visit_in(signed(f"{version}.{claims}"), b"secret") for version in ("s1", "s2")] == [visit, None]


async def test_a_newer_file_of_orders_is_refused(tmp_path):
    (seed := tmp_path / "orders.json").write_text('{"version": 2}')
    async with app_on(tmp_path / "store", settings({"orders": {"seed": seed}})) as app:
        with pytest.raises(UnreadableFileError, match='"version": 1'):
            await app.for_user("ada", brand="shop").shop.products()
