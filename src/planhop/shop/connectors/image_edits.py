"""OpenAI's image-edit endpoint, or another server's copy of it."""

import json

from pydantic import BaseModel

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.vendor import read_as
from planhop.shop.catalogue.listings import Listing
from planhop.shop.settings import TryOnSettings
from planhop.shop.try_on.pictures import decoded
from planhop.shop.try_on.service import vendor_at

_PROMPT = (
    "Show the person in the first image wearing the product in the second image, which the shop calls "
    "{title}. Keep their face, body, pose, other clothes and background as they are, and the product's "
    "colour and cut."
)


class _Image(BaseModel):
    b64_json: str | None = None


class _Edited(BaseModel):
    data: list[_Image] | None = None


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model]


class ImageEdits:
    name = "OpenAI"

    def __init__(self, settings: TryOnSettings, http: HttpClient) -> None:
        self._vendor = vendor_at(settings, http, "https://api.openai.com/v1", "OPENAI_API_KEY")
        self._model = settings.model

    async def probe(self) -> str:
        models = read_as(_Models, await self._vendor.call("GET", "models")).data
        if all(each.id != self._model for each in models):
            raise ToolError(f"the image service does not list {self._model}; check shop.try_on.model")
        return f"the image service answers, and lists {self._model}"

    def can_show(self, listing: Listing) -> bool:
        return True

    async def dress(self, photo: bytes, garment: bytes, listing: Listing) -> bytes:
        form = {
            "model": self._model,
            "prompt": _PROMPT.format(title=json.dumps(listing.title[:200], ensure_ascii=False)),
            "store": "false",  # some models keep an edit for 30 days unless they are told not to
        }
        pictures = {"person.jpg": photo, "product.jpg": garment}
        files = [("image[]", (name, data, "image/jpeg")) for name, data in pictures.items()]
        response = await self._vendor.call("POST", "images/edits", form=form, files=files)
        images = read_as(_Edited, response, of_write=True).data
        if not (images and images[0].b64_json):
            raise ToolError("the image service gave no picture in b64_json; use a model that does")
        return decoded(images[0].b64_json)
