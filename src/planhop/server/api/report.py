"""A shop's report, for its staff."""

from datetime import date
from typing import Annotated

from fastapi import Query

from planhop.conversations.report import ShopReport
from planhop.server.access import Staff
from planhop.server.api.bodies import routes
from planhop.server.problems import Problem

router = routes("/api/staff", "staff")


@router.get("/report")
async def get_shop_report(
    caller: Staff,
    days: int | None = None,
    first_day: Annotated[date | None, Query(alias="from")] = None,
    last_day: Annotated[date | None, Query(alias="to")] = None,
) -> ShopReport:
    """Of the last `days`, 30 by default, or `from` one day `to` another. At most 366 days."""
    if not caller.brand_settings.shop:
        raise Problem(404, "this brand has no shop, so it has no report")
    return await caller.planhop.shop.report(days=days, first_day=first_day, last_day=last_day)
