"""A shop's run that an earlier version left waiting, in tools that have changed since."""

import pytest

from planhop import Agent, ToolContext
from planhop.core.plan_parse import parse_plan
from tests.engine.team.kit import everywhere, reading
from tests.shop.catalogue.kit import FASHION

REQUEST = "Cancel my order"


async def prepare_changes(requests: list[dict[str, str]], context: ToolContext) -> str:
    return context.ask("Which order?")


async def look_up(topic: str, words: str, context: ToolContext) -> str:
    return context.ask("Which order?")


@pytest.mark.parametrize(
    "step", ['prepare_changes(requests=[{"action": "cancel", "words": "it"}])', 'look_up("status", "it")']
)
async def test_the_reply_to_its_question_is_read_with_the_request(make_app, monkeypatch, step):
    async def plan(task):
        return parse_plan(f"E1 = {step}")

    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    old = Agent(name="order_management", purpose="orders", tools=[prepare_changes, look_up], plan=plan)
    waiting = await make_app(agents=[old]).ask(REQUEST, agent=old.name, conversation="c")
    model = reading({f"{REQUEST} 1057": 'cancel_order(order="1057")'}, capable=False)
    app = make_app(everywhere(model), config={"shop": FASHION | {"agents": [old.name]}})
    await app.shop.sign_in("c", await app.shop.token("ada"))
    proposed = await app.ask("1057", conversation="c")
    assert proposed.run_id == waiting.run_id
    assert proposed.requests[0].text.endswith("Shall I cancel order 1057?")
    assert (await app.ask("yes", conversation="c")).answer.startswith("Order 1057 is cancelled")
