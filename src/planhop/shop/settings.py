"""The `[shop]` settings."""

from typing import Literal, Self, get_args

from pydantic import model_validator

from planhop.core.record import Record
from planhop.shop.catalogue.settings import CatalogueSettings
from planhop.shop.connectors.platforms.settings import PlatformSettings
from planhop.shop.leads.settings import LeadSettings
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.public.settings import InstagramSettings, ReviewSettings
from planhop.shop.support.settings import SupportSettings
from planhop.shop.try_on.settings import TryOnSettings

ShopAgent = Literal[
    "general_support",
    "order_management",
    "product_search",
    "product_expert",
    "sizing",
    "outfit_builder",
    "human_transfer",
    "lead_generation",
    "review_response",
    "comment_response",
    "virtual_try_on",
    "refusal",
]


class ShopSettings(Record):
    """With this table, the brand is a shop's customer assistant."""

    name: str = ""
    """The shop's name, as customers see it."""
    currency: str = "USD"
    """The currency of prices that name none."""
    agents: tuple[ShopAgent, ...] = get_args(ShopAgent)
    """The agents that are on. One that needs a table of its own is left out without it, except
    `virtual_try_on`, which then says that there is no try-on.
    """
    platform: PlatformSettings | None = None
    """Without a platform, planhop keeps the orders and products itself."""
    orders: OrderSettings = OrderSettings()
    catalogue: CatalogueSettings = CatalogueSettings()
    support: SupportSettings = SupportSettings()
    leads: LeadSettings | None = None
    reviews: ReviewSettings | None = None
    instagram: InstagramSettings | None = None
    try_on: TryOnSettings | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.platform and (self.catalogue.products or self.orders.seed):
            raise ValueError(
                "a platform has its own products and orders; drop catalogue.products and orders.seed"
            )
        return self

    @model_validator(mode="after")
    def _channels_have_their_agents(self) -> Self:
        for table, agent in (("reviews", "review_response"), ("instagram", "comment_response")):
            if getattr(self, table) and agent not in self.agents:
                raise ValueError(f"{table} needs the agent {agent}; add it to agents, or drop the table")
        return self
