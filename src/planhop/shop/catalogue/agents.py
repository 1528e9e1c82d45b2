"""The agents that know the products. A model reads the shopper into their actions, and code does the rest."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from planhop.core.errors import ToolError
from planhop.roles.team.agent import Agent, Brief, Menu, Task
from planhop.shop.catalogue.actions import ASK, BUILD_OUTFIT, CHANGE_OUTFIT, CHEAPER, FIND, MORE, REFINE
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.expert import Expert
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.lexicon import size_name
from planhop.shop.catalogue.mixing import read_rules
from planhop.shop.catalogue.outfits import Outfits
from planhop.shop.catalogue.search import Finder
from planhop.shop.catalogue.size_chart import read_chart, shoe_size
from planhop.shop.catalogue.sizing import PastOrders, Sizing
from planhop.shop.catalogue.tools import (
    EXPERT,
    OUTFITS,
    SEARCH,
    SHOWN,
    SIZING,
    history,
    last_call,
    last_in,
    last_shown,
    looks_at_page,
)
from planhop.shop.inputs import texts
from planhop.shop.settings import CatalogueSettings

_MOST_READ = 500
_CART = (
    "You can't put anything in the cart yourself. Each product that is shown has a card, whose "
    "Add to cart button does: show the product, and tell the user to press that."
)
_ALL = (SEARCH, EXPERT, SIZING, OUTFITS)


def product_agents(
    catalogue: Catalogue,
    past_orders: PastOrders,
    settings: CatalogueSettings,
    on: Collection[str] = _ALL,
) -> list[Agent]:
    """A request is handed only to an agent that is `on`."""

    async def brief(name: str, task: Task) -> Brief:
        speaks = name == next(each for each in _ALL if each in on)
        page = await _page(task, catalogue) if speaks else ""
        if not task.capable:
            said = _said(task, catalogue.last_read)
            choices = dict.fromkeys((FIND, REFINE.name, BUILD_OUTFIT.name, CHANGE_OUTFIT.name), said)
            return Brief(page, choices | dict.fromkeys(_of_no_use(task, catalogue)), [ASK.name] * bool(page))
        return Brief(_notes(task, catalogue, page) if speaks else "")

    def others(name: str) -> list[str]:
        return [each for each in _ALL if each != name and each in on]

    chart = read_chart(settings.size_chart)
    finder = Finder(catalogue, chart, on)
    expert = Expert(catalogue, read_rules(settings.ingredient_rules) if settings.ingredient_rules else ())
    sizing, outfits = Sizing(catalogue, chart, past_orders), Outfits(catalogue, chart, past_orders)
    return [
        Agent(
            name=SEARCH,
            purpose="finding products",
            instructions="Unless it is a gift, pass a remembered size, budget, skin type or "
            "dislike as an argument, unless the message overrules it. Code leaves out noted allergies.",
            tools=finder.tools,
            handoffs=others(SEARCH),
            menu=Menu(finder.actions, finder.steps, partial(brief, SEARCH), finder.shortcut),
            claims=finder.is_a_title,
        ),
        Agent(
            name=EXPERT,
            purpose="comparing products, and their materials, ingredients and care",
            instructions="Never say that a product or an ingredient is safe in pregnancy, with a medicine or "
            "for a skin condition: refer the shopper to a doctor or pharmacist.",
            tools=expert.tools,
            handoffs=others(EXPERT),
            menu=Menu(expert.actions, expert.steps, partial(brief, EXPERT)),
        ),
        Agent(
            name=SIZING,
            purpose="finding your size",
            instructions="Pass remembered measurements and sizes to find_size.",
            tools=sizing.tools,
            handoffs=others(SIZING),
            menu=Menu(sizing.actions, sizing.steps, partial(brief, SIZING)),
        ),
        Agent(
            name=OUTFITS,
            purpose="putting an outfit together",
            instructions="Pass remembered sizes, a budget and dislikes to build_outfit.",
            tools=outfits.tools,
            handoffs=others(OUTFITS),
            menu=Menu(outfits.actions, outfits.steps, partial(brief, OUTFITS)),
        ),
    ]


def _said(task: Task, inventory: Inventory) -> dict[str, Sequence[str]]:
    """Left to itself, a small model makes a size up."""
    said = re.findall(
        r"\w+(?:[.,]5|['’]\w+)?", " ".join([task.request[:_MOST_READ], *task.replies, *task.facts])
    )
    runs = (" ".join(said[start : start + length]) for start in range(len(said)) for length in (1, 2))
    sizes = [
        *dict.fromkeys(
            run for run in runs if size_name(run) in inventory.sizes or (shoe_size(run) or ("",))[0]
        )
    ]
    return {"size": sizes, "shoe_size": sizes} if inventory.listings else {}


def _of_no_use(task: Task, catalogue: Catalogue) -> list[str]:
    return [
        *([REFINE.name] if last_call(task, FIND) is None or looks_at_page(task, catalogue) else []),
        *([] if last_shown(task, catalogue) else [CHEAPER.name, MORE.name]),
        *([CHANGE_OUTFIT.name] if last_call(task, BUILD_OUTFIT.name) is None else []),
    ]


async def _page(task: Task, catalogue: Catalogue) -> str:
    """The title is the catalogue's, so nothing that a web page says reaches the model."""
    with suppress(ToolError):  # help pages and staff can still be reached
        if task.viewing and (listing := await catalogue.listing(task.viewing)):
            return f"The user is looking at this product: {listing.title}"
    return ""


def _notes(task: Task, catalogue: Catalogue, page: str) -> str:
    inventory = catalogue.last_read
    lines = [inventory.overview, _CART]
    for what, tool in (("search", FIND), ("outfit", BUILD_OUTFIT.name)):
        if (last := last_call(task, tool)) is not None:
            calls = ({name: v for name, v in each.items() if name != SHOWN} for each in history(last))
            lines.append(f"Last {what}: {', then '.join(json.dumps(c, ensure_ascii=False) for c in calls)}")
    if shown := inventory.offers_in(texts(last_in(task.turns, catalogue), SHOWN)):
        lines.append(f"Last shown, in order: {'; '.join(each.listing.title for each in shown)}")
    return "\n".join(filter(None, [*lines, page]))
