"""A shopper's photo, from their consent until it is gone, and the picture that is made of it."""

import asyncio
import secrets
import string
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol
from urllib.parse import urlsplit

from planhop.core.errors import InputError, NotAllowedError, ToolError
from planhop.core.scope import Scope
from planhop.http.client import HttpClient
from planhop.http.credentials import Anonymous, Key
from planhop.http.vendor import Vendor
from planhop.shop.catalogue.listings import Listing, Offer
from planhop.shop.services import Connector, Services
from planhop.shop.settings import TryOnSettings
from planhop.shop.try_on.photos import PhotosInMemory, PhotoStore, Place, SharedPhotos
from planhop.shop.try_on.pictures import decoded, redrawn

PICTURES = "/api/shop/pictures/"

_PHOTO = "photo"
_HOUR = 3600


class UnfitPhotoError(ToolError):
    """The service would not work with this photo, and might with another."""


class ImageModel(Connector, Protocol):
    @property
    def name(self) -> str: ...

    def can_show(self, listing: Listing) -> bool: ...

    async def dress(self, photo: bytes, garment: bytes, listing: Listing) -> bytes:
        """Takes two JPEGs. It is paid for each time, so a request that may have arrived is not repeated."""


def vendor_at(settings: TryOnSettings, http: HttpClient, own_url: str, own_variable: str) -> Vendor:
    variable = settings.api_key_env or ("" if settings.url else own_variable)
    return Vendor(http, settings.url or own_url, Key(variable) if variable else Anonymous())


class TryOnService:
    def __init__(
        self,
        settings: TryOnSettings,
        services: Services,
        connect: Callable[[TryOnSettings, HttpClient], ImageModel],
    ) -> None:
        self._settings, self._services = settings, services
        # A picture takes longer than any other request may.
        self._http = HttpClient(services.http.settings.model_copy(update={"timeout": settings.timeout}))
        self.image_model = connect(settings, self._http)
        self._photos, self._results = self._photo_store("photo"), self._photo_store("result")
        self._made: deque[float] = deque(maxlen=settings.most_an_hour)
        self._decoding = asyncio.Lock()  # one large picture can take 100 MB

    @property
    def terms(self) -> str:
        """What a shopper agrees to."""
        settings = self._settings
        recipient = settings.recipient or urlsplit(settings.url or "").hostname or self.image_model.name
        return (
            f"This is a photo of me, and I agree that it is sent to {recipient} to show a product on me. "
            f"The shop deletes it once it is used, and holds neither it nor the result for over "
            f"{settings.minutes:g} minute{'s' * (settings.minutes != 1)}."
        )

    def open(self) -> None:
        """From now on, pictures are deleted as they expire."""
        self._photos.open()
        self._results.open()

    async def give(self, scope: Scope, conversation: str, photo: bytes, *, consent: bool) -> None:
        if consent is not True:
            raise InputError("a photo is taken only with the shopper's consent; show them the terms, and ask")
        await self._photos.put(Place(scope, conversation, _PHOTO), await self._redrawn(photo))

    async def has_photo(self, scope: Scope, conversation: str | None) -> bool:
        return await self._photos.get(Place(scope, conversation, _PHOTO)) is not None

    def can_show(self, offer: Offer) -> bool:
        image = _image_of(offer)
        is_raster = bool(image) and not image.startswith("data:image/svg")
        return is_raster and self.image_model.can_show(offer.listing)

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

    def _photo_store(self, kind: str) -> PhotoStore:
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
                result = await self.image_model.dress(photo, garment, listing)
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
