"""The judge: policy.md written out over the raw data. It uses none of planhop's rules."""

import copy
from collections import Counter
from types import SimpleNamespace

from dataset import address_of, order_of

REASONS = ("no longer needed", "ordered by mistake")
RULES = {"return_days": 0, "cancel_reasons": REASONS, "difference_to": ["any"]}
"""The same policy as planhop's settings, for the shop that is judged."""


class Policy:
    """One customer's account and orders, as policy.md says that they must turn out."""

    def __init__(self, data, user):
        self.products, self.user = data["products"], copy.deepcopy(data["users"][user])
        self.home, self.methods = address_of(self.user["address"]), self.user["payment_methods"]
        self.orders = {}
        for raw in map(data["orders"].get, self.user["orders"]):
            money = Counter()
            for payment in order_of(raw).payments:
                money[payment.method_id] += payment.amount
            self.orders[raw["order_id"]] = SimpleNamespace(
                status=raw["status"].replace("processed", "processing"),
                items=copy.deepcopy(raw["items"]),
                address=address_of(raw["address"]),
                money=money,
                paid_with=raw["payment_history"][0]["payment_method_id"],
                going_back=[],
                reason="",
            )

    def apply(self, change):
        """Whether the policy allows it. If so, it is carried out."""
        action, order = change["action"], self.orders.get(change.get("order"))
        if action == "change_home_address":
            self.home = change["address"]
            return True
        if not order or order.status != ("delivered" if action in ("return", "exchange") else "pending"):
            return False
        return getattr(self, f"_{action}")(order, change, change.get("payment_method", order.paid_with))

    def _cancel(self, order, change, method):
        if change.get("reason") not in REASONS or "items" in change or method != order.paid_with:
            return False
        order.status, order.reason = "cancelled", change["reason"]
        return self._move(order, method, -sum(order.money.values()))

    def _change_address(self, order, change, method):
        order.address = change["address"]
        return True

    def _change_payment(self, order, change, method):
        amount = sum(order.money.values())
        if method == order.paid_with or not self._move(order, method, amount):
            return False
        self._move(order, order.paid_with, -amount)
        order.paid_with = method
        return True

    def _return(self, order, change, method):
        items = self._items(order, change)
        if not items or not (method == order.paid_with or "balance" in self.methods.get(method, {})):
            return False
        order.status, order.going_back = "return_requested", [(item["item_id"], "") for item in items]
        return self._move(order, method, -sum(item["price"] for item in items), later=True)

    def _exchange(self, order, change, method, *, now=False):
        items, new = self._items(order, change), []
        for item, name in zip(items, change["new_items"], strict=False):
            variant = self.products[item["product_id"]]["variants"].get(name)
            new += [variant] if variant and variant["available"] and name != item["item_id"] else []
        owed = sum(each["price"] for each in new) - sum(item["price"] for item in items)
        if not items or len(new) != len(items) or not self._move(order, method, owed, later=not now):
            return False
        order.status = "pending (items modified)" if now else "exchange_requested"
        for item, variant in zip(items, new, strict=True):
            if now:
                item.update(item_id=variant["item_id"], price=variant["price"])
            else:
                order.going_back.append((item["item_id"], variant["item_id"]))
        return True

    def _change_items(self, order, change, method):
        return self._exchange(order, change, method, now=True)

    def _items(self, order, change):
        left, taken = list(order.items), []
        for name in change["items"]:
            if (place := next((n for n, item in enumerate(left) if item["item_id"] == name), None)) is None:
                return []
            taken.append(left.pop(place))
        return taken

    def _move(self, order, name, amount, *, later=False):
        method = self.methods.get(name)
        if method is None or method.get("balance", amount) < amount:
            return False
        if "balance" in method and not (later and amount < 0):
            method["balance"] -= amount
        order.money[name] += amount
        return True

    def state(self):
        orders = {
            number: (
                order.status,
                sorted((item["item_id"], item["price"]) for item in order.items),
                sorted(order.going_back),
                order.address,
                {name: amount for name, amount in order.money.items() if amount},
                order.reason,
            )
            for number, order in self.orders.items()
        }
        return self.home, {name: each.get("balance", 0) for name, each in self.methods.items()}, orders


async def state_in(shop, user):
    """In the form of `Policy.state`."""
    customer, orders = await shop.customer(user), {}
    for order in await shop.orders(user):
        money = Counter()
        for payment in order.payments:
            money[payment.method_id] += payment.amount
        back = [line for line in order.lines if line.sent_back]
        orders[order.number] = (
            "pending (items modified)" if order.items_changed else order.status,
            sorted((line.variant_id, line.price) for line in order.lines),
            sorted((line.variant_id, line.exchanged_for.id if line.exchanged_for else "") for line in back),
            order.address.model_dump(),
            {name: amount for name, amount in money.items() if amount},
            order.reason if order.status == "cancelled" else "",
        )
    return customer.address.model_dump(), {each.id: each.balance for each in customer.payment_methods}, orders
