"""What makes the picture."""

from typing import Protocol

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import Anonymous, Key
from planhop.http.vendor import Vendor
from planhop.shop.additions import Connector
from planhop.shop.catalogue.listings import Listing
from planhop.shop.try_on.settings import TryOnSettings


class UnfitPhotoError(ToolError):
    """The service would not work with this photo, and might with another."""


class Studio(Connector, Protocol):
    @property
    def name(self) -> str: ...

    def can_show(self, listing: Listing) -> bool: ...

    async def dress(self, photo: bytes, garment: bytes, listing: Listing) -> bytes:
        """Takes two JPEGs. It is paid for each time, so a request that may have arrived is not repeated."""


def vendor_at(settings: TryOnSettings, http: HttpClient, own_url: str, own_variable: str) -> Vendor:
    variable = settings.api_key_env or ("" if settings.url else own_variable)
    return Vendor(http, settings.url or own_url, Key(variable) if variable else Anonymous())
