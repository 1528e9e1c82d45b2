"""Magento's REST API. It ORs the filters of one group, and repeats its last page."""

import math
import re
from collections import defaultdict
from datetime import date

from tests.loopback import Reply
from tests.shop.connectors.fake import route
from tests.shop.connectors.platforms.fake_platform import EMAILS, FakePlatform, counted, has_left, is_signed

API = "/rest/default/V1"
_FILTER = re.compile(r"searchCriteria\[filterGroups]\[(\d+)]\[filters]\[(\d+)]\[(\w+)]")
_HOLDS = {
    "eq": lambda ours, asked: ours.lower() == asked.lower(),
    "in": lambda ours, asked: ours in asked.split(","),
    "gt": lambda ours, asked: ours > asked,
}


def searched(request, records):
    query, groups = {name: value for name, [value] in request.query.items()}, defaultdict(dict)
    for name, value in query.items():
        if match := _FILTER.fullmatch(name):
            groups[match[1]].setdefault(match[2], {})[match[3]] = value

    def holds(record, where):
        return _HOLDS[where["conditionType"]](str(record[where["field"]]), where["value"])

    found = [r for r in records if all(any(holds(r, f) for f in group.values()) for group in groups.values())]
    if field := query.get("searchCriteria[sortOrders][0][field]"):
        found.sort(key=lambda record: record.get(field) or record["id"], reverse=True)
    size = int(query["searchCriteria[pageSize]"])
    number = min(int(query["searchCriteria[currentPage]"]), math.ceil(len(found) / size) or 1)
    items = found[(number - 1) * size : number * size]
    return {"items": items, "search_criteria": {"filter_groups": []}, "total_count": len(found)}


def store(number, code, website):
    urls = {"url": "", "link_url": "", "static_url": "static/", "media_url": "media/"}
    return {
        "id": number,
        "code": code,
        "website_id": website,
        "locale": "en_US",
        "base_currency_code": "USD",
        "default_display_currency_code": "USD",
        "timezone": "UTC",
        "weight_unit": "lbs",
    } | {
        f"{s}base_{name}": f"https://shop.example/{path}"
        for name, path in urls.items()
        for s in ("", "secure_")
    }


def category(number, name, parent):
    tree = {"id": number, "parent_id": parent, "name": name, "is_active": True, "children_data": []}
    return tree | {"position": 1, "level": 1, "product_count": 0}


class FakeMagento(FakePlatform):
    environment = {
        "MAGENTO_CONSUMER_KEY": "consumer-key",
        "MAGENTO_CONSUMER_SECRET": "consumer-secret",
        "MAGENTO_TOKEN": "access-token",
        "MAGENTO_TOKEN_SECRET": "token-secret",
    }
    takes_bearer = False
    has_graphql = True
    display_rate = 1
    """What the storefront's currency and tax make of a price."""

    def settings(self, url):
        return {"kind": "magento", "url": url}

    def stock(self, products):
        self.attributes, self.products, self.salable, self.shipments = {}, {}, {}, []
        self.rule_prices = {}
        self.tree, self._first_variant = category(0, "Default Category", 0), {}
        for product in reversed(products):  # they are read newest first
            self._add_product(product)

    def reprice(self, name, price, at):
        self.products[self._first_variant[name]] |= {
            "price": float(price),
            "updated_at": at.replace("T", " "),
        }

    def withdraw(self, name, at):
        self.products[name] |= {"status": 2, "updated_at": at.replace("T", " ")}

    def record(self, order):
        """The newest order is not invoiced yet."""
        entity, items, is_paid = self.id_of(order.number), [], order.number != "1004"
        for line, quantity in counted(order):
            chosen = [
                {
                    "option_id": str(self._attribute(name)["attribute_id"]),
                    "option_value": int(self._code(name, value)),
                }
                for name, value in line.options.items()
            ]
            item = {"sku": line.variant_id, "name": line.title, "qty_ordered": quantity}
            items += [
                item
                | {"product_id": self.id_of(line.product_id), "qty_invoiced": quantity * is_paid}
                | {"qty_shipped": quantity * has_left(order), "row_total": float(line.price * quantity)}
                | {"tax_amount": quantity, "discount_amount": quantity}
                | {"product_option": {"extension_attributes": {"configurable_item_options": chosen}}},
                item | {"parent_item_id": 1},
            ]
        for each in order.shipments:
            track = {"order_id": entity, "parent_id": 1, "weight": 1, "qty": 1, "description": ""}
            track |= {"track_number": each.tracking, "title": each.carrier, "carrier_code": "custom"}
            self.shipments.append({"order_id": entity, "items": [], "tracks": [track], "comments": []})
        to, amount = order.address, float(order.payments[0].amount)
        address = {"address_type": "shipping", "firstname": "A", "lastname": "B", "telephone": "1"}
        address |= {"street": [to.line1], "city": to.city, "postcode": to.postcode, "country_id": "US"}
        unsent = "processing" if is_paid else "new"
        return {
            "entity_id": entity,
            "increment_id": order.number,
            "store_id": 1,
            "state": {"pending": unsent, "cancelled": "closed"}.get(order.status, "complete"),
            "customer_email": EMAILS.get(order.customer_id, order.customer_id),
            "created_at": f"{order.placed} 12:00:00",
            "order_currency_code": order.currency,
            "base_grand_total": amount,
            "grand_total": amount,
            "total_paid": amount * is_paid,
            "total_refunded": amount * (order.status == "cancelled"),
            "items": items,
            "extension_attributes": {
                "shipping_assignments": [{"shipping": {"address": address}, "items": []}]
            },
        }

    def admits(self, request):
        is_bearer = request.headers.get("authorization") == "Bearer access-token"
        return (is_bearer and self.takes_bearer) or is_signed(request, "consumer-secret", "token-secret")

    def refusal(self):
        return Reply({"message": "The consumer isn't authorized to access %resources."}, 401)

    @route("GET", f"{API}/store/storeConfigs")
    def stores(self, request):
        return [store(1, "default", 1), store(2, "french", 1), store(3, "other_brand", 2)]

    @route("GET", f"{API}/(orders|shipments|products|products/attributes)")
    def search(self, request, path):
        records = getattr(self, path.rpartition("/")[2])
        return searched(request, records.values() if isinstance(records, dict) else records)

    @route("GET", f"{API}/store/websites")
    def websites(self, request):
        codes = enumerate(("admin", "base", "other"))
        return [{"id": n, "code": code, "name": code, "default_group_id": n} for n, code in codes]

    @route("GET", rf"{API}/inventory/stock-resolver/website/(\w+)")
    def resolve_stock(self, request, code):
        return {"stock_id": 2 if code == "base" else 1, "name": code}

    @route("GET", f"{API}/inventory/are-products-salable")
    def are_salable(self, request):
        """Only our website's stock holds anything."""
        if len(request.target) > 8000:
            return Reply("URI too long", 414)
        stock = int(request.query["stockId"][0])
        skus = [sku for name, [sku] in request.query.items() if name.startswith("skus[")]
        return [
            {"sku": sku, "stock_id": stock, "salable": stock == 2 and self.salable.get(sku, False)}
            for sku in skus
        ]

    @route("GET", f"{API}/products-render-info")
    def render_info(self, request):
        """Only what has a page of its own."""
        listed = [r | {"entity_id": r["id"]} for r in self.products.values() if r["visibility"] != 1]
        return {"items": [self._rendered(each) for each in searched(request, listed)["items"]]}

    @route("POST", "/graphql", writes=False, open=True)
    def graphql(self, request):
        if (
            not self.has_graphql
            or request.headers["store"] != "default"
            or "authorization" in request.headers
        ):
            return Reply("Not found", 404)

        def variant(record):
            prices = {name: {"value": value} for name, value in self._prices(record).items()}
            return {"product": {"sku": record["sku"], "price_range": {"minimum_price": prices}}}

        items, asked = [], request.json["variables"]
        for sku in asked["skus"][: asked["size"]]:
            links = self.products[sku]["extension_attributes"]["configurable_product_links"]
            sold = (r for r in self.products.values() if r["id"] in links and self.salable[r["sku"]])
            items.append({"variants": [variant(each) for each in sold]})
        return {"data": {"products": {"items": items}}}

    def _prices(self, record):
        values = {each["attribute_code"]: each["value"] for each in record["custom_attributes"]}
        offers = [record["price"], self.rule_prices.get(record["sku"], math.inf)]
        if values.get("special_to_date", "") >= str(date.today()):
            offers.append(float(values["special_price"]))
        prices = {"regular_price": record["price"], "final_price": min(offers)}
        return {name: price * self.display_rate for name, price in prices.items()}

    def _rendered(self, record):
        names = ("max_price", "max_regular_price", "minimal_regular_price", "special_price", "minimal_price")
        prices = dict.fromkeys(names, record["price"]) | self._prices(record)
        button = {"post_data": "", "url": "", "required_options": False}
        return {
            "id": record["id"],
            "name": record["name"],
            "type": record["type_id"],
            "price_info": prices | {"formatted_prices": {name: f"${n}" for name, n in prices.items()}},
            "add_to_cart_button": button,
            "add_to_compare_button": button,
            "images": [],
            "url": "",
            "is_salable": "1",
            "store_id": 1,
            "currency_code": "USD",
            "extension_attributes": {},
        }

    @route("GET", f"{API}/categories")
    def categories(self, request):
        return self.tree

    @route("POST", rf"{API}/orders/(\d+)/cancel")
    def cancel(self, request, entity):
        [order] = [each for each in self.orders.values() if each["entity_id"] == int(entity)]
        if self.refuses_writes or order["state"] != "new":
            return False
        order["state"] = "canceled"
        return True

    def _attribute(self, name):
        new = {"attribute_id": self.id_of(("attribute", name)), "attribute_code": name.replace(" ", "_")}
        new |= {
            "frontend_input": "select",
            "entity_type_id": "4",
            "is_required": False,
            "frontend_labels": [],
        }
        return self.attributes.setdefault(name, new | {"is_visible_on_front": "0", "options": []})

    def _code(self, name, label):
        option = {"label": label, "value": str(self.id_of((name, label)))}
        if option not in (options := self._attribute(name)["options"]):
            options.append(option)
        return option["value"]

    def _category(self, path):
        if not path:
            return self.tree
        parent = self._category(path[:-1])
        if not any(each["name"] == path[-1] for each in parent["children_data"]):
            parent["children_data"].append(category(self.id_of(path), path[-1], parent["id"]))
        return next(each for each in parent["children_data"] if each["name"] == path[-1])

    def _add(self, sku, name, values, **more):
        custom = [
            {"attribute_code": code.replace(" ", "_"), "value": value} for code, value in values.items()
        ]
        record = {"id": self.id_of(sku), "sku": sku, "name": name, "status": 1, "type_id": "simple"}
        self.products[sku] = record | {
            "updated_at": "2020-01-01 00:00:00",
            "custom_attributes": custom,
            **more,
        }

    def _add_product(self, product):
        self._first_variant[product.id] = product.variants[0].id
        for each in product.variants:
            codes = {name: self._code(name, value) for name, value in each.options.items()}
            self._add(each.id, product.title, codes, price=float(each.price), visibility=1)
            self.salable[each.id] = each.in_stock
        values = {"description": f"<p>{product.description}</p>", "url_key": product.id, "image": "/a/b.jpg"}
        for name, labels in product.attributes.items():
            self._attribute(name)["is_visible_on_front"] = "1"
            values[name] = ",".join(self._code(name, label) for label in labels)
        links = [{"category_id": str(self._category(path)["id"])} for path in product.categories]
        more, kind = {"website_ids": [1], "category_links": links}, {"type_id": "configurable"}
        if product.id == (first := product.variants[0]).id:
            kind = {"price": float(first.price)}
        else:
            choices = [{"attribute_id": str(self._attribute(name)["attribute_id"])} for name in first.options]
            more["configurable_product_options"] = choices
            more["configurable_product_links"] = [self.id_of(each.id) for each in product.variants]
        self._add(product.id, product.title, values, visibility=4, extension_attributes=more, **kind)
