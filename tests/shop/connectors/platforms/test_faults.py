"""Every platform when it throttles, expires tokens, refuses, hangs or lies about a write."""

import pytest

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, SettingsError, ToolError
from tests.loopback import Reply
from tests.shop.connectors.platforms.kit import ADA, CANCEL, FAKES, make
from tests.shop.order_kit import ORDERS

pytestmark = pytest.mark.both_stores


@pytest.fixture(params=FAKES)
async def fake(request, served):
    return await served(request.param)


def before_the_write(fake, act):
    is_write = fake.is_write

    def once(request, declared):
        if writes := is_write(request, declared):
            fake.is_write = is_write
            act()
        return writes

    fake.is_write = once


async def test_a_throttled_read_or_write_is_sent_again(fake, connect):
    fake.throttles = 1
    before_the_write(fake, lambda: setattr(fake, "throttles", 1))
    await make(shop := connect(fake))
    assert ((await shop.order(ADA, "1004")).status, len(fake.writes), fake.throttles) == ("cancelled", 1, 0)


@pytest.mark.parametrize("kind", ["shopify", "salesforce"])
async def test_an_expired_token_is_renewed_in_the_middle_of_a_change(served, connect, kind):
    fake = await served(kind)
    before_the_write(fake, fake.expire_tokens)
    await make(connect(fake))
    assert ([reply.status for _, reply in fake.exchanges].count(401), len(fake.writes)) == (1, 1)


async def test_a_write_that_hangs_is_read_back_and_not_repeated(fake, connect):
    await connect(fake).order(ADA, "1004")  # imports are slower than the time-out below
    fake.hangs_after_write = True
    with pytest.raises(OutcomeUnknownError):
        await make(connect(fake, timeout=1.5))
    restarted = connect(fake)
    assert await restarted.applied(ADA, CANCEL, "k")
    await make(restarted)
    assert len(fake.writes) == 1


async def test_a_write_that_never_shows_is_unknown_and_holds_back_others(fake, connect):
    shop = connect(fake, settle_seconds=0)
    before_the_write(fake, lambda: setattr(fake, "exchanges", Undoing(fake)))
    for attempt in (shop, connect(fake, settle_seconds=0)):
        with pytest.raises(OutcomeUnknownError, match="does not show"):
            await make(attempt)
    with pytest.raises(NotAllowedError, match="a moment ago"):
        await make(shop, key="asked again")
    assert (await shop.applied(ADA, CANCEL, "k"), len(fake.writes)) == (False, 1)


class Undoing(list):
    """Puts the order back as it was after every request."""

    def __init__(self, fake):
        self.fake = fake

    def append(self, exchange):
        self.fake.add(ORDERS[3])


async def test_a_refused_write_changes_nothing_and_can_be_tried_again(fake, connect):
    fake.refuses_writes, shop = True, connect(fake)
    with pytest.raises(ToolError):
        await make(shop)
    assert ((await shop.order(ADA, "1004")).status, await shop.applied(ADA, CANCEL, "k")) == (
        "pending",
        False,
    )
    fake.refuses_writes = False
    await make(shop)
    assert await shop.applied(ADA, CANCEL, "k")


async def test_a_failed_read_after_a_write_does_not_say_that_nothing_changed(fake, connect):
    admits = fake.admits
    fake.admits = lambda request: admits(request) and not fake.writes
    with pytest.raises(OutcomeUnknownError, match="could not be read"):
        await make(connect(fake))


async def test_secrets_that_are_missing_or_wrong_are_named_and_not_shown(fake, connect, monkeypatch):
    for name in fake.environment:
        monkeypatch.setenv(name, "a-wrong-secret")
    with pytest.raises(ToolError, match="check") as refused:
        await connect(fake).probe()
    assert "a-wrong-secret" not in str(refused.value)
    monkeypatch.delenv(name := next(iter(fake.environment)))
    with pytest.raises(SettingsError, match=name):
        await connect(fake).probe()


async def test_a_page_in_place_of_the_api_is_an_error_and_not_an_empty_list(fake, connect, serve):
    wrong = await serve(Reply("<html>Welcome</html>"))
    with pytest.raises(ToolError, match="URL"):
        await connect(fake, url=wrong.url).order(ADA, "1004")


async def test_the_probe_writes_nothing_anywhere(fake, connect, tmp_path):
    assert "answers" in await connect(fake).probe()
    assert (fake.writes, [*tmp_path.iterdir()]) == ([], [])


async def test_an_address_with_signs_stays_a_value(fake, connect):
    email = "o'neil+a&b=c@example.com"
    fake.add(ORDERS[3].model_copy(update={"number": "3001", "customer_id": email.upper()}))
    shop = connect(fake)
    assert (await shop.order(email, "3001")).customer_id == email
    assert await shop.order(email, "1004") is None


async def test_an_old_order_is_found_behind_many_pages(fake, connect):
    for number in range(5000, 5024):
        fake.add(ORDERS[3].model_copy(update={"number": str(number)}))
    shop = connect(fake)
    assert len(await shop.orders(ADA)) == (20 if "list_orders" in shop.abilities else 0)
    assert (await shop.order(ADA, "1001")).lines[0].title == "Wool Scarf"
