"""FASHN's try-on model: start a prediction, and ask after it until it ends."""

import asyncio
from urllib.parse import quote

from pydantic import BaseModel

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.vendor import read_as
from planhop.shop.catalogue.listings import Listing
from planhop.shop.settings import TryOnSettings
from planhop.shop.try_on.pictures import as_data_url, decoded
from planhop.shop.try_on.service import UnfitPhotoError, vendor_at

_CATEGORIES = {"tops": "tops", "outerwear": "tops", "bottoms": "bottoms", "dresses": "one-pieces", "": "auto"}
_UNDER_WAY = ("starting", "in_queue", "processing")
_ABOUT_THE_PHOTO = ("PoseError", "ContentModerationError")
_LONGEST_PAUSE = 2.0


class _Started(BaseModel):
    id: str | None = None
    error: str | None = None


class _Failure(BaseModel):
    name: str
    message: str = ""


class _Prediction(BaseModel):
    status: str
    output: list[str] | None = None
    error: _Failure | None = None


class _Credits(BaseModel):
    total: float


class _Balance(BaseModel):
    credits: _Credits


class Fashn:
    name = "FASHN"

    def __init__(self, settings: TryOnSettings, http: HttpClient) -> None:
        self._vendor = vendor_at(settings, http, "https://api.fashn.ai/v1", "FASHN_API_KEY")
        self._model = settings.model or "tryon-v1.6"

    async def probe(self) -> str:
        total = read_as(_Balance, await self._vendor.call("GET", "credits")).credits.total
        if total <= 0:
            raise ToolError("FASHN answers, but the account has no credits; buy some")
        return f"FASHN answers (credits: {total:,.0f})"

    def can_show(self, listing: Listing) -> bool:
        return listing.slot in _CATEGORIES

    async def dress(self, photo: bytes, garment: bytes, listing: Listing) -> bytes:
        inputs = {
            "model_image": as_data_url(photo),
            "garment_image": as_data_url(garment),
            "category": _CATEGORIES[listing.slot],
            "output_format": "jpeg",
            "return_base64": True,  # or the result would lie on FASHN's CDN
        }
        response = await self._vendor.call("POST", "run", json={"model_name": self._model, "inputs": inputs})
        started = read_as(_Started, response, of_write=True)
        if started.error or not started.id:
            raise ToolError(f"FASHN did not start: {started.error or 'it gave no id'}")
        prediction = await self._ended(started.id)
        if failure := prediction.error:
            kind = UnfitPhotoError if failure.name in _ABOUT_THE_PHOTO else ToolError
            raise kind(f"FASHN failed with {failure.name}: {failure.message}")
        if prediction.status != "completed" or not prediction.output:
            raise ToolError(f"FASHN ended as {prediction.status}, with no picture")
        return decoded(prediction.output[0])

    async def _ended(self, prediction_id: str) -> _Prediction:
        path, pause = f"status/{quote(prediction_id, safe='')}", 0.1
        while (prediction := read_as(_Prediction, await self._vendor.call("GET", path))).status in _UNDER_WAY:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        return prediction
