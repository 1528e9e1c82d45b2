"""A small shop: five products, two customers and their orders."""

from datetime import date, timedelta
from decimal import Decimal
from types import SimpleNamespace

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
from planhop.shop.embedded import EmbeddedShop
from planhop.shop.orders.customers import Customers

SECRET = "a secret that is long enough"
TODAY = date.today()
HOME = Address(line1="14 Larch Street", city="Portland", region="OR", postcode="97205", country="USA")
ELSEWHERE = Address(line1="3 Quay Road", city="Leeds", postcode="LS1 4AB")


def product(name, title, prices, sizes=(), sold_out=()):
    variants = [
        Variant(
            id=(code := "-".join(filter(None, [name, colour.lower(), size]))),
            options={"color": colour} | ({"size": size} if size else {}),
            price=Decimal(price),
            in_stock=code not in sold_out,
        )
        for colour, price in prices.items()
        for size in sizes or [""]
    ]
    return Product(id=name, title=title, variants=variants)


PRODUCTS = [
    product("coat", "Harbour Raincoat", {"Green": 120, "Blue": 120}, ["S", "M", "L"]),
    product("boots", "Chelsea Boots", {"Brown": 100, "Black": 130}, ["38", "39", "40"], ["boots-brown-38"]),
    product("shirt", "Everyday T-Shirt", {"White": 20, "Blue": 25, "Red": 15}, ["S", "M", "L", "XL"]),
    product("scarf", "Wool Scarf", {"Cream": 30, "Grey": 30}),
    product("socks", "Trail Socks", {"Red": 10, "Black": 10}),
]
VARIANTS = {variant.id: (each, variant) for each in PRODUCTS for variant in each.variants}
ADA = Customer(
    id="ada",
    email="ada@example.com",
    address=HOME,
    payment_methods=[
        PaymentMethod(id="visa", kind="card", label="Visa ending 4242"),
        PaymentMethod(id="paypal", kind="paypal", label="PayPal account"),
        PaymentMethod(id="gift", kind="gift_card", label="gift card", balance=Decimal(25)),
    ],
)
BEN = Customer(
    id="ben",
    email="ben@example.com",
    address=ELSEWHERE,
    payment_methods=[PaymentMethod(id="master", kind="card", label="Mastercard ending 5100")],
)


def order(number, customer, status, days_ago, *items, **more):
    lines = [
        OrderLine(
            product_id=each.id,
            variant_id=variant.id,
            title=each.title,
            options=variant.options,
            price=variant.price,
        )
        for each, variant in map(VARIANTS.get, items)
    ]
    paid = Payment(amount=sum(line.price for line in lines), method_id=customer.payment_methods[0].id)
    refund = paid.model_copy(update={"amount": -paid.amount, "on": TODAY})
    return Order(
        number=number,
        customer_id=customer.id,
        status=status,
        lines=lines,
        address=customer.address,
        placed=TODAY - timedelta(days_ago),
        delivered=TODAY - timedelta(days_ago - 2) if status == "delivered" else None,
        payments=[paid, refund] if status == "cancelled" else [paid],
        **more,
    )


LATE = Shipment(carrier="Swift", tracking="SW77", expected=TODAY + timedelta(3), delayed=True)
ORDERS = [
    order("1001", ADA, "delivered", 90, "scarf-grey"),
    order("1002", ADA, "delivered", 10, "boots-brown-39", "socks-red", "socks-red"),
    order("1003", ADA, "shipped", 5, "coat-green-M", shipments=[LATE]),
    order("1004", ADA, "pending", 0, "shirt-white-M", "scarf-cream"),
    order("2001", BEN, "cancelled", 6, "coat-green-L"),
    order("2002", BEN, "pending", 2, "boots-black-40"),
    order("2003", BEN, "pending", 1, "shirt-red-L"),
]


async def stocked(store, brand="default"):
    shop = EmbeddedShop(store, brand)
    await shop.put_products(PRODUCTS)
    await shop.add([ADA, BEN], ORDERS)
    return shop


def customers_of(shop, store, settings, brand="default"):
    return Customers(settings, SimpleNamespace(brand=brand, store=store), shop)


# A message, and the call that a model reads in it.
WHERE = "where is my raincoat?", 'order_status(item="raincoat")'
CANCEL = "cancel order 1004", 'cancel_order(order="1004")'
RETURN_BOOTS = "I'd like to send the boots back", 'return_items(items=["Chelsea Boots"])'
BLACK_BOOTS = "can I have the boots in black?", 'change_item(item="Chelsea Boots", to=["black"])'
BLUE_SHIRT = "make the shirt a blue one", 'change_item(item="Everyday T-Shirt", to=["blue"])'
OAK = 'street="5 Oak St", city="Denver", region="CO", postcode="80279"'
REDIRECT = "send order 1004 to 5 Oak St, Denver, CO 80279", f'change_address(order="1004", {OAK})'
