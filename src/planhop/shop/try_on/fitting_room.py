"""A shopper's photo, from their consent until it is gone, and the picture that is made of it."""

import asyncio
import secrets
import string
import time
from collections import deque
from urllib.parse import urlsplit

from planhop.core.errors import InputError, NotAllowedError, ToolError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.roles.team.agent import Agent
from planhop.shop.additions import Connector
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.listings import Listing, Offer
from planhop.shop.connectors.fashn import Fashn
from planhop.shop.connectors.image_edits import ImageEdits
from planhop.shop.services import Services
from planhop.shop.try_on.photos import PhotosInMemory, PhotoStore, Place
from planhop.shop.try_on.pictures import decoded, redrawn
from planhop.shop.try_on.settings import TryOnSettings
from planhop.shop.try_on.shared_photos import SharedPhotos
from planhop.shop.try_on.studio import Studio

PICTURES = "/api/shop/pictures/"

_PHOTO = "photo"
_HOUR = 3600


class FittingRoom:
    def __init__(self, settings: TryOnSettings, services: Services, catalogue: Catalogue) -> None:
        self._settings, self._services, self._catalogue = settings, services, catalogue
        # A picture takes longer than any other request may.
        self._http = HttpClient(services.http.settings.model_copy(update={"timeout": settings.timeout}))
        self._studio: Studio = (Fashn if settings.service == "fashn" else ImageEdits)(settings, self._http)
        self._photos, self._results = self._locker("photo"), self._locker("result")
        self._made: deque[float] = deque(maxlen=settings.most_an_hour)
        self._decoding = asyncio.Lock()  # one large picture can take 100 MB

    @property
    def terms(self) -> str:
        """What a shopper agrees to."""
        settings = self._settings
        recipient = settings.recipient or urlsplit(settings.url or "").hostname or self._studio.name
        return (
            f"This is a photo of me, and I agree that it is sent to {recipient} to show a product on me. "
            f"The shop deletes it once it is used, and holds neither it nor the result for over "
            f"{settings.minutes:g} minute{'s' * (settings.minutes != 1)}."
        )

    def agents(self) -> list[Agent]:
        from planhop.shop.try_on.agent import virtual_try_on

        self._photos.open()
        self._results.open()
        return [virtual_try_on(self, self._catalogue)]

    def connectors(self) -> list[Connector]:
        return [self._studio]

    async def give(self, scope: Scope, conversation: str, photo: bytes, *, consent: bool) -> None:
        if consent is not True:
            raise InputError("a photo is taken only with the shopper's consent; show them the terms, and ask")
        await self._photos.put(Place(scope, conversation, _PHOTO), await self._redrawn(photo))

    async def has_photo(self, scope: Scope, conversation: str | None) -> bool:
        return await self._photos.get(Place(scope, conversation, _PHOTO)) is not None

    def can_show(self, offer: Offer) -> bool:
        image = _image_of(offer)
        is_raster = bool(image) and not image.startswith("data:image/svg")
        return is_raster and self._studio.can_show(offer.listing)

    async def try_on(self, scope: Scope, conversation: str | None, offer: Offer) -> str:
        """Gives the result's URL. The photo is gone before it is sent, so nothing can send it twice."""
        garment = await self._garment(offer)
        if len(self._made) == self._made.maxlen and self._made[0] > time.monotonic() - _HOUR:
            raise NotAllowedError("The fitting room is very busy. Please try again later.")
        if (photo := await self._photos.take(Place(scope, conversation, _PHOTO))) is None:
            raise NotAllowedError("I no longer have your photo. Please add it again.")
        self._made.append(time.monotonic())
        # Letters alone, so that masking never takes the name for a card number or a key.
        place = Place(scope, conversation, "".join(secrets.choice(string.ascii_lowercase) for _ in range(16)))
        await self._results.put(place, b"")  # an erasure meanwhile takes this, and so the result's place
        await self._results.replace(place, await self._dressed(photo, garment, offer.listing))
        return PICTURES + place.name

    async def picture(self, scope: Scope, conversation: str, url: str) -> bytes | None:
        return await self._results.get(Place(scope, conversation, url.removeprefix(PICTURES))) or None

    async def erase(self, scope: Scope) -> None:
        await self._photos.erase(scope)
        await self._results.erase(scope)

    async def close(self) -> None:
        await self._photos.close()
        await self._results.close()
        await self._http.close()

    def _locker(self, kind: str) -> PhotoStore:
        store, seconds = self._services.store, 60 * self._settings.minutes
        return SharedPhotos(store, kind, seconds) if store.shared else PhotosInMemory(seconds)

    async def _garment(self, offer: Offer) -> bytes:
        image = _image_of(offer)
        try:
            is_inline = image.startswith("data:")
            data = decoded(image) if is_inline else (await self._services.http.download(image))[0]
            return await self._redrawn(data)
        except InputError as error:
            raise ToolError(f"the image of {offer.listing.title} can't be used: {error}") from None

    async def _dressed(self, photo: bytes, garment: bytes, listing: Listing) -> bytes:
        try:
            async with asyncio.timeout(self._settings.timeout):
                result = await self._studio.dress(photo, garment, listing)
        except TimeoutError:
            raise ToolError(f"no picture came within {self._settings.timeout:g} s") from None
        return await self._redrawn(result)

    async def _redrawn(self, data: bytes) -> bytes:
        async with self._decoding:
            return await asyncio.to_thread(redrawn, data)


def _image_of(offer: Offer) -> str:
    """Exports often give a colour's image on its first size only."""
    alike = (each.variant.image for each in offer.listing.offers if each.colour == offer.colour)
    return offer.variant.image or next(filter(None, alike), offer.listing.product.image)
