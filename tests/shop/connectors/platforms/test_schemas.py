"""Our requests and the fakes' replies against what the vendors publish.

Token requests and Magento's GraphQL query are not checked, and for WooCommerce only names are.
The folder that PLANHOP_TEST_SCHEMAS names must hold:

- shopify/admin_2026-10.json.gz, from dist/data/ of npm's @shopify/dev-mcp 1.16.0
- woocommerce/_{orders,order-refunds,products,product-variations,product-categories,data,taxes}.md,
  from source/includes/wp-api-v3/ of woocommerce/woocommerce-rest-api-docs
- magento/admin-schema-2.4.9.yaml, from src/openapi/ of AdobeDocs/commerce-webapi
- salesforce/{orders,shopper-search,shopper-products,shopper-availability}-oas-v1-public.yaml,
  from apis/ of SalesforceCommerceCloud/commerce-sdk
"""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft4Validator

from planhop.shop.connectors.platforms.salesforce import SalesforceOrder, SalesforceProduct
from planhop.shop.connectors.platforms.woocommerce.products import WooProduct
from planhop.shop.connectors.platforms.woocommerce.records import WooOrder
from tests.shop.connectors.platforms.kit import ADA, CANCEL, REDIRECT, make, returning
from tests.shop.order_kit import PRODUCTS

FOLDER = Path(os.environ.get("PLANHOP_TEST_SCHEMAS", ""))
pytestmark = pytest.mark.skipif(not FOLDER.name, reason="PLANHOP_TEST_SCHEMAS names no folder of schemas")

DRESSED = {"image": "https://shop.example/a.jpg", "categories": (("Women", "Coats"),)}


@pytest.fixture
def exchanges(served, connect):
    """All that a platform is ever asked."""

    async def of(kind):
        fake = await served(kind, [each.model_copy(update=DRESSED) for each in PRODUCTS])
        if kind == "magento":
            fake._add("wax", "Wax", {}, price=5.0, visibility=4)
        shop = connect(fake, **({} if kind == "salesforce" else {"check_minutes": 0}))
        await shop.probe()
        await shop.catalogue_version()
        await shop.search_products("scarf", 5)
        for number in ("1002", "1003", "9999"):
            await shop.order(ADA, number)
        if "change_address" in shop.abilities:
            await make(shop, REDIRECT, "address")
        await make(shop)
        if kind == "shopify":
            await make(shop, await returning(shop, "1002", 0, 1), "return")
        if kind == "woocommerce":
            fake.orders["2002"] |= {"status": "pending", "date_paid": None}
            await make(shop, CANCEL.model_copy(update={"order": "2002"}), "unpaid", "ben@example.com")
        return [(request, reply) for request, reply in fake.exchanges if not request.path.endswith("token")]

    return of


async def test_shopify(exchanges):
    graphql = pytest.importorskip("graphql")
    introspection = json.loads(gzip.decompress((FOLDER / "shopify/admin_2026-10.json.gz").read_bytes()))
    schema = graphql.build_client_schema(introspection["data"], assume_valid=True)
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    kinds, names = {"Media": "MediaImage", "ReturnLineItemType": "ReturnLineItem"}, set()
    for request, reply in await exchanges("shopify"):
        document = graphql.parse(request.json["query"])
        assert graphql.validate(schema, document, rules) == []
        # Run on its own reply, a document gives that reply back only if it has just the right shape.
        result = graphql.execute_sync(
            schema,
            document,
            reply.body["data"],
            variable_values=request.json["variables"],
            type_resolver=lambda value, info, abstract: kinds[abstract.name],
        )
        assert (result.errors, result.data) == (None, reply.body["data"])
        names.add(document.definitions[0].name.value)
    assert len(names) == 11


def read_yaml(path):
    return yaml.load((FOLDER / path).read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def resolved(spec, node):
    while "$ref" in node:
        keys, node = node["$ref"].split("/")[1:], spec
        for key in keys:
            node = node[key]
    return node


def conforms(spec, schema, value):
    shared = {name: spec[name] for name in ("components", "definitions") if name in spec}
    Draft4Validator({"allOf": [schema], **shared}).validate(value)


def operation_of(spec, method, path):
    """With the parameters that its path gives every method."""
    for template in sorted(spec["paths"], key=lambda each: each.count("{")):
        item = spec["paths"][template]
        if method.lower() in item and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path):
            given = (*item.get("parameters", ()), *item[method.lower()].get("parameters", ()))
            query = {
                each["name"]: each for each in (resolved(spec, p) for p in given) if each["in"] == "query"
            }
            return item[method.lower()], query
    raise AssertionError(f"the schema has no {method} {path}")


async def test_magento(exchanges):
    spec, seen = read_yaml("magento/admin-schema-2.4.9.yaml"), set()
    for request, reply in await exchanges("magento"):
        if request.path == "/graphql":
            continue
        operation, query = operation_of(spec, request.method, request.path.removeprefix(spec["basePath"]))
        names = {re.sub(r"\[\d+]", "[0]", re.sub(r"\[\d+]$", "", name)) for name in request.query}
        assert {name for name, each in query.items() if each.get("required")} <= names <= query.keys()
        conforms(spec, operation["responses"][str(reply.status)]["schema"], reply.body)
        seen.add(operation["operationId"])
    assert len(seen) == 11


async def test_salesforce(exchanges):
    families = ("orders", "shopper-search", "shopper-products", "shopper-availability")
    specs, seen = {name: read_yaml(f"salesforce/{name}-oas-v1-public.yaml") for name in families}, set()
    for request, reply in await exchanges("salesforce"):
        base, family, path = re.fullmatch(r"(/\w+/([\w-]+)/v1)(.*)", request.path).groups()
        spec = specs[family]
        assert spec["servers"][0]["url"].endswith(base)
        operation, query = operation_of(spec, request.method, path)
        assert {name for name, each in query.items() if each.get("required")} <= request.query.keys()
        for name, [text] in request.query.items():
            schema = resolved(spec, query[name]["schema"])
            read = {"integer": int, "array": lambda text: text.split(",")}.get(schema.get("type"), str)
            conforms(spec, schema, read(text))
        answer = operation["responses"][str(reply.status)]
        for part, body in (
            (operation.get("requestBody", {}), request.body and request.json),
            (answer, reply.body),
        ):
            for content in resolved(spec, part).get("content", {}).values():
                conforms(spec, content["schema"], body)
        seen.add(operation["operationId"])
    assert len(seen) == 6


def examples_with(node, key):
    if isinstance(node, dict) and key in node:
        return [node]
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return [found for part in parts for found in examples_with(part, key)]


def test_salesforces_own_examples_are_read():
    examples = read_yaml("salesforce/orders-oas-v1-public.yaml")["components"]["examples"]
    records = [each for each in examples_with(examples, "customerInfo") if "creationDate" in each]
    orders = [SalesforceOrder.model_validate(each).order() for each in records]
    assert orders and all(order.lines and "@" in order.customer_id for order in orders)
    examples = read_yaml("salesforce/shopper-products-oas-v1-public.yaml")["components"]["examples"]
    products = [
        SalesforceProduct.model_validate(each).product("USD", ())
        for each in examples_with(examples, "variants")
    ]
    assert products and all(each.variants[0].options and each.variants[0].price for each in products)


WOO_PAGES = {
    r"orders(/\d+)?": "orders",
    r"orders/\d+/refunds": "order-refunds",
    "products": "products",
    r"products/\d+/variations": "product-variations",
    "products/categories": "product-categories",
    "data/(currencies/current|countries/us)": "data",
    "taxes": "taxes",
}
UNDOCUMENTED = {"parent_name", "display_key", "display_value", "tracking_provider", "tracking_number"}
"""Each is read if it is there."""


def woo_page(name):
    return (FOLDER / f"woocommerce/_{name}.md").read_text()


def names_in(value):
    if isinstance(value, dict):
        return {*value, *names_in([*value.values()])}
    return {name for each in value for name in names_in(each)} if isinstance(value, list) else set()


async def test_woocommerce(exchanges):
    """It publishes no schema, so names are checked against its reference pages."""
    seen = set()
    for request, reply in await exchanges("woocommerce"):
        path = request.path.removeprefix("/wp-json/wc/v3/")
        [name] = [name for pattern, name in WOO_PAGES.items() if re.fullmatch(pattern, path)]
        used = {
            *request.query,
            *names_in(request.body and request.json),
            *names_in(reply.status < 300 and reply.body),
        }
        assert used - UNDOCUMENTED <= {*re.findall(r'[`"](\w+)[`"]', woo_page(name))}
        seen.add(name)
    assert seen == {*WOO_PAGES.values()}


def test_woocommerces_own_examples_are_read():
    def listed(name):
        section = woo_page(name).partition(f"## List all {name}")[2]
        return json.loads(re.search(r"```json\n(.*?)```", section, re.DOTALL)[1])

    orders = [WooOrder.model_validate(each).order(()) for each in listed("orders")]
    assert len(orders) == 2 and all(order.lines and order.address for order in orders)
    assert all(
        WooProduct.model_validate(each).variant() for each in listed("products") if each["type"] == "simple"
    )
