"""virtual_try_on: settles which product is meant, and shows it on the photo that the shopper has given."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from planhop.core.blocks import ImageBlock
from planhop.core.errors import NotAllowedError, PlanhopError
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.team.agent import Agent
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.listings import Offer
from planhop.shop.catalogue.showing import listed, said
from planhop.shop.catalogue.subjects import chosen, subjects_of
from planhop.shop.catalogue.visit import Visit, product_agent
from planhop.shop.catalogue.wishes import MOST_CHARACTERS
from planhop.shop.try_on.settings import AGENT
from planhop.shop.try_on.studio import UnfitPhotoError

if TYPE_CHECKING:
    from planhop.shop.try_on.fitting_room import FittingRoom

_ADD_A_PHOTO = "Add a photo of yourself with the camera button, and I will show you in {}."
_WHAT = "What would you like to try on?"
_NO_PRODUCT = "I have your photo, but can't tell which product you mean. Write “try on” and its name."
_WHICH = "Which one would you like to try on?"
_UNFIT = (
    "That photo could not be used, and I have not kept it. One of you alone, facing the camera, works best."
)
_FAILED = "Sorry, I could not make the picture. Please try again later."
_BASE64 = re.compile(r"[\w+/\\=]{40,}")


def virtual_try_on(room: "FittingRoom", catalogue: Catalogue) -> Agent:
    return product_agent(
        AGENT, "showing a product on your own photo", "try_on", partial(_fit, room), catalogue
    )


async def _fit(room: "FittingRoom", visit: Visit) -> Outcome:
    has_photo = await room.has_photo(visit.context.scope, visit.context.conversation)
    meant: Sequence[Offer] = subjects_of(visit).offers
    if has_photo and not meant:
        meant = subjects_of(replace(visit, request=visit.context.ask(_WHAT)[:MOST_CHARACTERS])).offers
    if has_photo and len(fitting := [*filter(room.can_show, meant)]) > 1:
        meant = _picked(fitting, visit)
    offers = [*filter(room.can_show, meant)]
    if meant and not offers:
        return _sorry(f"Sorry, I can't show {_names(meant)} on a photo.")
    if not has_photo:
        what = _names(offers) if len(offers) == 1 else "the product that you choose"
        return _showing(_ADD_A_PHOTO.format(what), offers)
    return await _tried_on(room, visit, offers[0]) if offers else _sorry(_NO_PRODUCT)


def _picked(offers: Sequence[Offer], visit: Visit) -> list[Offer]:
    """In the colour that was shown."""
    listings = chosen(_WHICH, [*dict.fromkeys(each.listing for each in offers)], visit)
    return [next(o for o in (*offers, *each.offers) if o.listing is each) for each in listings]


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


def _showing(text: str, offers: Sequence[Offer]) -> Outcome:
    """The cards are also how the next turn knows what was meant."""
    alike = [[each for each in offer.listing.offers if each.colour == offer.colour] for offer in offers]
    shown = [[each for each in colour if each.variant.in_stock] or colour for colour in alike]
    return said(Statement(text), subject=offers[0].listing.title if offers else "", shown=shown)


def _sorry(text: str, cause: str = "") -> Outcome:
    return said(Statement(text), found=False).model_copy(update={"note": cause or text})


def _names(offers: Sequence[Offer]) -> str:
    return listed(dict.fromkeys(f"the {each.listing.title}" for each in offers), "or")
