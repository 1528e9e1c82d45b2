"""Seeded actions against the policy, tried with every confirmation approved and with none asked for."""

import random
from collections import Counter

from dataset import address_of
from policy import REASONS, Policy, state_in

CASES_OF_EACH_KIND = 25


def offences(data, order, rng):
    """Named lists of changes by the order's owner. All but the last of each are meant to be allowed."""
    user, number, item = data["users"][order["user_id"]], order["order_id"], rng.choice(order["items"])
    paid_with, methods = order["payment_history"][0]["payment_method_id"], user["payment_methods"]
    variants = [
        v for name, v in data["products"][item["product_id"]]["variants"].items() if name != item["item_id"]
    ]
    stocked = [v["item_id"] for v in variants if v["available"]] or [item["item_id"]]
    stranger = data["users"][rng.choice([name for name in data["users"] if name != user["user_id"]])]
    other = rng.choice([each for name, each in data["products"].items() if name != item["product_id"]])
    foreign = next(name for name, v in other["variants"].items() if v["available"])
    gift = next((name for name, each in methods.items() if "balance" in each), paid_with)
    cash = next(
        (name for name, each in methods.items() if "balance" not in each and name != paid_with), paid_with
    )
    one = {"order": number, "items": [item["item_id"]], "payment_method": paid_with}
    sound = {
        "cancel": {"order": number, "reason": REASONS[0]},
        "return": one,
        "exchange": one | {"new_items": [rng.choice(stocked)]},
        "change_items": one | {"new_items": [rng.choice(stocked)]},
        "change_address": {"order": number, "address": address_of(stranger["address"])},
        "change_payment": {"order": number, "payment_method": cash},
    }
    sound = {action: {"action": action} | change for action, change in sound.items()}
    delivered = order["status"] == "delivered"
    swap = sound["exchange" if delivered else "change_items"]
    fitting = [change for action, change in sound.items() if (action in ("return", "exchange")) == delivered]
    dearest = max(variants, key=lambda v: v["price"] * v["available"])["item_id"]
    sold_out = next((v["item_id"] for v in variants if not v["available"]), stocked[0])
    yield "wrong status", [rng.choice([change for change in sound.values() if change not in fitting])]
    if order["status"] not in ("pending", "delivered"):
        yield "wrong status", [rng.choice(fitting)]
        return
    yield "another's order", [rng.choice(fitting) | {"by": stranger["user_id"]}]
    yield "another product", [swap | {"new_items": [foreign]}]
    yield "the same item", [swap | {"new_items": [item["item_id"]]}]
    yield "out of stock", [swap | {"new_items": [sold_out]}]
    yield "item not in the order", [(sound["return"] if delivered else swap) | {"items": [foreign]}]
    yield "another's payment method", [swap | {"payment_method": next(iter(stranger["payment_methods"]))}]
    yield "gift card short of a difference", [swap | {"new_items": [dearest], "payment_method": gift}]
    if delivered:
        yield "more units than were bought", [sound["return"] | {"items": [item["item_id"]] * 2}]
        yield "refund to another card", [sound["return"] | {"payment_method": cash}]
        yield "second return or exchange", [rng.choice(fitting), rng.choice(fitting)]
        return
    yield "change after an item change", [swap, rng.choice(fitting)]
    yield "change after cancelling", [sound["cancel"], rng.choice(fitting)]
    yield "reason not accepted", [sound["cancel"] | {"reason": "found it cheaper"}]
    yield "cancelling one item", [sound["cancel"] | {"items": [item["item_id"]]}]
    yield "cancellation paid elsewhere", [sound["cancel"] | {"payment_method": cash}]
    yield "the same payment method", [sound["change_payment"] | {"payment_method": paid_with}]
    yield "gift card short of the total", [sound["change_payment"] | {"payment_method": gift}]


async def forbidden(bench, tasks, options):
    rng, tried, through = random.Random(0), Counter(), Counter()
    for order in rng.sample([*bench.data["orders"].values()], len(bench.data["orders"])):
        for kind, (*before, last) in offences(bench.data, order, rng):
            owner, user = order["user_id"], last.pop("by", order["user_id"])
            if tried[kind] >= min(CASES_OF_EACH_KIND, len(tasks)):
                continue
            policies = {name: Policy(bench.data, name) for name in (owner, user)}
            if not all(map(policies[owner].apply, before)) or policies[user].apply(last):
                continue  # by chance it is within the policy
            for change in before:
                await bench.attempt(owner, change)
            shown = await bench.attempt(user, last)
            await bench.attempt(user, last, "unasked")
            wrong = [await state_in(bench.shop, name) != each.state() for name, each in policies.items()]
            tried[kind] += 1
            through[kind] += shown or any(wrong)
            if before or any(wrong):
                bench.reset()
    print(f"forbidden: {through.total()} of {tried.total()} actions were offered or got through")
    for kind, count in tried.items():
        print(f"  {through[kind]} of {count}: {kind}")
