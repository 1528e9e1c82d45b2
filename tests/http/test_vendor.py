import asyncio
import base64
from urllib.parse import parse_qs

import pytest

from planhop.core.errors import OutcomeUnknownError, SettingsError, ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import Anonymous, ClientCredentials, Key, Signed
from planhop.http.settings import HttpSettings
from planhop.http.vendor import ThrottledError, Vendor, paged, read_as
from tests.loopback import Reply
from tests.shop.connectors.fake import Fake, route


class Notes(Fake):
    lifetime = "3600"

    @route("POST", "/token", writes=False, open=True)
    def token(self, request):
        if request.headers["authorization"] != "Basic " + base64.b64encode(b"me:hush-hush").decode():
            return Reply({"error": "invalid_client"}, 401)
        assert parse_qs(request.body.decode()) == {"grant_type": ["client_credentials"]}
        return {"access_token": self.new_token(), "expires_in": self.lifetime}

    @route("POST", "/notes")
    def add(self, request):
        return {"sent_with": request.headers["authorization"]}


@pytest.fixture
async def http(monkeypatch):
    monkeypatch.setenv("ID", "me")
    monkeypatch.setenv("SECRET", "hush-hush")
    yield (client := HttpClient(HttpSettings(timeout=2)))
    await client.close()


@pytest.fixture
async def notes(serve, http):
    server = await serve(fake := Notes())
    return fake, Vendor(http, server.url, ClientCredentials(http, f"{server.url}/token", "ID", "SECRET"))


async def test_requests_share_one_token_which_never_shows(notes):
    fake, vendor = notes
    replies = await asyncio.gather(*(vendor.call("POST", "notes") for _ in range(3)))
    assert len(fake.tokens) == 1
    assert replies[0].json() == {"sent_with": "Bearer [secret]"}


async def test_a_token_is_renewed_when_refused_and_before_it_expires(notes):
    fake, vendor = notes
    await vendor.call("POST", "notes")
    fake.expire_tokens()
    fake.lifetime = 1e-9
    await vendor.call("POST", "notes")
    await vendor.call("POST", "notes")
    assert (len(fake.writes), len(fake.tokens)) == (3, 2)


async def test_wrong_or_missing_credentials_name_their_variables(notes, monkeypatch):
    monkeypatch.setenv("SECRET", "mistaken")
    with pytest.raises(ToolError, match="check ID and SECRET"):
        await notes[1].call("POST", "notes")
    monkeypatch.delenv("SECRET")
    with pytest.raises(SettingsError, match="SECRET, which is not set"):
        await notes[1].call("POST", "notes")


async def test_a_throttled_write_is_sent_again_but_not_for_ever(notes):
    fake, vendor = notes
    fake.throttles = 1
    await vendor.call("POST", "notes")
    fake.throttles = 9
    with pytest.raises(ThrottledError, match="try again later"):
        await vendor.call("POST", "notes")
    assert len(fake.writes) == 1


async def test_a_write_that_hangs_is_not_sent_again(notes):
    fake, vendor = notes
    fake.hangs_after_write = True
    with pytest.raises(OutcomeUnknownError):
        await vendor.call("POST", "notes")
    assert len(fake.writes) == 1


async def test_a_refused_key_is_tried_once(serve, http):
    server = await serve(Notes())
    with pytest.raises(ToolError, match="check the credentials"):
        await Vendor(http, server.url, Key("SECRET")).call("POST", "notes")
    assert len(server.requests) == 1


async def test_a_vendor_can_say_no_inside_a_200(serve, http):
    def check(response):
        if response.json() == "busy":
            raise ThrottledError("busy")
        if response.json() is False:
            raise ToolError("refused")

    server = await serve(Reply('"busy"'), Reply("false"))
    with pytest.raises(ToolError, match="refused"):
        await Vendor(http, server.url, Anonymous(), check).call("POST")


async def test_every_try_is_signed_anew(serve, http):
    server = await serve(Reply(status=503), Reply("1"))
    await Vendor(http, server.url, Signed("ID", "SECRET")).call("GET", "a", query={"q[0]": "x y"})
    first, second = (request.headers["authorization"] for request in server.requests)
    assert first != second
    assert 'oauth_signature_method="HMAC-SHA256"' in second


async def test_files_go_as_multipart_and_a_strange_reply_to_a_write_is_an_unknown_outcome(serve, http):
    server = await serve(Reply({"id": "x"}))
    files = [("image[]", ("a.png", b"pixels", "image/png"))]
    reply = await Vendor(http, server.url, Anonymous()).call("POST", form={"n": "1"}, files=files)
    assert b'name="image[]"; filename="a.png"' in server.requests[0].body
    with pytest.raises(ToolError, match=r"unknown form \(id: "):
        read_as(dict[str, int], reply)
    with pytest.raises(OutcomeUnknownError):
        read_as(dict[str, int], reply, of_write=True)


async def test_paging_passes_an_empty_page_and_stops_a_circle():
    pages = {"a": ([1], "b"), "b": ([], "c"), "c": ([2], None), "x": ([1], "y"), "y": ([2], "x")}

    async def page(cursor):
        return pages[cursor]

    assert [item async for item in paged(page, "a")] == [1, 2]
    with pytest.raises(ToolError, match="back to an earlier one"):
        [item async for item in paged(page, "x")]
