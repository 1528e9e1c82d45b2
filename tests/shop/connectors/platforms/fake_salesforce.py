"""Salesforce B2C Commerce: the admin's orders, a shopper's products, and a token for each."""

from urllib.parse import parse_qs, unquote

from tests.loopback import Reply
from tests.shop.connectors.fake import route
from tests.shop.connectors.platforms.fake_platform import EMAILS, FakePlatform, basic, counted, has_left

ORG = "v1/organizations/f_ecom_abcd_001"
ORDERS = f"/checkout/orders/{ORG}/orders"


def problem(status):
    return Reply({"type": "https://errors.example/refused", "title": "Refused", "detail": "No."}, status)


class FakeSalesforce(FakePlatform):
    environment = {
        "SFCC_CLIENT_ID": "admin-id",
        "SFCC_CLIENT_SECRET": "admin-secret",
        "SFCC_SHOPPER_ID": "shopper-id",
        "SFCC_SHOPPER_SECRET": "shopper-secret",
    }

    def __init__(self, *shop):
        super().__init__(*shop)
        self._roles = {}

    def settings(self, url):
        return {
            "kind": "salesforce",
            "url": url,
            "tenant": "abcd_001",
            "site": "Shop",
            "token_url": f"{url}/token",
        }

    def stock(self, products):
        self.products = {product.id: self._product(product) for product in products}
        self.orderable = {each.id: each.in_stock for product in products for each in product.variants}

    def record(self, order):
        """The newest order is to be paid on delivery."""
        to, is_paid = order.address, order.number != "1004"
        shipment = {"shipmentId": "me", "shipmentNo": "1"}
        shipment["shippingAddress"] = {"address1": to.line1, "city": to.city, "postalCode": to.postcode}
        if order.shipments:
            shipment["trackingNumber"] = order.shipments[0].tracking
        return {
            "orderNo": order.number,
            "status": {"pending": "new", "cancelled": "cancelled"}.get(order.status, "completed"),
            "shippingStatus": "shipped" if has_left(order) else "not_shipped",
            "paymentStatus": "paid" if is_paid else "not_paid",
            "exportStatus": "exported" if has_left(order) else "not_exported",
            "creationDate": f"{order.placed}T12:00:00.000Z",
            "currency": order.currency,
            "taxation": "net",
            "orderTotal": float(order.payments[0].amount),
            "customerInfo": {"email": EMAILS.get(order.customer_id, order.customer_id)},
            "productItems": [
                {"productId": line.variant_id, "productName": line.title, "shipmentId": "me", "taxRate": 0.1}
                | {"quantity": n, "priceAfterOrderDiscount": float((line.price - 1) * n), "adjustedTax": n}
                for line, n in counted(order)
            ],
            "shipments": [shipment],
            "paymentInstruments": [{"paymentTransaction": {"transactionId": "t1"} if is_paid else {}}],
        }

    def admits(self, request):
        role = self._roles.get(request.headers.get("authorization"))
        wanted = "admin" if request.path.startswith(ORDERS) else "shopper"
        return super().admits(request) and role == wanted and request.query["siteId"] == ["Shop"]

    def refusal(self):
        return problem(401)

    @route("POST", f"(/shopper/auth/{ORG}/oauth2)?/token", writes=False, open=True)
    def token(self, request, of_shopper):
        role, form = "shopper" if of_shopper else "admin", parse_qs(request.body.decode())
        wanted = (
            {"channel_id": ["Shop"]}
            if of_shopper
            else {"scope": ["SALESFORCE_COMMERCE_API:abcd_001 sfcc.orders.rw"]}
        )
        known = request.headers.get("authorization") == basic(f"{role}-id", f"{role}-secret")
        if not known or form != {"grant_type": ["client_credentials"], **wanted}:
            return Reply({"error": "invalid_client"}, 401)
        self._roles[f"Bearer {(token := self.new_token())}"] = role
        return {"access_token": token, "expires_in": 1799}

    @route("GET", ORDERS)
    def list_orders(self, request):
        return {"data": [*self.orders.values()][: int(request.query["limit"][0])]}

    @route("GET", f"{ORDERS}/([^/]+)")
    def get_order(self, request, number):
        return self.orders.get(unquote(number)) or problem(404)

    @route("PUT", f"{ORDERS}/([^/]+)/status")
    def set_status(self, request, number):
        if self.refuses_writes:
            return problem(409)
        self.orders[unquote(number)]["status"] = request.json["status"]
        return Reply(status=204)

    @route("GET", f"/search/shopper-search/{ORG}/product-search")
    def search(self, request):
        [query], [limit] = request.query["q"], request.query["limit"]
        if len(query) > 50:
            return problem(400)
        found = [
            name
            for name, each in self.products.items()
            if set(query.split()) & set(each["name"].lower().split())
        ]
        rest = {"refinements": [], "searchPhraseSuggestions": {"suggestedTerms": []}, "sortingOptions": []}
        hits = [{"productId": name} for name in found[: int(limit)]]
        return {"hits": hits, "query": query, "limit": int(limit), "offset": 0, "total": len(found), **rest}

    @route("GET", f"/product/shopper-products/{ORG}/products")
    def get_products(self, request):
        if (
            len(ids := request.query["ids"][0].split(",")) > 24
            or "availability" in request.query["expand"][0]
        ):
            return problem(400)
        found = [self.products[name] for name in sorted(ids) if name in self.products]
        return {"limit": len(found), "total": len(found), "data": found}

    @route("GET", f"/product/shopper-availability/{ORG}/availability")
    def get_availability(self, request):
        if len(ids := request.query["productIds"][0].split(",")) > 24:
            return problem(400)
        found = [name for name in ids if name in self.products]
        if request.query.get("expand") == ["variations"]:
            found += [each["productId"] for name in found for each in self.products[name]["variants"]]
        data = [
            {"id": name, "inventories": [{"id": "main", "orderable": self.orderable.get(name, True)}]}
            for name in dict.fromkeys(found)
        ]
        return {"limit": len(data), "total": len(data), "data": data}

    def _product(self, product):
        values = {}
        for each in product.variants:
            for name, value in each.options.items():
                values.setdefault(name, {})[value] = f"V{self.id_of(value)}"
        return {
            "id": product.id,
            "name": product.title,
            "longDescription": f"<p>{product.description}</p>",
            "variationAttributes": [
                {
                    "id": name,
                    "name": name.title(),
                    "values": [{"name": k, "value": v} for k, v in codes.items()],
                }
                for name, codes in values.items()
            ],
            "variants": [
                {"productId": each.id, "price": float(each.price)}
                | {"variationValues": {name: values[name][value] for name, value in each.options.items()}}
                for each in product.variants
            ],
        }
