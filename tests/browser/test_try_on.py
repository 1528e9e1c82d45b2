"""A photo, from the widget's camera button to the picture that comes back."""

import math
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from planhop.shop.try_on import photos
from tests.browser.kit import BOX, on_another_site
from tests.engine.team.kit import everywhere, reading
from tests.loopback import Server
from tests.shop.connectors.fake_try_on import GREEN, PERSON, FakeFashn, is_all, opened, selfie, shop_with

pytestmark = pytest.mark.asyncio(loop_scope="session")

SAID = {"try on the green Harbour Raincoat": 'try_on(product="green Harbour Raincoat")'}


async def choose(tab, data):
    async with tab.page.expect_file_chooser() as opening:
        await tab.button("Add a photo").click()
    await (await opening.value).set_files({"name": "me.jpg", "mimeType": "image/jpeg", "buffer": data})


async def test_a_photo_leaves_only_with_consent_and_its_result_shows_until_it_is_gone(
    visit, stack, tmp_path, monkeypatch
):
    service = Server([fake := FakeFashn()])
    await service.start(None)
    stack.push_async_callback(service.stop)
    config = shop_with(fake, service.url, tmp_path, monkeypatch, recipient="FASHN")
    tab = await on_another_site(visit, stack, [], everywhere(reading(SAID)), **config)
    page = tab.page
    await tab.write("try on the green Harbour Raincoat", BOX)
    await expect(page.get_by_text("Add a photo of yourself")).to_be_visible()

    await choose(tab, b"no picture")
    await expect(page.get_by_role("alert")).to_contain_text("can't be read as a picture")
    await choose(tab, selfie())
    await page.get_by_label("I agree that it is sent to FASHN").check()
    await tab.button("Cancel").click()
    await choose(tab, selfie((3000, 1500)))
    await expect(page.get_by_role("checkbox")).not_to_be_checked()
    await expect(tab.button("Try it on")).to_be_disabled()
    assert not any("photos?" in url for url in tab.requested)

    await page.get_by_role("checkbox").check()
    await tab.button("Try it on").click()
    result = page.get_by_role("img", name="You in the Harbour Raincoat")
    await expect(result).to_have_js_property("naturalHeight", 64)
    await expect(page.get_by_role("checkbox")).to_be_hidden()
    ((photo, garment),) = fake.sent
    assert is_all(PERSON, photo) and is_all(GREEN, garment) and opened(photo).size == (648, 1296)
    await page.reload()
    await expect(result).to_be_visible()

    monkeypatch.setattr(photos, "time", SimpleNamespace(monotonic=lambda: math.inf))
    await page.reload()
    await expect(page.get_by_text("This picture has expired.")).to_be_visible()
