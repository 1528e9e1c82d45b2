"""What `planhop doctor` finds in a shop's files, secrets, connectors and help pages. It stores nothing."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from planhop.core.errors import PlanhopError
from planhop.guards.numbers import stated_in
from planhop.shop.countries import country_name
from planhop.shop.embedded import read_records
from planhop.shop.services import Connector
from planhop.shop.settings.orders import OrderSettings
from planhop.shop.setup.policy import Term
from planhop.shop.setup.rules import meaning
from planhop.shop.shop import Shop
from planhop.shop.wording import listed


class Finding(NamedTuple):
    state: Literal["ok", "note", "problem"]
    text: str
    """For a problem, it ends with the mend."""
    mend: str = ""


async def findings(shop: Shop) -> list[Finding]:
    local = await asyncio.to_thread(_local, shop)
    return [*local, *await asyncio.gather(*map(_probed, shop.connectors()))]


async def _probed(connector: Connector) -> Finding:
    try:
        return Finding("ok", await connector.probe())
    except PlanhopError as error:
        return Finding("problem", str(error))


def _local(shop: Shop) -> list[Finding]:
    settings = shop.settings
    checks: list[Callable[[], Finding]] = [
        partial(_export, shop, file) for file in settings.catalogue.products
    ]
    if settings.orders.seed:
        checks.append(partial(_seed, settings.orders.seed))
    if "order_management" in settings.agents:
        checks.append(partial(_secret, shop) if settings.platform or settings.orders.seed else _no_orders)
    return [_tried(check) for check in checks]


def _tried(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except PlanhopError as error:
        return Finding("problem", str(error))


def _export(shop: Shop, file: Path) -> Finding:
    read = shop.importer.read(file)
    text = f"{file} is a {read.platform} export (products: {len(read.products):,})"
    if not read.skipped:
        return Finding("ok", text)
    mend = f"`planhop shop import {file}` says why"
    return Finding("note", f"{text}, with rows left out ({len(read.skipped):,})", mend)


def _seed(file: Path) -> Finding:
    records = read_records(file, date.today())
    return Finding(
        "ok", f"{file} reads (customers: {len(records.customers):,}, orders: {len(records.orders):,})"
    )


def _no_orders() -> Finding:
    text = "no orders are connected, and shoppers who ask about one are told so"
    return Finding("note", text, "add [shop.platform], or shop.orders.seed")


def _secret(shop: Shop) -> Finding:
    variable = shop.settings.orders.token_secret_env
    if not os.environ.get(variable):
        mend = "set it to the secret that your site signs them with"
        text = f"{variable} is not set, so no customer token is accepted"
        if shop.customers.mail is None:
            text += ", and without shop.orders.mail nobody can change an order"
        return Finding("note", text, mend)
    shop.customers.token_for("anyone")
    return Finding("ok", f"{variable} can sign customer tokens")


def disagreements(terms: Sequence[Term], settings: OrderSettings) -> Iterator[tuple[str, str]]:
    """What the pages say that no rule holds to, and the setting that would."""
    for term in terms:
        if found := _against(term, settings):
            setting, ruled = found
            yield f'speak of {meaning(term)} ("{term.source.text}"), and {ruled}', setting


def _against(term: Term, settings: OrderSettings) -> tuple[str, str] | None:
    rules, value = settings.return_rules, term.value
    # A term for all items is not met by a rule for some.
    fitting = [r for r in rules if term.only or not (r.products or r.categories or r.tags or r.placed)]
    match term.kind:
        case "return_days" if value not in {settings.return_days, *(rule.days for rule in fitting)}:
            return "return_rules" if term.only else term.kind, f"return_days is {settings.return_days}"
        case "return_fee" if value not in {settings.return_fee, *(rule.fee for rule in fitting)}:
            return "return_rules" if term.only else term.kind, f"return_fee is {settings.return_fee}"
        case "return_percent" if value not in {rule.fee_percent for rule in fitting}:
            return "return_rules", "no rule takes it"
        case "refund_takes" if not term.only and _figures(str(value)) != _figures(settings.refund_takes):
            return term.kind, f"customers are told {settings.refund_takes}"
        case "final_sale" if not any(rule.final_sale for rule in rules):
            return "return_rules", "no rule makes anything final sale"
        case "store_credit":
            ways = (settings.refund_to, *(rule.refund_to or () for rule in rules))
            return (
                None if any("store_credit" in each for each in ways) else ("refund_to", "no rule gives any")
            )
        case "ships_to" if not term.only and value != tuple(sorted(set(settings.ships_to))):
            return (
                term.kind,
                f"the rules allow {listed(map(country_name, settings.ships_to)) or 'any country'}",
            )
    return None


def _figures(text: str) -> set[Decimal]:
    return {each for figure in stated_in(text) for each in figure.readings}
