"""The retail shop, with the order tools and the whole assistant in front of it."""

import secrets
import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

from dataset import load
from policy import RULES

from planhop import Approve, Planhop, ScriptedModel
from planhop.core.plan import single_step
from planhop.core.scope import Scope
from planhop.shop.embedded import EmbeddedShop
from planhop.shop.orders.agent import order_management
from planhop.shop.orders.customers import Customers
from planhop.shop.settings.orders import OrderSettings
from planhop.store.sqlite import SqliteStore


class Bench:
    """The whole retail shop in one store, which `reset` puts back as it was loaded."""

    def __init__(self, folder, data, policy, model):
        self.store = SqliteStore(folder)
        self.folder, self.data, self.shop = folder, data, EmbeddedShop(self.store, "default")
        self.policy = policy
        settings = OrderSettings(**RULES)
        self.customers = Customers(settings, SimpleNamespace(brand="default", store=self.store), self.shop)

        async def as_given(task):
            return single_step("make_changes", changes=[self._change])

        agent = replace(
            order_management(self.shop, self.customers, settings), plan=as_given, menu=None, handoffs=()
        )
        unasked = replace(agent, name="unasked", preapproved=["make_changes"])
        self.tools = Planhop(folder, config={}, model=ScriptedModel(), agents=[agent, unasked])
        self.assistant = Planhop(folder, config={"shop": {"orders": RULES}}, model=model)
        self._loaded = sqlite3.connect(":memory:")

    async def open(self):
        await load(self.shop, self.data)
        with closing(sqlite3.connect(self.folder / "shop.db")) as live:
            live.backup(self._loaded)

    def reset(self):
        with closing(sqlite3.connect(self.folder / "shop.db")) as live:
            self._loaded.backup(live)

    async def attempt(self, user, change, agent="order_management"):
        """Whether a confirmation was shown. If one was, it is approved."""
        self._change, conversation = change, secrets.token_hex(4)
        await self.customers.sign_in(Scope(), conversation, self.customers.token_for(user))
        answer = await self.tools.ask("Do it", agent=agent, conversation=conversation)
        if answer.requests:
            await self.tools.resume(answer.run_id, Approve())
        return bool(answer.requests)

    async def close(self):
        for part in (self.tools, self.assistant, self.store):
            await part.close()
