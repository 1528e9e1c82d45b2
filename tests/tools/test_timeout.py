import asyncio

from planhop import tool
from planhop.tools.settings import ToolSettings


async def stall() -> str:
    """Never answers."""
    await asyncio.Event().wait()


async def test_the_setting_ends_a_call(make_app):
    app = make_app(lambda prompt: "Nothing came.", tools=[stall], config={"tools": {"timeout": 0.01}})
    answer = await app.ask("Well?", plan="E1 = stall()")
    assert "stall did not answer within 0.01 s" in answer.model_dump_json()


def test_a_tools_own_time_out_stands():
    assert ToolSettings(timeout=1).timed(tool(stall, timeout=500)).timeout == 500
