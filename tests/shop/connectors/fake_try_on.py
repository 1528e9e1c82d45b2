"""FASHN and an image-edit server, and a small shop whose products they can show."""

import base64
import csv
import io
from email import message_from_bytes
from email.policy import HTTP

from PIL import Image

from tests.shop.connectors.fake import Fake, route

RESULT, PERSON, GREEN, NAVY = (200, 40, 120), (230, 180, 140), (20, 120, 60), (20, 30, 110)
HOME = "12 Mill Lane"


def picture(colour, size=(48, 64), kind="PNG", **options):
    Image.new("RGB", size, colour).save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def selfie(size=(64, 48)):
    """It lies on its side, as a phone stores it, and tells where it was taken."""
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, HOME
    return picture(PERSON, size, "JPEG", exif=exif, comment=HOME)


def opened(data):
    return Image.open(io.BytesIO(data))


def is_all(colour, data):
    return all(abs(a - b) < 8 for a, b in zip(opened(data).getpixel((1, 1)), colour, strict=True))


def data_url(png):
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def parts_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + request.body, policy=HTTP).iter_parts()
    return [(x.get_param("name", header="content-disposition"), x.get_payload(decode=True)) for x in parts]


class FakeFashn(Fake):
    settings = {"service": "fashn"}

    def __init__(self):
        super().__init__()
        self.sent, self.replies = [], []
        self.ending = {"status": "completed", "output": [data_url(picture(RESULT))]}

    @route("GET", "/v1/credits")
    def credits(self, request):
        return {"credits": {"total": 234, "subscription": 100, "on_demand": 134}}

    @route("POST", "/v1/run")
    def run(self, request):
        inputs = request.json["inputs"]
        urls = inputs["model_image"], inputs["garment_image"]
        self.sent.append([base64.b64decode(url.removeprefix("data:image/jpeg;base64,")) for url in urls])
        self._states = [{"status": "in_queue"}]
        return {"id": "prediction-1", "error": None}

    @route("GET", "/v1/status/(prediction-1)")
    def status(self, request, name):
        self.replies.append(
            {"id": name, "error": None} | (self._states.pop() if self._states else self.ending)
        )
        return self.replies[-1]

    def gives_nothing(self):
        self.ending = {"status": "completed", "output": []}


class FakeEdits(Fake):
    settings = {"service": "openai", "model": "painter"}

    def __init__(self):
        super().__init__()
        self.sent = []
        self.images = [{"b64_json": base64.b64encode(picture(RESULT)).decode()}]

    @route("GET", "/v1/models")
    def models(self, request):
        return {
            "object": "list",
            "data": [{"id": "painter", "object": "model", "created": 1, "owned_by": "us"}],
        }

    @route("POST", "/v1/images/edits")
    def edit(self, request):
        self.sent.append([data for name, data in parts_of(request) if name == "image[]"])
        return {"created": 1, "data": self.images}

    def gives_nothing(self):
        self.images = []


def shop_with(fake, url, folder, monkeypatch, *, coat=None, **settings):
    """The settings of a shop that has `fake`, served at `url`, for its try-on."""
    monkeypatch.setenv("TRY_ON_KEY", fake.new_token())
    green, navy = data_url(picture(GREEN)), data_url(picture(NAVY))
    with (products := folder / "products.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                [
                    "Handle",
                    "Title",
                    "Type",
                    "Option1 Name",
                    "Option1 Value",
                    "Variant Price",
                    "Variant Image",
                ],
                ["harbour", "Harbour Raincoat", "Raincoats", "Color", "Green", 129, coat or green],
                ["harbour", "", "", "", "Navy", 129, navy],
                ["summit", "Summit Raincoat", "Raincoats", "Color", "Navy", 99, navy],
                ["fell", "Fell Boots", "Boots", "Color", "Green", 149, green],
                ["quay", "Quay Shirt", "Shirts", "Color", "White", 49, ""],
            ]
        )
    shop = {"agents": ["product_search", "virtual_try_on"], "catalogue": {"products": [products]}}
    try_on = {**fake.settings, "url": f"{url}/v1", "api_key_env": "TRY_ON_KEY", **settings}
    return {"shop": shop | {"try_on": try_on}}
