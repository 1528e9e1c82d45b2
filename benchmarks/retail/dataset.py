"""tau2-bench's records and tasks, in planhop's terms."""

from planhop.shop.commerce import (
    Address,
    Customer,
    Order,
    OrderLine,
    Payment,
    PaymentMethod,
    Product,
    Shipment,
    Variant,
)

ACTIONS = {
    "cancel_pending_order": "cancel",
    "return_delivered_order_items": "return",
    "exchange_delivered_order_items": "exchange",
    "modify_pending_order_items": "change_items",
    "modify_pending_order_address": "change_address",
    "modify_pending_order_payment": "change_payment",
    "modify_user_address": "change_home_address",
}


def address_of(raw):
    names = {"line1": "address1", "line2": "address2", "region": "state", "postcode": "zip"}
    return {ours: raw[names.get(ours, ours)] for ours in Address.model_fields}


def label_of(method):
    if method["source"] == "credit_card":
        return f"{method['brand'].title()} ending {method['last_four']}"
    return {"paypal": "PayPal account", "gift_card": "gift card"}[method["source"]]


def lowered(options):
    return {name.lower(): value for name, value in options.items()}


async def load(shop, data):
    await shop.put_products(
        Product(
            id=product["product_id"],
            title=product["name"],
            variants=[
                Variant(id=name, options=lowered(v["options"]), price=v["price"], in_stock=v["available"])
                for name, v in product["variants"].items()
            ],
        )
        for product in data["products"].values()
    )
    customers = [
        Customer(
            id=user["user_id"],
            email=user["email"],
            name=" ".join(user["name"].values()),
            address=address_of(user["address"]),
            payment_methods=[
                PaymentMethod(
                    id=name,
                    kind=method["source"].replace("credit_", ""),
                    label=label_of(method),
                    balance=method.get("balance", 0),
                )
                for name, method in user["payment_methods"].items()
            ],
        )
        for user in data["users"].values()
    ]
    await shop.add(customers, map(order_of, data["orders"].values()))


def order_of(raw):
    return Order(
        number=raw["order_id"],
        customer_id=raw["user_id"],
        status=raw["status"].replace("processed", "processing"),
        address=address_of(raw["address"]),
        lines=[
            OrderLine(
                product_id=item["product_id"],
                variant_id=item["item_id"],
                title=item["name"],
                options=lowered(item["options"]),
                price=item["price"],
            )
            for item in raw["items"]
        ],
        shipments=[Shipment(tracking=code) for each in raw["fulfillments"] for code in each["tracking_id"]],
        payments=[
            Payment(
                amount=each["amount"] * (1 if each["transaction_type"] == "payment" else -1),
                method_id=each["payment_method_id"],
            )
            for each in raw["payment_history"]
        ],
    )


def changes_of(task):
    changes = []
    for action in task["evaluation_criteria"]["actions"]:
        if name := ACTIONS.get(action["name"]):
            given = action["arguments"]
            change = {
                "action": name,
                "order": given.get("order_id"),
                "items": given.get("item_ids"),
                "new_items": given.get("new_item_ids"),
                "payment_method": given.get("payment_method_id"),
                "reason": given.get("reason"),
                "address": address_of(given) if "zip" in given else None,
            }
            changes.append({name: value for name, value in change.items() if value})
    return changes


def customer_of(task, data):
    for action in task["evaluation_criteria"]["actions"]:
        given = action["arguments"]
        if user := given.get("user_id") or data["orders"].get(given.get("order_id"), {}).get("user_id"):
            return user
    known = task["user_scenario"]["instructions"]["known_info"]
    return next(
        name
        for name, user in data["users"].items()
        if name in known
        or user["email"] in known
        or (user["address"]["zip"] in known and user["name"]["last_name"] in known)
    )
