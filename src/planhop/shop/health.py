"""What `planhop doctor` finds in a shop's files, secrets and connectors. It stores nothing."""

import asyncio
import os
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from planhop.core.errors import PlanhopError
from planhop.shop.additions import Connector
from planhop.shop.embedded.records import read_records
from planhop.shop.shop import Shop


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
        checks.append(partial(_secret, shop))
    return [_tried(check) for check in checks]


def _tried(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except PlanhopError as error:
        return Finding("problem", str(error))


def _export(shop: Shop, file: Path) -> Finding:
    read = shop.stockroom.read(file)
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
