import os
import sys

import pytest

from planhop.app.api import Internals
from planhop.core.scope import Scope
from tests.engine.kit import Shop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")


@pytest.mark.parametrize("first", ["ask", "add"])
async def test_a_new_store_is_its_owners_alone(make_app, tmp_path, request, first):
    request.addfinalizer(lambda mask=os.umask(0o022): os.umask(mask))  # noqa: B008
    (sheet := tmp_path / "pay.csv").write_text("who,pay\nAl,9\n")
    app = make_app(tools=Shop().tools)
    calls = {"ask": lambda: app.ask("Go", plan='E1 = echo("a")'), "add": lambda: app.add(sheet)}
    for name in sorted(calls, key=lambda name: name != first):
        await calls[name]()
    parts = Internals.of(app).components
    await parts.knowledge.table_database(Scope())
    store = parts.store.location
    files = [path for path in store.rglob("*") if path.is_file()]
    assert len(files) > 3
    assert {path.name for path in (store, *files) if path.stat().st_mode & 0o077} == set()
