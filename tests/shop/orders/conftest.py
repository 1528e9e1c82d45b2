from dataclasses import replace

import pytest

from planhop import ToolContext
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.orders.agent import order_management
from planhop.shop.settings.orders import OrderSettings
from tests.engine.team.kit import doing
from tests.shop.order_kit import SECRET, customers_of, stocked
from tests.shop.talk import Talk


def colleague(name, purpose, heard):
    async def listen(request: str, context: ToolContext) -> Outcome:
        heard.append((name, request, [source.document for source in context.given]))
        return Outcome(value=name, subject=name, reply=(Statement(f"This is {name}."),))

    return doing(name, purpose, listen)


@pytest.fixture
async def open_chat(make_app, store, monkeypatch):
    """Opens a conversation with the order agent, whose colleagues are stand-ins."""
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)
    shop = await stocked(store)

    async def open_(who="ada", *, capable=True, plan=None, conversation="c", **rules):
        settings, heard = OrderSettings(**rules), []
        customers = customers_of(shop, store, settings)
        agent = order_management(shop, customers, settings)
        agents = [
            replace(agent, plan=plan, menu=None) if plan else agent,
            colleague("human_transfer", "a person", heard),
            colleague("product_expert", "find something similar", heard),
            colleague("general_support", "policies", heard),
        ]
        chat = Talk(conversation, capable=capable)
        chat.app = make_app(chat.models, agents=agents)
        chat.shop, chat.customers, chat.heard = shop, customers, heard
        if who:
            await customers.sign_in(chat.app._scope, conversation, customers.token_for(who))
        return chat

    return open_
