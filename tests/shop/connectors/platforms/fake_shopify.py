"""Shopify's Admin GraphQL API. It knows our operations by name, and its search is loose."""

import re
from decimal import Decimal
from urllib.parse import parse_qs

from tests.loopback import Reply
from tests.shop.connectors.fake import route
from tests.shop.connectors.platforms.fake_platform import EMAILS, LONG_AGO, FakePlatform, counted, has_left

PAGE = 2
RECIPIENT = {
    "firstName": "Ada",
    "lastName": "L",
    "company": None,
    "phone": "+15035550100",
    "countryCode": "US",
}
_TERM = re.compile(r'(\w+):>?(?:"((?:[^"\\]|\\.)*)"|(\w+))')


def money(amount):
    return {"presentmentMoney": {"amount": str(amount)}}


def transaction(kind, amount, status="SUCCESS", manual=False):
    facts = {"kind": kind, "status": status, "manualPaymentGateway": manual}
    return facts | {"processedAt": f"{LONG_AGO}Z", "amountSet": money(amount)}


def page(nodes, after=None, size=PAGE):
    end = int(after or 0) + size
    return {
        "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)},
        "nodes": nodes[end - size : end],
    }


def options(item):
    chosen = item.options or {"title": "Default Title"}
    return [{"name": name.title(), "value": value} for name, value in chosen.items()]


def media(url):
    return {"preview": {"image": {"url": url}}} if url else None


def noon(day):
    return day and f"{day}T12:00:00Z"


class FakeShopify(FakePlatform):
    environment = {"SHOPIFY_CLIENT_ID": "shopify-id", "SHOPIFY_CLIENT_SECRET": "shopify-secret"}

    def __init__(self, *shop):
        super().__init__(*shop)
        self.returns, self.scopes = {}, ["write_orders", "write_returns", "read_products", "read_all_orders"]
        self.job_takes = 0
        """How many reads pass before a cancellation is carried out."""
        self.refund_status, self.errors, self.gives_empty_page = "PENDING", [], False
        self.may_read_customers = True
        self._job, self.recipients = None, {}

    def settings(self, url):
        return {"kind": "shopify", "url": url, "returns": True}

    def gid(self, kind, name):
        return f"gid://shopify/{kind}/{self.id_of((kind, name))}"

    def stock(self, products):
        self.products = {product.id: self._product(product) for product in products}
        self.updated = dict.fromkeys(self.products, LONG_AGO)

    def reprice(self, name, price, at):
        self.products[name]["variants"][0]["price"], self.updated[name] = str(price), at

    def withdraw(self, name, at):
        self.products[name]["status"], self.updated[name] = "DRAFT", at

    def record(self, order):
        lines = [
            {
                "id": self.gid("LineItem", (order.number, line.variant_id)),
                "title": line.title,
                "quantity": quantity,
                "currentQuantity": 0 if order.status == "cancelled" else quantity,
                "product": {"id": self.gid("Product", line.product_id)},
                "variant": {
                    "id": self.gid("ProductVariant", line.variant_id),
                    "selectedOptions": options(line),
                },
                "discountedUnitPriceAfterAllDiscountsSet": money(line.price - 1),
                "taxLines": [{"priceSet": money(quantity)}],
            }
            for line, quantity in counted(order)
        ]
        fulfillment = {
            "status": "SUCCESS",
            "displayStatus": "DELIVERED" if order.delivered else "DELAYED",
            "deliveredAt": noon(order.delivered),
            "estimatedDeliveryAt": next((noon(each.expected) for each in order.shipments), None),
            "trackingInfo": [
                {"company": s.carrier, "number": s.tracking, "url": None} for s in order.shipments
            ],
        }
        to = order.address
        return {
            "id": self.gid("Order", order.number),
            "name": f"#{order.number}",
            "email": EMAILS.get(order.customer_id, order.customer_id),
            "createdAt": noon(order.placed),
            "cancelledAt": noon(order.placed) if order.status == "cancelled" else None,
            "displayFulfillmentStatus": "FULFILLED" if has_left(order) else "UNFULFILLED",
            "returnStatus": "NO_RETURN",
            "presentmentCurrencyCode": order.currency,
            "taxesIncluded": False,
            "shippingAddress": {"address1": to.line1, "address2": None, "city": to.city}
            | {"provinceCode": to.region or None, "zip": to.postcode, "country": to.country},
            "transactions": [
                transaction("SALE" if each.amount > 0 else "REFUND", abs(each.amount))
                for each in order.payments
            ],
            "fulfillments": [fulfillment] * has_left(order),
            "lineItems": page(lines, size=100),
        }

    def admits(self, request):
        return request.headers.get("x-shopify-access-token") in self.tokens

    def throttling(self):
        bucket = {"maximumAvailable": 2000, "currentlyAvailable": 390, "restoreRate": 100}
        errors = [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}]
        return Reply(
            {"errors": errors, "extensions": {"cost": {"requestedQueryCost": 400, "throttleStatus": bucket}}}
        )

    def is_write(self, request, declared):
        return b"mutation " in request.body[:30]

    @route("POST", "/admin/oauth/access_token", open=True)
    def token(self, request):
        form = {name: value for name, [value] in parse_qs(request.body.decode()).items()}
        if form != {
            "grant_type": "client_credentials",
            "client_id": "shopify-id",
            "client_secret": "shopify-secret",
        }:
            return Reply({"error": "invalid_client"}, 400)
        return {"access_token": self.new_token(), "expires_in": 86399}

    @route("POST", "/admin/api/2026-10/graphql.json")
    def graphql(self, request):
        name = re.search(r"(?:query|mutation) (\w+)", request.json["query"])[1]
        if self.errors and self.is_write(request, False):
            return {"errors": [{"message": "It went wrong.", "extensions": {"code": self.errors.pop()}}]}
        if not self.may_read_customers and re.search(r"\b(email|phone)\b", request.json["query"]):
            denial = {
                "message": "Not approved to use the email field.",
                "extensions": {"code": "ACCESS_DENIED"},
            }
            return {"errors": [denial], "data": None}
        return {"data": getattr(self, f"_on_{name}")(**request.json["variables"])}

    def _on_Probe(self):
        scopes = [{"handle": scope} for scope in self.scopes]
        return {"shop": {"name": "Fennel & Finch"}, "currentAppInstallation": {"accessScopes": scopes}}

    def _on_Protected(self):
        return {"orders": {"nodes": [{"email": "ada@example.com", "shippingAddress": None}]}}

    def _on_Orders(self, query, after):
        self._work()
        if self.gives_empty_page and not after:
            return {"orders": {"pageInfo": {"hasNextPage": True, "endCursor": "0"}, "nodes": []}}
        field, email, _ = _TERM.fullmatch(query).groups()
        found = [each for each in self.orders.values() if email in (each[field] or "").lower()]
        return {"orders": page(sorted(found, key=lambda each: each["createdAt"], reverse=True), after)}

    def _on_Cancel(self, id, note):
        refusals = [{"code": "INVALID", "message": "Cannot cancel."}] * self.refuses_writes
        self._job = None if refusals else self._order(id)
        return {"orderCancel": {"orderCancelUserErrors": refusals}}

    def _on_Recipient(self, id):
        kept = {**self.recipients.get(id, RECIPIENT)}
        kept["countryCodeV2"] = kept.pop("countryCode")
        return {"order": {"shippingAddress": kept}}

    def _on_Redirect(self, input):
        """The address that it is given replaces all of the old one."""
        if self.refuses_writes:
            return {"orderUpdate": {"userErrors": [{"message": "Enter a valid ZIP code."}]}}
        to, order = input["shippingAddress"], self._order(input["id"])
        self.recipients[input["id"]] = {name: to.get(name) for name in RECIPIENT}
        order["shippingAddress"] |= {name: to.get(name) or None for name in ("address1", "address2", "city")}
        code = to.get("provinceCode") or {"Colorado": "CO"}.get(to.get("province"))
        order["shippingAddress"] |= {"provinceCode": code, "zip": to["zip"].upper()}
        return {"orderUpdate": {"userErrors": []}}

    def _work(self):
        self.job_takes -= bool(self._job)
        if (order := self._job) and self.job_takes < 0:
            self._job, order["cancelledAt"] = None, f"{LONG_AGO}Z"
            sales = [each for each in order["transactions"] if each["kind"] == "SALE"]
            amounts = [Decimal(each["amountSet"]["presentmentMoney"]["amount"]) for each in sales]
            order["transactions"] += [transaction("REFUND", each, self.refund_status) for each in amounts]
            for line in order["lineItems"]["nodes"]:
                line["currentQuantity"] = 0

    def _on_Returnable(self, id):
        """Each unit left in a parcel of its own."""
        items = [
            {"quantity": 1, "fulfillmentLineItem": {"id": name, "lineItem": {"id": line}}}
            for name, line in self._fulfilled(id).items()
        ]
        parcels = [{"returnableFulfillmentLineItems": {"nodes": [item]}} for item in items]
        return {"returnableFulfillments": {"nodes": parcels}}

    def _on_RequestReturn(self, input):
        fulfilled = self._fulfilled(input["orderId"])
        assert all(each["quantity"] == 1 for each in input["returnLineItems"])
        lines = [
            {"quantity": 1, "refundedQuantity": 0}
            | {"fulfillmentLineItem": {"lineItem": {"id": fulfilled[each["fulfillmentLineItemId"]]}}}
            for each in input["returnLineItems"]
        ]
        made = {"status": "REQUESTED", "returnLineItems": {"nodes": lines}}
        self.returns.setdefault(input["orderId"], []).append(made)
        self._order(input["orderId"])["returnStatus"] = "RETURN_REQUESTED"
        return {"returnRequest": {"userErrors": []}}

    def _on_Returns(self, id):
        return {"order": {"returns": {"nodes": self.returns[id]}}}

    def _on_Products(self, query, after):
        field, quoted, bare = _TERM.fullmatch(query).groups()
        found = [
            each | {"variants": page(each["variants"], size=8)}
            for name, each in self.products.items()
            if (self.updated[name] > quoted if field == "updated_at" else each[field] == bare.upper())
        ]
        return {"shop": {"currencyCode": "USD"}, "products": page(found, after)}

    def _on_MoreVariants(self, id, after):
        [product] = [each for each in self.products.values() if each["id"] == id]
        return {"product": {"variants": page(product["variants"], after, size=3)}}

    def _order(self, gid):
        return next(each for each in self.orders.values() if each["id"] == gid)

    def _fulfilled(self, gid):
        return {
            self.gid("FulfillmentLineItem", (line["id"], n)): line["id"]
            for line in self._order(gid)["lineItems"]["nodes"]
            for n in range(line["quantity"])
        }

    def _product(self, product):
        variants = [
            {
                "id": self.gid("ProductVariant", each.id),
                "sku": each.id,
                "price": str(each.price),
                "compareAtPrice": each.regular_price and str(each.regular_price),
                "availableForSale": each.in_stock,
                "selectedOptions": options(each),
                "media": {"nodes": [*filter(None, [media(each.image)])]},
            }
            for each in product.variants
        ]
        return {
            "id": self.gid("Product", product.id),
            "title": product.title,
            "status": "ACTIVE",
            "publishedAt": f"{LONG_AGO}Z",
            "descriptionHtml": f"<p>{product.description}</p>",
            "onlineStoreUrl": None,
            "requiresSellingPlan": False,
            "productType": "",
            "vendor": "Fennel & Finch",
            "tags": [],
            "category": next(({"fullName": " > ".join(path)} for path in product.categories), None),
            "featuredMedia": media(product.image),
            "variants": variants,
        }
