"""virtual_try_on: settles which product is meant, and shows it on the photo that the shopper has given."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from planhop.core.blocks import ImageBlock
from planhop.core.errors import NotAllowedError, PlanhopError
from planhop.core.plan import Plan
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome
from planhop.roles.team.agent import Agent, Task
from planhop.roles.team.menu import Call, Menu
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.listings import Offer
from planhop.shop.catalogue.showing import listed, said
from planhop.shop.catalogue.values import text, tidied
from planhop.shop.catalogue.visit import Visit, last_call, last_shown, plan_of, product_tool
from planhop.shop.try_on.absent import PURPOSE, TRY_ON
from planhop.shop.try_on.settings import AGENT, PHOTO_GIVEN
from planhop.shop.try_on.studio import UnfitPhotoError

if TYPE_CHECKING:
    from planhop.shop.try_on.fitting_room import FittingRoom

_ADD_A_PHOTO = "Add a photo of yourself with the camera button, and I will show you in {}."
_WHAT = "What would you like to try on?"
_WHICH = "Which one would you like to try on?"
_UNFIT = (
    "That photo could not be used, and I have not kept it. One of you alone, facing the camera, works best."
)
_FAILED = "Sorry, I could not make the picture. Please try again later."
_BASE64 = re.compile(r"[\w+/\\=]{40,}")


def virtual_try_on(room: "FittingRoom", catalogue: Catalogue) -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        """A photo is used once, so there is one try."""
        given = tidied(calls[0].arguments)
        if not (given or catalogue.last_read.listings):  # a platform that is searched needs the name again
            given = last_call(task, TRY_ON.name) or {}
        return plan_of([Call(TRY_ON.name, given | last_shown(task, catalogue))])

    async def shortcut(task: Task) -> Call | None:
        return Call(TRY_ON.name) if task.request == PHOTO_GIVEN else None

    tool = product_tool(
        AGENT, TRY_ON.name, TRY_ON.description, TRY_ON.parameters, partial(_fit, room), catalogue
    )
    return Agent(name=AGENT, purpose=PURPOSE, tools=[tool], menu=Menu([TRY_ON], steps, shortcut=shortcut))


async def _fit(room: "FittingRoom", arguments: Arguments, visit: Visit) -> Outcome:
    has_photo = await room.has_photo(visit.context.scope, visit.context.conversation)
    name = text(arguments, "product")
    meant = visit.named(name)
    if name and not meant:
        return _sorry(f"I can't find “{name}” in this shop.")
    if has_photo and not meant:
        meant = visit.named(visit.product(_WHAT), 1)
    if has_photo and len(fitting := [*filter(room.can_show, meant)]) > 1:
        title = visit.product(_WHICH, fitting)
        meant = [each for each in fitting if each.listing.title == title] or visit.named(title, 1)
    offers = [*filter(room.can_show, meant)]
    if meant and not offers:
        return _sorry(f"Sorry, I can't show {_names(meant)} on a photo.")
    if not has_photo:
        what = _names(offers) if len(offers) == 1 else "the product that you choose"
        return _showing(_ADD_A_PHOTO.format(what), offers)
    return await _tried_on(room, visit, offers[0])


async def _tried_on(room: "FittingRoom", visit: Visit, offer: Offer) -> Outcome:
    try:
        url = await room.try_on(visit.context.scope, visit.context.conversation, offer)
    except NotAllowedError as error:
        return _sorry(str(error))
    except PlanhopError as error:
        # The cause goes to the journal, and a service's error may quote the photo that it was sent.
        cause = _BASE64.sub("[image]", str(error))
        return _sorry(_UNFIT if isinstance(error, UnfitPhotoError) else _FAILED, cause)
    name = _names([offer])
    outcome = _showing(
        f"Here you are in {name}. The picture is made by AI, so it is no guide to size.", [offer]
    )
    picture = ImageBlock(url=url, description=f"You in {name}")
    return outcome.model_copy(update={"blocks": (picture, *outcome.blocks)})


def _showing(told: str, offers: Sequence[Offer]) -> Outcome:
    """The cards are also how the next turn knows what was meant."""
    alike = [[each for each in offer.listing.offers if each.colour == offer.colour] for offer in offers]
    shown = [[each for each in colour if each.variant.in_stock] or colour for colour in alike]
    return said(Statement(told), subject=offers[0].listing.title if offers else "", shown=shown)


def _sorry(told: str, cause: str = "") -> Outcome:
    return said(Statement(told), found=False).model_copy(update={"note": cause or told})


def _names(offers: Sequence[Offer]) -> str:
    return listed(dict.fromkeys(f"the {each.listing.title}" for each in offers), "or")
