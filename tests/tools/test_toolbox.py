import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from pydantic import ValidationError

from planhop.core.errors import SettingsError
from planhop.core.scope import Scope
from planhop.core.tool import ToolContext
from planhop.http.client import HttpClient
from planhop.knowledge.base import Knowledge
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.sqlite.index import SqliteIndex
from planhop.knowledge.within import Within
from planhop.models.scripted import ScriptedModel
from planhop.tools.settings import ToolSettings
from planhop.tools.toolbox import Toolbox
from tests.fakes import HashEmbedder, OverlapReranker

pytestmark = pytest.mark.usefixtures("own_ports")


def toolbox(folder, settings, **knowledge):
    settings = ToolSettings.model_validate(settings, context={"folder": folder})
    return Toolbox(settings, HttpClient(), ScriptedModel(), **knowledge)


def sales_file(path, amount):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"CREATE TABLE sales (amount INTEGER); INSERT INTO sales VALUES ({amount})")
    return path


def test_with_nothing_configured_nothing_heavy_is_imported():
    code = """
import asyncio, sys
import planhop.tools.sql
from planhop.tools.toolbox import HttpClient, Scope, Toolbox, ToolSettings
print(asyncio.run(Toolbox(ToolSettings(), HttpClient(), None).tools()))
print({"httpx", "sqlalchemy", "sqlglot", "mcp", "yaml", "pydantic_monty", "numpy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["[]", "set()"]


async def test_tools_are_built_once_with_paths_beside_the_settings(tmp_path):
    sales_file(tmp_path / "shop.db", 1)
    box = toolbox(tmp_path, {"sql": {"shop": {"file": "shop.db"}}, "files": {"folder": "."}, "python": {}})
    first, second = await asyncio.gather(box.tools(), box.tools())
    assert first == second
    assert {tool.name for tool in first} == {"shop", "python", "read_file", "list_files", "write_file"}
    await box.close()


async def test_each_brand_queries_its_own_tables_as_they_are_now(tmp_path):
    knowledge = Knowledge(
        SqliteIndex(tmp_path / "store/k.db"), HashEmbedder(), OverlapReranker(), KnowledgeSettings()
    )
    box = toolbox(tmp_path, {}, tables=knowledge.tables, table_database=knowledge.table_database)
    assert await box.tables_tool(Scope()) is None
    for brand, amount in (("a", 1), ("b", 2), ("a", 3)):
        scope, file = Scope(brand=brand), tmp_path / brand / "sales.csv"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"Region,Amount\nNorth,{amount}\nSouth,10\n")
        await knowledge.add(file, scope)
        tool = await box.tables_tool(scope)
        described = await box.tables_described(scope, Within(), 500)
        assert all(name in described for name in ("sales", "region", "amount"))
        outcome = await tool.call({"question": "SELECT SUM(amount) FROM sales"}, ToolContext(scope=scope))
        assert outcome.value == 10 + amount
        assert outcome.evidence[0].document.endswith("sales.csv")
    await knowledge.close()


@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ({"fetch": True}, r"http\.allow"),
        ({"files": {"folder": "none"}}, "not a folder"),
        ({"sql": {"shop": {"file": "none.db"}}}, "no SQLite file"),
        ({"sql": {"tables": {"file": "shop.db"}}}, "two tools are named tables"),
        ({"sql": {"shop": {"file": "shop.db", "tables": ["sale"]}}}, "did you mean 'sales'"),
        ({"sql": {"shop": {"url": "postgresql://ann:s3cret@/shop"}}}, "password_env"),
        ({"sql": {"shop": {"url": "mssql:///shop"}}}, "read_only_account"),
        ({"sql": {"shop": {"url": "nosuch:///shop", "read_only_account": True}}}, "no driver"),
    ],
)
async def test_a_setting_that_cannot_work_is_named(tmp_path, settings, mend):
    sales_file(tmp_path / "shop.db", 1)
    with pytest.raises(SettingsError, match=mend) as caught:
        [tool] = await toolbox(tmp_path, settings).tools()
        await tool.call({"question": "SELECT 1"}, ToolContext())
    assert "s3cret" not in str(caught.value)


async def test_a_server_that_is_down_costs_only_its_own_tools(tmp_path, caplog):
    box = toolbox(tmp_path, {"python": {}, "mcp": {"shop": {"run": [str(tmp_path / "none")]}}})
    assert [tool.name for tool in await box.tools()] == ["python"]
    assert "shop can't be reached" in caplog.text
    await box.close()


@pytest.mark.parametrize(
    "settings",
    [
        {"pyhton": {}},
        {"sql": {"a": {}}},
        {"mcp": {"a": {}}},
        {"command": {"run": "make test"}},
        {"search": {"provider": "searxng"}},
    ],
)
def test_settings_are_strict(settings):
    with pytest.raises(ValidationError):
        ToolSettings.model_validate(settings)
