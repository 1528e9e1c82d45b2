"""What the fakes of the four platforms share. Each holds the order kit's shop in its vendor's own records."""

import base64
import hashlib
import hmac
import re
from collections import Counter
from urllib.parse import parse_qsl, quote, unquote

from tests.loopback import Reply
from tests.shop.connectors.fake import Fake
from tests.shop.order_kit import ADA, BEN, ORDERS, PRODUCTS

EMAILS = {customer.id: customer.email for customer in (ADA, BEN)}
LONG_AGO = "2020-01-01T00:00:00"


class FakePlatform(Fake):
    environment = {}

    is_down = False

    def __init__(self, products=PRODUCTS, orders=ORDERS):
        super().__init__()
        self.exchanges, self._ids = [], {}
        self.refuses_writes = False
        self.stock(products)
        self.orders = {}
        for order in orders:
            self.add(order)

    def add(self, order):
        self.orders[order.number] = self.record(order)
        return self.orders[order.number]

    def id_of(self, name):
        return self._ids.setdefault(name, len(self._ids) + 1)

    async def __call__(self, request):
        reply = Reply("down for repairs", 503) if self.is_down else await super().__call__(request)
        self.exchanges.append((request, reply))
        return reply


def counted(order):
    """Each line of the order once, with its quantity."""
    counts = Counter(line.variant_id for line in order.lines)
    return [(line, counts[name]) for name, line in {x.variant_id: x for x in order.lines}.items()]


def has_left(order):
    return order.status in ("shipped", "delivered")


def basic(user, password):
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def is_signed(request, consumer_secret, token_secret=""):
    """RFC 5849, worked out here and not by the library that signs."""

    def escaped(text):
        return quote(text, safe="~")

    header = request.headers.get("authorization", "")
    fields = {name: unquote(value) for name, value in re.findall(r'(\w+)="([^"]*)"', header)}
    signature = fields.pop("oauth_signature", "")
    pairs = [*fields.items(), *parse_qsl(request.target.partition("?")[2], keep_blank_values=True)]
    parameters = "&".join(map("=".join, sorted((escaped(name), escaped(value)) for name, value in pairs)))
    url = f"http://{request.headers['host']}{request.path}"
    text = "&".join(map(escaped, (request.method, url, parameters)))
    key = f"{escaped(consumer_secret)}&{escaped(token_secret)}"
    return signature == base64.b64encode(hmac.digest(key.encode(), text.encode(), hashlib.sha256)).decode()
