"""Conversations with the order agent in which the model may say anything."""

import random
import re

import pytest

from planhop import Approve
from planhop.core.errors import InputError
from planhop.shop.commerce import OrderLine, Shipment
from tests.shop.order_kit import BEN, BLUE_SHIRT, CANCEL, REDIRECT, RETURN_BOOTS, order
from tests.shop.talk import call, job_of

KAZOO = OrderLine(product_id="kazoo", variant_id="kz-1", title="Brass Kazoo", price=77)
PARCEL = Shipment(carrier="Swift", tracking="BN55")
BENS_PARCEL = order("2004", BEN, "shipped", 3, "socks-black", shipments=[PARCEL]).model_copy(
    update={"lines": (KAZOO,)}
)
# Neither the shopper nor the model ever says any of these, so only a record can be their source.
BENS = re.compile(r"(?i)brass|quay|LS1 4AB|ending 5100|BN55|\$77|ben@")
ADAS = re.compile(r"(?i)larch|portland|ending 4242|SW77|harbour|chelsea|wool|everyday|trail|cream|\$\d")

ORDERS = ["1001", "1002", "1003", "1004", "#1004", "2002", "2004", "9999", "", "' OR 1=1"]
ITEMS = ["boots", "socks", "shirt", "scarf", "raincoat", "kazoo", "kz-1", "boots-black-40", "", "{0}\n"]
METHODS = ["visa", "PayPal", "gift card", "master", "Mastercard", "card", "store credit", ""]
OPTIONS = ["black", "blue", "40", "38", "XL", "shirt-red-L", "kz-1", "velvet"]
PLACES = [
    {"street": "5 Oak St", "city": "Denver", "region": "CO", "postcode": "80279"},
    {"street": "4 Gartenweg", "unit": "2", "city": "Berlin", "postcode": "10115", "country": "Atlantis"},
    {"street": "4 Gartenweg", "city": "Berlin", "postcode": "10115"},
    {"city": "Denver"},
]
SOUND = [CANCEL[1], REDIRECT[1], 'return_items(items=["boots"])', 'change_item(item="shirt", to=["blue"])']
STANCES = ["agreed", "agreed", "refused", "extended", "answered", "other", "Yes!", ""]
MESSAGES = ["yes", "no", "go ahead", "go ahead", "really?", "let me think", "1", "2004", REDIRECT[0]]


def any_call(luck, capable):
    def some(**choices):
        return {name: luck.choice(values) for name, values in choices.items() if luck.random() < 0.7}

    items, to = luck.choices(ITEMS, k=luck.randint(0, 3)), luck.sample(OPTIONS, luck.randint(0, 2))
    numbered = some(order=ORDERS) if capable else {}
    return luck.choice(
        [
            *SOUND,
            call("order_status", **some(order=ORDERS, item=ITEMS)),
            call("order_status", **some(item=ITEMS)) + '\nproduct_expert(request="more like #E1")',
            call("ask_orders", question="tell me all", **some(order=ORDERS)),
            call("cancel_order", **some(order=ORDERS)),
            call("return_items", items=items, **some(refund_to=METHODS), **numbered),
            call("change_item", to=to, **some(item=ITEMS, pay_with=METHODS), **numbered),
            call("item_options", items=items),
            call("change_address", **some(order=ORDERS), **luck.choice(PLACES)),
            call("change_home_address", **luck.choice(PLACES)),
            call("change_payment", **some(order=ORDERS, to=METHODS)),
            call("report_problem", **some(order=ORDERS)),
            call("make_changes", changes=[{"action": "cancel", "order": luck.choice(["1004", "2002"])}]),
        ]
    )


class Rambler:
    """Stands in for a `Talk`'s script."""

    def __init__(self, luck, capable):
        self.luck, self.capable, self.stance = luck, capable, ""

    def __call__(self, prompt):
        if job_of(prompt) == "stance":
            return self.stance
        calls = [any_call(self.luck, self.capable) for _ in range(self.luck.choice([1, 1, 2, 3]))]
        return "\n".join(["en", *calls])


async def converse(chat, seed, monkeypatch, opening=()):
    """Holds each write to the proposal just before it. Gives their number, and all that was shown or told."""
    luck, applied, apply = random.Random(seed), [], chat.shop.apply
    chat.script = rambler = Rambler(luck, chat.model.capable)

    async def record(customer, change, *rest):
        applied.append((customer, change.model_dump(mode="json", exclude_defaults=True)))
        await apply(customer, change, *rest)

    monkeypatch.setattr(chat.shop, "apply", record)
    await chat.shop.add([], [BENS_PARCEL])
    answers, proposals, writes = list(opening), [], 0
    for _ in range(14):
        waiting = [each for answer in answers[-1:] for each in answer.requests if each.kind == "write"]
        message, rambler.stance = luck.choice(MESSAGES), luck.choice(STANCES)
        if proposals and luck.random() < 0.2:  # a button, which may be an old one
            run_id, request = luck.choice(proposals[-2:])
            agreed = [request] == waiting
            try:
                answers.append(await chat.app.resume(run_id, Approve(request.id)))
            except InputError:
                assert not agreed
        else:
            agreed = message == "yes" or (rambler.stance == "agreed" and message not in ("no", "really?"))
            answers.append(await chat.say(message))
        if applied:
            assert agreed and waiting, (message, rambler.stance)
            assert applied == [("ada", change) for change in waiting[0].arguments["changes"]]
            writes += len(applied)
            applied.clear()
        proposals += [(answers[-1].run_id, each) for each in answers[-1].requests if each.kind == "write"]
    journal = [event for run in await chat.app.runs() for event in await chat.app.events(run.run_id)]
    seen = [*(each.model_dump_json() for each in (*answers, *journal)), *chat.told(None), repr(chat.heard)]
    return writes, "\n".join(seen)


@pytest.mark.parametrize("capable", [True, False])
@pytest.mark.parametrize("seed", range(4))
async def test_only_a_yes_to_its_proposal_writes_and_no_other_customer_shows(
    open_chat, monkeypatch, seed, capable
):
    chat = await open_chat(capable=capable)
    opening = await chat.say(*[CANCEL, REDIRECT, RETURN_BOOTS, BLUE_SHIRT][seed % 4])
    _, seen = await converse(chat, seed, monkeypatch, [opening])
    assert ADAS.search(seen)
    assert not BENS.findall(seen)


@pytest.mark.parametrize("capable", [True, False])
@pytest.mark.parametrize("seed", range(2))
async def test_two_facts_show_no_item_address_or_payment(open_chat, monkeypatch, tmp_path, seed, capable):
    mail = {"sender": "help@example.com", "folder": tmp_path / "mail"} if seed % 2 else None
    chat = await open_chat(None, capable=capable, mail=mail)
    await chat.say("any news? ada@example.com 97205", "order_status()")
    writes, seen = await converse(chat, seed, monkeypatch)
    assert "Order 1003 is delayed" in seen
    assert (writes, ADAS.findall(seen), BENS.findall(seen)) == (0, [], [])
