"""One brand's shop, put together from its settings."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Collection
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property

from planhop.core.errors import InputError, ToolError
from planhop.core.scope import Scope
from planhop.roles import prompts
from planhop.roles.team.agent import REFUSAL, Agent
from planhop.roles.team.examples import read_examples
from planhop.shop import examples
from planhop.shop.additions import Addition, Closable, Connector, Erasable
from planhop.shop.catalogue.agents import product_agents
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.commerce import Commerce
from planhop.shop.connectors.help_desks import open_inbox
from planhop.shop.embedded.shop import EmbeddedShop
from planhop.shop.orders.agent import order_management
from planhop.shop.orders.customers import Customers
from planhop.shop.services import Services
from planhop.shop.settings import ShopSettings
from planhop.shop.stocking import ImportReport, Stockroom
from planhop.shop.support.help_pages import general_support
from planhop.shop.support.transfer import human_transfer
from planhop.shop.try_on.absent import no_try_on

_KINDS_TOLD = 80


class Shop:
    """Nothing is opened until it is used."""

    def __init__(self, settings: ShopSettings, services: Services) -> None:
        self.settings, self.services = settings, services
        self._embedded = EmbeddedShop(services.store, services.brand)
        self.commerce = self._platform() or self._embedded
        self.customers = Customers(settings.orders, services, self.commerce, settings.name)
        self.catalogue = Catalogue(settings.catalogue, services, self.commerce)
        self.inbox = open_inbox(settings.support, services)
        self.stockroom = Stockroom(settings, services, self._embedded)
        self.additions = self._additions()
        self.kinds_sold: list[str] = []
        """As `agents` last found them."""
        self._opening, self._is_open = asyncio.Lock(), False

    @cached_property
    def declared(self) -> list[Agent]:
        """Those that the settings name. Of `refusal`, the team takes only the examples."""
        settings, services = self.settings, self.services
        every = [
            general_support(),
            order_management(self.commerce, self.customers, settings.orders),
            *product_agents(
                self.catalogue, self.customers, self.commerce, settings.catalogue, settings.agents
            ),
            human_transfer(self.inbox, self.customers, services.memory.conversations, settings.support),
            *(agent for addition in self.additions.values() for agent in addition.agents()),
            *([] if settings.try_on else [no_try_on()]),
            Agent(name=REFUSAL, purpose=""),
        ]
        chosen = {each.name: each for each in every if each.name in (*settings.agents, REFUSAL)}
        shown = prompts.load("reading", examples.__name__)[1:]
        taught = [(asked.text, reply.text) for asked, reply in zip(shown[::2], shown[1::2], strict=True)]
        return [
            replace(
                agent,
                examples=(*agent.examples, *read_examples(examples.__name__, name)),
                menu=agent.menu and replace(agent.menu, examples=taught),
                handoffs=[to for to in agent.handoffs if to in chosen],
            )
            for name, agent in chosen.items()
        ]

    async def agents(self) -> list[Agent]:
        """As `declared`, and ready to work. The router is told what this shop sells."""
        await self.open()
        self.kinds_sold = sold = await self._read_kinds()
        return [
            replace(agent, examples=(*agent.examples, *sold)) if agent.name == "product_search" else agent
            for agent in self.declared
        ]

    async def open(self) -> None:
        """Takes in the products and orders that the settings name, and sends what was left unsent."""
        async with self._opening:
            if not self._is_open:
                await self.stockroom.keep_up()
                if seed := self.settings.orders.seed:
                    await self._embedded.load(seed)
                self.inbox.resume()
                self._is_open = True

    async def import_products(self, file: str | os.PathLike[str], *, whole: bool = False) -> ImportReport:
        await self._open_to_changes()
        report = await self.stockroom.take_in(file, whole=whole)
        await self.catalogue.refresh()
        return report

    async def remove_products(self, ids: Collection[str]) -> None:
        await self._open_to_changes()
        await self.stockroom.remove(ids)
        await self.catalogue.refresh()

    def connectors(self) -> list[Connector]:
        own = [
            part for part in (self.commerce, self.inbox, self.customers.mail) if isinstance(part, Connector)
        ]
        return [*own, *(each for addition in self.additions.values() for each in addition.connectors())]

    async def erase(self, scope: Scope) -> None:
        for addition in self.additions.values():
            if isinstance(addition, Erasable):
                await addition.erase(scope)

    async def close(self) -> None:
        async with AsyncExitStack() as stack:
            for part in (self.commerce, self.catalogue, self.inbox, *self.additions.values()):
                if isinstance(part, Closable):
                    stack.push_async_callback(part.close)

    async def _open_to_changes(self) -> None:
        if self.commerce is not self._embedded:
            raise InputError("this shop's products come from its platform; change them there")
        await self.open()  # first, so that the settings' files can't overwrite the change

    async def _read_kinds(self) -> list[str]:
        try:
            await self.catalogue.refresh()
            products = [each.product for each in (await self.catalogue.inventory()).listings]
        except ToolError as error:  # help pages and staff can still be reached
            logging.getLogger(__name__).warning("the catalogue can't be read: %s", error)
            return []
        kinds = Counter(path[-1].lower() for product in products for path in product.categories if path)
        return [kind for kind, _ in kinds.most_common(_KINDS_TOLD)]

    def _platform(self) -> Commerce | None:
        if self.settings.platform is None:
            return None
        from planhop.shop.connectors.platforms.opening import open_platform

        return open_platform(self.settings.platform, self.services, self.settings.currency)

    def _additions(self) -> dict[str, Addition]:
        settings, services = self.settings, self.services
        added: dict[str, Addition] = {}
        if settings.leads:
            from planhop.shop.leads.leads import Leads

            added["leads"] = Leads(settings.leads, services, self.customers, settings.name)
        if settings.reviews or settings.instagram:
            from planhop.shop.public.public import Public

            added["public"] = Public(settings.reviews, settings.instagram, services, settings.name)
        if settings.try_on:
            from planhop.shop.try_on.fitting_room import FittingRoom

            added["try_on"] = FittingRoom(settings.try_on, services, self.catalogue)
        return added
