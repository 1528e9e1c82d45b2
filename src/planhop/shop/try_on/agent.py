"""virtual_try_on: settles which product is meant, and shows it on the photo that the shopper has given."""

import re
from collections.abc import Sequence
from functools import partial

from planhop.core.blocks import ImageBlock
from planhop.core.errors import NotAllowedError, PlanhopError
from planhop.core.plan import Plan, single_step
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome
from planhop.roles.team.agent import TEXT, Action, Agent, Call, Menu, Task
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.listings import Offer
from planhop.shop.catalogue.presentation import said
from planhop.shop.catalogue.tools import ProductRequest, last_call, last_shown, plan_of, product_tool, tidied
from planhop.shop.inputs import text
from planhop.shop.settings import PHOTO_GIVEN, VIRTUAL_TRY_ON
from planhop.shop.try_on.service import TryOnService, UnfitPhotoError
from planhop.shop.wording import listed

_ADD_A_PHOTO = "Add a photo of yourself with the camera button, and I will show you in {}."
_WHAT = "What would you like to try on?"
_WHICH = "Which one would you like to try on?"
_UNFIT = (
    "That photo could not be used, and I have not kept it. One of you alone, facing the camera, works best."
)
_FAILED = "Sorry, I could not make the picture. Please try again later."
_BASE64 = re.compile(r"[\w+/\\=]{40,}")

PURPOSE = "showing a product on your own photo"
TRY_ON = Action("try_on", "Show a product on their own photo.", {"product": TEXT})

_NONE = "This shop has no virtual try-on, so I can't show a product on your photo."


def virtual_try_on(service: TryOnService, catalogue: Catalogue) -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        """A photo is used once, so there is one try."""
        given = tidied(calls[0].arguments)
        if not (given or catalogue.last_read.listings):  # a platform that is searched needs the name again
            given = last_call(task, TRY_ON.name) or {}
        return plan_of([Call(TRY_ON.name, given | last_shown(task, catalogue))])

    async def shortcut(task: Task) -> Call | None:
        return Call(TRY_ON.name) if task.request == PHOTO_GIVEN else None

    tool = product_tool(
        VIRTUAL_TRY_ON,
        TRY_ON.name,
        TRY_ON.description,
        TRY_ON.parameters,
        partial(_try_on, service),
        catalogue,
    )
    return Agent(
        name=VIRTUAL_TRY_ON, purpose=PURPOSE, tools=[tool], menu=Menu([TRY_ON], steps, shortcut=shortcut)
    )


async def _try_on(service: TryOnService, arguments: Arguments, request: ProductRequest) -> Outcome:
    has_photo = await service.has_photo(request.context.scope, request.context.conversation)
    name = text(arguments, "product")
    meant = request.named(name)
    if name and not meant:
        return _sorry(f"I can't find “{name}” in this shop.")
    if has_photo and not meant:
        meant = request.named(request.product(_WHAT), 1)
    if has_photo and len(fitting := [*filter(service.can_show, meant)]) > 1:
        title = request.product(_WHICH, fitting)
        meant = [each for each in fitting if each.listing.title == title] or request.named(title, 1)
    offers = [*filter(service.can_show, meant)]
    if meant and not offers:
        return _sorry(f"Sorry, I can't show {_names(meant)} on a photo.")
    if not has_photo:
        what = _names(offers) if len(offers) == 1 else "the product that you choose"
        return _with_cards(_ADD_A_PHOTO.format(what), offers)
    return await _tried_on(service, request, offers[0])


async def _tried_on(service: TryOnService, request: ProductRequest, offer: Offer) -> Outcome:
    try:
        url = await service.try_on(request.context.scope, request.context.conversation, offer)
    except NotAllowedError as error:
        return _sorry(str(error))
    except PlanhopError as error:
        # The cause goes to the journal, and a service's error may quote the photo that it was sent.
        cause = _BASE64.sub("[image]", str(error))
        return _sorry(_UNFIT if isinstance(error, UnfitPhotoError) else _FAILED, cause)
    name = _names([offer])
    outcome = _with_cards(
        f"Here you are in {name}. The picture is made by AI, so it is no guide to size.", [offer]
    )
    picture = ImageBlock(url=url, description=f"You in {name}")
    return outcome.model_copy(update={"blocks": (picture, *outcome.blocks)})


def _with_cards(told: str, offers: Sequence[Offer]) -> Outcome:
    """The cards are also how the next turn knows what was meant."""
    alike = [[each for each in offer.listing.offers if each.colour == offer.colour] for offer in offers]
    shown = [[each for each in colour if each.variant.in_stock] or colour for colour in alike]
    return said(Statement(told), subject=offers[0].listing.title if offers else "", shown=shown)


def _sorry(told: str, cause: str = "") -> Outcome:
    return said(Statement(told), found=False).model_copy(update={"note": cause or told})


def _names(offers: Sequence[Offer]) -> str:
    return listed(dict.fromkeys(f"the {each.listing.title}" for each in offers), "or")


def no_try_on() -> Agent:
    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        return single_step("say_why_not")

    async def shortcut(task: Task) -> Call:
        return Call(TRY_ON.name)

    async def say_why_not() -> Outcome:
        """Says that there is no try-on."""
        return Outcome(value=_NONE, reply=(Statement(_NONE),))

    menu = Menu([TRY_ON], steps, shortcut=shortcut)
    return Agent(name=VIRTUAL_TRY_ON, purpose=PURPOSE, tools=[say_why_not], menu=menu, listed=False)
