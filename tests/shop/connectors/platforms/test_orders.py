"""What each platform's orders mean, and which of them are left to staff."""

import ssl

import pytest
import trustme

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, ToolError
from planhop.shop.orders.money import paid
from tests.loopback import LOOPBACK
from tests.shop.connectors.platforms.fake_shopify import transaction
from tests.shop.connectors.platforms.kit import ADA, CANCEL, make, returning
from tests.shop.order_kit import ORDERS

BEGUN = ("IN_PROGRESS", "PARTIALLY_FULFILLED", "a-plug-ins-own", "exported")
CARD = [{"paymentTransaction": {"transactionId": "authorised"}}]


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        ("shopify", {"transactions": [transaction("SALE", 50, manual=True)]}),
        ("shopify", {"transactions": [transaction("SALE", 50, "PENDING")]}),
        ("shopify", {"displayFulfillmentStatus": "IN_PROGRESS"}),
        ("shopify", {"displayFulfillmentStatus": "PARTIALLY_FULFILLED"}),
        ("woocommerce", {"payment_method": "bacs"}),
        ("woocommerce", {"payment_method": "bacs", "date_paid": None}),
        ("woocommerce", {"status": "on-hold", "date_paid": None}),
        ("woocommerce", {"status": "a-plug-ins-own"}),
        ("woocommerce", {"refunds": [{"total": "-5.00"}]}),
        ("magento", {"state": "processing", "total_paid": 50}),
        ("magento", {"state": "holded"}),
        ("salesforce", {"paymentStatus": "paid"}),
        ("salesforce", {"paymentStatus": "part_paid"}),
        ("salesforce", {"paymentInstruments": CARD}),
        ("salesforce", {"paymentInstruments": [{"paymentCard": {"cardType": "Visa"}}]}),
        ("salesforce", {"exportStatus": "exported"}),
    ],
)
async def test_an_order_that_would_not_be_stopped_and_refunded_is_left_to_staff(served, connect, kind, facts):
    fake = await served(kind)
    fake.orders["1004"] |= facts
    order = await (shop := connect(fake)).order(ADA, "1004")
    has_begun = any(value in BEGUN for value in facts.values())
    assert (order.status, order.left_to_staff[0]) == ("processing" if has_begun else "pending", "cancel")
    with pytest.raises(NotAllowedError, match="a person"):
        await make(shop, allow={"cancel": ["pending", "processing"]})
    assert not fake.writes


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        ("shopify", {"transactions": [transaction("AUTHORIZATION", 50)]}),
        ("shopify", {"transactions": [transaction("SALE", 50, "PENDING", manual=True)]}),
        ("woocommerce", {"payment_method": "cod", "date_paid": None}),
        ("woocommerce", {"status": "pending", "date_paid": None}),
    ],
)
async def test_an_unpaid_order_is_cancelled_with_no_refund(served, connect, kind, facts):
    fake = await served(kind)
    fake.orders["1004"] |= facts
    shop = connect(fake)
    assert (await shop.order(ADA, "1004")).payments == ()
    await make(shop)
    assert [each.path.endswith("refunds") for each in fake.writes] == [False]


async def test_shopify_is_waited_for_and_asked_to_refund(served, connect):
    fake = await served("shopify")
    fake.job_takes, fake.gives_empty_page = 1, True
    await make(shop := connect(fake), CANCEL.model_copy(update={"reason": '") { ' + "x" * 300}))
    order, [write] = await shop.order(ADA, "1004"), fake.writes
    assert (order.status, len(order.lines), [p.amount for p in order.payments]) == ("cancelled", 2, [50, -50])
    assert "originalPaymentMethodsRefund: true" in write.json["query"]
    assert len(write.json["variables"]["note"]) == 255


async def test_a_cancellation_whose_refund_failed_is_not_reported_as_done(served, connect):
    fake = await served("shopify")
    fake.refund_status = "FAILURE"
    with pytest.raises(OutcomeUnknownError):
        await make(shop := connect(fake, settle_seconds=0))
    assert not await shop.applied(ADA, CANCEL, "k")


@pytest.mark.parametrize(
    ("code", "kind"), [("ACCESS_DENIED", ToolError), ("INTERNAL_SERVER_ERROR", OutcomeUnknownError)]
)
async def test_an_error_inside_a_200_is_a_refusal_only_if_nothing_ran(served, connect, code, kind):
    fake = await served("shopify")
    fake.errors = [code]
    with pytest.raises(kind, match="It went wrong"):
        await make(connect(fake))


async def test_a_shopify_return_spans_parcels_and_tells_staff_what_was_quoted(served, connect):
    shop = connect(fake := await served("shopify"))
    await make(shop, await returning(shop, "1002", 1, 2))
    items = fake.writes[0].json["variables"]["input"]["returnLineItems"]
    assert [each["customerNote"] for each in items] == ["Refund quoted for this return: $20.00."] * 2
    order = await shop.order(ADA, "1002")
    assert (order.status, [line.sent_back for line in order.lines]) == (
        "return_requested",
        [False, True, True],
    )
    assert (order.payments[-1].amount, order.payments[-1].awaits_goods) == (-20, True)

    [[request]] = fake.returns.values()
    for request["status"], back in (("CLOSED", 2), ("DECLINED", 0)):
        order = await shop.order(ADA, "1002")
        assert (order.status, order.left_to_staff, paid(order)) == ("delivered", ("return",), 120)
        assert sum(line.sent_back for line in order.lines) == back


async def test_shopify_returns_are_off_until_the_shop_takes_them_on(served, connect):
    fake = await served("shopify")
    del fake.table["returns"]
    assert connect(fake).abilities == {"cancel", "change_address", "list_orders", "list_products"}


async def test_a_parcel_that_no_carrier_reports_on_is_returned_through_staff(served, connect):
    fake = await served("shopify")
    fake.orders["1003"]["fulfillments"][0]["displayStatus"] = "FULFILLED"
    order = await connect(fake).order(ADA, "1003")
    assert (order.status, order.left_to_staff) == ("shipped", ("return",))


async def test_shopifys_probe_names_lacking_scopes_and_takes_a_fixed_token(served, connect, monkeypatch):
    fake = await served("shopify")
    monkeypatch.setenv("OLD_TOKEN", fake.new_token())
    monkeypatch.delenv("SHOPIFY_CLIENT_ID")
    fake.scopes = ["write_orders", "read_returns", "write_products"]
    with pytest.raises(ToolError, match=r"grant it write_returns$"):
        await connect(fake, token_env="OLD_TOKEN").probe()
    assert "over 60 days" in await connect(fake, token_env="OLD_TOKEN", returns=False).probe()


async def test_shopifys_probe_tries_the_protected_fields(served, connect):
    fake = await served("shopify")
    fake.may_read_customers = False
    with pytest.raises(ToolError, match="protected customer data"):
        await connect(fake).probe()


async def test_a_shopify_order_with_nothing_to_send_is_not_being_prepared(served, connect):
    fake = await served("shopify")
    fake.orders["1004"]["displayFulfillmentStatus"] = "FULFILLMENT_NOT_REQUIRED"
    order = await (shop := connect(fake)).order(ADA, "1004")
    assert (order.status, order.left_to_staff) == ("completed", ("cancel", "return"))
    with pytest.raises(ToolError):
        await make(shop)
    assert not fake.writes


async def test_woocommerce_refunds_through_the_gateway_and_restocks(served, connect):
    await make(connect(fake := await served("woocommerce")))
    [refund] = [each.json for each in fake.writes]
    assert (refund["amount"], refund["api_refund"], refund["api_restock"]) == ("50.00", True, True)
    assert [(line["quantity"], line["refund_total"]) for line in refund["line_items"]] == [(1, 19), (1, 29)]


async def test_woocommerce_matches_the_number_and_not_the_id_and_hides_drafts(served, connect):
    fake = await served("woocommerce")
    fake.orders["1004"]["number"], fake.orders["1003"]["status"] = "FF-7", "checkout-draft"
    shop = connect(fake)
    assert (await shop.order(ADA, "1004"), await shop.order(ADA, "1003")) == (None, None)
    await make(shop, CANCEL.model_copy(update={"order": "ff-7"}))
    assert fake.writes[0].path.endswith("/orders/1004/refunds")


async def test_woocommerce_gets_basic_authentication_over_https(served, connect, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(LOOPBACK).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    fake = await served("woocommerce", tls=tls)
    fake.is_https = True
    assert await connect(fake, url=f"https://{LOOPBACK}:{fake.server.port}").order(ADA, "1003")


async def test_magento_shows_the_orders_of_its_own_website_alone(served, connect):
    fake = await served("magento")
    fake.orders["1003"]["store_id"], fake.orders["1004"]["store_id"] = 2, 3
    fake.takes_bearer = True
    assert [each.number for each in await connect(fake, bearer=True).orders(ADA)] == ["1003", "1002", "1001"]


async def test_a_salesforce_number_stays_one_part_of_the_path(served, connect):
    fake = await served("salesforce")
    fake.add(ORDERS[3].model_copy(update={"number": "UK/77 1"}))
    assert (await connect(fake).order(ADA, "uk/77 1")).number == "UK/77 1"
    assert fake.exchanges[-1][0].path.endswith("/orders/UK%2F77%201")
