"""One brand's shop, put together from its settings."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property

from planhop.core.errors import InputError, ToolError
from planhop.core.scope import Scope
from planhop.roles import prompts
from planhop.roles.team.agent import REFUSAL, Agent
from planhop.roles.team.examples import read_examples
from planhop.shop import examples
from planhop.shop.catalogue.agents import product_agents
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.commerce import Commerce
from planhop.shop.connectors.factory import open_image_model, open_inbox, open_lead_store, open_sites
from planhop.shop.embedded import EmbeddedShop
from planhop.shop.importing import ImportReport, ProductImporter
from planhop.shop.leads.agent import lead_generation
from planhop.shop.orders.agent import order_management
from planhop.shop.orders.customers import Customers
from planhop.shop.orders.tools import ORDER_MANAGEMENT
from planhop.shop.orders.unconnected import without_orders
from planhop.shop.reviews.agents import PublicReplies
from planhop.shop.services import Closable, Connector, Services
from planhop.shop.settings import ShopSettings
from planhop.shop.support.help_pages import general_support
from planhop.shop.support.transfer import human_transfer
from planhop.shop.try_on.agent import no_try_on, virtual_try_on
from planhop.shop.try_on.service import TryOnService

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
        self.importer = ProductImporter(settings, services, self._embedded)
        self._leads = open_lead_store(settings.leads, services) if settings.leads else None
        self.public_replies = PublicReplies(settings, services, open_sites(settings, services.http))
        self.try_on = TryOnService(settings.try_on, services, open_image_model) if settings.try_on else None
        self.kinds_sold: list[str] = []
        """As `agents` last found them."""
        self._kinds_from = self.catalogue.last_read
        self._opening, self._is_open = asyncio.Lock(), False

    @cached_property
    def declared(self) -> list[Agent]:
        """Those that the settings name. Of `refusal`, the team takes only the examples."""
        settings, services = self.settings, self.services
        every = [
            general_support(),
            order_management(self.commerce, self.customers, settings.orders),
            *product_agents(self.catalogue, self.customers.past_orders, settings.catalogue, settings.agents),
            human_transfer(self.inbox, self.customers, services.memory.conversations, settings.support),
            *self._optional_agents(),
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
        agents = [
            replace(agent, examples=(*agent.examples, *sold)) if agent.name == "product_search" else agent
            for agent in self.declared
        ]
        if self.commerce is self._embedded and not await self._embedded.has_customers():
            return [without_orders(each) if each.name == ORDER_MANAGEMENT else each for each in agents]
        return agents

    def sells_new_kinds(self) -> bool:
        """Whether the products have gained categories since this was last asked. It asks no platform."""
        return self.catalogue.last_read is not self._kinds_from and bool(
            {*self._kinds()} - {*self.kinds_sold}
        )

    async def open(self) -> None:
        """Takes in the products and orders that the settings name, and sends what was left unsent."""
        async with self._opening:
            if not self._is_open:
                await self.importer.keep_up()
                if seed := self.settings.orders.seed:
                    await self._embedded.load(seed)
                self.inbox.resume()
                self._is_open = True

    async def import_products(self, file: str | os.PathLike[str], *, whole: bool = False) -> ImportReport:
        await self._open_to_changes()
        report = await self.importer.take_in(file, whole=whole)
        await self.catalogue.refresh()
        return report

    async def remove_products(self, ids: Collection[str]) -> None:
        await self._open_to_changes()
        await self.importer.remove(ids)
        await self.catalogue.refresh()

    def connectors(self) -> list[Connector]:
        parts: list[object] = [self.commerce, self.inbox, self.customers.mail, self._leads]
        parts += [*self.public_replies.sites.values(), self.try_on and self.try_on.image_model]
        return [part for part in parts if isinstance(part, Connector)]

    async def erase(self, scope: Scope) -> None:
        """What `erase_stored` can't reach."""
        if self.try_on:
            await self.try_on.erase(scope)

    async def close(self) -> None:
        async with AsyncExitStack() as stack:
            for part in (self.commerce, self.catalogue, self.inbox, self.try_on):
                if isinstance(part, Closable):
                    stack.push_async_callback(part.close)

    def _optional_agents(self) -> Iterator[Agent]:
        """Those that a table in the settings turns on."""
        if self._leads and (leads := self.settings.leads):
            yield lead_generation(self._leads, self.customers, self.settings.name, leads.small_print)
        yield from self.public_replies.agents()
        if self.try_on:
            self.try_on.open()
        yield virtual_try_on(self.try_on, self.catalogue) if self.try_on else no_try_on()

    async def _open_to_changes(self) -> None:
        if self.commerce is not self._embedded:
            raise InputError("this shop's products come from its platform; change them there")
        await self.open()  # first, so that the settings' files can't overwrite the change

    async def _read_kinds(self) -> list[str]:
        try:
            await self.catalogue.refresh()
            await self.catalogue.inventory()
        except ToolError as error:  # help pages and staff can still be reached
            logging.getLogger(__name__).warning("the catalogue can't be read: %s", error)
            return []
        return self._kinds()

    def _kinds(self) -> list[str]:
        self._kinds_from = self.catalogue.last_read
        products = [each.product for each in self._kinds_from.listings]
        kinds = Counter(path[-1].lower() for product in products for path in product.categories if path)
        return [kind for kind, _ in kinds.most_common(_KINDS_TOLD)]

    def _platform(self) -> Commerce | None:
        if self.settings.platform is None:
            return None
        from planhop.shop.connectors.platforms.factory import open_platform

        return open_platform(self.settings.platform, self.services, self.settings.currency)
