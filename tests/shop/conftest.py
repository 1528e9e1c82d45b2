from dataclasses import replace
from types import SimpleNamespace

import pytest

from planhop import ScriptedModel, ToolContext
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.prompts import load
from planhop.shop.orders.agent import order_management
from planhop.shop.orders.settings import OrderSettings
from tests.shop.order_kit import SECRET, customers_of, stocked
from tests.team.kit import doing


def colleague(name, purpose, heard):
    async def listen(request: str, context: ToolContext) -> Outcome:
        heard.append((name, request, [source.document for source in context.given]))
        return Outcome(value=name, subject=name, reply=(Statement(f"This is {name}."),))

    return doing(name, purpose, listen)


@pytest.fixture
async def counter(make_app, store, monkeypatch):
    """Opens a conversation with the order agent, whose colleagues are stand-ins and whose model is mute."""
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)
    shop = await stocked(store)

    async def open_(who="ada", *, model=None, plan=None, conversation="c", **rules):
        settings, heard = OrderSettings(**rules), []
        customers = customers_of(shop, store, settings)
        agent = order_management(shop, customers, settings)
        agents = [
            replace(agent, plan=plan or agent.plan),
            colleague("human_transfer", "a person", heard),
            colleague("product_expert", "find something similar", heard),
        ]
        small = ScriptedModel(capable=False)
        roles = dict.fromkeys(["planner", "executor", "reviewer", "solver"], small)
        app = make_app(roles | ({"executor": model} if model else {}), agents=agents)
        if who:
            await customers.sign_in(app._scope, conversation, customers.token_for(who))

        async def say(*messages):
            for message in messages:
                answer = await app.ask(message, conversation=conversation, agent="order_management")
            # Word overlap proposes some messages as facts, which are read after the reply.
            assert all(prompt.messages[0] == load("team_note")[0] for prompt in small.prompts)
            return answer

        return SimpleNamespace(say=say, app=app, shop=shop, customers=customers, heard=heard)

    return open_
