"""Virtual try-on, from a shopper's photo to their picture, against fakes of both services.

To check against FASHN's types, unzip PyPI's fashn 0.9.0 into fashn/ in the folder PLANHOP_TEST_SCHEMAS names.
"""

import asyncio
import base64
import logging
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydantic import TypeAdapter

from planhop import ScriptedModel
from planhop.app.api import Internals
from planhop.core.errors import InputError, SettingsError
from planhop.shop.try_on import photos
from planhop.shop.try_on.pictures import LONGEST_SIDE, MOST_BYTES, redrawn
from tests.loopback import LOOPBACK, Reply
from tests.server.kit import bearer, followed, serving
from tests.shop.connectors.fake_try_on import (
    GREEN,
    HOME,
    NAVY,
    PERSON,
    RESULT,
    FakeEdits,
    FakeFashn,
    is_all,
    opened,
    parts_of,
    picture,
    selfie,
    shop_with,
)

COAT = "try on the green Harbour Raincoat"
both = pytest.mark.parametrize("kind", [FakeFashn, FakeEdits])


def reading(prompt):
    """The model takes whatever follows "try on" for the product."""
    if prompt.grammar:  # whether a reply answers the question
        return "answered"
    product = prompt.messages[-1].text.rpartition("try on ")[2]
    return f'en\ntry_on(product="{product}")'


class Fitting:
    def __init__(self, app, fake):
        self.app, self.fake = app, fake

    async def say(self, text):
        return await self.app.ask(text, conversation="c", agent="virtual_try_on")

    async def with_photo(self, text=COAT):
        await self.app.shop.give_photo("c", selfie(), consent=True)
        return await self.say(text)

    async def journal(self, answer):
        return "".join(event.model_dump_json() for event in await self.app.events(answer.run_id))


@pytest.fixture
def fitting(make_app, serve, tmp_path, monkeypatch):
    async def start(kind=FakeFashn, *, before=(), more=None, **settings):
        server = await serve(*before, fake := kind())
        config = shop_with(fake, server.url, tmp_path, monkeypatch, **settings) | (more or {})
        return Fitting(make_app(ScriptedModel(reading), config=config), fake)

    return start


@both
async def test_a_photo_is_sent_once_without_its_metadata_and_is_kept_nowhere(fitting, kind, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    shop = await fitting(kind)
    shop.fake.throttles = 1
    assert "Add a photo" in (await shop.say("try on the navy Harbour Raincoat")).answer
    answer = await shop.with_photo("Here is my photo.")
    ((photo, garment),) = shop.fake.sent
    assert is_all(PERSON, photo) and is_all(NAVY, garment)
    assert opened(photo).size == (48, 64) and not opened(photo).getexif() and HOME.encode() not in photo
    image, cards = answer.blocks
    assert (answer.status, cards.cards[0].title) == ("answered", "Harbour Raincoat")
    assert is_all(RESULT, result := await shop.app.shop.picture("c", image.url))

    assert "Add a photo" in (await shop.say("now try on the Summit Raincoat")).answer
    assert len(shop.fake.sent) == 1
    files = (file for file in (tmp_path / "store").rglob("*") if file.is_file())
    kept = b"".join(map(Path.read_bytes, files)) + caplog.text.encode()
    assert not any(
        form in kept for each in (photo, result) for form in (each[:99], base64.b64encode(each)[:99])
    )


async def test_a_photo_and_its_result_belong_to_one_conversation_and_go_on_erasure(fitting):
    shop = await fitting()
    url = (await shop.with_photo()).blocks[0].url
    assert await shop.app.shop.picture("other", url) is None
    assert await shop.app.for_user("eve").shop.picture("c", url) is None
    await shop.app.shop.give_photo("other", selfie(), consent=True)
    assert "Add a photo" in (await shop.say(COAT)).answer
    await shop.app.for_user("eve").erase()
    assert await shop.app.shop.picture("c", url)

    await shop.app.shop.give_photo("c", selfie(), consent=True)
    await shop.app.erase()
    assert await shop.app.shop.picture("c", url) is None
    assert "Add a photo" in (await shop.say(COAT)).answer


async def test_a_result_that_arrives_after_an_erasure_is_dropped(fitting):
    async def erase_meanwhile(request):
        internals = Internals.of(shop.app)
        await internals.teams.erase(internals.scope)
        return await shop.fake(request)

    shop = await fitting(before=[erase_meanwhile])
    assert await shop.app.shop.picture("c", (await shop.with_photo()).blocks[0].url) is None


async def test_a_photo_and_its_result_expire(fitting, monkeypatch):
    monkeypatch.setattr(photos, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    shop = await fitting(minutes=2)
    url = (await shop.with_photo()).blocks[0].url
    await shop.app.shop.give_photo("c", selfie(), consent=True)
    clock.monotonic = lambda: 119
    assert await shop.app.shop.picture("c", url)
    clock.monotonic = lambda: 121
    assert await shop.app.shop.picture("c", url) is None
    assert "Add a photo" in (await shop.say(COAT)).answer


@pytest.mark.parametrize("consent", [False, None, "no"])
async def test_no_photo_is_taken_without_consent(fitting, consent):
    shop = await fitting(recipient="Studio Ltd")
    assert "sent to Studio Ltd" in shop.app.shop.photo_terms
    with pytest.raises(InputError, match="consent"):
        await shop.app.shop.give_photo("c", selfie(), consent=consent)
    assert "Add a photo" in (await shop.say(COAT)).answer


async def test_it_asks_which_product_and_keeps_the_photo_for_one_that_it_can_show(fitting):
    shop = await fitting()
    assert "What would you like" in (await shop.with_photo("Here is my photo.")).answer
    assert "can't show the Fell Boots" in (await shop.say("Fell Boots")).answer
    assert "can't show the Quay Shirt" in (await shop.say("try on the Quay Shirt")).answer
    (request,) = (await shop.say("try on a raincoat")).requests
    assert (request.choices, shop.fake.sent) == (("Harbour Raincoat", "Summit Raincoat"), [])
    assert "Here you are in the Summit Raincoat" in (await shop.say("Summit Raincoat")).answer
    assert shop.fake.writes[0].json["inputs"]["category"] == "tops"


async def test_a_products_image_is_fetched_only_from_where_the_settings_allow(fitting, serve):
    images = await serve(Reply(picture(GREEN)))
    shop = await fitting(FakeEdits, coat=f"{images.url}/coat.png")
    assert "private address" in await shop.journal(await shop.with_photo())
    assert (images.requests, shop.fake.sent) == ([], [])
    shop = await fitting(FakeEdits, coat=f"{images.url}/coat.png", more={"http": {"private": [LOOPBACK]}})
    await shop.with_photo()
    assert is_all(GREEN, shop.fake.sent[0][1])
    assert "authorization" not in images.requests[0].headers


@both
@pytest.mark.parametrize(
    ("fault", "cause"), [("hang", "within 2 s"), ("key", "check the credentials"), ("empty", "no picture")]
)
async def test_a_failure_is_an_apology_and_the_photo_is_never_sent_again(fitting, kind, fault, cause):
    shop = await fitting(kind, timeout=2 if fault == "hang" else 90)
    shop.fake.hangs_after_write = fault == "hang"
    {"key": shop.fake.expire_tokens, "empty": shop.fake.gives_nothing}.get(fault, lambda: None)()
    answer = await shop.with_photo()
    assert (answer.answer, answer.blocks) == (
        "Sorry, I could not make the picture. Please try again later.",
        (),
    )
    assert cause in await shop.journal(answer)
    assert "Add a photo" in (await shop.say(COAT)).answer
    assert len(shop.fake.writes) <= 1


async def test_a_photo_that_fashn_cannot_use_gets_advice(fitting):
    shop = await fitting()
    shop.fake.ending = {"status": "failed", "error": {"name": "PoseError", "message": "No pose"}}
    assert "facing the camera" in (await shop.with_photo()).answer


@pytest.mark.parametrize("status", [400, 500])
async def test_an_error_that_quotes_the_photo_is_journalled_without_it(fitting, status):
    shop = await fitting(before=[lambda request: Reply(request.body, status)])
    journal = await shop.journal(await shop.with_photo())
    assert f"HTTP {status}" in journal and "/9j/" not in journal


async def test_pictures_are_rationed(fitting):
    shop = await fitting(most_an_hour=1)
    await shop.with_photo()
    assert "very busy" in (await shop.with_photo()).answer
    assert len(shop.fake.sent) == 1


@both
async def test_the_doctor_tries_a_harmless_read(fitting, kind):
    shop = await fitting(kind)
    assert ("credits: 234" if kind is FakeFashn else "lists painter") in str(await shop.app.check())
    assert shop.fake.writes == []


async def test_without_the_table_the_shopper_is_told_why_and_no_photo_is_taken(make_app):
    app = make_app(ScriptedModel(["en\ndecline()"]), config={"shop": {}})
    assert app.shop.photo_terms is None
    with pytest.raises(InputError, match=r"\[shop.try_on\]"):
        await app.shop.give_photo("c", selfie(), consent=True)
    assert "has no virtual try-on" in (await app.ask(COAT, agent="virtual_try_on")).answer
    assert "photo" not in (await app.ask("hello", agent="refusal")).answer
    with pytest.raises(SettingsError, match="no default model"):
        make_app(config={"shop": {"try_on": {"service": "openai"}}})


async def test_the_routes_take_a_photo_with_consent_and_give_the_result_to_that_session(fitting, own_ports):
    shop = await fitting()
    async with serving(shop.app) as client:
        own_ports.add(client.base_url.port)
        ann, eve = [bearer((await client.post("/api/shop/sessions", json={})).json()["token"]) for _ in "ab"]

        def give(photo, **query):
            return client.post("/api/shop/photos", content=photo, params=query, headers=ann)

        assert "15 minutes" in (await client.get("/api/shop/photos/terms", headers=ann)).json()["terms"]
        assert "consent" in (await give(selfie())).json()["error"]
        assert "JPEG, PNG or WebP" in (await give(b"words", consent=True)).json()["error"]
        assert (await give(bytes(1_000_001), consent=True)).status_code == 413
        asked = await client.post("/api/shop/messages", json={"text": COAT}, headers=ann)
        await followed(client, asked, "/api/shop", ann)
        events = await followed(client, await give(selfie(), consent=True), "/api/shop", ann)
        url = events[2]["block"]["url"]
        response = await client.get(url, headers=ann)
        assert is_all(RESULT, response.content) and response.headers["cache-control"] == "no-store"
        assert [(await client.get(url, headers=other)).status_code for other in (eve, {})] == [404, 401]


def test_a_picture_is_scaled_down_or_refused(tmp_path):
    assert opened(redrawn(selfie((3000, 1500)))).size == (LONGEST_SIDE // 2, LONGEST_SIDE)
    Image.new("1", (6000, 6000)).save(vast := tmp_path / "vast.png")
    for data, cause in [
        (vast.read_bytes(), "pixels"),
        (bytes(MOST_BYTES + 1), "bytes"),
        (picture(GREEN, kind="TIFF"), "JPEG, PNG or WebP"),
    ]:
        with pytest.raises(InputError, match=cause):
            redrawn(data)


@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(0, 700), st.binary(max_size=8))
def test_a_damaged_picture_is_redrawn_or_refused(kind, at, junk):
    whole = picture(PERSON, kind=kind)
    try:
        assert opened(redrawn(whole[:at] + junk + whole[at + 4 :])).format == "JPEG"
    except InputError as error:
        assert "picture" in str(error)


async def test_an_edit_has_the_parts_that_openais_own_client_sends(fitting, serve):
    from openai import OpenAI

    shop = await fitting(FakeEdits)
    await shop.with_photo()
    ours = parts_of(shop.fake.writes[0])
    server = await serve(fake := FakeEdits())
    with OpenAI(base_url=f"{server.url}/v1", api_key=fake.new_token()) as client:
        images = [("a.jpg", data, "image/jpeg") for data in shop.fake.sent[0]]
        prompt = dict(ours)["prompt"].decode()
        edited = await asyncio.to_thread(
            client.images.edit, model="painter", prompt=prompt, image=images, store=False
        )
    assert sorted(parts_of(fake.writes[0])) == sorted(ours)
    assert is_all(RESULT, base64.b64decode(edited.data[0].b64_json))


async def test_requests_and_replies_fit_the_types_of_fashns_own_client(fitting, monkeypatch):
    folder = Path(os.environ.get("PLANHOP_TEST_SCHEMAS", "nowhere"), "fashn")
    if not folder.is_dir():
        pytest.skip("PLANHOP_TEST_SCHEMAS names no folder with fashn/; see the top of this file")
    monkeypatch.syspath_prepend(folder)
    from fashn.types import PredictionStatusResponse
    from fashn.types.prediction_run_params import TryOnRequest

    shop = await fitting()
    await shop.with_photo()
    sent = shop.fake.writes[0].json
    assert TypeAdapter(TryOnRequest).validate_python(sent, strict=True) == sent
    assert [PredictionStatusResponse.model_validate(each).status for each in shop.fake.replies] == [
        "in_queue",
        "completed",
    ]
