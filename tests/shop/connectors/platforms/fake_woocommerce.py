"""WooCommerce's REST API. As the real one, it cancels any order and refunds nothing for it."""

import html
import math
from decimal import Decimal

from planhop.shop.countries import country_code
from tests.loopback import Reply
from tests.shop.connectors.fake import route
from tests.shop.connectors.platforms.fake_platform import (
    EMAILS,
    LONG_AGO,
    FakePlatform,
    basic,
    counted,
    has_left,
    is_signed,
)

API = "/wp-json/wc/v3"
PAGE = 3


def error(code, status):
    return Reply({"code": code, "message": "It can't be done.", "data": {"status": status}}, status)


def page(request, items):
    number = int(request.query.get("page", [1])[0])
    headers = {"X-WP-Total": len(items), "X-WP-TotalPages": math.ceil(len(items) / PAGE)}
    return Reply(items[(number - 1) * PAGE : number * PAGE], headers=headers)


class FakeWooCommerce(FakePlatform):
    environment = {"WOOCOMMERCE_KEY": "ck_key", "WOOCOMMERCE_SECRET": "cs_secret"}
    is_https = False
    rates = ()

    def settings(self, url):
        return {"kind": "woocommerce", "url": url, "refunding_gateways": ["stripe"]}

    def stock(self, products):
        self.terms, self.variations = {}, {}
        self.products = {product.id: self._product(product) for product in products}

    def reprice(self, name, price, at):
        self.variations[self.id_of(name)][0]["price"] = str(price)
        self.products[name]["date_modified_gmt"] = at

    def withdraw(self, name, at):
        self.products[name] |= {"status": "draft", "date_modified_gmt": at}

    def record(self, order):
        lines = [
            {
                "id": self.id_of((order.number, line.variant_id)),
                "name": f"{line.title} - {', '.join(line.options.values())}",
                "parent_name": line.title,
                "product_id": self.id_of(line.product_id),
                "variation_id": self.id_of(("variation", line.variant_id)),
                "quantity": quantity,
                "total": f"{(line.price - 1) * quantity:.2f}",
                "total_tax": f"{quantity:.2f}",
                "taxes": [{"id": 1, "total": f"{quantity:.2f}"}],
                "meta_data": [
                    {
                        "key": f"pa_{name}",
                        "value": value.lower(),
                        "display_key": name.title(),
                        "display_value": value,
                    }
                    for name, value in line.options.items()
                ]
                + [{"key": "_reduced_stock", "value": str(quantity)}],
            }
            for line, quantity in counted(order)
        ]
        tracking = [{"tracking_provider": s.carrier, "tracking_number": s.tracking} for s in order.shipments]
        to, placed = order.address, f"{order.placed}T12:00:00"
        address = {"address_1": to.line1, "city": to.city, "state": to.region, "postcode": to.postcode}
        return {
            "id": int(order.number),
            "number": order.number,
            "status": {"pending": "processing", "cancelled": "refunded"}.get(order.status, "completed"),
            "currency": order.currency,
            "total": f"{order.payments[0].amount:.2f}",
            "date_created": placed,
            "date_paid": placed,
            "date_completed": placed if has_left(order) else None,
            "payment_method": "stripe",
            "billing": address | {"email": EMAILS.get(order.customer_id, order.customer_id)},
            "shipping": address | {"first_name": "Ada", "country": country_code(to.country)},
            "line_items": lines,
            "refunds": [{"total": f"{each.amount:.2f}"} for each in order.payments[1:]],
            "meta_data": [{"key": "_wc_shipment_tracking_items", "value": tracking}] * bool(tracking),
        }

    def admits(self, request):
        if self.is_https:
            return request.headers.get("authorization") == basic("ck_key", "cs_secret")
        return is_signed(request, "cs_secret")

    def refusal(self):
        return error("woocommerce_rest_cannot_view", 401)

    def throttling(self):
        return Reply("<html><h1>Too Many Requests</h1></html>", 429)

    @route("GET", f"{API}/orders")
    def list_orders(self, request):
        [term] = request.query.get("search", [""])
        found = [each for each in self.orders.values() if term in each["billing"]["email"].lower()]
        return page(request, sorted(found, key=lambda each: each["date_created"], reverse=True))

    @route("GET", rf"{API}/orders/(\d+)")
    def get_order(self, request, number):
        return self._order(number) or error("woocommerce_rest_shop_order_invalid_id", 404)

    @route("PUT", rf"{API}/orders/(\d+)")
    def update_order(self, request, number):
        order = self._order(number)
        order |= request.json | {"shipping": order["shipping"] | request.json.get("shipping", {})}
        return order

    @route("GET", f"{API}/taxes")
    def list_rates(self, request):
        return page(request, [*self.rates])

    @route("GET", f"{API}/data/countries/us")
    def country(self, request):
        return {"states": [{"code": "CO", "name": "Colorado"}, {"code": "OR", "name": "Oregon"}]}

    @route("POST", rf"{API}/orders/(\d+)/refunds")
    def refund(self, request, number):
        if self.refuses_writes:
            return error("woocommerce_rest_cannot_create", 403)
        order, amount = self._order(number), Decimal(request.json["amount"])
        left = Decimal(order["total"]) + sum(Decimal(each["total"]) for each in order["refunds"])
        if amount > left or order["payment_method"] != "stripe":
            return error("woocommerce_rest_cannot_create_order_refund", 500)
        order["refunds"].insert(0, {"total": f"{-amount:.2f}"})
        order["status"] = "refunded" if amount == left else order["status"]
        return Reply({"id": 1, "amount": str(amount), "refunded_payment": request.json["api_refund"]}, 201)

    @route("GET", f"{API}/products")
    def list_products(self, request):
        [status], [after] = request.query.get("status", ["any"]), request.query.get("modified_after", [""])
        found = (each for each in self.products.values() if each["date_modified_gmt"] > after)
        return page(request, [each for each in found if status in ("any", each["status"])])

    @route("GET", rf"{API}/products/(\d+)/variations")
    def list_variations(self, request, product):
        return page(request, self.variations[int(product)])

    @route("GET", f"{API}/products/categories")
    def list_categories(self, request):
        return page(request, [*self.terms.values()])

    @route("GET", f"{API}/data/currencies/current")
    def currency(self, request):
        return {"code": "USD"}

    def _order(self, order_id):
        return next((each for each in self.orders.values() if each["id"] == int(order_id)), None)

    def _term(self, path):
        parent = self._term(path[:-1])["id"] if path[1:] else 0
        self.terms[path] = {"id": self.id_of(path), "name": html.escape(path[-1]), "parent": parent}
        return {name: self.terms[path][name] for name in ("id", "name")}

    def _product(self, product):
        sold = [
            {
                "sku": each.id,
                "price": str(each.price),
                "regular_price": str(each.regular_price or each.price),
                "stock_status": "instock" if each.in_stock else "outofstock",
                "attributes": [
                    {"name": name.title(), "option": value} for name, value in each.options.items()
                ],
            }
            for each in product.variants
        ]
        self.variations[self.id_of(product.id)] = [
            each | {"id": self.id_of(("variation", each["sku"])), "status": "publish", "image": None}
            for each in sold
        ]
        is_simple = not product.variants[0].options
        return (sold[0] if is_simple else {}) | {
            "id": self.id_of(product.id),
            "name": html.escape(product.title),
            "type": "simple" if is_simple else "variable",
            "status": "publish",
            "permalink": f"https://shop.example/product/{product.id}/",
            "catalog_visibility": "visible",
            "date_modified_gmt": LONG_AGO,
            "description": f"<p>{product.description}</p>",
            "average_rating": "0.00",
            "categories": [self._term(path) for path in product.categories],
            "images": [{"src": product.image}] * bool(product.image),
            "attributes": [
                {"name": name.title(), "options": [*values], "visible": True, "variation": False}
                for name, values in product.attributes.items()
            ],
        }
