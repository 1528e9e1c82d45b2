"""The public routes that lead to a cart, and the page that a message is written on."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from fastapi import Query, Request
from pydantic import Field, StringConstraints

from planhop.core.blocks import Card, CardsBlock
from planhop.core.errors import ToolError
from planhop.server.access import Caller, Shopper, gate_of
from planhop.server.api.bodies import Body, Name, routes
from planhop.server.api.chat import Chat, Told
from planhop.server.problems import Problem
from planhop.server.runs import runs_of

if TYPE_CHECKING:
    from planhop.shop.catalogue.catalogue import Catalogue

router = routes("/api/shop", "shoppers")

_LONGEST = 2000
_Said = Annotated[str, StringConstraints(max_length=_LONGEST)]
_GONE = "that product is no longer on sale"


class Page(Body):
    """What a page says of itself. It is looked up in the catalogue, and none of it is kept."""

    product: _Said = ""
    """A product's id or SKU. With it, the rest is not read."""
    urls: Annotated[tuple[_Said, ...], Field(max_length=3)] = ()
    codes: Annotated[tuple[_Said, ...], Field(max_length=10)] = ()
    """The SKUs and ids in its structured data."""
    title: _Said = ""
    """The product's name there."""


class Addition(Body):
    variant: _Said
    key: Name
    """New for each addition, so that one which is sent again counts once."""


class ProductCard(Card):
    description: str


@router.get("/product")
async def get_product(
    request: Request, id: Annotated[str, Query(min_length=1, max_length=_LONGEST)], brand: Name | None = None
) -> ProductCard:
    """With all its variants, at today's prices and stock. It needs no token."""
    from planhop.shop.catalogue.presentation import card

    gate = gate_of(request)
    brand = gate.admit_to(brand, request)
    if gate.internals.components.settings.of_brand(brand).shop:
        await (shop := gate.internals.teams.shop(brand)).open()
        if listing := await shop.catalogue.listing(id):
            whole = card(listing.in_stock() or listing.offers, most=None)
            return ProductCard(**dict(whole), description=listing.product.description)
    raise Problem(404, _GONE)


@router.post("/runs/{run_id}/additions", status_code=204)
async def record_addition(run_id: str, body: Addition, caller: Shopper, request: Request) -> None:
    """Counts what the shopper has put in the site's cart, from a card in this reply."""
    from planhop.shop.carts import Carts

    await runs_of(request).summary(caller, run_id)
    seen = Chat(assist=caller.brand_settings.team.assist).see(await caller.planhop.events(run_id))
    told = [each for each in seen if isinstance(each, Told)]
    blocks = [*(each.block for each in told), *(part.block for each in told for part in each.parts)]
    shown = {card.product for block in blocks if isinstance(block, CardsBlock) for card in block.cards}
    for product_id in filter(None, shown if caller.brand_settings.shop else ()):
        listing = await (await _catalogue(caller)).listing(product_id)
        for variant in listing.product.variants if listing else ():
            if listing and variant.id == body.variant:
                carts, conversation = Carts(caller.components.store), caller.conversation or ""
                await carts.record(caller.scope, conversation, body.key, variant, listing.product.currency)
                return
    raise Problem(404, "that reply shows no such product; add one from its cards")


async def viewed(page: Page | None, caller: Caller) -> str:
    """The id of the page's product. A message is never lost for want of one."""
    from planhop.shop.catalogue.viewing import product_on

    if page and caller.brand_settings.shop:
        with suppress(ToolError):
            catalogue = await _catalogue(caller)
            return await product_on(
                catalogue, named=page.product, urls=page.urls, codes=page.codes, title=page.title
            )
    return ""


async def _catalogue(caller: Caller) -> "Catalogue":
    await (shop := caller.internals.teams.shop(caller.scope.brand)).open()
    return shop.catalogue
